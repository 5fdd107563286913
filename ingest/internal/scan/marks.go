package scan

import "math/bits"

const blockBytes = 64

// A marker finds the commas, colons and closing bracket that belong to one container, and not to
// the strings and containers inside it. The assembly knows its layout.
type marker struct {
	depth   int64 // 1 in the container itself, 0 once it has closed
	quoted  int64 // all ones inside a string
	escaped int64 // 1 after a backslash
	// marks has a bit for each one that is yet to be taken in the block that ends at offset next.
	next  int64
	marks uint64
}

// take returns the offset of the next mark in text, or one past its end if there is none.
func (m *marker) take(text []byte) int {
	if m.marks == 0 {
		return m.find(text)
	}
	at := int(m.next) - blockBytes + bits.TrailingZeros64(m.marks)
	m.marks &= m.marks - 1
	return at
}

func (m *marker) find(text []byte) int {
	for m.depth > 0 && int(m.next) < len(text) {
		if m.markBlocks(text); m.marks != 0 {
			return m.take(text)
		}
	}
	return len(text)
}

// markBytewise reads one block.
func (m *marker) markBytewise(text []byte) {
	block := text[m.next:min(len(text), int(m.next)+blockBytes)]
	m.next += blockBytes
	depth, quoted, i := m.depth, m.quoted, int(m.escaped)
	for ; i < len(block) && depth > 0; i++ {
		switch c := block[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = ^quoted
		case quoted != 0:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			if depth--; depth == 0 {
				m.marks |= 1 << i
			}
		case depth == 1 && (c == ',' || c == ':'):
			m.marks |= 1 << i
		}
	}
	m.depth, m.quoted, m.escaped = depth, quoted, int64(max(i-len(block), 0))
}

func containerEnd(text []byte) int {
	for m := (marker{depth: 1, next: 1}); ; {
		switch at := m.take(text); {
		case at >= len(text):
			return -1
		case text[at] != ',' && text[at] != ':':
			return at + 1
		}
	}
}
