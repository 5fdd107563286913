package main

import (
	"strings"
	"testing"
)

func TestExportToATerminalIsPrintable(t *testing.T) {
	var got strings.Builder
	lines := printableLines{out: &got}
	for _, b := range []byte("né\x1b[2J\n\u202eb\n") { // a write may end inside a character
		if _, err := lines.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if want := "né\ufffd[2J\n\ufffdb\n"; got.String() != want {
		t.Errorf("got %q, want %q", &got, want)
	}
}
