package replay

import (
	"slices"
	"time"

	"github.com/schedlens/schedlens/datasets"
)

// longestSettling ends a run from a snapshot in which something never stops retrying.
const longestSettling = 7 * 24 * time.Hour

// A timer does something to a pod, if that still exists, or calls a function.
type timer struct {
	pod    *pod
	action func(*Simulation, *pod)
}

type timers struct {
	due      heap[timer]
	sequence int64
	tickers  []*ticker
}

// A ticker is periodic work. It is idle if it had nothing in hand when it last ran.
type ticker struct {
	busy     bool
	revision int64
}

func (t *timers) next() datasets.Time {
	if len(t.due) == 0 {
		return never
	}
	return datasets.Time(t.due[0].major)
}

func (t *timers) pop() timer { return t.due.pop() }

func (t *timers) allIdle(revision int64) bool {
	return len(t.due) == len(t.tickers) && !slices.ContainsFunc(t.tickers, func(t *ticker) bool { return t.busy || t.revision != revision })
}

func (s *Simulation) fire(t timer) {
	if t.pod == nil || s.pods[t.pod.ID] == t.pod {
		t.action(s, t.pod)
	}
}

func (s *Simulation) podAt(at datasets.Time, p *pod, action func(*Simulation, *pod)) {
	s.timers.sequence++
	s.timers.due.push(rank{major: int64(at), sequence: s.timers.sequence}, timer{p, action})
}

// At calls f at a virtual time, after whatever else is already due then.
func (s *Simulation) At(at datasets.Time, f func()) {
	s.podAt(at, nil, func(*Simulation, *pod) { f() })
}

// After calls f after a virtual delay.
func (s *Simulation) After(delay time.Duration, f func()) { s.At(s.now.Add(delay), f) }

// Every calls f at an interval. A run from a snapshot goes on while f says that it is busy, or
// while anything has changed since its last call.
func (s *Simulation) Every(interval time.Duration, f func() (busy bool)) {
	t := &ticker{busy: true}
	s.timers.tickers = append(s.timers.tickers, t)
	var tick func()
	tick = func() {
		t.revision = s.revision
		t.busy = f()
		s.After(interval, tick)
	}
	s.After(interval, tick)
}
