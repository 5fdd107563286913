package diff

import (
	"cmp"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay/controllers"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

// An effectKey is one measure of one workload.
type effectKey struct {
	script.Workload
	measure string
}

// suffering is what the workloads go through in one replay. It leaves out what is zero.
type suffering struct {
	amounts map[effectKey]float64
	whys    map[effectKey]string
	proven  map[effectKey]bool
	// longWaits has the noticeable ones of waitsOfYoungest, longest first.
	longWaits map[script.Workload][]float64
}

// longWait returns a workload's longest wait but for some, or 0.
func (s *suffering) longWait(w script.Workload, but int) float64 {
	if waits := s.longWaits[w]; but < len(waits) {
		return waits[but]
	}
	return 0
}

// Suffer adds to one of a workload's measures, before the replay is measured. Why may be "", and the first
// that is not is kept. A workload need not have pods: it may be a budget, or the scheduler.
func (v *Replay) Suffer(w script.Workload, measure string, amount float64, why string) {
	if v.suffering.amounts == nil {
		v.suffering = suffering{map[effectKey]float64{}, map[effectKey]string{}, map[effectKey]bool{}, map[script.Workload][]float64{}}
	}
	key := effectKey{w, measure}
	v.suffering.amounts[key] += amount
	if why != "" && v.suffering.whys[key] == "" {
		v.suffering.whys[key] = why
	}
}

// Prove is Suffer for the candidate that is shown, where the baseline would be spared on the very same
// cluster. That takes no seeds to believe.
func (v *Replay) Prove(w script.Workload, measure string, amount float64, why string) {
	v.Suffer(w, measure, amount, why)
	v.suffering.proven[effectKey{w, measure}] = true
}

// WorkloadOf returns the workload of a pod.
func (v *Replay) WorkloadOf(id datasets.PodID) script.Workload {
	return v.Workloads.All[v.workloadID(id)]
}

func (v *Replay) workloadID(id datasets.PodID) script.WorkloadID {
	_, origin := v.Record(id)
	return v.Workloads.Of[origin]
}

// measureWorkloads adds what the pods' outcomes show. Most workloads lose no pod, have none wait and do not roll, and
// cost one look at each.
func (v *Replay) measureWorkloads() {
	troubled := make([]bool, len(v.Workloads.All))
	for id := range v.Outcomes {
		o := &v.Outcomes[id]
		if wait, _ := o.Wait(v.End); o.Loss != script.NotLost || o.Stranded() || o.Queued() && wait >= noticeableWait {
			troubled[v.workloadID(datasets.PodID(id))] = true
		}
	}
	rollouts := map[script.WorkloadID][]*controllers.Rollout{}
	for i := range v.Controllers.Rollouts {
		r := &v.Controllers.Rollouts[i]
		troubled[r.Workload], rollouts[r.Workload] = true, append(rollouts[r.Workload], r)
	}
	members := make([][]datasets.PodID, len(troubled))
	for id := range datasets.PodID(len(v.Outcomes)) {
		if w := v.workloadID(id); troubled[w] && present(&v.Outcomes[id]) {
			members[w] = append(members[w], id)
		}
	}
	for w, pods := range members {
		if len(pods) > 0 {
			v.measureLosses(v.Workloads.All[w], pods)
			v.measureWaits(v.Workloads.All[w], pods)
			v.measureOutages(v.Workloads.All[w], pods, rollouts[script.WorkloadID(w)])
		}
	}
}

func (v *Replay) measureLosses(w script.Workload, pods []datasets.PodID) {
	for _, id := range pods {
		o := &v.Outcomes[id]
		if o.Stranded() {
			v.Suffer(w, EffectStranded, 1, "")
		}
		if !v.lost(o) {
			continue
		}
		for _, measure := range v.lossOf(id).Measures() {
			v.Suffer(w, measure, 1, "")
		}
	}
}

// lost leaves out the recorded scale-downs, which chose their nodes for the recorded placements.
func (v *Replay) lost(o *world.Outcome) bool {
	return o.Loss != script.NotLost && (o.Loss != script.ScaledDown || v.Scaling != nil)
}

func (v *Replay) lossOf(id datasets.PodID) Loss {
	return Loss{v.Outcomes[id].Loss, v.shapeOf(id), v.Outcomes[id].OverBudget}
}

func (v *Replay) shapeOf(id datasets.PodID) *datasets.Shape {
	record, _ := v.Record(id)
	return &v.Trace.Shapes[record.Shape]
}

// measureWaits takes in replacements and new pods, and leaves out what was waited before the window.
//
// Stranded pods have a measure of their own. Which of a workload's pods is the one left over makes no
// difference to it, so where there are any, each node is taken to go to the youngest pod that waits.
func (v *Replay) measureWaits(w script.Workload, pods []datasets.PodID) {
	waits := make([]float64, 0, len(pods))
	stranded := false
	for _, id := range pods {
		o := &v.Outcomes[id]
		switch from := max(o.Created, v.Trace.Start); {
		case o.Stranded() && o.Ended == 0:
			stranded = true
		case o.Fate == world.Bound:
			waits = append(waits, o.Bound.Sub(from).Seconds())
		case o.Queued() && !o.Stranded():
			waits = append(waits, cmp.Or(o.Ended, v.End).Sub(from).Seconds())
		}
	}
	noticeable := func(wait float64) bool { return wait >= noticeableWait.Seconds() }
	if !stranded && !slices.ContainsFunc(waits, noticeable) {
		return
	}
	youngest := waitsOfYoungest(v.queueTimes(pods))
	if stranded {
		waits = youngest
	}
	slices.Sort(waits)
	for measure, percent := range map[string]int{EffectWaitP50: 50, EffectWaitP99: 99, EffectWaitWorst: 100} {
		if wait := percentile(waits, percent); noticeable(wait) {
			v.Suffer(w, measure, wait, "")
		}
	}
	if long := slices.Clone(slices.DeleteFunc(youngest, func(wait float64) bool { return !noticeable(wait) })); len(long) > 0 {
		slices.SortFunc(long, func(a, b float64) int { return cmp.Compare(b, a) })
		v.Suffer(w, EffectWaitWorst, 0, "")
		v.suffering.longWaits[w] = long
	}
}

// queueTimes returns when the pods began to wait that got a node or never will, and when the former did.
func (v *Replay) queueTimes(pods []datasets.PodID) (since, bound []datasets.Time) {
	for _, id := range pods {
		o := &v.Outcomes[id]
		if o.Fate == world.Bound {
			bound = append(bound, o.Bound)
		}
		if o.Fate == world.Bound || o.Stranded() && o.Ended == 0 {
			since = append(since, max(o.Created, v.Trace.Start))
		}
	}
	return since, bound
}

// waitsOfYoungest gives each binding, in seconds, the wait of the pod that began to wait last.
func waitsOfYoungest(since, bound []datasets.Time) (waits []float64) {
	slices.Sort(since)
	slices.Sort(bound)
	var waiting []datasets.Time
	for _, at := range bound {
		for len(since) > 0 && (since[0] <= at || len(waiting) == 0) {
			waiting, since = append(waiting, since[0]), since[1:]
		}
		waits, waiting = append(waits, at.Sub(waiting[len(waiting)-1]).Seconds()), waiting[:len(waiting)-1]
	}
	return waits
}
