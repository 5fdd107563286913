package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/schedlens/schedlens/replay"
	"github.com/schedlens/schedlens/replay/shadow"
)

// shadow makes the shown pair by asking both policies at each recorded decision.
func (c *comparison) shadow(ctx context.Context, t *trial) (err error) {
	var results Pair[*replay.Result]
	results.Baseline, results.Candidate, err = shadow.Compare(ctx, c.script, c.Policies.Baseline, c.Policies.Candidate, c.rivalry(), c.Seed)
	if err != nil {
		return err
	}
	for _, side := range Sides {
		v := newView(c.script.Trace, *c.Policies.Of(side), *results.Of(side))
		*c.shown.Of(side) = v
		t.finish(side, v, v.measure())
	}
	return nil
}

func (c *comparison) explainShadow(ctx context.Context, uid string) (*Explanation, error) {
	stories, err := shadow.Tell(ctx, c.script, uid, c.Seed, c.Policies.Baseline, c.Policies.Candidate)
	if err != nil {
		return nil, err
	}
	return &Explanation{Pair[replay.Story]{stories[0], stories[1]}, stories[0].Decision}, nil
}

// noteUnseen says which differences shadow mode is blind to. One that the user asked for by name
// leaves the question unanswered.
func (c *comparison) noteUnseen(r *Run) {
	unseen := shadow.Unseen(c.differences)
	if len(unseen) == 0 {
		return
	}
	for i := range r.Settings {
		r.Settings[i].Unseen = slices.Contains(unseen, r.Settings[i].Setting) && r.Settings[i].Exercised == 0
	}
	sentence := fmt.Sprintf("Shadow mode cannot show what follows from %s. Use --mode simulate for that.", strings.Join(unseen, ", "))
	for _, d := range c.differences {
		if slices.Contains(unseen, d.Setting) && (d.Release.IsZero() || replay.ActsOverTime(d.Setting) && r.Diffs == 0) {
			r.Trust.Doubts = append(r.Trust.Doubts, sentence)
			return
		}
	}
	r.Notes = append(r.Notes, sentence)
}
