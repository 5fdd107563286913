//go:build !purego

package scan

import "golang.org/x/sys/cpu"

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasPCLMULQDQ && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// markVectors repeats markBytewise until a block has marks, or the next would start after last.
//
//go:noescape
func markVectors(text *byte, last int, m *marker)

func (m *marker) markBlocks(text []byte) {
	// Spare capacity fills the last block up. Marks that are found there lie past the end.
	if last := min(cap(text)-blockBytes, len(text)-1); hasVectors && int(m.next) <= last {
		markVectors(&text[0], last, m)
	} else {
		m.markBytewise(text)
	}
}
