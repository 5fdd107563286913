package replay

import (
	"math"

	"github.com/schedlens/schedlens/datasets"
)

// This file takes a pod from its binding to its end.

func (s *Simulation) bindAsRecorded(p *pod) { s.bind(p, p.life.Node, Fixed) }

func (s *Simulation) bind(p *pod, node datasets.NodeID, fate Fate) {
	outcome := s.outcome(p)
	outcome.Fate, outcome.Node, outcome.Bound = fate, node, s.now
	if fate == Bound {
		outcome.Bound = s.idleAt
	}
	nominated := s.nominatedTo(p)
	s.Scheduler.Nominations().Set(p.Pod, datasets.None)
	s.rival.nominate(p, datasets.None)
	s.Cluster.Place(p.Pod, node)
	s.diarist.note(entry{deed: placed, pod: p.ID, node: node, ref: datasets.None, detail: flag(fate == Fixed)})
	s.revision++
	s.steps.done(p)

	d := s.durations(p)
	if d.start == 0 || !s.opened && p.life.Started == 0 {
		s.start(p)
	} else {
		s.podAt(s.now.Add(d.start), p, (*Simulation).start)
	}
	if d.run >= 0 {
		s.podAt(s.now.Add(d.run), p, (*Simulation).complete)
	}
	s.checkTaints(p)
	s.podArrived(p.Template)
	if nominated != datasets.None && nominated != node {
		s.nominationEnded(p, nominated)
	}
}

func (s *Simulation) start(p *pod) {
	s.Cluster.Start(p.Pod, s.now)
	s.diarist.notePod(started, p)
	s.revision++
}

func (s *Simulation) complete(p *pod) {
	if !p.Terminating {
		s.replicas.end(p.replica)
		s.remove(p)
	}
}

// stop asks a pod to stop. It takes as long as the recorded stop did, if one is given.
func (s *Simulation) stop(p *pod, recorded *Life, preempted bool) {
	if p.Terminating {
		return
	}
	s.outcome(p).Stopped = s.now
	if p.Node == nil {
		s.remove(p)
		return
	}
	s.terminate(p, preempted)
	s.revision++
	if delay := s.stopDelay(p, recorded); delay > 0 {
		s.podAt(s.now.Add(delay), p, (*Simulation).remove)
	} else {
		s.remove(p)
	}
}

func (s *Simulation) terminate(p *pod, preempted bool) {
	s.Cluster.Terminate(p.Pod, preempted)
	outcome := s.outcome(p)
	s.diarist.note(entry{deed: stopping, pod: p.ID, node: datasets.None, ref: int32(outcome.Cause), detail: uint16(outcome.Loss)<<1 | flag(preempted)})
}

// remove frees a pod's room, or takes it out of the queue.
func (s *Simulation) remove(p *pod) {
	node, outcome := p.Node, s.outcome(p)
	if outcome.Ended = s.now; node == nil {
		s.giveUp(p)
	} else {
		outcome.Ended = max(s.now, outcome.Bound)
	}
	s.options.Watch.noteGone(p)
	s.Cluster.Remove(p.Pod)
	s.diarist.notePod(gone, p)
	s.pods[p.ID] = nil
	s.revision++
	if node == nil {
		s.afterTurn(p)
		return
	}
	s.roomFreed(node, p.Template, math.MaxInt32)
	if outcome.Loss != NotLost && replacesWhenGone(p.Template.Shape.Owner.Kind) {
		s.replaceLater(p)
	}
}
