package replay

import (
	"github.com/schedlens/schedlens/policies/scheduler"
)

// Evict is Lose if every budget that covers the pod allows it. It reports whether the pod is on
// its way out.
func (s *Simulation) Evict(target *scheduler.Pod, loss Loss) bool {
	if s.pods[target.ID] != nil && !target.Terminating && s.BlockingBudget(target) != nil {
		return false
	}
	s.Lose(target, loss)
	return true
}

// BlockingBudget returns a budget that would refuse a pod's eviction now, or nil.
func (s *Simulation) BlockingBudget(p *scheduler.Pod) *scheduler.Budget {
	if p.Started == 0 { // the API server does not ask budgets about a pod that is still Pending
		return nil
	}
	for budget := range p.Budgets() {
		if s.Cluster.Allowed(budget) < 1 {
			return budget
		}
	}
	return nil
}

// Lose stops a bound pod against its owner's wish. Its controller, if it has one, replaces it.
func (s *Simulation) Lose(target *scheduler.Pod, loss Loss) {
	p := s.pods[target.ID]
	if p == nil || p.Terminating {
		return
	}
	s.outcome(p).Loss = loss
	if s.replicas.lost[p.replica] == nil {
		s.replicas.lost[p.replica] = &replica{current: p.ID, recorded: p.ID}
	}
	var recorded *Life
	if p.life != nil && p.life.Loss != NotLost && p.life.Loss != Orphaned {
		recorded = p.life
	}
	if !replacesWhenGone(p.Template.Shape.Owner.Kind) {
		s.replaceLater(p)
	}
	s.stop(p, recorded, loss == Preempted)
}
