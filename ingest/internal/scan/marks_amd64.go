//go:build !purego

package scan

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasPCLMULQDQ && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT
	hasAVX512 = hasAVX2 && cpu.X86.HasBMI2 && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VL && cpu.X86.HasAVX512VBMI2 // processors before VBMI2 slow their clocks for it
)

// markAVX2 repeats markBytewise until the run is full, the container closes, or the next block
// would start after last.
//
//go:noescape
func markAVX2(text *byte, last int, m *marker)

// markAVX512 does the same in fewer instructions.
//
//go:noescape
func markAVX512(text *byte, last int, m *marker)

func (m *marker) markBlocks(text []byte) {
	// Spare capacity fills the last block up. Marks that are found there lie past the end.
	switch last := min(cap(text)-blockBytes, len(text)-1); {
	case !hasAVX2 || int(m.next) > last:
		m.markBytewise(text)
	case hasAVX512:
		markAVX512(&text[0], last, m)
	default:
		markAVX2(&text[0], last, m)
	}
}
