package replay

import (
	"fmt"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// controllerDelay is how long a controller takes to replace a pod, where the record does not say.
const controllerDelay = 50 * time.Millisecond

// mostExpulsions is how many of a replica's pods in a row may be expelled before it is given up. A
// policy that puts them back under the same taint would otherwise make new ones without end.
const mostExpulsions = 20

// replicas follows each replica that has lost a pod here. Any other is still its first pod.
type replicas struct {
	lost map[datasets.PodID]*replica
	// openEnded lists, by controller UID, the replicas whose recorded story ends in a loss. The
	// record cannot say when the workload would have deleted them.
	openEnded map[string][]datasets.PodID
	// wanted is the latest size of each controller that has one, by UID.
	wanted map[string]int32
	// edited has the latest shapes of the recorded replacements that do not exist here yet.
	edited map[datasets.PodID]datasets.ShapeID
}

func newReplicas() replicas {
	return replicas{
		lost: map[datasets.PodID]*replica{}, openEnded: map[string][]datasets.PodID{},
		wanted: map[string]int32{}, edited: map[datasets.PodID]datasets.ShapeID{},
	}
}

type replica struct {
	// current is its latest pod here, and recorded the latest recorded one that it has used.
	current, recorded  datasets.PodID
	madeUp, expulsions int
	ended              bool
}

func (r *replicas) end(first datasets.PodID) {
	if lost := r.lost[first]; lost != nil {
		lost.ended = true
	}
}

// current returns the pod that a replica is now, or nil.
func (s *Simulation) current(first datasets.PodID) *pod {
	if lost := s.replicas.lost[first]; lost != nil {
		return s.pods[lost.current]
	}
	return s.pods[first]
}

func (s *Simulation) endReplica(first datasets.PodID, recorded *Life, preempted bool) {
	s.replicas.end(first)
	if p := s.current(first); p != nil {
		s.stop(p, recorded, preempted)
	}
}

// DeletePod deletes a pod as its owner would: nothing replaces it.
func (s *Simulation) DeletePod(target *scheduler.Pod) {
	if p := s.pods[target.ID]; p != nil {
		s.replicas.end(p.replica)
		s.stop(p, nil, false)
	}
}

// replaceLater has a lost pod's controller create the next pod of its replica: the recorded one if
// there is one, or else a synthetic one.
func (s *Simulation) replaceLater(p *pod) {
	shape, r := p.Template.Shape, s.replicas.lost[p.replica]
	if shape.Owner.Kind == "" || shape.Mirror {
		return
	}
	if r.expulsions++; s.outcome(p).Loss != Expelled {
		r.expulsions = 0
	} else if r.expulsions == mostExpulsions {
		return
	}
	delay, next := controllerDelay, datasets.PodID(datasets.None)
	if int(r.recorded) < len(s.Script.Lives) {
		life := &s.Script.Lives[r.recorded]
		if next = life.next; next != datasets.None {
			trigger := life.Stopped
			if replacesWhenGone(shape.Owner.Kind) && life.Freed != 0 {
				trigger = life.Freed
			}
			delay = max(0, s.Script.Lives[next].Created.Sub(trigger))
		} else if life.Loss != NotLost && life.Stopped <= s.now {
			return // the record lost it too, and shows that the controller let it go
		}
	}
	s.After(delay, func() { s.replace(p, r, next) })
}

func (s *Simulation) replace(lost *pod, r *replica, next datasets.PodID) {
	if r.ended {
		return
	}
	var p *pod
	switch {
	case next != datasets.None:
		r.current, r.recorded = next, next
		p = s.createRecorded(next)
	case !s.manages(lost) || lost.Pin != datasets.None && !s.stillWanted(lost):
	default:
		r.madeUp++
		record := *lost.Record
		first := s.record(lost.replica)
		record.Shape, record.UID = lost.Template.ShapeID, fmt.Sprintf("%s~%d", first.UID, r.madeUp)
		if lost.Template.Shape.Owner.Kind != statefulSet {
			record.Name = fmt.Sprintf("%s~%d", first.Name, r.madeUp)
		}
		p = s.newSynthetic(&record, s.origin(lost.replica))
		p.replica, r.current = lost.replica, p.ID
		s.submit(p)
	}
	if p != nil {
		s.outcome(p).Replaces = lost.ID
	}
}

// stillWanted reports whether a DaemonSet would put another pod where it lost one.
func (s *Simulation) stillWanted(lost *pod) bool {
	return s.Scheduler.Welcomes(lost.Pod, s.Cluster.Node(lost.Pin)) && s.outcome(lost).Loss == Preempted
}

func (s *Simulation) record(id datasets.PodID) *datasets.Pod {
	if extra := int(id) - len(s.Trace.Pods); extra >= 0 {
		return s.result.Synthetic[extra].Record
	}
	return &s.Trace.Pods[id]
}

// noteUnreplaced follows a recorded loss that the record shows no replacement for.
func (s *Simulation) noteUnreplaced(id datasets.PodID) {
	if shape := s.Trace.Pods[id].Shape; shape != datasets.None && s.Trace.Shapes[shape].Owner.UID != "" {
		owner := s.Trace.Shapes[shape].Owner.UID
		s.replicas.openEnded[owner] = append(s.replicas.openEnded[owner], s.Script.Lives[id].first)
	}
}

// retireReplicas follows a change to a controller. In the record it was short of its open-ended
// replicas, so they are the first that a scale-down takes.
func (s *Simulation) retireReplicas(c *datasets.Controller) {
	open, fewer := s.replicas.openEnded[c.UID], 0
	scales := c.Kind == replicaSet || c.Kind == statefulSet
	if scales {
		fewer, s.replicas.wanted[c.UID] = int(s.replicas.wanted[c.UID]-c.Replicas), c.Replicas
	}
	if c.Deleted || scales && c.Replicas == 0 {
		fewer = len(open)
	}
	for ; fewer > 0 && len(open) > 0; fewer-- {
		s.endReplica(open[0], nil, false)
		open = open[1:]
		s.replicas.openEnded[c.UID] = open
	}
}
