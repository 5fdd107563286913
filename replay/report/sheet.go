package report

import (
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/schedlens/schedlens/datasets"
)

// sheetWidth is fixed, so that a text is the same on every terminal and in a file.
const sheetWidth = 80

// A sheet lays out plain text. Everything written to it is made printable.
type sheet struct{ strings.Builder }

func width(text string) int { return ansi.StringWidth(text) }

func pad(text string, to int) string { return text + strings.Repeat(" ", max(0, to-width(text))) }

// Wrap makes text printable and breaks it into at least one line. The first has room for first
// columns, and the others for rest. Unlike ansi.Wrap it breaks only at spaces, never at a hyphen, so
// that a name can be copied whole. A word that is too long is left so.
func Wrap(text string, first, rest int) []string {
	lines, room := []string{""}, first
	for word := range strings.FieldsSeq(datasets.Printable(text)) {
		switch last := &lines[len(lines)-1]; {
		case *last == "":
			*last = word
		case width(*last)+1+width(word) <= room:
			*last += " " + word
		default:
			lines, room = append(lines, word), rest
		}
	}
	return lines
}

// hang wraps text from a column on, with lead before its first line.
func (s *sheet) hang(lead string, column int, text string) {
	lead = pad(datasets.Printable(lead), column)
	for _, line := range Wrap(text, sheetWidth-width(lead), sheetWidth-column) {
		s.WriteString(strings.TrimRight(lead+line, " ") + "\n")
		lead = pad("", column)
	}
}

func (s *sheet) gap() {
	if s.Len() > 0 {
		s.WriteByte('\n')
	}
}

func (s *sheet) heading(text string) {
	s.gap()
	s.hang("", 0, text)
}

func (s *sheet) bullets(items []string) {
	for _, item := range items {
		s.hang("  -", 4, item)
	}
}

// grid aligns rows of cells. Align has an l or an r for each column.
func (s *sheet) grid(indent, align string, rows [][]string) {
	widths := make([]int, len(align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], width(cell))
		}
	}
	for _, row := range rows {
		line := indent
		for i, cell := range row {
			if align[i] == 'r' {
				cell = pad("", widths[i]-width(cell)) + cell
			}
			line += pad(datasets.Printable(cell), widths[i]+2)
		}
		s.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

func (s *sheet) flush(w io.Writer) error {
	_, err := io.WriteString(w, s.String())
	return err
}
