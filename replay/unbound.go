package replay

import (
	"cmp"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// This file says what became of the pods that never got a node.

// settle gives the pods that are still without a node their fate.
func (s *Simulation) settle() {
	s.result.End = max(s.now, s.Trace.End)
	if s.Trace.Logged {
		s.result.End = s.Trace.End
		s.markCutOff()
	}
	for _, p := range s.pods {
		if p != nil && p.Node == nil {
			s.outcome(p).Fate = s.unboundFate(p)
			if s.awaitsVictims(p) {
				s.outcome(p).Fate = Nominated
			}
		}
	}
}

func (s *Simulation) unboundFate(p *pod) Fate {
	switch {
	case !p.managed:
		return Foreign
	case p.Pin != datasets.None && s.Cluster.Node(p.Pin).State == nil:
		return LeftOut
	case s.Scheduler.Gated(p.Pod):
		return Gated
	}
	return Pending
}

// giveUp follows a pod being deleted before it had a node.
func (s *Simulation) giveUp(p *pod) {
	outcome := s.outcome(p)
	outcome.Fate = s.unboundFate(p)
	if outcome.Failures > 0 && p.place != outside {
		outcome.CutOff = s.awaitsVictims(p) || p.place != parked && promising(s.foresee(p))
	}
	s.leaveQueue(p)
	s.setNomination(p, datasets.None)
	s.rival.nominate(p, datasets.None)
	s.steps.done(p)
}

func (s *Simulation) foresee(p *pod) scheduler.Decision {
	return s.Scheduler.Schedule(p.Pod, scheduler.Drawn(s.now, s.options.Seed))
}

func promising(d scheduler.Decision) bool {
	return d.Node != datasets.None || d.Nominate != datasets.None
}

// markCutOff finds the queued pods that only the end of the log kept from a node: those that the
// next attempt would serve once the pods that are stopping have gone. It leaves the cluster as it was.
func (s *Simulation) markCutOff() {
	var waiting, leaving []*pod
	for _, p := range s.pods {
		if p != nil && p.place != outside {
			waiting = append(waiting, p)
		} else if p != nil && p.Terminating {
			leaving = append(leaving, p)
		}
	}
	for _, p := range leaving {
		defer s.Cluster.Place(p.Pod, p.Node.ID)
		s.Cluster.Unplace(p.Pod)
	}
	slices.SortFunc(waiting, moreUrgentFirst)
	nominations, exhausted := s.Scheduler.Nominations(), map[cohortKey]bool{}
	for _, p := range waiting {
		key := s.cohortKey(p)
		if exhausted[key] {
			continue
		}
		d := s.foresee(p)
		if s.outcome(p).CutOff, exhausted[key] = promising(d), d.Node == datasets.None; !exhausted[key] {
			defer nominations.Set(p.Pod, nominations.Of(p.Pod))
			defer s.Cluster.Unplace(p.Pod)
			nominations.Set(p.Pod, datasets.None)
			s.Cluster.Place(p.Pod, d.Node)
		}
	}
}

func moreUrgentFirst(a, b *pod) int {
	return cmp.Or(cmp.Compare(b.Priority(), a.Priority()), olderFirst(a, b))
}
