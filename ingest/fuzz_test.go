package ingest_test

import (
	"bytes"
	"io/fs"
	"os"
	"testing"

	"github.com/schedlens/schedlens/ingest"
)

// FuzzRead covers every splitter and decoder, and holds what they assemble to a trace's rules.
func FuzzRead(f *testing.F) {
	const seedBytes = 9000 // the fuzzer gets further with short inputs
	samples := os.DirFS(formats)
	err := fs.WalkDir(samples, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = fs.ReadFile(samples, path)
			f.Add(text[:min(len(text), seedBytes)])
		}
		return err
	})
	if err != nil {
		f.Fatal(err)
	}
	for _, text := range []string{handMade, openbNodes, openbPods, "{\"logGroup\":\"/aws/eks/\xff\",\"auditID\":\"a\",\"verb\":\"get\"}"} {
		f.Add([]byte(text))
	}
	for _, s := range scenarios {
		f.Add([]byte(s.log(f)))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if trace, err := ingest.Read(t.Context(), []string{"-"}, ingest.Options{Stdin: bytes.NewReader(text)}); err == nil {
			checkInvariants(t, trace)
			dump(t, trace) // which fails on text that is not UTF-8
		}
	})
}
