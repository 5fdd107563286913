package datasets

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Printable replaces each character that could move the cursor, start an escape sequence or
// reorder a line with U+FFFD. Text from a trace goes through it on its way to a terminal.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}

// MaxTextBytes limits the files that people write: policies, what-ifs, gates and plans.
const MaxTextBytes = 4 << 20

// ReadText reads a file that a person wrote, as UTF-8 or by its byte-order mark.
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return nil, fmt.Errorf("%s is a folder; name a file in it", path)
	}
	decoded := transform.NewReader(file, textunicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxTextBytes+1))
	if len(text) > MaxTextBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB for a settings file; check that it is the file you meant", path, MaxTextBytes>>20)
	}
	return text, err
}
