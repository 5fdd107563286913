package diff

import (
	"cmp"
	"math"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay"
)

// The names of the totals that runs have. The last three need simulate mode: in shadow mode no
// answer is carried out, so the replicas of a workload may all pick the same node.
const (
	TotalStranded   = "stranded"
	TotalPreempted  = "preempted"
	TotalOverBudget = "over-budget"
	TotalDisrupted  = "disrupted"
	TotalScaledDown = "evicted-by-scale-down"
	TotalWaitP50    = "wait-p50"
	TotalWaitP99    = "wait-p99"
	TotalWaitWorst  = "wait-worst"
	TotalNodesInUse = "nodes-in-use"
	TotalUnderused  = "nodes-underused"
	TotalBusyHours  = "busy-node-hours"
)

// FewestSeeds is how many paired runs must agree before a change counts as more than luck. By
// chance alone that many agree about one time in sixty, and the default ten one time in five hundred.
const FewestSeeds = 7

// A Total is one figure for the whole cluster. For all of them, less is better or no worse.
type Total struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Unit  Unit   `json:"unit"`
	// Pair has the values in the run that is shown.
	Pair[float64]
	// Mean is over the further seeds, and Paired has candidate less baseline for each of them.
	Mean   Pair[float64] `json:"mean"`
	Paired []float64     `json:"paired"`
	// Changed says that enough of the pairs differ, all of them in one direction, and that
	// their mean is large enough to print.
	Changed bool `json:"changed"`
}

// Worse reports whether the candidate is higher beyond noise.
func (t *Total) Worse() bool { return t.Changed && t.Mean.Candidate > t.Mean.Baseline }

// Change writes the mean paired difference, or "~" if that is within noise, or the plain
// difference and a "?" if there were too few seeds to tell.
func (t *Total) Change() string {
	switch {
	case t.Changed:
		return t.Unit.Signed(t.Mean.Candidate - t.Mean.Baseline)
	case t.Baseline == t.Candidate && !slices.ContainsFunc(t.Paired, func(d float64) bool { return d != 0 }):
		return "none"
	case len(t.Paired) < FewestSeeds:
		return t.Unit.Signed(t.Candidate-t.Baseline) + "?"
	}
	return "~"
}

// Total returns the total of that name, or nil.
func (s *Summary) Total(name string) *Total {
	if at := slices.IndexFunc(s.Totals, func(t Total) bool { return t.Name == name }); at >= 0 {
		return &s.Totals[at]
	}
	return nil
}

// A measure is a total's value in one simulation.
type measure struct {
	name, label string
	unit        Unit
	value       float64
}

// totals joins the measures of the shown pair, which come first, with those of the further seeds.
func totals(runs []Pair[[]measure]) []Total {
	all := make([]Total, len(runs[0].Baseline))
	for i, m := range runs[0].Baseline {
		t := Total{Name: m.name, Label: m.label, Unit: m.unit, Pair: Pair[float64]{m.value, runs[0].Candidate[i].value}}
		var sum Pair[float64]
		for _, run := range runs[1:] {
			baseline, candidate := run.Baseline[i].value, run.Candidate[i].value
			sum.Baseline, sum.Candidate, t.Paired = sum.Baseline+baseline, sum.Candidate+candidate, append(t.Paired, candidate-baseline)
		}
		if t.Mean = t.Pair; len(t.Paired) > 0 {
			t.Mean = Pair[float64]{sum.Baseline / float64(len(t.Paired)), sum.Candidate / float64(len(t.Paired))}
		}
		t.Changed = oneSided(t.Paired) && t.visible()
		all[i] = t
	}
	return all
}

// visible reports whether the mean difference shows in print. A wait must also move by a hundredth,
// because one pod more or less in the queue shifts every later one by a service time.
func (t *Total) visible() bool {
	difference := math.Abs(t.Mean.Candidate - t.Mean.Baseline)
	return t.Unit.Format(difference) != t.Unit.Format(0) && (t.Unit != Time || difference >= t.Mean.Baseline/100)
}

// oneSided is a sign test, in which a pair that does not differ counts for neither side.
func oneSided(differences []float64) bool {
	var up, down int
	for _, d := range differences {
		if d > 0 {
			up++
		} else if d < 0 {
			down++
		}
	}
	return min(up, down) == 0 && up+down >= FewestSeeds
}

// podMeasures is the number of measures that measure returns.
const podMeasures = 5

func (v *view) measure() []measure {
	var stranded, overBudget float64
	var lost [replay.Orphaned + 1]float64
	for id := range v.Outcomes {
		o := &v.Outcomes[id]
		if o.Stranded() {
			stranded++
		}
		if o.OverBudget {
			overBudget++
		}
		lost[o.Loss]++
	}
	return []measure{
		{TotalStranded, "pods that never got a node", Items, stranded},
		{TotalPreempted, "pods preempted", Items, lost[replay.Preempted]},
		{TotalOverBudget, "pods preempted over budget", Items, overBudget},
		{TotalDisrupted, "pods lost with their node", Items, lost[replay.Drained] + lost[replay.Expelled] + lost[replay.Orphaned]},
		{TotalScaledDown, "pods evicted by scale-down", Items, lost[replay.ScaledDown]},
	}
}

// packing says how tightly pods sit. A node is in use while it has a pod that a drain would move.
func (v *view) packing() []measure {
	type stay struct{ from, to datasets.Time }
	stays, requested, used := make([][]stay, len(v.nodes)), make([]size, len(v.nodes)), make([]bool, len(v.nodes))
	for id := range v.Outcomes {
		o := &v.Outcomes[id]
		if o.Node == datasets.None || v.nodes[o.Node] == nil {
			continue
		}
		record, _ := v.record(datasets.PodID(id))
		movable := replay.Drainable(&v.trace.Shapes[record.Shape])
		if movable {
			stays[o.Node] = append(stays[o.Node], stay{max(o.Bound, v.trace.Start), cmp.Or(o.Ended, v.End)})
		}
		if v.runsAtEnd(o) {
			requested[o.Node].cpu += v.sizes[record.Shape].cpu
			requested[o.Node].memory += v.sizes[record.Shape].memory
			used[o.Node] = used[o.Node] || movable
		}
	}
	var busy datasets.Time
	var inUse, underused float64
	for node, list := range stays {
		slices.SortFunc(list, func(a, b stay) int { return cmp.Compare(a.from, b.from) })
		var covered datasets.Time
		for _, s := range list {
			busy += max(0, s.to-max(s.from, covered))
			covered = max(covered, s.to)
		}
		if used[node] {
			inUse++
			if has := v.nodes[node].State.Allocatable; 2*requested[node].cpu < has.Get(datasets.CPU) && 2*requested[node].memory < has.Get(datasets.Memory) {
				underused++
			}
		}
	}
	measures := []measure{
		{TotalNodesInUse, "nodes in use at the end", Items, inUse},
		{TotalUnderused, "nodes in use, under half full", Items, underused},
	}
	if v.trace.Logged { // from a snapshot each side runs for as long as it needs
		measures = append(measures, measure{TotalBusyHours, "hours that nodes had pods", NodeHours, busy.Sub(0).Hours()})
	}
	return measures
}
