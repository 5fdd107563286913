package diff

import (
	"cmp"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay/controllers"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

// A replicaChange is a pod being created, becoming ready, or ceasing to count.
type replicaChange struct {
	at datasets.Time
	// position settles the order of those that nothing else does.
	position     int32
	alive, ready int8
	// lost says that it ceases against its owner's wish, and rolled that a rollout takes it.
	lost, rolled bool
	// replaces puts it after the losses of the same instant.
	replaces bool
}

// turn orders the changes of one instant: a snapshot's pods are there before a what-if takes any.
func (c replicaChange) turn() int {
	switch {
	case c.replaces:
		return 2
	case c.alive < 0:
		return 1
	}
	return 0
}

// The reasons for an outage.
const (
	noneReady   = "none of its replicas is ready"
	belowBudget = "it has fewer ready replicas than its budget asks"
)

// serves reports whether a workload's pods are replicas of a service, and not bare, work that ends or a node's own.
func serves(w script.Workload) bool {
	return !slices.Contains([]string{"Job", "CronJob", "DaemonSet", "Pod", "Pods"}, w.Kind)
}

// measureOutages counts the times that a workload of two or more replicas loses its last ready one,
// and whether a loss takes it below what its budget asks. A start from nothing is a wait, not an outage.
func (v *Replay) measureOutages(w script.Workload, pods []datasets.PodID, rollouts []*controllers.Rollout) {
	if !serves(w) || v.Shadowed {
		return
	}
	broken := map[datasets.Time]bool{}
	for _, id := range pods {
		if o := &v.Outcomes[id]; v.lost(o) && v.lossOf(id).breaksBudget() {
			broken[cmp.Or(o.Stopped, o.Ended)] = true
		}
	}
	if !v.staysReady(pods) {
		for _, down := range downtimes(v.replicaChanges(pods, rollouts), v.End) {
			delete(broken, down.from)
			v.Suffer(w, EffectOutage, 1, noneReady)
			v.Suffer(w, EffectOutageTime, down.to.Sub(down.from).Seconds(), "")
		}
	}
	if len(broken) > 0 {
		v.Suffer(w, EffectOutage, float64(len(broken)), belowBudget)
	}
}

// staysReady is a quick proof, for most workloads, that some pod is ready whenever another ceases to be.
func (v *Replay) staysReady(pods []datasets.PodID) bool {
	var since, until datasets.Time // some pod is ready all through
	for _, id := range pods {
		o := &v.Outcomes[id]
		switch end := cmp.Or(o.Stopped, o.Ended, world.Never); {
		case o.Ready == 0 || o.Ready > end:
		case since == 0:
			since, until = o.Ready, end
		case end <= since:
			return false
		case o.Ready < until:
			until = max(until, end)
		}
	}
	return until == world.Never
}

// replicaChanges returns those of a workload's pods, in order.
func (v *Replay) replicaChanges(pods []datasets.PodID, rollouts []*controllers.Rollout) []replicaChange {
	changes := make([]replicaChange, 0, 3*len(pods))
	for _, id := range pods {
		o := &v.Outcomes[id]
		end, ready := cmp.Or(o.Stopped, o.Ended), int8(0)
		changes = append(changes, replicaChange{at: o.Created, alive: 1, replaces: o.Replaces != datasets.None})
		if readyAt := o.Ready; readyAt != 0 && (end == 0 || readyAt <= end) {
			ready, changes = 1, append(changes, replicaChange{at: readyAt, ready: 1, replaces: o.Replaces != datasets.None})
		}
		if end != 0 {
			changes = append(changes, replicaChange{at: end, alive: -1, ready: -ready, lost: v.lost(o), rolled: o.Loss == script.NotLost && during(rollouts, end)})
		}
	}
	for i := range changes {
		changes[i].position = int32(i)
	}
	slices.SortFunc(changes, func(a, b replicaChange) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(a.turn()-b.turn(), int(a.position-b.position))
	})
	return changes
}

// during reports whether a time falls within one of a workload's rollouts, which are in order.
func during(rollouts []*controllers.Rollout, at datasets.Time) bool {
	next, _ := slices.BinarySearchFunc(rollouts, at+1, func(r *controllers.Rollout, at datasets.Time) int { return cmp.Compare(r.Started, at) })
	if next == 0 {
		return false
	}
	r := rollouts[next-1]
	return at <= r.Finished || r.Finished == 0 && (!r.Superseded || next < len(rollouts))
}

// A downtime is a stretch in which no replica is ready.
type downtime struct{ from, to datasets.Time }

// Replicas follows a workload's pods, to tell when it is down: from the loss of its last ready replica until
// another is ready, or its owner wants none.
type Replicas struct {
	Alive, Ready int
	// awaited counts the lost pods that are yet to be replaced, and rolled those taken since a rollout last made one.
	awaited, rolled int
	down            bool
}

func (r *Replicas) wanted() int { return r.Alive + r.awaited + r.rolled }

// note reports whether a change takes the workload down, or brings it back.
func (r *Replicas) note(c replicaChange) (turns bool) {
	r.Alive, r.Ready = r.Alive+int(c.alive), r.Ready+int(c.ready)
	switch {
	case c.lost:
		r.awaited, r.rolled = r.awaited+1, 0
	case c.rolled:
		r.rolled++
	case c.alive > 0:
		r.awaited, r.rolled = max(0, r.awaited-1), 0
	}
	if r.down {
		turns = r.Ready > 0 || r.wanted() == 0
	} else {
		turns = (c.lost || c.rolled) && c.ready < 0 && r.Ready == 0 && r.wanted() >= 2
	}
	r.down = r.down != turns
	return turns
}

// Lose notes the loss of one of a workload's pods, and says why that is an outage, or is "".
func (r *Replicas) Lose(w script.Workload, ready bool, loss Loss) string {
	change := replicaChange{alive: -1, lost: true}
	if ready {
		change.ready = -1
	}
	switch wentDown := r.note(change) && r.down; {
	case !serves(w):
	case wentDown:
		return noneReady
	case loss.breaksBudget():
		return belowBudget
	}
	return ""
}

// Replace notes that a lost pod has a replacement.
func (r *Replicas) Replace(ready bool) {
	r.note(replicaChange{alive: 1})
	if ready {
		r.note(replicaChange{ready: 1})
	}
}

func downtimes(changes []replicaChange, end datasets.Time) (all []downtime) {
	var replicas Replicas
	for _, c := range changes {
		switch {
		case !replicas.note(c):
		case replicas.down:
			all = append(all, downtime{c.at, max(c.at, end)})
		default:
			all[len(all)-1].to = c.at
		}
	}
	return all
}
