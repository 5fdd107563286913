package world

import (
	"math"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay/script"
)

// A Pod is one that exists in the simulation, or did.
type Pod struct {
	*scheduler.Pod
	// Life is its own record, or nil if it is synthetic.
	Life *script.Life
	// Arrived is when the scheduler first saw it.
	Arrived datasets.Time
	// Replica is the first pod of its chain of replacements.
	Replica datasets.PodID
	// Managed says that the policy decides where it goes.
	Managed bool

	gone bool
}

// Exists reports whether the pod is still in the cluster.
func (p *Pod) Exists() bool { return !p.gone }

// Pods has every way to change a pod.
type Pods struct {
	w         *World
	byID      []*Pod // nil when it does not exist
	outcomes  []Outcome
	synthetic []SyntheticPod
	amenders  []func(datasets.PodID, *datasets.Pod)
}

// Get returns the pod with an ID if it exists now, or nil.
func (ps *Pods) Get(id datasets.PodID) *Pod { return ps.byID[id] }

// All yields the pods that exist, in order of their IDs.
func (ps *Pods) All(yield func(*Pod) bool) {
	for _, p := range ps.byID {
		if p != nil && !yield(p) {
			return
		}
	}
}

// Outcome returns what has become of a pod so far. The pointer holds until the next pod is made up.
func (ps *Pods) Outcome(id datasets.PodID) *Outcome { return &ps.outcomes[id] }

// Origin returns the recorded pod that a pod is, or takes after.
func (ps *Pods) Origin(id datasets.PodID) datasets.PodID {
	if extra := int(id) - len(ps.w.Trace.Pods); extra >= 0 {
		return ps.synthetic[extra].Origin
	}
	return id
}

// Record returns the record of a pod, which may be synthetic.
func (ps *Pods) Record(id datasets.PodID) *datasets.Pod {
	if extra := int(id) - len(ps.w.Trace.Pods); extra >= 0 {
		return ps.synthetic[extra].Record
	}
	return &ps.w.Trace.Pods[id]
}

// Amend has every later pod pass through a function, which may change the record's shape if the
// world has its own copy of the trace's pods.
func (ps *Pods) Amend(f func(datasets.PodID, *datasets.Pod)) { ps.amenders = append(ps.amenders, f) }

// CreateRecorded creates a pod of the record. The scheduler does not see it until it is submitted.
func (ps *Pods) CreateRecorded(id datasets.PodID) *Pod {
	p := ps.create(id)
	p.Life = &ps.w.Script.Lives[id]
	p.Replica, p.Expendable = p.Life.First, ps.expendable(p.Life)
	ps.w.Events.Created.Emit(p)
	return p
}

// expendable has, of equal victims, the one that the record preempted first go first.
func (ps *Pods) expendable(life *script.Life) uint16 {
	if !ps.w.FollowRecord || life.Loss != script.Preempted {
		return 0
	}
	ran := life.Stopped.Sub(max(life.Bound, ps.w.Trace.Start)) / time.Second
	return math.MaxUint16 - uint16(min(max(ran, 0), math.MaxUint16-1))
}

// CreateSynthetic creates a pod that is not in the record. Its UID decides its luck, and origin is a
// recorded pod of its workload, whose start and stop it takes after. Replica is None for a new one.
func (ps *Pods) CreateSynthetic(record *datasets.Pod, origin, replica datasets.PodID) *Pod {
	id := datasets.PodID(len(ps.byID))
	ps.byID, ps.outcomes = append(ps.byID, nil), append(ps.outcomes, absent)
	ps.synthetic = append(ps.synthetic, SyntheticPod{record, origin})
	p := ps.create(id)
	if replica != datasets.None {
		p.Replica = replica
	}
	p.Managed, p.Luck = true, uint64(origin)
	// Only the part after the recorded UID is the same whatever the trace calls things.
	for _, b := range []byte(record.UID[min(len(record.UID), len(ps.w.Trace.Pods[origin].UID)):]) {
		p.Luck = scheduler.Mix(p.Luck, uint64(b))
	}
	ps.w.Events.Created.Emit(p)
	return p
}

func (ps *Pods) create(id datasets.PodID) *Pod {
	record, now := ps.Record(id), ps.w.Clock.now
	for _, amend := range ps.amenders {
		amend(id, record)
	}
	both := new(struct { // most pods are out of the processor's cache by the time that they stop
		Pod
		inCluster scheduler.Pod
	})
	p := &both.Pod
	p.Pod, p.Replica, p.Arrived = &both.inCluster, id, now
	ps.w.Cluster.InitPod(p.Pod, id, record, record.Shape, now)
	ps.byID[id], ps.outcomes[id].Created = p, now
	ps.w.Clock.revision++
	return p
}

// Submit shows the scheduler a pod that has no node.
func (ps *Pods) Submit(p *Pod) { ps.w.Events.Submitted.Emit(p) }

// Edit gives a pod another shape. A quiet edit is no cause to try it again.
func (ps *Pods) Edit(p *Pod, shape datasets.ShapeID, quiet bool) {
	w := ps.w
	edit := Edit{p, p.Template, w.Scheduler.Requests(p.Pod), w.Scheduler.Gated(p.Pod), quiet}
	w.Cluster.Reshape(p.Pod, shape)
	if !quiet {
		w.Clock.revision++
	}
	w.Events.Edited.Emit(edit)
}

// Nominate has a pending pod hold room on a node or, with None, on none.
func (ps *Pods) Nominate(p *Pod, node datasets.NodeID) {
	nominations := ps.w.Scheduler.Nominations()
	if old := nominations.Of(p.Pod); old != node {
		nominations.Set(p.Pod, node)
		ps.w.Clock.revision++
		ps.w.Events.Nominated.Emit(Nomination{p, old, node})
	}
}

// Bind gives a pod the node that the policy chose, and its claims what they wait for. It returns the
// plugins that reserved anything.
func (ps *Pods) Bind(p *Pod, node datasets.NodeID) (reserved scheduler.PluginSet) {
	reserved = ps.w.Scheduler.Reserve(p.Pod, node)
	if reserved != 0 {
		ps.w.Events.Reserved.Emit(Binding{Pod: p, Node: node})
	}
	ps.place(p, node, Bound, ps.w.Clock.now.Add(ps.w.Delays.Binding(p)))
	return reserved
}

// Fix puts a pod on a node that is not the policy's choice.
func (ps *Pods) Fix(p *Pod, node datasets.NodeID) { ps.place(p, node, Fixed, ps.w.Clock.now) }

func (ps *Pods) place(p *Pod, node datasets.NodeID, fate Fate, at datasets.Time) {
	w, outcome := ps.w, &ps.outcomes[p.ID]
	outcome.Fate, outcome.Node, outcome.Bound = fate, node, at
	nominated := w.Scheduler.Nominations().Of(p.Pod)
	w.Scheduler.Nominations().Set(p.Pod, datasets.None)
	w.Cluster.Place(p.Pod, node)
	w.Clock.revision++
	w.Events.Bound.Emit(Binding{p, node, nominated, fate == Fixed})
}

// Start has a bound pod's kubelet report that it runs.
func (ps *Pods) Start(p *Pod, readiness scheduler.Readiness) {
	ps.w.Cluster.Start(p.Pod, ps.w.Clock.now)
	ps.w.Clock.revision++
	ps.w.Events.Started.Emit(p)
	ps.report(p, readiness)
}

// SetReadiness has a started pod pass or fail its probes.
func (ps *Pods) SetReadiness(p *Pod, readiness scheduler.Readiness) {
	if p.Started != 0 && p.Readiness != readiness && !p.Terminating {
		ps.w.Clock.revision++
		ps.report(p, readiness)
	}
}

func (ps *Pods) report(p *Pod, readiness scheduler.Readiness) {
	changed := p.Readiness != readiness
	ps.w.Cluster.SetReadiness(p.Pod, readiness)
	if outcome := &ps.outcomes[p.ID]; p.Ready() && outcome.Ready == 0 {
		outcome.Ready = max(ps.w.Clock.now, outcome.Bound)
	}
	ps.w.Events.Probed.Emit(Probe{p, changed})
}

// Terminate marks a bound pod as asked to stop. It keeps its room until it is removed.
func (ps *Pods) Terminate(p *Pod, byScheduler bool) {
	again := p.Terminating
	ps.w.Cluster.Terminate(p.Pod, byScheduler)
	if !again {
		ps.w.Clock.revision++
	}
	ps.w.Events.Stopping.Emit(Stop{p, byScheduler, again})
}

// Remove frees a pod's room, or ends its wait for any.
func (ps *Pods) Remove(p *Pod) {
	w, node, outcome := ps.w, p.Node, &ps.outcomes[p.ID]
	outcome.Ended = max(w.Clock.now, outcome.Bound)
	w.Events.Removing.Emit(p)
	w.Cluster.Remove(p.Pod)
	ps.byID[p.ID], p.gone = nil, true
	w.Clock.revision++
	w.Events.Removed.Emit(Departure{p, node, p.Template})
}

// Resubmit takes a bound pod off its node and gives it a shape, as if it had been recreated in an
// instant. It keeps its ID, so that its diff reads from the old node to the new, and its wait goes on
// from what it had waited before. The timers of its last stay lapse.
func (ps *Pods) Resubmit(old *Pod, shape datasets.ShapeID) {
	w, node, template := ps.w, old.Node, old.Template
	TakeBack(w.Cluster, old.Pod, shape)
	p := &Pod{Pod: old.Pod, Life: old.Life, Replica: old.Replica, Arrived: w.Clock.now}
	ps.byID[p.ID], old.gone = p, true
	w.Clock.revision++

	outcome, fresh := &ps.outcomes[p.ID], absent
	waited := max(0, outcome.Bound.Sub(max(outcome.Created, w.Trace.Start))) // within the window
	fresh.Created, fresh.Replaces = w.Clock.now.Add(-waited), outcome.Replaces
	*outcome = fresh
	w.Events.Resubmitted.Emit(Departure{p, node, template})
}

// TakeBack does to a cluster what Resubmit does.
func TakeBack(c *scheduler.Cluster, p *scheduler.Pod, shape datasets.ShapeID) {
	c.Unplace(p)
	c.Start(p, 0)
	c.Reshape(p, shape)
}

// Remark adds a line to the timeline of a pod, if it exists.
func (ps *Pods) Remark(id datasets.PodID, kind, text string) {
	if p := ps.byID[id]; p != nil {
		ps.w.Events.Remarked.Emit(Remark{p, kind, text})
	}
}
