package replay

import (
	"math"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// This file says which events may help a pod, given the plugins that rejected it. Without queueing
// hints that is any event of a kind that the plugin watches. With them the plugin looks closer.

var (
	byRoom      = plugins(policies.NodeResourcesFit, policies.NodePorts, policies.VolumeRestrictions, policies.NodeVolumeLimits)
	byOtherPods = plugins(policies.PodTopologySpread, policies.InterPodAffinity)
	byStorage   = plugins(policies.VolumeRestrictions, policies.NodeVolumeLimits, policies.VolumeBinding, policies.VolumeZone)
	byLabels    = byOtherPods | plugins(policies.NodeAffinity, policies.VolumeBinding, policies.VolumeZone)
)

func plugins(list ...policies.Plugin) (set scheduler.PluginSet) {
	for _, p := range list {
		set = set.With(p)
	}
	return set
}

// roomFreed follows a pod of some template giving up its place on a node, or its nomination to it.
// Only pods of at most the given priority were kept out by it.
func (s *Simulation) roomFreed(node *scheduler.Node, by *scheduler.Template, priority int32) {
	if s.pool.size == 0 {
		return
	}
	hints, crowded := s.options.Policy.Rules.QueueingHints, s.pool.crowded()
	helps := func(p *pod) bool {
		switch {
		case p.Priority() > priority:
			return false
		case p.rejectors&byRoom != 0 && (!crowded || s.nominatedTo(p) == node.ID):
			return true
		}
		related := s.awaits(p, by, false)
		if !related && !crowded && p.rejectors&byOtherPods != 0 {
			s.rival.noteTiming(p, hintsEvents)
			return !hints
		}
		return related
	}
	if s.wakeRelated(by, helps); !crowded {
		return
	}
	for _, nominee := range s.Scheduler.Nominations().On(node.ID) {
		if p := s.pods[nominee.ID]; p.place == parked && helps(p) {
			s.requeue(p)
		}
	}
	s.offerRoom(node)
}

// nominationEnded follows a pod giving up its nomination to a node without taking the room.
func (s *Simulation) nominationEnded(p *pod, node datasets.NodeID) {
	if s.rival.differsIn(nominationRemovalWakes) {
		s.wake(func(waiting *pod) bool {
			if waiting.Priority() <= p.Priority() {
				s.rival.noteTiming(waiting, nominationRemovalWakes)
			}
			return false
		})
	}
	if s.options.Policy.Rules.NominationRemovalWakes || s.pool.crowded() {
		s.roomFreed(s.Cluster.Node(node), p.Template, p.Priority())
		return
	}
	for _, c := range s.pool.cohorts { // the flush must reach them, even if a crowd forms before it
		s.pool.watch(c)
	}
}

// podEdited follows an edit to a bound pod, which had the given template and took so much room.
func (s *Simulation) podEdited(p *pod, old *scheduler.Template, took datasets.Resources) {
	if slices.ContainsFunc(took, func(q datasets.Quantity) bool { return s.Scheduler.Request(p.Pod, q.Name) < q.Amount }) {
		s.roomFreed(p.Node, old, math.MaxInt32)
	}
	if !slices.Equal(old.Labels, p.Template.Labels) {
		s.wake(func(waiting *pod) bool { return s.awaits(waiting, old, false) || s.awaits(waiting, p.Template, false) })
	}
}

// podArrived follows a pod being bound.
func (s *Simulation) podArrived(template *scheduler.Template) {
	if len(s.pool.watchful) > 0 {
		s.wakeRelated(template, func(p *pod) bool { return s.awaits(p, template, true) })
	}
}

func (s *Simulation) awaits(p *pod, other *scheduler.Template, arrival bool) bool {
	if p.rejectors&byOtherPods == 0 {
		return false
	}
	byAffinity, bySpread := s.Scheduler.Awaits(p.Pod, other, arrival)
	if byAffinity && p.rejectors.Has(policies.InterPodAffinity) {
		return true
	}
	if bySpread = bySpread && p.rejectors.Has(policies.PodTopologySpread); bySpread && arrival {
		s.rival.noteTiming(p, spreadWakes)
		return s.options.Policy.Rules.SpreadWakesOnPods
	}
	return bySpread
}

// nodeChanged follows a node being added, when old is nil, or updated.
func (s *Simulation) nodeChanged(node *scheduler.Node, old *datasets.NodeState) {
	concerned := concernedBy(old, node.State)
	if concerned == 0 || s.pool.size == 0 {
		return
	}
	s.pool.forgetBars()
	hints, crowded := s.options.Policy.Rules.QueueingHints, s.pool.crowded()
	s.wake(func(p *pod) bool {
		if p.erred {
			return true
		}
		fits, _ := s.Scheduler.HasRoom(p.Pod, node)
		screened := fits && s.Scheduler.Welcomes(p.Pod, node)
		rejectors := p.rejectors & concerned
		if s.Scheduler.Outgrows(p.Pod, node) {
			rejectors &^= plugins(policies.NodeResourcesFit)
		}
		if screened != (rejectors != 0) {
			s.rival.noteTiming(p, hintsEvents)
		}
		return hints && rejectors != 0 || !hints && screened
	})
	if crowded {
		s.offerRoom(node)
	}
}

// concernedBy returns the plugins that a change to a node might make accept it.
func concernedBy(old, state *datasets.NodeState) (concerned scheduler.PluginSet) {
	if old == nil {
		return ^concerned
	}
	if old.Unschedulable && !state.Unschedulable {
		concerned = concerned.With(policies.NodeUnschedulable)
	}
	if !slices.Equal(old.Taints, state.Taints) {
		concerned |= plugins(policies.TaintToleration, policies.PodTopologySpread)
	}
	if !slices.Equal(old.Labels, state.Labels) {
		concerned |= byLabels
	}
	if !slices.Equal(old.Allocatable, state.Allocatable) {
		concerned = concerned.With(policies.NodeResourcesFit)
	}
	if !slices.Equal(old.Features, state.Features) {
		concerned = concerned.With(policies.NodeDeclaredFeatures)
	}
	return concerned
}

// nodeGone may remove the emptiest domain, which was holding a spread back.
func (s *Simulation) nodeGone() {
	s.pool.forgetBars()
	s.wake(func(p *pod) bool { return p.rejectors.Has(policies.PodTopologySpread) })
}

func (s *Simulation) storageChanged() {
	s.wake(func(p *pod) bool { return p.rejectors&byStorage != 0 })
}
