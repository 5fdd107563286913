package autoscale

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/autoscaler"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay"
)

// How often upstream retries a refused eviction, and looks whether the evicted pods have gone.
const (
	evictionRetry = 10 * time.Second
	drainPoll     = 5 * time.Second
	// graceHeadroom is how much longer than the longest grace period it waits.
	graceHeadroom = 30 * time.Second
)

// A removal is a node that was tainted in a loop, and is drained and deleted in the background.
type removal struct {
	*scheduler.Node
	group       int
	drain       bool
	wasCordoned bool
}

func (p *Process) removalOf(node *scheduler.Node) *removal {
	if at := slices.IndexFunc(p.removals, func(r *removal) bool { return r.Node == node }); at >= 0 {
		return p.removals[at]
	}
	return nil
}

func (p *Process) forget(node *scheduler.Node) {
	p.removals = slices.DeleteFunc(p.removals, func(r *removal) bool { return r.Node == node })
}

func (p *Process) draining() (nodes []*scheduler.Node) {
	for _, r := range p.removals {
		if r.drain && r.State != nil {
			nodes = append(nodes, r.Node)
		}
	}
	return nodes
}

// evicts reports whether a drain evicts a pod. The others go with the node.
func (p *Process) evicts(pod *scheduler.Pod) bool {
	return !autoscaler.FollowsNode(pod.Template.Shape) && pod.Priority() >= p.settings.ExpendableBelow
}

func (p *Process) beginRemoval(node *scheduler.Node, group int, drain bool) {
	r := &removal{node, group, drain, node.State.Unschedulable}
	p.removals, p.state.LastScaleDown = append(p.removals, r), p.s.Now()
	p.retaint(node)
	start := p.s.Now().Add(p.settings.ScaleDown.AfterTaint)
	p.continueAt(start, r, func() { p.evict(r, start.Add(p.settings.ScaleDown.EvictionTime)) })
}

// continueAt takes the next step of a removal, unless someone else has removed the node by then.
func (p *Process) continueAt(at datasets.Time, r *removal, step func()) {
	p.s.At(at, func() {
		if r.State == nil {
			p.forget(r.Node)
		} else if p.removalOf(r.Node) == r {
			step()
		}
	})
}

func (p *Process) evict(r *removal, deadline datasets.Time) {
	var refused *scheduler.Pod
	for _, pod := range slices.Clone(r.Pods) {
		if p.evicts(pod) && !p.s.Evict(pod, replay.ScaledDown) {
			refused = pod
		}
	}
	now := p.s.Now()
	switch {
	case refused == nil:
		p.awaitExit(r, now.Add(time.Duration(p.settings.ScaleDown.GraceSeconds)*time.Second+graceHeadroom))
	case now < deadline:
		p.continueAt(now.Add(evictionRetry), r, func() { p.evict(r, deadline) })
	default:
		p.journal.noteAbandoned(r, refused)
		p.rival.exercise([]*scheduler.Pod{refused}, "it gave up draining "+r.Name, settingEvictionTime)
		p.forget(r.Node)
		p.state.LastFailedScaleDown = now
		p.setTaints(r.Node, false, r.wasCordoned)
	}
}

func (p *Process) awaitExit(r *removal, deadline datasets.Time) {
	now := p.s.Now()
	if slices.ContainsFunc(r.Pods, p.evicts) {
		if now < deadline {
			p.continueAt(now.Add(drainPoll), r, func() { p.awaitExit(r, deadline) })
			return
		}
		p.rival.exercise(nil, "it stopped waiting for the pods of "+r.Name, settingGrace)
	}
	p.forget(r.Node)
	delete(p.marked, r.ID)
	for _, st := range p.staysOf(r.ID) {
		p.here[st.position] = p.here[st.position] && p.roles[st.position] != ordered && st.joined > now
	}
	p.result.countScaleDown(r.group, now)
	p.s.RemoveNode(r.ID, 0)
	for _, pod := range slices.Clone(r.Pods) {
		if autoscaler.FollowsNode(pod.Template.Shape) {
			p.s.DeletePod(pod)
		} else { // an expendable pod is lost to the scale-down as surely as an evicted one
			p.s.Lose(pod, replay.ScaledDown)
		}
	}
}

// retaint gives a node the taints of this autoscaler in place of the recorded one's.
func (p *Process) retaint(node *scheduler.Node) {
	if node.State != nil {
		removing := p.removalOf(node) != nil
		p.setTaints(node, removing, node.State.Unschedulable || removing && p.settings.ScaleDown.Cordon)
	}
}

func (p *Process) setTaints(node *scheduler.Node, removing, cordoned bool) {
	old, marked := node.State, p.marked[node.ID]
	if marked == autoscaler.HasTaint(old, autoscaler.CandidateTaint) && removing == autoscaler.HasTaint(old, autoscaler.ToBeDeletedTaint) && cordoned == old.Unschedulable {
		return
	}
	state := *old
	state.Unschedulable = cordoned
	state.Taints = slices.DeleteFunc(slices.Clone(old.Taints), func(t datasets.Taint) bool {
		return t.Key == autoscaler.CandidateTaint || t.Key == autoscaler.ToBeDeletedTaint
	})
	if marked {
		state.Taints = append(state.Taints, datasets.Taint{Key: autoscaler.CandidateTaint, Effect: string(v1.TaintEffectPreferNoSchedule)})
	}
	if removing {
		state.Taints = append(state.Taints, datasets.Taint{Key: autoscaler.ToBeDeletedTaint, Effect: string(v1.TaintEffectNoSchedule)})
	}
	p.s.SetNode(node.ID, &state)
}
