package tui

import (
	"slices"
	"strings"

	"github.com/schedlens/schedlens/replay/diff"
)

// axisWidth is the margin left of a chart.
const axisWidth = 10

// chartPair draws both sides to one scale, then a sign wherever the candidate has more or fewer.
func chartPair(title string, values diff.Pair[[]int32], cursor, height, width int) []line {
	most := max(slices.Max(values.Baseline), slices.Max(values.Candidate))
	head := join(bold.of(title), gap(2), (baselineInk | bold).of(diff.Number(values.Baseline[cursor])), dim.of(" → "),
		(candidateInk | bold).of(diff.Number(values.Candidate[cursor])))
	lines := []line{rule(head, width)}
	for _, side := range diff.Sides {
		lines = append(lines, chart(sideInk(side).of(side.String()), *values.Of(side), most, cursor, height, sideInk(side))...)
	}
	var signs strings.Builder
	for column, before := range values.Baseline {
		switch after := values.Candidate[column]; {
		case after > before:
			signs.WriteByte('+')
		case after < before:
			signs.WriteByte('-')
		default:
			signs.WriteByte(' ')
		}
	}
	return append(lines, join(dim.of("change").right(axisWidth-1), faint.of("│"), withCursor(signs.String(), cursor, warning|bold)))
}

// chart draws an area, to an eighth of a row. Anything above zero shows.
func chart(label line, values []int32, most int32, cursor, height int, i ink) []line {
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	lines := make([]line, height)
	for row := range lines {
		cells := make([]rune, len(values))
		for column, value := range values {
			eighths := (8*height*int(value) + int(most) - 1) / max(1, int(most))
			cells[column] = blocks[clamp(eighths-8*(height-1-row), len(blocks))]
		}
		margin, edge := line(nil), "│"
		switch {
		case row == height-1 && label != nil:
			margin = label
		case row == 0:
			margin, edge = dim.of(diff.Number(most)), "┤"
		}
		lines[row] = join(margin.right(axisWidth-1), faint.of(edge), withCursor(string(cells), cursor, i))
	}
	return lines
}

func withCursor(row string, cursor int, i ink) line {
	cells := []rune(row)
	under := string(cells[cursor])
	switch under {
	case " ":
		under = "┊"
	case "█":
		under = "▒"
	}
	return join(i.of(string(cells[:cursor])), bold.of(under), i.of(string(cells[cursor+1:])))
}
