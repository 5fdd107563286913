package scheduler

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
)

// Nominations says which pending pods hold room on which nodes. The zero value is empty. Policies
// disagree on how long a nomination lasts, so each can have its own table over one cluster.
type Nominations struct {
	nodeOf map[*Pod]datasets.NodeID
	on     [][]*Pod // by NodeID
	// nodes are those that have nominees.
	nodes []datasets.NodeID
	// cluster is set once a scheduler reads the table, and may have cached what it read.
	cluster *Cluster
}

// Of returns the node that a pod is nominated to, or None.
func (t *Nominations) Of(p *Pod) datasets.NodeID {
	if node, nominated := t.nodeOf[p]; nominated {
		return node
	}
	return datasets.None
}

// On returns the pods nominated to a node, oldest nomination first. The caller must not change it.
func (t *Nominations) On(node datasets.NodeID) []*Pod {
	if uint(node) < uint(len(t.on)) {
		return t.on[node]
	}
	return nil
}

// Set nominates a pod to a node, or with None clears its nomination.
func (t *Nominations) Set(p *Pod, node datasets.NodeID) {
	old := t.Of(p)
	if old == node {
		return
	}
	if old != datasets.None {
		delete(t.nodeOf, p)
		t.replace(old, without(slices.Clone(t.on[old]), p))
	}
	if node != datasets.None {
		if t.nodeOf == nil {
			t.nodeOf = map[*Pod]datasets.NodeID{}
		}
		t.nodeOf[p], t.on, p.everNominated = node, extend(t.on, int(node)+1), true
		t.replace(node, append(t.on[node], p))
	}
}

func (t *Nominations) replace(node datasets.NodeID, nominees []*Pod) {
	if len(nominees) == 0 {
		t.nodes = without(t.nodes, node)
	} else if len(t.on[node]) == 0 {
		t.nodes = append(t.nodes, node)
	}
	t.on[node] = nominees
	if c := t.cluster; c != nil && c.slotOf(node) != noSlot {
		c.columns.invalidate(c.slotOf(node), len(c.slots))
	}
}

// holdsRoom reports whether a nominee's room is closed to pods of some priority.
func (s *Scheduler) holdsRoom(nominee *Pod, against int32) bool {
	return nominee.Priority() >= against && (s.policy.Rules.GatedNomineesHoldRoom || !s.Gated(nominee))
}

// holdsRoomAgainst reports whether a nominee's room is closed to the attempt's pod.
func (a *attempt) holdsRoomAgainst(nominee *Pod) bool {
	return nominee != a.pod && a.scheduler.holdsRoom(nominee, a.pod.Priority())
}

// contested returns the column for the fit test, and the nodes that need a trial of their own for
// their nominees' sake. If nominees can matter only by the resources that they take, the column
// counts them, and a wave of preemptions does not make every decision visit every nominee.
func (a *attempt) contested() (fit *column, nodes []datasets.NodeID) {
	table := a.scheduler.nominations
	if len(table.nodes) == 0 || a.countsPods() {
		return a.plan.fit.now, table.nodes
	}
	own := table.Of(a.pod)
	if own == datasets.None {
		return a.scheduler.fitBesideNominees(a.plan), nil
	}
	// The column counts the pod against itself, which is harmless only where it does not fit anyway.
	if n := a.cluster.slotOf(own); n != noSlot && a.fitsBesideNominees(n) {
		return a.plan.fit.now, table.nodes
	}
	a.ownNode[0] = own
	return a.scheduler.fitBesideNominees(a.plan), a.ownNode[:]
}

// Displaced returns the pods that lose their nomination when p preempts on a node.
func (s *Scheduler) Displaced(p *Pod, node datasets.NodeID) []*Pod {
	if s.policy.Rules.Nomination == policies.NominationRetained {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.nominations.On(node)), func(q *Pod) bool { return q.Priority() >= p.Priority() })
}
