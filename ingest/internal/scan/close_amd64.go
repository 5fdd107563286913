//go:build !purego

package scan

import "golang.org/x/sys/cpu"

const blockBytes = 64

var hasVectors = cpu.X86.HasAVX2 && cpu.X86.HasPCLMULQDQ && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// closeBlocks is closeBytewise for n bytes, a positive multiple of blockBytes. It updates state
// if it returns -1.
//
//go:noescape
func closeBlocks(text *byte, n int, state *nesting) int

func containerEnd(text []byte) int {
	// Spare capacity rounds the last block up. What is found there does not count.
	n := min(cap(text), len(text)+blockBytes-1) &^ (blockBytes - 1)
	if !hasVectors || n == 0 {
		return closeBytewise(text, 1, nesting{depth: 1})
	}
	var state nesting
	switch end := closeBlocks(&text[0], n, &state); {
	case end > len(text):
		return -1
	case end > 0:
		return end
	}
	return closeBytewise(text, n, state)
}
