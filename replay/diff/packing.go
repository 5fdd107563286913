package diff

import (
	"cmp"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay/script"
)

// packing is how tightly pods sit. A node is in use while it has a pod that a drain would move.
type packing struct{ inUse, underused, busyHours float64 }

func (v *Replay) packing() packing {
	type stay struct{ from, to datasets.Time }
	stays, requested, used := make([][]stay, len(v.nodes)), make([]Size, len(v.nodes)), make([]bool, len(v.nodes))
	for id := range v.Outcomes {
		o := &v.Outcomes[id]
		if o.Node == datasets.None || v.nodes[o.Node] == nil {
			continue
		}
		record, _ := v.Record(datasets.PodID(id))
		movable := script.Drainable(&v.Trace.Shapes[record.Shape])
		if movable {
			own, list := stay{max(o.Bound, v.Trace.Start), cmp.Or(o.Ended, v.End)}, stays[o.Node]
			if last := len(list) - 1; last >= 0 && list[last].from <= own.from && own.from <= list[last].to {
				list[last].to = max(list[last].to, own.to)
			} else {
				stays[o.Node] = append(list, own)
			}
		}
		if v.runsAtEnd(o) {
			requested[o.Node].CPU += v.Sizes[record.Shape].CPU
			requested[o.Node].Memory += v.Sizes[record.Shape].Memory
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
			if has := v.nodes[node].State.Allocatable; 2*requested[node].CPU < has.Get(datasets.CPU) && 2*requested[node].Memory < has.Get(datasets.Memory) {
				underused++
			}
		}
	}
	return packing{inUse, underused, busy.Sub(0).Hours()}
}
