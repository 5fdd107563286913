package tui

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay/diff"
)

// An aligned row has what happened at one time on one side or on both.
type aligned[T any] struct {
	at datasets.Time
	diff.Pair[*T]
}

// align merges two lists that are in order of time. Two that are alike share a row.
func align[T any](baseline, candidate []T, at func(*T) datasets.Time, alike func(a, b *T) bool) []aligned[T] {
	const lookAhead = 64 // keeps a burst at one time from costing its square
	var rows []aligned[T]
	for len(baseline)+len(candidate) > 0 {
		var row aligned[T]
		matches := func(item T) bool { return alike(&baseline[0], &item) }
		switch {
		case len(baseline) == 0:
			row.Candidate = &candidate[0]
		case len(candidate) == 0:
			row.Baseline = &baseline[0]
		case matches(candidate[0]):
			row.Baseline, row.Candidate = &baseline[0], &candidate[0]
		case at(&candidate[0]) < at(&baseline[0]) || slices.ContainsFunc(candidate[:min(lookAhead, len(candidate))], matches):
			row.Candidate = &candidate[0]
		default:
			row.Baseline = &baseline[0]
		}
		if row.Baseline != nil {
			row.at, baseline = at(row.Baseline), baseline[1:]
		}
		if row.Candidate != nil {
			row.at, candidate = at(row.Candidate), candidate[1:]
		}
		rows = append(rows, row)
	}
	return rows
}
