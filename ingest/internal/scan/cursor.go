package scan

import "bytes"

// A Cursor steps through the members of an object or the elements of an array.
type Cursor struct {
	// Key is the member's name as written, escapes included.
	Key   []byte
	Value Value

	text   []byte
	at     int
	closer byte
	end    int
}

// Members returns a cursor over the object that v starts with. Anything else has no members.
func (v Value) Members() Cursor {
	if !v.IsObject() {
		return Cursor{}
	}
	return Cursor{text: v, at: 1, closer: '}'}
}

// Elements returns a cursor over the array that v starts with. Anything else has no elements.
func (v Value) Elements() Cursor {
	if !v.IsArray() {
		return Cursor{}
	}
	return Cursor{text: v, at: 1, closer: ']'}
}

// Next moves on, and returns false at the end or where the text stops being JSON.
func (c *Cursor) Next() bool {
	text := c.text
	at := skipSpace(text, c.at)
	if at >= len(text) {
		return false
	}
	if text[at] == c.closer {
		c.end = at + 1
		return false
	}
	if c.at > 1 {
		if text[at] != ',' {
			return false
		}
		at = skipSpace(text, at+1)
	}
	if c.closer == '}' {
		if at >= len(text) || text[at] != '"' {
			return false
		}
		n := stringEnd(text[at:])
		if n < 0 {
			return false
		}
		c.Key = text[at+1 : at+n-1]
		if at = skipSpace(text, at+n); at >= len(text) || text[at] != ':' {
			return false
		}
		at = skipSpace(text, at+1)
	}
	n := End(text[at:])
	if n < 0 {
		return false
	}
	c.Value, c.at = text[at:at+n], at+n
	return true
}

// Name returns Key without escapes. Some exports escape the slash in a label's key.
func (c *Cursor) Name() []byte {
	if bytes.IndexByte(c.Key, '\\') < 0 {
		return c.Key
	}
	return Value(`"` + string(c.Key) + `"`).AppendText(nil)
}

// End returns the container's length once Next has reached its end, and otherwise 0.
func (c *Cursor) End() int { return c.end }
