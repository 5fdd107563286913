package diff

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/schedlens/schedlens/replay"
)

// An Explanation is one pod's life and decision on both sides of a run.
type Explanation struct {
	Pair[replay.Story]
	// Rival is the baseline policy's table for the candidate's decision, on the candidate's cluster.
	// Where it differs from Candidate.Decision, the policies themselves disagree. It is nil if the
	// candidate never tried the pod.
	Rival *replay.Table `json:"rival,omitempty"`
}

// Explain follows the pod with that UID on both sides. Progress, which may be nil, is told how far
// the replays have got, if the run has no journals and needs any.
func (r *Run) Explain(ctx context.Context, uid string, progress func(float64)) (*Explanation, error) {
	if r.Mode == Shadow {
		c, err := r.comparison()
		if err != nil {
			return nil, err
		}
		return c.explainShadow(ctx, uid)
	}
	e, meter := &Explanation{}, newMeter(len(Sides), progress)
	group, ctx := errgroup.WithContext(ctx)
	for _, side := range Sides {
		group.Go(func() error {
			answer, err := r.recall(ctx, side, &r.objects, replay.Question{UID: uid}, meter.part())
			if *e.Of(side) = answer.Story; side == Candidate {
				e.Rival = answer.Rival
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return e, r.addLoops(e, uid)
}

// comparison sets the run's request up again.
func (r *Run) comparison() (*comparison, error) {
	trace, err := r.LoadTrace()
	if err != nil {
		return nil, err
	}
	return newComparison(replay.NewScript(trace), r.Request)
}

// addLoops puts the autoscaler's verdicts on a pod into its timelines.
func (r *Run) addLoops(e *Explanation, uid string) error {
	loops, err := r.LoadLoops()
	for _, row := range loops {
		if row.UID == uid {
			timeline := &e.Of(row.Side).Timeline
			at := slices.IndexFunc(*timeline, func(entry replay.Entry) bool { return entry.At > row.At })
			if at < 0 {
				at = len(*timeline)
			}
			*timeline = slices.Insert(*timeline, at, replay.Entry{At: row.At, Kind: "autoscaler", Text: row.Text})
		}
	}
	return err
}
