package autoscale

import (
	"cmp"
	"slices"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/autoscaler"
	"github.com/schedlens/schedlens/replay"
)

// FlapTime is how soon after a node's removal a request for another in its group counts as flapping.
const FlapTime = 10 * time.Minute

// A Result is what the autoscaler did in one simulation.
type Result struct {
	// Loops counts all loops, and BusyLoops those that had to be worked out.
	Loops, BusyLoops int
	// Stalled is how long scaling stood still because loops crashed or were skipped.
	Stalled   time.Duration
	Decisions []Decision
	Quarrels

	setup *Setup
	// groups matches the setup's, and ungrouped is all the nodes that are in none.
	groups    []GroupResult
	ungrouped GroupResult
	peak      int
}

// Group returns what became of the group of that name, which is nothing if there is none.
func (r *Result) Group(name string) GroupResult {
	if at := r.setup.position(name); at >= 0 {
		return r.groups[at]
	}
	return GroupResult{}
}

// Total returns what became of the whole cluster.
func (r *Result) Total() GroupResult {
	all := GroupResult{Hours: r.ungrouped.Hours, Peak: r.peak}
	for _, g := range r.groups {
		all.Hours, all.ScaleUps, all.Flaps = all.Hours+g.Hours, all.ScaleUps+g.ScaleUps, all.Flaps+g.Flaps
		all.Added, all.Removed = all.Added+g.Added, all.Removed+g.Removed
	}
	return all
}

// A GroupResult is what became of one group.
type GroupResult struct {
	// Hours is the time that its nodes were in the cluster within the window. A snapshot has no
	// window, so for one it is an hour of the nodes that it settles on.
	Hours float64
	Peak  int
	// ScaleUps counts requests. Added and Removed count nodes.
	ScaleUps, Added, Removed int
	// Flaps counts the nodes that were asked for within FlapTime of the removal of one.
	Flaps int

	requestedAt datasets.Time
	removedAt   []datasets.Time // of those that no request has yet made up for
}

func (r *Result) countScaleUp(order autoscaler.Order, now datasets.Time) {
	g := &r.groups[order.Group]
	g.removedAt = slices.DeleteFunc(g.removedAt, func(at datasets.Time) bool { return now.Sub(at) > FlapTime })
	flaps := min(order.Count, len(g.removedAt))
	g.Flaps, g.removedAt = g.Flaps+flaps, g.removedAt[flaps:]
	if g.requestedAt != now { // the zones of one group share a request
		g.ScaleUps, g.requestedAt = g.ScaleUps+1, now
	}
}

func (r *Result) countScaleDown(group int, now datasets.Time) {
	g := &r.groups[group]
	g.Removed, g.removedAt = g.Removed+1, append(g.removedAt, now)
}

// A step is a node joining or leaving.
type step struct {
	at    datasets.Time
	by    int
	group *GroupResult
}

// Result returns what the autoscaler did, given the result of its finished simulation.
func (p *Process) Result(simulated *replay.Result) *Result {
	r := p.result
	if r.groups = slices.Clone(r.groups); p.stalledSince != 0 {
		r.Stalled += simulated.End.Sub(p.stalledSince)
	}
	var steps []step
	for i := range simulated.Nodes {
		n, g := &simulated.Nodes[i], &r.ungrouped
		if at := p.position(p.GroupName(n.State)); at >= 0 {
			g = &r.groups[at]
		}
		from, to := max(n.Added, p.trace.Start), cmp.Or(n.Removed, simulated.End+1)
		if to <= from {
			continue
		}
		steps = append(steps, step{from, 1, g}, step{to, -1, g})
		if p.trace.Logged {
			g.Hours += min(to, simulated.End).Sub(from).Hours()
		} else if n.Removed == 0 {
			g.Hours++
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.by, b.by)) })
	sizes, size := map[*GroupResult]int{}, 0
	for _, s := range steps {
		sizes[s.group], size = sizes[s.group]+s.by, size+s.by
		s.group.Peak, r.peak = max(s.group.Peak, sizes[s.group]), max(r.peak, size)
	}
	return &r
}
