package scan

import (
	"bytes"
	"os"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// BenchmarkEnd finds the ends of real audit entries.
func BenchmarkEnd(b *testing.B) {
	packed, err := os.ReadFile("../../../test/captures/tiny-1.34.3/audit.log.zst")
	if err != nil {
		b.Fatal(err)
	}
	log, err := zstd.DecodeTo(nil, packed)
	if err != nil {
		b.Fatal(err)
	}
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		for line := range bytes.Lines(log) {
			if End(line) < 0 {
				b.Fatal("an entry has no end")
			}
		}
	}
}
