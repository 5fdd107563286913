// Package world is one simulated cluster in virtual time. Each way to change a pod, a node or
// another object is one method here, which keeps the outcomes and emits an event. It decides
// nothing: the scheduler, the controllers and the other processes do, by listening to those events.
package world

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay/script"
)

// A World is what every process shares. They may read Cluster and ask Scheduler, and change things
// only through Pods, Nodes and Objects, or undo what they tried.
type World struct {
	Script *script.Script
	// Trace is a copy of the script's its pods may have other shapes and its tables may grow.
	Trace     *datasets.Trace
	Cluster   *scheduler.Cluster
	Scheduler *scheduler.Scheduler
	// Seed is the seed of this run's luck.
	Seed uint64
	// FollowRecord has luck go as it did in the record, wherever that shows it.
	FollowRecord bool

	Clock   Clock
	Pods    Pods
	Nodes   Nodes
	Objects Objects
	Delays  Delays
	Events  Events
}

// New returns an empty world, and the driver that moves it through time. It overwrites spare, which may be nil.
func New(s *script.Script, trace *datasets.Trace, policy *policies.Policy, seed uint64, spare []Outcome) (*World, Driver) {
	trace = trace.Extensible()
	w := &World{Script: s, Trace: trace, Cluster: NewCluster(trace), Seed: seed}
	w.Scheduler = scheduler.New(w.Cluster, policy, &scheduler.Nominations{})
	pods := len(trace.Pods)
	room := pods + pods/32 // so that the first synthetic pod does not copy a week's outcomes
	if cap(spare) < room {
		spare = make([]Outcome, room)
	}
	w.Pods = Pods{w: w, byID: make([]*Pod, pods, room), outcomes: spare[:pods]}
	for id := range w.Pods.outcomes {
		w.Pods.outcomes[id] = absent
	}
	w.Nodes = Nodes{w: w, latest: make([]int, len(trace.Nodes))}
	w.Objects.w, w.Delays = w, Delays{w: w, latencies: s.Latencies()}
	return w, Driver{w}
}

// NewCluster returns a cluster as a simulation begins with it.
func NewCluster(trace *datasets.Trace) *scheduler.Cluster {
	c := scheduler.NewCluster(trace)
	c.DeriveBudgets()
	return c
}

// OpenWindow does to a cluster what the start of the window does.
func OpenWindow(c *scheduler.Cluster) {
	c.DeriveVolumes()
	c.HeartbeatAll()
}

// A Driver is the event loop's hold on a world.
type Driver struct{ w *World }

// Advance moves the clock to a time, unless it is past it.
func (d Driver) Advance(to datasets.Time) { d.w.Clock.now = max(d.w.Clock.now, to) }

// Open starts the window, once the state that it opens on has been built.
func (d Driver) Open() {
	d.Advance(d.w.Trace.Start)
	d.w.Clock.opened = true
	OpenWindow(d.w.Cluster)
	d.w.Events.Opened.Emit(d.w.Clock.now)
}

// NextTimer returns when the first timer is due, or Never.
func (d Driver) NextTimer() datasets.Time { return d.w.Clock.first() }

// Fire runs the first timer.
func (d Driver) Fire() {
	t := d.w.Clock.pop()
	switch {
	case t.pod == nil:
		t.call()
	case t.pod.Exists():
		t.action(t.pod)
	}
}

// Idle reports whether all that is left is periodic work with nothing to do.
func (d Driver) Idle() bool {
	c := &d.w.Clock
	return len(c.immediate) == 0 && len(c.soon)+len(c.later) == len(c.tickers) && !slices.ContainsFunc(c.tickers, func(t *ticker) bool { return t.busy || t.revision != c.revision })
}

// Halted reports whether some process has ended the simulation.
func (d Driver) Halted() bool { return d.w.Clock.halted }

// History returns what has become of the pods and the nodes.
func (d Driver) History() History {
	return History{d.w.Trace, d.w.Pods.outcomes, d.w.Pods.synthetic, d.w.Nodes.lives}
}
