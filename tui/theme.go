package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/schedlens/schedlens/replay/diff"
)

// An ink is a colour, named for what it means, and any of the flags. Colour only ever repeats what a
// sign or a word says.
type ink uint8

const (
	plain ink = iota
	dim
	faint
	accent
	baselineInk
	candidateInk
	baselineShade
	candidateShade
	bad
	warning
	good
	colours

	bold     ink = 1 << 5
	selected ink = 1 << 6
	inverse  ink = 1 << 7
)

func sideInk(side diff.Side) ink { return baselineInk + ink(side) }

// sideShade is for large areas, in which sideInk then stands out.
func sideShade(side diff.Side) ink { return baselineShade + ink(side) }

// A theme gives each ink one of the 256 colours. Without a selection colour, selected text is inverted.
type theme struct {
	colours   [colours]ansi.IndexedColor
	selection ansi.IndexedColor
}

var (
	darkTheme = theme{selection: 237, colours: [colours]ansi.IndexedColor{
		dim: 247, faint: 240, accent: 80, baselineInk: 75, candidateInk: 177, bad: 203, warning: 215, good: 114,
		baselineShade: 24, candidateShade: 96,
	}}
	lightTheme = theme{selection: 254, colours: [colours]ansi.IndexedColor{
		dim: 241, faint: 249, accent: 23, baselineInk: 25, candidateInk: 91, bad: 160, warning: 130, good: 28,
		baselineShade: 153, candidateShade: 183,
	}}
	// eitherTheme is for a terminal that does not say what its background is.
	eitherTheme = theme{colours: [colours]ansi.IndexedColor{
		dim: 244, faint: 244, accent: 30, baselineInk: 32, candidateInk: 134, bad: 167, warning: 166, good: 65,
		baselineShade: 67, candidateShade: 97,
	}}
)

func (t *theme) style(i ink) ansi.Style {
	var style ansi.Style
	if i&bold != 0 {
		style = style.Bold()
	}
	if i&selected != 0 && t.selection == 0 {
		return style.Reverse(i&inverse == 0)
	}
	if i&selected != 0 {
		style = style.BackgroundColor(t.selection)
	}
	if i&inverse != 0 {
		style = style.Reverse(true)
	}
	if colour := i % bold; colour != plain {
		style = style.ForegroundColor(t.colours[colour])
	}
	return style
}

func (t *theme) render(lines []line) string {
	var out strings.Builder
	for i, l := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		for _, s := range l {
			out.WriteString(t.style(s.ink).Styled(s.text))
		}
	}
	return out.String()
}
