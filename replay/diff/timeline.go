package diff

import (
	"cmp"
	"slices"

	"github.com/schedlens/schedlens/datasets"
)

const timelineSamples = 240

// Timeline samples both sides from the start of the window to the later end.
func Timeline(replays Pair[*Replay]) []Sample {
	start, end := replays.Baseline.Trace.Start, max(replays.Baseline.End, replays.Candidate.End)
	samples := make([]Sample, max(1, min(timelineSamples, int((end-start)/1000))))
	for i := range samples {
		samples[i].At = start + (end-start)*datasets.Time(i)/datasets.Time(len(samples))
	}
	for _, side := range Sides {
		v := *replays.Of(side)
		pending, nodes := spansFor(len(v.Outcomes)), spansFor(len(v.Nodes))
		for id := range v.Outcomes {
			if o := &v.Outcomes[id]; o.Queued() {
				pending.add(o.Created, cmp.Or(o.Bound, o.Ended))
			}
		}
		for i := range v.Nodes {
			nodes.add(v.Nodes[i].Added, v.Nodes[i].Removed)
		}
		pending.peaks(samples, func(s *Sample) *int32 { return s.Pending.Of(side) })
		nodes.peaks(samples, func(s *Sample) *int32 { return s.Nodes.Of(side) })
	}
	return samples
}

// spans are stretches of time, of which those without an end go on for ever.
type spans struct{ starts, ends []datasets.Time }

func spansFor(most int) spans {
	return spans{make([]datasets.Time, 0, most), make([]datasets.Time, 0, most)}
}

func (s *spans) add(start, end datasets.Time) {
	s.starts = append(s.starts, start)
	if end != 0 {
		s.ends = append(s.ends, end)
	}
}

// peaks stores in each sample the most spans that are open at once before the next sample.
func (s *spans) peaks(samples []Sample, field func(*Sample) *int32) {
	slices.Sort(s.starts)
	slices.Sort(s.ends)
	started, ended := 0, 0
	openAt := func(at datasets.Time) int32 {
		for started < len(s.starts) && s.starts[started] <= at {
			started++
		}
		for ended < len(s.ends) && s.ends[ended] <= at {
			ended++
		}
		return int32(started - ended)
	}
	for i := range samples {
		peak := openAt(samples[i].At)
		for started < len(s.starts) && (i == len(samples)-1 || s.starts[started] < samples[i+1].At) {
			peak = max(peak, openAt(s.starts[started]))
		}
		*field(&samples[i]) = peak
	}
}

// A Sample is the most pending pods and nodes that each side had in one stretch of the window.
type Sample struct {
	At      datasets.Time `json:"at"`
	Pending Pair[int32]   `json:"pending"`
	Nodes   Pair[int32]   `json:"nodes"`
}
