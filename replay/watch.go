package replay

import (
	"fmt"
	"strings"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// tabulatedFailures is how many of a watched pod's failures are all explained in full. After that
// only some are, so that a pod which fails all week does not take all day to explain.
const tabulatedFailures = 256

// A Watch follows one pod through a simulation and keeps what is otherwise discarded. It changes
// no decision, but ends the simulation once the pod is gone.
type Watch struct {
	// UID picks the pod, which may be synthetic.
	UID string
	// OnDecision, if set, is shown the cluster as it was for each attempt that becomes Story.Decision.
	OnDecision func(s *Simulation, p *scheduler.Pod, turn scheduler.Turn)
	// Known, if set, has the bindings of an earlier run with the same options, by PodID. Other pods
	// then take their nodes from it, which is many times faster than deciding again.
	Known []Binding

	Story Story
	// Rival is the rival policy's table for Story.Decision, if the simulation has a rival.
	Rival *Table
	gone  bool
}

// A Binding is when and where a pod was bound.
type Binding struct {
	At   datasets.Time
	Node datasets.NodeID
}

// recalls returns the node that an attempt ending at some time is known to bind another pod to, or None.
func (w *Watch) recalls(p *pod, at datasets.Time) datasets.NodeID {
	if w == nil || int(p.ID) >= len(w.Known) || w.Known[p.ID].At != at || w.follows(p) {
		return datasets.None
	}
	return w.Known[p.ID].Node
}

func (w *Watch) follows(p *pod) bool { return w != nil && p.Record.UID == w.UID }

func (w *Watch) satisfied() bool { return w != nil && w.gone }

// note adds to the timeline of the watched pod, if p is that.
func (w *Watch) note(s *Simulation, p *pod, kind string) {
	if !w.follows(p) {
		return
	}
	w.gone = kind == "gone"
	w.Story.Add(s.now, kind, s.tell(p, kind))
}

func (s *Simulation) tell(p *pod, kind string) string {
	outcome := s.outcome(p)
	switch {
	case kind == "created" && p.Record.UID != s.Trace.Pods[s.origin(p.ID)].UID:
		return "by the simulation; it is not in the record"
	case kind == "created":
		return "by its owner, as in the record"
	case kind == "nominated":
		return "nominated to " + s.Cluster.Node(s.nominatedTo(p)).Name
	case kind == "cleared":
		return "nomination cleared"
	case kind == "bound" && outcome.Fate == Fixed:
		return "on " + p.Node.Name + ", as recorded"
	case kind == "bound":
		return "bound to " + p.Node.Name
	case kind == "stopping" && outcome.Cause != datasets.None:
		by := s.record(outcome.Cause)
		return fmt.Sprintf("preempted by %s/%s", by.Namespace, by.Name)
	case kind == "stopping" && outcome.Loss != NotLost:
		return fmt.Sprintf("%s from %s", outcome.Loss, p.Node.Name)
	case kind == "stopping":
		return "deleted"
	case kind == "gone" && p.Node != nil:
		return "its room on " + p.Node.Name + " is free"
	case kind == "gone":
		return "gone without ever having a node"
	}
	return kind
}

// attempt follows a decision that is about to be made.
func (w *Watch) attempt(s *Simulation, p *pod, turn scheduler.Turn) {
	if !w.follows(p) {
		return
	}
	d, failures := s.Scheduler.Schedule(p.Pod, turn), s.outcome(p).Failures
	if d.Node != datasets.None || d.Nominate != datasets.None || failures < tabulatedFailures || failures%tabulatedFailures == 0 {
		w.Story.Decision = Tabulate(s.Scheduler, p.Pod, turn)
		if s.rival != nil {
			w.Rival = Tabulate(s.rival.other, p.Pod, turn)
		}
		if w.OnDecision != nil {
			w.OnDecision(s, p.Pod, turn)
		}
	}
	if table := w.Story.Decision; d.Node == datasets.None {
		w.Story.Add(s.now, "failed", table.Message)
		if d.Nominate != datasets.None {
			w.Story.Add(s.now, "preempts", fmt.Sprintf("preempts %s on %s", strings.Join(table.Victims, ", "), table.PreemptsOn))
		}
	}
}
