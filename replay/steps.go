package replay

import (
	"github.com/schedlens/schedlens/datasets"
)

// steps finds the recorded steps of rollouts, StatefulSets and Jobs that could not have happened
// here, because a pod that the controller had waited for is still pending.
type steps struct {
	// overdue counts, by controller, the pending pods that had started by now in the record.
	overdue map[datasets.Owner]int
	// active counts each Deployment's ReplicaSets that want pods, and activeUnder names it by their UIDs.
	active      map[datasets.Owner]int
	activeUnder map[string]datasets.Owner
}

// expect follows a pod's recorded start.
func (t *steps) expect(s *Simulation, p *pod) {
	if p == nil || p.Node != nil || s.outcome(p).Failures == 0 || p.Template.Shape.Owner.Kind == "" {
		return
	}
	if t.overdue == nil {
		t.overdue = map[datasets.Owner]int{}
	}
	p.awaitedBy = &p.Template.Shape.Owner
	t.overdue[*p.awaitedBy]++
}

// done follows a pod ceasing to be pending.
func (t *steps) done(p *pod) {
	if p.awaitedBy == nil {
		return
	}
	if t.overdue[*p.awaitedBy]--; t.overdue[*p.awaitedBy] == 0 {
		delete(t.overdue, *p.awaitedBy)
	}
	p.awaitedBy = nil
}

// check flags a new pod if it is such a step. A ReplicaSet waits for nothing itself, but in a
// rollout its Deployment raises it a step at a time.
func (t *steps) check(s *Simulation, p *pod) {
	shape := p.Template.Shape
	if t.overdue[shape.Owner] == 0 {
		return
	}
	controller := s.Cluster.Controller(shape)
	s.outcome(p).OutOfStep = shape.Owner.Kind == statefulSet || shape.Owner.Kind == job ||
		controller != nil && t.active[controller.Owner] > 1
}

// noteController keeps track of the ReplicaSets that want pods, by Deployment.
func (t *steps) noteController(c *datasets.Controller) {
	if c.Kind != replicaSet {
		return
	}
	if t.activeUnder == nil {
		t.activeUnder, t.active = map[string]datasets.Owner{}, map[datasets.Owner]int{}
	}
	if owner, was := t.activeUnder[c.UID]; was {
		t.active[owner]--
		delete(t.activeUnder, c.UID)
	}
	if c.Replicas > 0 && c.Owner.Kind != "" {
		t.activeUnder[c.UID] = c.Owner
		t.active[c.Owner]++
	}
}
