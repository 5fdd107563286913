package autoscale

import (
	"cmp"
	"slices"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/autoscaler"
)

// findDelay decides which of a group's nodes the autoscaler asked for, and times them.
func (s *Setup) findDelay(g *Group) {
	var open []request
	for _, p := range g.providers {
		open = append(open, p.requests...)
	}
	slices.SortStableFunc(open, func(a, b request) int { return cmp.Compare(a.at, b.at) })
	var byRequest, byWait []time.Duration
	for _, st := range g.stays {
		if g.Excluded != "" {
			continue
		}
		if s.roles[st.position] = inherited; st.doomed != 0 && s.inWindow(st.doomed) {
			g.removed++
		}
		asked := askedFor(st, &open)
		if !s.inWindow(st.joined) || asked == 0 && !s.seemsOrdered(g, st) {
			continue
		}
		if s.roles[st.position] = ordered; asked != 0 || !g.listed() {
			g.added++
		}
		if st.ready > asked && asked != 0 {
			byRequest = append(byRequest, st.ready.Sub(asked))
		} else if wait := st.ready.Sub(st.firstWaited); wait > 0 && wait < longestProvisioning {
			byWait = append(byWait, wait)
		}
	}
	g.Delay, g.Sources.Delay = first(known(median(byRequest), FromRequests), known(median(byWait), FromWaits), known(assumedDelay, Assumed))
	if g.written.Delay != nil {
		g.Delay, g.Sources.Delay = *g.written.Delay, FromPolicy
	}
}

// seemsOrdered judges a node that no recorded request accounts for. One that nobody waited for is
// one that a person or an upgrade added.
func (s *Setup) seemsOrdered(g *Group, st *stay) bool {
	if !st.awaited || len(s.loops) > 0 && st.joined < s.loops[0] {
		return false
	}
	// The status shows every request within the window. What is left is the cloud making up for a
	// lost node, which the simulated autoscaler does in its place.
	return !g.listed() || st.joined.Sub(s.trace.Start) < longestProvisioning || slices.ContainsFunc(g.stays, func(lost *stay) bool {
		return lost.doomed == 0 && lost.left != 0 && lost.left <= st.joined && st.joined.Sub(lost.left) < longestProvisioning
	})
}

// askedFor returns when the autoscaler asked for a node, or zero, and counts it against that request.
func askedFor(st *stay, open *[]request) datasets.Time {
	if st.creator == datasets.Autoscaler {
		return st.joined
	}
	for len(*open) > 0 && ((*open)[0].from >= (*open)[0].to || st.joined.Sub((*open)[0].at) > longestProvisioning) {
		*open = (*open)[1:]
	}
	if len(*open) == 0 || (*open)[0].at > st.joined {
		return 0
	}
	(*open)[0].from++
	return (*open)[0].at
}

func (s *Setup) findLimits(g *Group) error {
	g.Limits, g.Sources.Min, g.Sources.Max = sumLimits(g.providers), FromStatus, FromStatus
	if !g.listed() {
		least, most, peaks := s.sizesSeen(g)
		switch g.Sources.Min = Assumed; {
		case len(g.Limits) > 0:
			g.Sources.Max = FromEvents
		case s.stoodStill(g, peaks):
			g.Limits, g.Sources.Max = []autoscaler.Limit{{Max: most}}, FromStandstill
		default:
			g.Limits, g.Sources.Max = []autoscaler.Limit{{Max: noLimit}}, Assumed
		}
		for i := range g.Limits {
			// Events may have named only some of a pool's zones.
			g.Limits[i].Min, g.Limits[i].Max = min(1, least), max(g.Limits[i].Max, most*min(1, len(g.Templates)-1))
		}
	}
	for i := range g.Limits {
		limit := &g.Limits[i]
		if g.written.Max != nil {
			limit.Max, limit.Min, g.Sources.Max = *g.written.Max, min(limit.Min, *g.written.Max), FromPolicy
		}
		if g.written.Min != nil {
			if limit.Min, g.Sources.Min = *g.written.Min, FromPolicy; limit.Min > limit.Max {
				return g.written.Errorf("its min, %d, is above the max of %d that the trace shows; give it a max too", limit.Min, limit.Max)
			}
		}
	}
	return nil
}

// sizesSeen returns the fewest and the most nodes that a group had while the autoscaler ran, and
// when it had the most.
func (s *Setup) sizesSeen(g *Group) (least, most int, peaks []span) {
	steps, size := []step{{at: s.trace.Start}, {at: s.trace.End}}, 0
	for _, st := range g.stays {
		if s.roles[st.position] == ordered || len(s.loops) > 0 && st.joined > s.loops[0] {
			steps = append(steps, step{at: st.joined, by: 1})
		} else {
			size++
		}
		if st.left != 0 {
			steps = append(steps, step{at: st.left, by: -1})
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	least = size
	for i, step := range steps {
		if size += step.by; size > most {
			most, peaks = size, peaks[:0]
		}
		if least = min(least, size); size == most && i+1 < len(steps) {
			peaks = append(peaks, span{step.at, steps[i+1].at})
		}
	}
	return least, most, peaks
}

// stoodStill reports whether a group, at its largest, left a pod waiting although it had grown for
// others of that shape.
func (s *Setup) stoodStill(g *Group, peaks []span) bool {
	grewFor := map[datasets.ShapeID]bool{}
	for _, st := range g.stays {
		if s.roles[st.position] == ordered && st.firstWaited != 0 {
			grewFor[st.firstShape] = true
		}
	}
	return slices.ContainsFunc(s.waits, func(w wait) bool {
		return grewFor[w.shape] && slices.ContainsFunc(peaks, func(peak span) bool {
			return min(w.to, peak.to).Sub(max(w.from, peak.from)) > g.Delay+patience*s.Interval
		})
	})
}

func median(values []time.Duration) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
