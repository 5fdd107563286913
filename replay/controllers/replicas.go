package controllers

import (
	"fmt"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

// mostExpulsions is how many of a replica's pods in a row may be expelled before it is given up. A
// policy that puts them back under the same taint would otherwise make new ones without end.
const mostExpulsions = 20

// Replicas creates and deletes pods at their recorded times, and replaces those that are lost here.
// The pods that replace each other are one replica, known by the first of them.
type Replicas struct {
	w       *world.World
	manager *Manager
	steps   *steps
	// lost has each replica that has lost a pod here. Any other is still its first pod.
	lost map[datasets.PodID]*replica
	// openEnded lists, by controller UID, the replicas whose recorded story ends in a loss. The
	// record cannot say when the workload would have deleted them.
	openEnded map[string][]datasets.PodID
	// wanted is the latest size of each controller that has one, by UID.
	wanted map[string]int32
	// edited has the latest shapes of the recorded replacements that do not exist here yet.
	edited map[datasets.PodID]datasets.ShapeID
}

type replica struct {
	// current is its latest pod here, and recorded the latest recorded one that it has used.
	current, recorded  datasets.PodID
	madeUp, expulsions int
	ended              bool
}

func newReplicas(m *Manager) *Replicas {
	rs := &Replicas{
		w: m.w, manager: m, lost: map[datasets.PodID]*replica{}, openEnded: map[string][]datasets.PodID{},
		wanted: map[string]int32{}, edited: map[datasets.PodID]datasets.ShapeID{},
	}
	m.w.Events.Created.On(func(p *world.Pod) {
		if shape, edited := rs.edited[p.ID]; edited {
			m.w.Pods.Edit(p, shape, true)
		}
	})
	m.w.Events.Removed.On(func(d world.Departure) {
		if d.Node != nil && m.w.Pods.Outcome(d.Pod.ID).Loss != script.NotLost && !rs.modelled(d.Pod.ID) && script.ReplacesWhenGone(d.Template.Shape.Owner.Kind) {
			rs.replaceLater(d.Pod)
		}
	})
	rs.steps = newSteps(m.w)
	return rs
}

// Current returns the pod that a replica is now, or nil.
func (rs *Replicas) Current(first datasets.PodID) *world.Pod {
	if lost := rs.lost[first]; lost != nil {
		return rs.w.Pods.Get(lost.current)
	}
	return rs.w.Pods.Get(first)
}

// Wanted reports whether a replica has a pod that is not stopping, or is about to get one.
func (rs *Replicas) Wanted(first datasets.PodID) bool {
	if lost := rs.lost[first]; lost != nil {
		return !lost.ended
	}
	p := rs.w.Pods.Get(first)
	return p != nil && !p.Terminating
}

// End deletes a replica's pod, if it has one, and nothing replaces it.
func (rs *Replicas) End(first datasets.PodID) { rs.end(first, nil, false) }

func (rs *Replicas) end(first datasets.PodID, recorded *script.Life, byScheduler bool) {
	rs.close(first)
	if p := rs.Current(first); p != nil {
		rs.manager.kubelet.stop(p, recorded, byScheduler)
	}
}

// close keeps a replica from getting another pod.
func (rs *Replicas) close(first datasets.PodID) {
	lost := rs.lost[first]
	if lost == nil || lost.ended {
		return
	}
	lost.ended = true
	if rs.w.Pods.Outcome(lost.current).Loss != script.NotLost {
		rs.manager.counter.giveUp(first)
	}
}

// closeFor is close for a replica's pod, and spares most the look for a loss that they never had.
func (rs *Replicas) closeFor(p *world.Pod) {
	if p.Replica != p.ID || p.Terminating {
		rs.close(p.Replica)
	}
}

// modelled reports whether a controller decides when a pod's like come and go, and not the record.
func (rs *Replicas) modelled(id datasets.PodID) bool { return rs.manager.Workloads.running(id) != nil }

// replay carries out a recorded change to a pod, if the workload asked for it.
func (rs *Replicas) replay(change *datasets.Change) {
	w := rs.w
	life, p := &w.Script.Lives[change.Pod], w.Pods.Get(change.Pod)
	switch kind := change.Kind; {
	case kind == datasets.PodBound || kind == datasets.PodFailed: // these are decided afresh
	case kind == datasets.PodCreated:
		if life.First == change.Pod {
			rs.manager.createRecorded(change.Pod)
		}
	case kind == datasets.PodEdited:
		rs.replayEdit(change)
	case kind == datasets.PodNominated:
		if p != nil && p.Node == nil && (change.Actor != datasets.Scheduler || !w.Clock.Opened()) {
			w.Pods.Nominate(p, change.Node)
			rs.manager.options.Nominated(p, change.Node)
		}
	case kind == datasets.PodStarted:
		if p != nil && p.Node == nil && !rs.modelled(change.Pod) {
			rs.steps.expect(p)
		}
	case kind == datasets.PodReady || kind == datasets.PodUnready:
		rs.manager.kubelet.replayProbe(rs.Current(life.First), change)
	case kind.Stops() && life.Loss != script.NotLost:
		if life.Next == datasets.None && !rs.modelled(change.Pod) {
			rs.noteUnreplaced(change.Pod)
		}
		if life.Loss == script.Orphaned && p != nil && p.Node != nil && p.Node.ID == life.Node {
			rs.manager.nodes.collect(p) // the trace may never have shown its node
		}
	case life.Loss != script.NotLost || life.Completed:
	case kind.Stops() && change.At == life.Stopped, life.Stopped == 0 && change.At == life.Freed && (kind == datasets.PodFinished || kind == datasets.PodGone):
		rs.end(life.First, life, kind == datasets.PodPreempted)
	}
}

// replayEdit carries out a recorded edit on the pod that the replica is here.
func (rs *Replicas) replayEdit(change *datasets.Change) {
	pods := &rs.w.Pods
	first, shape := rs.w.Script.Replica(change.Pod), datasets.ShapeID(change.Ref)
	if first != change.Pod && pods.Outcome(change.Pod).Created == 0 {
		rs.edited[change.Pod] = shape
	}
	if p := rs.Current(first); p != nil {
		// A kubelet reports what the recorded binding brought about, such as the node's zone as a label.
		pods.Edit(p, shape, change.Actor == datasets.Kubelet && p.Node == nil && pods.Outcome(p.ID).Failures > 0)
	}
}

// lose precedes a pod being stopped against its owner's wish.
func (rs *Replicas) lose(p *world.Pod) {
	if rs.lost[p.Replica] == nil {
		rs.lost[p.Replica] = &replica{current: p.ID, recorded: p.ID}
	}
	if !rs.modelled(p.ID) && !script.ReplacesWhenGone(p.Template.Shape.Owner.Kind) {
		rs.replaceLater(p)
	}
}

// replaceLater has a lost pod's controller create the next pod of its replica: the recorded one if
// there is one, or else a synthetic one.
func (rs *Replicas) replaceLater(p *world.Pod) {
	w, shape, r := rs.w, p.Template.Shape, rs.lost[p.Replica]
	if shape.Owner.Kind == "" || shape.Mirror {
		return
	}
	next, givenUp := rs.successor(p)
	if givenUp {
		return
	}
	delay := w.Delays.Controller()
	if lives := w.Script.Lives; next != datasets.None {
		life := &lives[r.recorded]
		trigger := life.Stopped
		if script.ReplacesWhenGone(shape.Owner.Kind) && life.Freed != 0 {
			trigger = life.Freed
		}
		delay = max(0, lives[next].Created.Sub(trigger))
	} else if int(r.recorded) < len(lives) && lives[r.recorded].Loss != script.NotLost && lives[r.recorded].Stopped <= w.Clock.Now() {
		rs.close(p.Replica) // the record lost it too, and shows that the controller let it go
		return
	}
	w.Clock.After(delay, func() { rs.replace(p, next) })
}

// successor returns the recorded pod that replaces a lost one, or None, unless its replica is given up.
func (rs *Replicas) successor(lost *world.Pod) (next datasets.PodID, givenUp bool) {
	r := rs.lost[lost.Replica]
	r.expulsions++
	if rs.w.Pods.Outcome(lost.ID).Loss != script.Expelled {
		r.expulsions = 0
	}
	next = datasets.None
	if lives := rs.w.Script.Lives; int(r.recorded) < len(lives) {
		next = lives[r.recorded].Next
	}
	return next, r.expulsions == mostExpulsions
}

func (rs *Replicas) replace(lost *world.Pod, next datasets.PodID) {
	var p *world.Pod
	switch {
	case rs.lost[lost.Replica].ended:
	case next != datasets.None:
		p = rs.manager.createRecorded(next)
	case !rs.manager.options.Manages(lost.Template.Shape) || lost.Pin != datasets.None && !rs.stillWanted(lost):
		rs.close(lost.Replica)
	default:
		record, origin := rs.copyOf(lost)
		p = rs.w.Pods.CreateSynthetic(record, origin, lost.Replica)
		rs.manager.submit(p)
	}
	if p != nil {
		rs.replaced(lost, p)
	}
}

// copyOf returns the record of a synthetic replacement, and the recorded pod that it takes after.
func (rs *Replicas) copyOf(lost *world.Pod) (*datasets.Pod, datasets.PodID) {
	r, record, first := rs.lost[lost.Replica], *lost.Record, rs.w.Pods.Record(lost.Replica)
	r.madeUp++
	record.Shape, record.UID = lost.Template.ShapeID, fmt.Sprintf("%s~%d", first.UID, r.madeUp)
	if lost.Template.Shape.Owner.Kind != script.StatefulSet {
		record.Name = fmt.Sprintf("%s~%d", first.Name, r.madeUp)
	}
	return &record, rs.w.Pods.Origin(lost.Replica)
}

// replaced follows a pod being created in a lost one's place. One of another revision is another replica.
func (rs *Replicas) replaced(lost, p *world.Pod) {
	rs.w.Pods.Outcome(p.ID).Replaces = lost.ID
	if p.Replica != lost.Replica {
		rs.close(lost.Replica)
		return
	}
	r := rs.lost[lost.Replica]
	r.current = p.ID
	if p.Life != nil {
		r.recorded = p.ID
	}
}

// stillWanted reports whether a DaemonSet would put another pod where it lost one.
func (rs *Replicas) stillWanted(lost *world.Pod) bool {
	return rs.w.Scheduler.Welcomes(lost.Pod, rs.w.Cluster.Node(lost.Pin)) && rs.w.Pods.Outcome(lost.ID).Loss == script.Preempted
}

// noteUnreplaced follows a recorded loss that the record shows no replacement for.
func (rs *Replicas) noteUnreplaced(id datasets.PodID) {
	trace := rs.w.Trace
	if shape := trace.Pods[id].Shape; shape != datasets.None && trace.Shapes[shape].Owner.UID != "" {
		owner := trace.Shapes[shape].Owner.UID
		rs.openEnded[owner] = append(rs.openEnded[owner], rs.w.Script.Replica(id))
	}
}

// noteController follows a recorded change to a controller. In the record it was short of its
// open-ended replicas, so they are the first that a scale-down takes.
func (rs *Replicas) noteController(c *datasets.Controller) {
	open, fewer := rs.openEnded[c.UID], 0
	scales := c.Kind == script.ReplicaSet || c.Kind == script.StatefulSet
	if scales {
		fewer, rs.wanted[c.UID] = int(rs.wanted[c.UID]-c.Replicas), c.Replicas
	}
	if c.Deleted || scales && c.Replicas == 0 {
		fewer = len(open)
	}
	for ; fewer > 0 && len(open) > 0; fewer-- {
		rs.End(open[0])
		open = open[1:]
		rs.openEnded[c.UID] = open
	}
	rs.steps.noteController(c)
}
