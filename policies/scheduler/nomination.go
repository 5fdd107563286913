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
	on     map[datasets.NodeID][]*Pod
}

// Of returns the node that a pod is nominated to, or None.
func (t *Nominations) Of(p *Pod) datasets.NodeID {
	if node, nominated := t.nodeOf[p]; nominated {
		return node
	}
	return datasets.None
}

// On returns the pods nominated to a node, oldest nomination first. The caller must not change it.
func (t *Nominations) On(node datasets.NodeID) []*Pod { return t.on[node] }

// Set nominates a pod to a node, or with None clears its nomination.
func (t *Nominations) Set(p *Pod, node datasets.NodeID) {
	old := t.Of(p)
	if old == node {
		return
	}
	if old != datasets.None {
		delete(t.nodeOf, p)
		if t.on[old] = without(slices.Clone(t.on[old]), p); len(t.on[old]) == 0 {
			delete(t.on, old)
		}
	}
	if node != datasets.None {
		if t.nodeOf == nil {
			t.nodeOf, t.on = map[*Pod]datasets.NodeID{}, map[datasets.NodeID][]*Pod{}
		}
		t.nodeOf[p], t.on[node] = node, append(t.on[node], p)
	}
}

// holdsRoomAgainst reports whether a nominee's room is closed to the attempt's pod.
func (a *attempt) holdsRoomAgainst(nominee *Pod) bool {
	return nominee != a.pod && nominee.Priority() >= a.pod.Priority() &&
		(a.rules.GatedNomineesHoldRoom || !a.scheduler.Gated(nominee))
}

// Displaced returns the pods that lose their nomination when p preempts on a node.
func (s *Scheduler) Displaced(p *Pod, node datasets.NodeID) []*Pod {
	if s.policy.Rules.Nomination == policies.NominationRetained {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.nominations.On(node)), func(q *Pod) bool { return q.Priority() >= p.Priority() })
}
