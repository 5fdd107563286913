//go:build !amd64 || purego

package scan

func containerEnd(text []byte) int { return closeBytewise(text, 1, nesting{depth: 1}) }
