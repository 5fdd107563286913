package replay

import (
	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// replayEdit carries out a recorded edit on the pod that the replica is here.
func (s *Simulation) replayEdit(change *datasets.Change) {
	first, shape := s.Script.Lives[change.Pod].first, datasets.ShapeID(change.Ref)
	p := s.current(first)
	if first != change.Pod && s.result.Outcomes[change.Pod].Created == 0 {
		s.replicas.edited[change.Pod] = shape
	}
	switch {
	case p == nil:
	case p.place == parked && change.Actor == datasets.Kubelet:
		// It reports what the recorded binding brought about, such as the node's zone as a label.
		s.leaveQueue(p)
		s.Cluster.Reshape(p.Pod, shape)
		s.diarist.noteShape(reshaped, p)
		s.park(p)
	default:
		s.Reshape(p.Pod, shape)
	}
}

// Reshape edits a pod.
func (s *Simulation) Reshape(target *scheduler.Pod, shape datasets.ShapeID) {
	p := s.pods[target.ID]
	old, took, place, wasGated := p.Template, s.Scheduler.Requests(p.Pod), p.place, s.Scheduler.Gated(p.Pod)
	s.leaveQueue(p)
	s.Cluster.Reshape(p.Pod, shape)
	s.revision++
	s.diarist.noteShape(edited, p)
	switch {
	case p.Node != nil:
		s.podEdited(p, old, took)
	case place == active:
		s.queue.activate(p)
	case place != outside:
		s.requeue(p)
	case wasGated && p.managed:
		s.submit(p)
	}
}
