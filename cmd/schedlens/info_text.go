package main

import (
	"fmt"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay"
)

// The columns at which the text of a field and that beside a count start.
const (
	fieldColumn = 12
	countColumn = 10
)

func (g *glossary) field(name, text string) { g.hang(name, fieldColumn, text) }

// counted writes a count with what it counts, and under that any remarks that are not empty.
func (g *glossary) counted(count int64, what string, remarks ...string) {
	lead := fmt.Sprintf("%*d  ", countColumn-2, count)
	g.hang(lead, len(lead), what)
	for _, remark := range remarks {
		if remark != "" {
			g.hang("", countColumn+2, remark)
		}
	}
}

// quantity returns a count with a noun that has a regular plural.
func quantity(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

func (g *glossary) sources(meta datasets.Meta) {
	const listed = 8
	if len(meta.Sources) == 0 {
		return
	}
	g.field("Sources", quantity(int(meta.Records), "record")+" used from "+quantity(len(meta.Sources), "file"))
	for _, source := range meta.Sources[:min(listed, len(meta.Sources))] {
		g.field("", fmt.Sprintf("%s (%.1f MB)", source.Name, float64(source.Bytes)/1e6))
	}
	if more := len(meta.Sources) - listed; more > 0 {
		g.field("", fmt.Sprintf("and %d more (-o json has all)", more))
	}
}

var lossHeadings = []struct {
	severity datasets.Severity
	heading  string
}{
	{datasets.Fatal, "Lost records that leave nothing to replay"},
	{datasets.Lossy, "Lost records that may have held a write"},
	{datasets.Harmless, "Skipped records that changed nothing"},
}

func (g *glossary) losses(losses []datasets.Loss) {
	for _, kind := range lossHeadings {
		members := slices.DeleteFunc(slices.Clone(losses), func(l datasets.Loss) bool { return l.Severity != kind.severity })
		if len(members) > 0 {
			g.heading(kind.heading)
		}
		for _, loss := range members {
			if loss.Where != "" && loss.Severity != datasets.Harmless {
				loss.Reason += ", first at " + loss.Where
			}
			g.counted(loss.Count, loss.Reason, loss.Advice)
		}
	}
}

func (g *glossary) coverage(c replay.Coverage) {
	if len(c.Gaps) > 0 {
		g.heading("Unknown or not modelled")
	}
	for _, gap := range c.Gaps {
		g.counted(int64(gap.Count), gap.What, gap.Advice)
	}
	if c.Weak() {
		g.heading(`Too much is missing to trust a "no differences"`)
	}
	for _, doubt := range c.Doubts {
		g.hang("", 2, doubt)
	}
}
