//go:build !purego

package scan

import "testing"

func TestRandomTextWithoutAVX512(t *testing.T) {
	defer func(had bool) { hasAVX512 = had }(hasAVX512)
	hasAVX512 = false
	TestRandomText(t)
}
