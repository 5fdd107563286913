//go:build !amd64 || purego

package scan

func (m *marker) markBlocks(text []byte) { m.markBytewise(text) }
