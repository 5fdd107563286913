package controllers

import (
	"math"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

// nodeLifecycle deletes the pods whose node has a NoExecute taint, or is gone.
type nodeLifecycle struct {
	*world.World
	manager *Manager
	// expelAt has when a taint will have each pod deleted.
	expelAt map[*world.Pod]datasets.Time
	// tainted has the nodes that have a NoExecute taint, which are few.
	tainted map[*scheduler.Node]bool
}

func newNodeLifecycle(m *Manager) *nodeLifecycle {
	n := &nodeLifecycle{m.w, m, map[*world.Pod]datasets.Time{}, map[*scheduler.Node]bool{}}
	n.Events.Opened.On(n.resumeExpulsions)
	n.Events.Bound.On(func(b world.Binding) { n.checkTaints(b.Pod) })
	n.Events.Removed.On(func(d world.Departure) { delete(n.expelAt, d.Pod) })
	n.Events.NodeSet.On(func(u world.NodeUpdate) {
		if u.Old == nil || !slices.Equal(u.Old.Taints, u.Node.State.Taints) {
			delete(n.tainted, u.Node)
			if slices.ContainsFunc(u.Node.State.Taints, expels) {
				n.tainted[u.Node] = true
			}
			for _, resident := range u.Node.Pods {
				n.checkTaints(n.Pods.Get(resident.ID))
			}
		}
	})
	n.Events.NodeSet.On(n.followReadiness)
	n.Events.NodeRemoved.On(func(r world.NodeRemoval) {
		for _, resident := range r.Node.Pods {
			n.Clock.ForPod(r.CollectAt, n.Pods.Get(resident.ID), n.collect)
		}
	})
	return n
}

// NeededByBudget reports whether a budget would have fewer ready pods than it asks without this one.
func NeededByBudget(cluster *scheduler.Cluster, p *scheduler.Pod) bool {
	for budget := range p.Budgets() {
		if s := cluster.Status(budget); p.Ready() && s.Healthy <= s.Desired {
			return true
		}
	}
	return false
}

// followReadiness marks the pods of a node that stops reporting as not ready, until it is back.
func (n *nodeLifecycle) followReadiness(u world.NodeUpdate) {
	if u.Old == nil || u.Old.Ready == u.Node.State.Ready || !n.Clock.Opened() {
		return
	}
	for _, resident := range slices.Clone(u.Node.Pods) {
		p := n.Pods.Get(resident.ID)
		if u.Old.Ready && p.Ready() {
			n.Pods.Outcome(p.ID).OverBudget = NeededByBudget(n.Cluster, resident)
			n.Pods.SetReadiness(p, scheduler.Unready)
		} else if !u.Old.Ready && n.Pods.Outcome(p.ID).Ready != 0 {
			n.Pods.Outcome(p.ID).OverBudget = n.Pods.Outcome(p.ID).OverBudget && p.Terminating
			n.Pods.SetReadiness(p, scheduler.Ready)
		}
	}
}

func (n *nodeLifecycle) collect(p *world.Pod) {
	switch {
	case p.Node.State != nil || !n.Clock.Opened(): // a node of that name came back
	case p.Terminating:
		n.Pods.Remove(p)
	default:
		n.manager.Lose(p.Pod, script.Orphaned)
	}
}

// checkTaints starts the clock on a pod whose node has a NoExecute taint.
func (n *nodeLifecycle) checkTaints(p *world.Pod) {
	stay, limited := n.toleratedStay(p)
	switch {
	case !limited || !n.Clock.Opened():
		delete(n.expelAt, p)
	case n.expelAt[p] == 0 || stay == 0:
		at := n.Clock.Now().Add(stay)
		// A pod that the record expelled from this node too keeps its time.
		if p.Life != nil && p.Life.Loss == script.Expelled && p.Life.Node == p.Node.ID {
			at = max(at, p.Life.Stopped)
		}
		n.expel(p, at)
	}
}

// resumeExpulsions follows the window opening. The clocks of earlier taints are already running, and
// only the record says when they run out.
func (n *nodeLifecycle) resumeExpulsions(datasets.Time) {
	for p := range n.Pods.All {
		if p.Node == nil || p.Life.Loss != script.Expelled {
			continue
		}
		if _, limited := n.toleratedStay(p); limited {
			n.expel(p, p.Life.Stopped)
		}
	}
}

func (n *nodeLifecycle) expel(p *world.Pod, at datasets.Time) {
	n.expelAt[p] = at
	n.Clock.ForPod(at, p, func(p *world.Pod) {
		if n.expelAt[p] == n.Clock.Now() && p.Node.State != nil {
			n.manager.Lose(p.Pod, script.Expelled)
		}
	})
}

func expels(taint datasets.Taint) bool { return taint.Effect == string(v1.TaintEffectNoExecute) }

// toleratedStay returns how long a pod tolerates its node's NoExecute taints, if not for ever.
func (n *nodeLifecycle) toleratedStay(p *world.Pod) (stay time.Duration, limited bool) {
	if !n.tainted[p.Node] || p.Node.State == nil {
		return 0, false
	}
	tolerations := p.Template.Shape.Tolerations
	for _, taint := range p.Node.State.Taints {
		if !expels(taint) {
			continue
		}
		at := slices.IndexFunc(tolerations, func(t datasets.Toleration) bool {
			return scheduler.Tolerates(&t, &taint, n.Scheduler.Policy().Rules.ComparisonTolerations)
		})
		if at < 0 {
			return 0, true
		}
		if seconds := tolerations[at].Seconds; seconds != nil {
			allowed := time.Duration(min(max(*seconds, 0), math.MaxInt32)) * time.Second
			if !limited || allowed < stay {
				stay, limited = allowed, true
			}
		}
	}
	return stay, limited
}
