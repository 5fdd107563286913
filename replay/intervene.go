package replay

import (
	"math"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// This file is what a Process needs to change the nodes and pods that the record describes.

// Amend has every later update of a node, and every later pod, pass through an amender.
func (s *Simulation) Amend(amender Amender) { s.amender = amender }

// Admitted returns what a new node of some state would be if it joined now.
func (s *Simulation) Admitted(state *datasets.NodeState) *datasets.NodeState {
	if s.amender == nil {
		return state
	}
	return s.amender.AmendNode(datasets.None, state)
}

// Pods yields the pods that exist, in order of their IDs.
func (s *Simulation) Pods(yield func(*scheduler.Pod) bool) {
	for _, p := range s.pods {
		if p != nil && !yield(p.Pod) {
			return
		}
	}
}

// Origin returns the recorded pod that a pod is, or takes after.
func (s *Simulation) Origin(id datasets.PodID) datasets.PodID { return s.origin(id) }

// Current returns the pod that a replica is now, or nil. A replica is known by its first pod.
func (s *Simulation) Current(replica datasets.PodID) *scheduler.Pod {
	if p := s.current(replica); p != nil {
		return p.Pod
	}
	return nil
}

// Wanted reports whether a replica has a pod that is not stopping, or is about to get one.
func (s *Simulation) Wanted(replica datasets.PodID) bool {
	if lost := s.replicas.lost[replica]; lost != nil {
		return !lost.ended
	}
	return s.pods[replica] != nil && !s.pods[replica].Terminating
}

// EndReplica deletes a replica's pod, if it has one, and nothing replaces it.
func (s *Simulation) EndReplica(replica datasets.PodID) { s.endReplica(replica, nil, false) }

// Remark adds a line to the timeline of a pod, if it exists.
func (s *Simulation) Remark(id datasets.PodID, kind, text string) {
	if s.pods[id] != nil {
		s.diarist.noteRemark(id, Remark{kind, text})
	}
}

// Resubmit takes a bound pod off its node and queues it again with a shape, as if it had been
// recreated in an instant. It stays the same pod, so that its diff reads from the old node to the
// new, and its wait goes on from what it had waited before.
func (s *Simulation) Resubmit(target *scheduler.Pod, shape datasets.ShapeID) {
	old, node, template := s.pods[target.ID], target.Node, target.Template
	takeBack(s.Cluster, target, shape)
	s.diarist.noteShape(resubmitted, old)
	// The timers of its last stay belong to the old value, and so lapse.
	p := &pod{Pod: target, life: old.life, replica: old.replica, managed: s.manages(old)}
	s.pods[p.ID], p.since = p, s.now
	s.revision++

	outcome, fresh := s.outcome(p), absent
	waited, _ := outcome.Wait(s.now)
	fresh.Created, fresh.Replaces = s.now.Add(-waited), outcome.Replaces
	if *outcome = fresh; p.managed {
		s.submit(p)
	}
	s.roomFreed(node, template, math.MaxInt32)
}

func takeBack(c *scheduler.Cluster, p *scheduler.Pod, shape datasets.ShapeID) {
	c.Unplace(p)
	c.Start(p, 0)
	c.Reshape(p, shape)
}
