package replay

import (
	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// A Watch follows one pod through a simulation and keeps what is otherwise discarded. Watching
// changes no result.
type Watch struct {
	// UID picks the pod, which may be synthetic.
	UID string
	// Until, if set, ends the simulation once its clock has passed that time.
	Until datasets.Time
	// OnAttempt, if set, is called before each of the pod's attempts, with the cluster as it is then.
	OnAttempt func(s *Simulation, p *scheduler.Pod, turn scheduler.Turn)

	Moments []Moment
}

// A Moment is one thing that happened to the watched pod.
type Moment struct {
	At   datasets.Time
	Kind MomentKind
	// Node is where it was bound, nominated or stopped, or None.
	Node datasets.NodeID
}

// MomentKind says what happened.
type MomentKind uint8

// What can happen to a pod, besides its attempts.
const (
	Created MomentKind = iota
	Edited
	// NominationSet has the node None when the nomination was cleared.
	NominationSet
	Placed
	Stopping
	Gone
)

func (w *Watch) follows(p *pod) bool { return w != nil && p.Record.UID == w.UID }

func (w *Watch) note(s *Simulation, p *pod, kind MomentKind) {
	if w.follows(p) {
		w.Moments = append(w.Moments, Moment{s.now, kind, s.outcome(p).Node})
	}
}

func (w *Watch) nomination(s *Simulation, p *pod, node datasets.NodeID) {
	if w.follows(p) {
		w.Moments = append(w.Moments, Moment{s.now, NominationSet, node})
	}
}

func (w *Watch) attempt(s *Simulation, p *pod, turn scheduler.Turn) {
	if w.follows(p) && w.OnAttempt != nil {
		w.OnAttempt(s, p.Pod, turn)
	}
}

func (w *Watch) satisfied(now datasets.Time) bool { return w != nil && w.Until != 0 && now > w.Until }
