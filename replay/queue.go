package replay

import (
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// A ticket is a pending pod's place in the scheduler's queue.
type ticket struct {
	place queuePlace
	// entry tells the heap entry that is current from those left behind.
	entry int64
	// since is when it arrived or last failed.
	since datasets.Time
	// attempts counts its failures, rejections those that were no error, and errors those since the
	// last rejection.
	attempts, rejections, errors int32
	rejectors                    scheduler.PluginSet
	// erred says that the last failure was an error.
	erred bool
	// held says that the last failure came from a third-party plugin.
	held bool
	// triedAt is the cluster's revision at its last failure.
	triedAt int64
	cohort  *cohort
	// In a crowd a pod is woken for an offer of room, or else leads the rest of the cohort that it left.
	offer *offer
	leads *cohort
}

func (t *ticket) heldByError() bool { return t.held && t.erred }

type queuePlace uint8

const (
	outside queuePlace = iota
	active
	backingOff
	parked
)

// A queue holds the pods that will be tried without any further event.
type queue struct {
	active heap[*pod]
	// backoff holds the rejected pods, which an idle scheduler may take early, and erred the rest.
	backoff, erred heap[*pod]
	entries        int64
}

func (q *queue) push(h *heap[*pod], major, minor int64, p *pod, place queuePlace) {
	q.entries++
	p.place, p.entry = place, q.entries
	h.push(rank{major, minor, q.entries}, p)
}

// head returns the first pod of a heap, after dropping the entries of pods that have moved on.
func head(h *heap[*pod]) *pod {
	for len(*h) > 0 {
		if top := &(*h)[0]; top.value.entry == top.sequence {
			return top.value
		}
		h.pop()
	}
	return nil
}

func (q *queue) empty() bool {
	return head(&q.active) == nil && head(&q.backoff) == nil && head(&q.erred) == nil
}

func (q *queue) activate(p *pod) { q.push(&q.active, -int64(p.Priority()), int64(p.since), p, active) }

// leaveQueue takes a pod out of wherever it waits.
func (s *Simulation) leaveQueue(p *pod) {
	if p.place == parked {
		s.pool.remove(p)
	}
	p.place, p.entry = outside, 0
}

// requeue sends a pod to be tried again as soon as its backoff allows.
func (s *Simulation) requeue(p *pod) {
	s.leaveQueue(p)
	// The backoff queue is emptied once a second.
	const second = datasets.Time(time.Second / time.Microsecond)
	expiry := p.since.Add(p.backoff(&s.options.Policy.Rules))
	s.rival.noteBackoff(p, expiry)
	if expiry <= s.now {
		s.queue.activate(p)
		return
	}
	due, h := (expiry+second-1)/second*second, &s.queue.backoff
	if p.erred {
		h = &s.queue.erred
	} else {
		s.rival.noteTiming(p, popsFromBackoff)
	}
	s.queue.push(h, int64(due), -int64(p.Priority()), p, backingOff)
}

func (t *ticket) backoff(rules *policies.Rules) time.Duration {
	failures := t.attempts
	if rules.ErrorsCountedApart {
		if failures = t.rejections; t.erred {
			failures = t.errors
		}
	}
	if failures == 0 {
		return 0
	}
	return min(rules.InitialBackoff<<min(failures-1, 20), rules.MaxBackoff)
}

// nextDecision returns when the scheduler next tries a pod.
func (s *Simulation) nextDecision() datasets.Time {
	q := &s.queue
	if !s.opened {
		return never
	}
	if head(&q.active) != nil || s.options.Policy.Rules.PopFromBackoff && head(&q.backoff) != nil {
		return max(s.now, s.idleAt)
	}
	at := never
	for _, h := range []*heap[*pod]{&q.backoff, &q.erred} {
		if head(h) != nil {
			at = min(at, datasets.Time((*h)[0].major))
		}
	}
	if at == never || s.pastTheEnd(at) {
		return never
	}
	return max(at, s.now, s.idleAt)
}

// popNext takes the pod that nextDecision promised.
func (s *Simulation) popNext() *pod {
	q := &s.queue
	for _, h := range []*heap[*pod]{&q.backoff, &q.erred} {
		for head(h) != nil && datasets.Time((*h)[0].major) <= s.now {
			q.activate(h.pop())
		}
	}
	from := &q.active
	if head(from) == nil {
		from = &q.backoff
	}
	p := from.pop()
	s.leaveQueue(p)
	return p
}
