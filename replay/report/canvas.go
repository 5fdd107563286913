package report

import "github.com/schedlens/schedlens/replay/diff"

// A canvas is a format that people read. A document is composed once, onto any of them, and each
// keeps what it is given from being taken for markup.
type canvas interface {
	title(kind, text string)
	banner(banner)
	section(title string)
	// part is a piece that a link can lead to.
	part(id, title string, fill func())
	paragraph(text string)
	// remark is a paragraph that helps to read what is near it.
	remark(text string)
	bullets(items []string)
	facts([]fact)
	table(table)
	card(card)
	// folded gives cards a line each.
	folded([]card)
	code(lines []string)
	charts([]chart)
}

// A depth is how much of a document is shown.
type depth struct {
	// cards is the number of findings told in full, and rows the length of any other list.
	cards, rows int
	// linked gives each run of a fleet a part for the matrix to link to, even if it passes.
	linked bool
	// paged says that a part is seen only by following its link, and so has room for a whole report.
	paged bool
}

// A tone colours what words already say.
type tone string

const (
	plain tone = ""
	good  tone = "good"
	bad   tone = "bad"
	warn  tone = "warn"
	quiet tone = "quiet"
)

// A banner is a verdict. Its figures repeat ones that are told further down.
type banner struct {
	Tone       tone
	Word, Text string
	Reasons    []string
	Figures    []fact
}

type fact struct{ Term, Text string }

type table struct {
	Caption string
	Columns []column
	Rows    [][]cell
}

type column struct {
	Title string
	Kind  columnKind
}

type columnKind string

// Prose columns come last, and their cells make sense without the column's title.
const (
	word   columnKind = "word"
	number columnKind = "number"
	prose  columnKind = "prose"
)

type cell struct {
	Text string
	Tone tone
	// Badge sets the text off as a status, and Aside follows it in smaller type.
	Badge bool
	Aside string
	// Link is the ID of a part.
	Link string
	// Spread is drawn beside the text, as dots around zero.
	Spread []float64
}

func cells(texts ...string) []cell {
	row := make([]cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

// joined is the cell's text with its aside.
func (c cell) joined() string {
	if c.Aside == "" {
		return c.Text
	}
	return c.Text + " (" + c.Aside + ")"
}

// A card tells one finding.
type card struct {
	Harm                 cell
	Title, Headline, Why string
	Facts                []fact
	// Scores has a table for each policy, or none.
	Scores []table
}

// tableOf is how a format that cannot fold cards lists them.
func tableOf(cards []card) table {
	t := table{Columns: []column{{"Harm", word}, {"Workload", prose}, {"Why", prose}}}
	for _, k := range cards {
		t.Rows = append(t.Rows, []cell{k.Harm, {Text: k.Title, Aside: k.Headline}, {Text: k.Why}})
	}
	return t
}

// A chart plots both sides at evenly spaced points.
type chart struct {
	Title  string
	Unit   diff.Unit
	Values diff.Pair[[]float64]
	// Across labels the first, the middle and the last point.
	Across [3]string
}
