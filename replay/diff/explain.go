package diff

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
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

// Explain replays the run again, which determinism allows, and follows the pod with that UID.
// Progress may be nil.
func (r *Run) Explain(ctx context.Context, uid string, progress func(float64)) (*Explanation, error) {
	return r.follow(ctx, uid, progress, nil)
}

// An inspector is shown the candidate's cluster just before the attempt that decided a pod.
type inspector func(s *replay.Simulation, p *scheduler.Pod, turn scheduler.Turn)

func (r *Run) follow(ctx context.Context, uid string, progress func(float64), inspect inspector) (*Explanation, error) {
	trace, err := r.LoadTrace()
	if err != nil {
		return nil, err
	}
	c, err := newComparison(replay.NewScript(trace), r.Request)
	if err != nil {
		return nil, err
	}
	if c.Mode == Shadow {
		return c.explainShadow(ctx, uid)
	}
	outcomes, err := r.LoadOutcomes()
	if err != nil {
		return nil, err
	}
	e, meter := &Explanation{}, newMeter(len(Sides), progress)
	group, ctx := errgroup.WithContext(ctx)
	for _, side := range Sides {
		group.Go(func() error {
			options, _ := c.options(side, true, c.Seed)
			options.Progress, options.Watch = meter.part(), &replay.Watch{UID: uid, Known: bindings(trace, outcomes, side)}
			if side == Candidate {
				options.Watch.OnDecision = inspect
			}
			_, err := replay.Simulate(ctx, c.script, options)
			if *e.Of(side) = options.Watch.Story; side == Candidate {
				e.Rival = options.Watch.Rival
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return e, r.addLoops(e, uid)
}

// bindings returns where one side bound the recorded pods, as far as the nodes are recorded ones.
func bindings(trace *datasets.Trace, outcomes []OutcomeRow, side Side) []replay.Binding {
	nodes := make(map[string]datasets.NodeID, len(trace.Nodes))
	for id, node := range trace.Nodes {
		nodes[node.Name] = datasets.NodeID(id)
	}
	known, id := make([]replay.Binding, len(trace.Pods)), 0
	for i := range outcomes {
		o := &outcomes[i]
		if o.Side != side || o.Fate != replay.Bound {
			continue
		}
		for id < len(known) && trace.Pods[id].UID != o.UID { // the rows are in the order of the pods
			id++
		}
		if node, recorded := nodes[o.Node]; recorded && id < len(known) {
			known[id] = replay.Binding{At: o.Bound, Node: node}
		}
	}
	return known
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
