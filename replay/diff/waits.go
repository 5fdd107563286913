package diff

import (
	"math"
	"slices"
	"sync"

	"github.com/schedlens/schedlens/replay"
)

// A trial is one pair of replays, as far as the totals need it.
type trial struct {
	sync.Mutex
	measures Pair[[]measure]
	// waits has each recorded pod's, in seconds or notBound, from the side that finished first.
	waits Pair[[]float32]
	// curve has the waits at each percentile from 0 to 100, or is empty if there are none.
	curve Pair[[]float64]
}

const notBound = -1

// finish takes one side's result. Waits are compared over the pods that both sides bind: one that
// only the candidate binds, however late, is no worse off for it.
func (t *trial) finish(side Side, v *view, measures []measure) {
	waits := make([]float32, len(v.trace.Pods))
	for id := range waits {
		if waits[id] = notBound; v.Outcomes[id].Fate == replay.Bound {
			waits[id] = float32(v.Outcomes[id].Bound.Sub(v.Outcomes[id].Created).Seconds())
		}
	}
	t.Lock()
	defer t.Unlock()
	*t.measures.Of(side), *t.waits.Of(side) = measures, waits
	if *t.measures.Of(1 - side) == nil {
		return
	}
	for _, side := range Sides {
		curve := waitCurve(*t.waits.Of(side), *t.waits.Of(1 - side))
		*t.curve.Of(side) = curve
		*t.measures.Of(side) = slices.Insert(*t.measures.Of(side), podMeasures,
			measure{TotalWaitP50, "wait for a node, p50", Time, atPercent(curve, 50)},
			measure{TotalWaitP99, "wait for a node, p99", Time, atPercent(curve, 99)},
			measure{TotalWaitWorst, "wait for a node, worst", Time, atPercent(curve, 100)})
	}
	t.waits = Pair[[]float32]{}
}

func waitCurve(own, other []float32) []float64 {
	var common []float64
	for id, wait := range own {
		if wait != notBound && other[id] != notBound {
			common = append(common, math.Round(float64(wait)*1e4)/1e4)
		}
	}
	if len(common) == 0 {
		return nil
	}
	slices.Sort(common)
	curve := make([]float64, 101)
	for percent := range curve {
		curve[percent] = percentile(common, percent)
	}
	return curve
}

func atPercent(curve []float64, percent int) float64 {
	if curve == nil {
		return 0
	}
	return curve[percent]
}

// percentile returns the nearest-rank percentile of sorted values, or 0 if there are none.
func percentile(sorted []float64, percent int) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[max(0, int(math.Ceil(float64(len(sorted)*percent)/100))-1)]
}
