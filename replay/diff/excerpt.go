package diff

import (
	"context"
	"slices"

	"github.com/schedlens/schedlens/datasets"
)

// An Excerpt is some of a run's diffs, with all of their causes.
type Excerpt struct {
	// Diffs are in the run's order, and their Cause and Root are positions among themselves.
	Diffs []Diff
	// Positions are theirs in the run.
	Positions []int32
}

// A pointer is the columns of a Diff that lead to it and on to its cause.
type pointer struct {
	Name   string `parquet:"name"`
	Direct bool   `parquet:"direct"`
	Cause  int32  `parquet:"cause,ref"`
}

// ReadExcerpt returns the diffs of the pods with a name from a stored run. Of a large one, that takes a
// fraction of the time and memory of LoadDiffs.
func ReadExcerpt(ctx context.Context, dir, name string) (e Excerpt, err error) {
	folder, err := datasets.Open(dir)
	if err != nil {
		return e, err
	}
	pointers, err := datasets.ReadTable[pointer](ctx, folder, diffsTable)
	if err != nil {
		return e, err
	}
	wanted := make([]bool, len(pointers))
	for i, p := range slices.Backward(pointers) {
		if !wanted[i] && p.Name != name {
			continue
		}
		if e.Positions = append(e.Positions, int32(i)); p.Direct {
			continue
		}
		if !within(p.Cause, i) {
			return e, badReferences(dir)
		}
		wanted[p.Cause] = true
	}
	slices.Reverse(e.Positions)
	if e.Diffs, err = datasets.ReadRows[Diff](ctx, folder, diffsTable, e.Positions); err != nil {
		return e, err
	}
	for i := range e.Diffs {
		d := &e.Diffs[i]
		if d.Root = int32(i); !d.Direct {
			cause, _ := slices.BinarySearch(e.Positions, d.Cause)
			d.Cause, d.Root = int32(cause), e.Diffs[cause].Root
		}
	}
	return e, nil
}

// ReadSynthetic returns the outcomes of a stored run's synthetic pods.
func ReadSynthetic(ctx context.Context, dir string) ([]OutcomeRow, error) {
	folder, err := datasets.Open(dir)
	if err != nil {
		return nil, err
	}
	flags, err := datasets.ReadTable[struct {
		Synthetic bool `parquet:"synthetic"`
	}](ctx, folder, outcomesTable)
	if err != nil {
		return nil, err
	}
	var positions []int32
	for i, row := range flags {
		if row.Synthetic {
			positions = append(positions, int32(i))
		}
	}
	return datasets.ReadRows[OutcomeRow](ctx, folder, outcomesTable, positions)
}
