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
			// Its own pods may have ended with the recorded machine.
			p.s.After(0, func() { p.furnish(node) })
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

// followDaemons has DaemonSets that come and go within the window do so on nodes that the record
// does not speak for.
func (p *Process) followDaemons() {
	for _, d := range p.daemons {
		for _, at := range []datasets.Time{d.since, d.until} {
			if at > p.s.Now() {
				p.s.At(at, func() { p.updateDaemon(d) })
			}
		}
	}
}

func (p *Process) updateDaemon(d *daemon) {
	for _, node := range slices.Collect(p.s.Cluster.Nodes()) {
		st := p.stayAt(node.ID, autoscaler.Never)
		if p.poolOf(node.State).Group == datasets.None || st != nil && p.follows(st) {
			continue
		}
		if p.furnish(node); p.podAt(d, p.s.Now()) == datasets.None {
			if at := slices.IndexFunc(node.Pods, d.owns); at >= 0 {
				p.s.DeletePod(node.Pods[at])
			}
		}
	}
}

func (d *daemon) owns(pod *scheduler.Pod) bool { return pod.Template.Shape.Owner == d.owner }

// furnish gives a node a pod of each DaemonSet that wants one there and has none.
func (p *Process) furnish(node *scheduler.Node) {
	if node.State == nil || p.removalOf(node) != nil {
		return
	}
	for _, d := range p.daemons {
		origin := p.podAt(d, p.s.Now())
		if origin != datasets.None && !slices.ContainsFunc(node.Pods, d.owns) && p.probe.Wants(&p.trace.Pods[origin], node) {
			p.install(origin, d.owner.Name, node)
		}
	}
}

// install gives a node a pod like a recorded one. Two simulations give it the same UID.
func (p *Process) install(origin datasets.PodID, name string, node *scheduler.Node) {
	record := p.trace.Pods[origin]
	record.UID, record.Name, record.Pin = record.UID+"~"+node.Name, name+"-"+node.Name, node.ID
	if !p.installed[record.UID] {
		p.installed[record.UID] = true
		p.s.Install(&record, origin)
	}
}
