package autoscale

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/autoscaler"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay"
)

// This file says which recorded changes still happen. A node here follows its recorded counterpart,
// through relabelling, failure and DaemonSet rollouts, until either is removed by its autoscaler.

// Replays implements replay.Process.
func (p *Process) Replays(s *replay.Simulation, change *datasets.Change) bool {
	switch {
	case change.Pod != datasets.None:
		position := p.stayOf[change.Pod] - 1
		if position < 0 || p.roles[position] == bystander {
			return true
		}
		st := p.stays[position]
		if change.Kind == datasets.PodCreated {
			return p.follows(st) && s.Cluster.Node(st.node).State != nil && s.Outcome(change.Pod).Created == 0
		}
		return p.follows(st)
	case change.Node != datasets.None:
		return p.replaysNode(change)
	case change.Kind != datasets.AutoscalerLooped:
		p.stale = true // a budget, a volume or a limit
	}
	return true
}

func (p *Process) follows(st *stay) bool {
	return p.here[st.position] && (st.doomed == 0 || p.s.Now() < st.doomed)
}

func (p *Process) replaysNode(change *datasets.Change) bool {
	st, node := p.stayAt(change.Node, change.At), p.s.Cluster.Node(change.Node)
	switch {
	case st == nil || p.roles[st.position] == bystander:
		return true
	case !p.follows(st):
		if change.Kind == datasets.NodeRemoved && p.here[st.position] {
			p.s.After(0, func() { p.refurnish(node) })
		}
		return false
	case p.roles[st.position] == ordered && change.At <= st.ready && change.Kind != datasets.NodeRemoved:
		return false // it came up ready
	case change.Kind == datasets.NodeSet:
		if autoscaler.HasTaint(&p.trace.NodeStates[change.Ref], autoscaler.ToBeDeletedTaint) {
			return false
		}
		p.s.After(0, func() { p.retaint(node) })
	case change.Kind == datasets.NodeRemoved:
		delete(p.marked, node.ID)
		p.forget(node)
	}
	return true
}

// adoptNodes takes over from the recorded autoscaler the nodes that the window opens on.
func (p *Process) adoptNodes() {
	for _, node := range slices.Collect(p.s.Cluster.Nodes()) {
		group := p.poolOf(node.State).Group
		if group == datasets.None {
			continue
		}
		if autoscaler.HasTaint(node.State, autoscaler.CandidateTaint) {
			p.marked[node.ID] = true
		}
		if autoscaler.HasTaint(node.State, autoscaler.ToBeDeletedTaint) {
			p.beginRemoval(node, group, slices.ContainsFunc(node.Pods, p.evicts))
		}
	}
}

// unrecorded reports whether the record has nothing to say of an autoscaled node's own pods.
func (p *Process) unrecorded(node *scheduler.Node) bool {
	st := p.stayAt(node.ID, autoscaler.Never)
	return p.poolOf(node.State).Group != datasets.None && (st == nil || !p.follows(st)) && p.removalOf(node) == nil
}

// refurnish replaces those of a node's own pods that ended with the recorded machine.
func (p *Process) refurnish(node *scheduler.Node) {
	if node.State != nil && p.removalOf(node) == nil {
		p.outfitter.Furnish(node)
	}
}
