package replay

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// crowd is the number of parked pods above which futile attempts are skipped. Upstream retries
// every pod that an event might help, which in a full cluster is nearly all of them, all the time.
// Skipping the attempts that must fail leaves the same pods bound, but spares them some backoff.
const crowd = 128

// sweepInterval is how often the scheduler looks for pods that have been parked too long.
const sweepInterval = 30 * time.Second

// A pool holds the pods that wait for an event.
type pool struct {
	cohorts []*cohort
	// watchful are those that something other than free room can help.
	watchful []*cohort
	byKey    map[cohortKey]*cohort
	size     int
	offers   int64
}

// A cohort is parked pods that must all meet the same fate on the same cluster.
type cohort struct {
	// cpu, memory and priority screen it without a look at its pods.
	cpu, memory int64
	priority    int32
	key         cohortKey
	// rejectors are those of any of its pods.
	rejectors scheduler.PluginSet
	watchful  bool
	pods      []*pod // oldest first
	// declined is the last offer that it could not use.
	declined int64
}

type cohortKey struct {
	template *scheduler.Template
	pin      datasets.NodeID
	// alone is set for a pod whose claims, nomination or hold set it apart.
	alone *pod
}

// An offer is room on a node, put to the cohorts of a crowd one at a time, most important first.
type offer struct {
	id   int64
	node *scheduler.Node
}

func (p *pool) crowded() bool { return p.size > crowd }

func (s *Simulation) park(p *pod, held bool) {
	key := s.cohortKey(p)
	if held {
		key.alone = p
	}
	c := s.pool.byKey[key]
	if c == nil {
		c = &cohort{key: key, priority: p.Priority(), cpu: s.Scheduler.Request(p.Pod, datasets.CPU), memory: s.Scheduler.Request(p.Pod, datasets.Memory)}
		if s.pool.byKey == nil {
			s.pool.byKey = map[cohortKey]*cohort{}
		}
		s.pool.byKey[key], s.pool.cohorts = c, append(s.pool.cohorts, c)
	}
	at, _ := slices.BinarySearchFunc(c.pods, p, olderFirst)
	c.pods, c.rejectors = slices.Insert(c.pods, at, p), c.rejectors|p.rejectors
	if !c.watchful && (c.rejectors&(byOtherPods|byStorage) != 0 || s.nominatedTo(p) != datasets.None) {
		c.watchful, s.pool.watchful = true, append(s.pool.watchful, c)
	}
	p.place, p.cohort = parked, c
	s.pool.size++
}

func (s *Simulation) cohortKey(p *pod) cohortKey {
	key := cohortKey{template: p.Template, pin: p.Pin}
	if len(p.Record.Claims) > 0 || s.nominatedTo(p) != datasets.None {
		key.alone = p
	}
	return key
}

func olderFirst(a, b *pod) int {
	return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.ID, b.ID))
}

func (p *pool) remove(member *pod) {
	c := member.cohort
	if c.pods[0] == member {
		c.pods = c.pods[1:]
	} else {
		at, _ := slices.BinarySearchFunc(c.pods, member, olderFirst)
		c.pods = slices.Delete(c.pods, at, at+1)
	}
	if p.size--; len(c.pods) > 0 {
		return
	}
	delete(p.byKey, c.key)
	for _, list := range []*[]*cohort{&p.cohorts, &p.watchful} {
		if at := slices.Index(*list, c); at >= 0 {
			*list = slices.Delete(*list, at, at+1)
		}
	}
}

// wake requeues the parked pods that an event may help. In a crowd it asks only the watchful
// cohorts, and only their oldest pods: if one of those binds, the next follows.
func (s *Simulation) wake(helps func(*pod) bool) {
	var woken []*pod
	if s.pool.crowded() {
		for _, c := range s.pool.watchful {
			if helps(c.pods[0]) {
				woken = append(woken, c.pods[0])
			}
		}
	} else {
		for _, c := range s.pool.cohorts {
			for _, p := range c.pods {
				if helps(p) {
					woken = append(woken, p)
				}
			}
		}
	}
	skipsSome := s.pool.crowded()
	for _, p := range woken {
		s.requeue(p)
		p.leads = skipsSome
	}
}

// offerRoom puts a node's room to a crowd.
func (s *Simulation) offerRoom(node *scheduler.Node) {
	if s.pool.crowded() {
		s.pool.offers++
		s.passOn(&offer{s.pool.offers, node})
	}
}

// passOn wakes the most important parked pod that could use an offer, if there is one.
func (s *Simulation) passOn(o *offer) {
	node := o.node
	if node.State == nil {
		return
	}
	cpu := node.State.Allocatable.Get(datasets.CPU) - s.Scheduler.Requested(node, datasets.CPU)
	memory := node.State.Allocatable.Get(datasets.Memory) - s.Scheduler.Requested(node, datasets.Memory)
	lowest := int32(math.MaxInt32)
	for _, resident := range node.Pods {
		lowest = min(lowest, resident.Priority())
	}
	var best *cohort
	for _, c := range s.pool.cohorts {
		if (c.cpu > max(cpu, 0) || c.memory > max(memory, 0)) && c.priority <= lowest || c.declined == o.id ||
			best != nil && cmp.Or(cmp.Compare(best.priority, c.priority), olderFirst(c.pods[0], best.pods[0])) > 0 {
			continue
		}
		if s.couldUse(c.pods[0], node) {
			best = c
		}
	}
	if best != nil {
		p := best.pods[0]
		s.leaveQueue(p)
		s.queue.activate(p)
		p.offer = o
	}
}

func (s *Simulation) couldUse(p *pod, node *scheduler.Node) bool {
	now, afterPreemption := s.Scheduler.HasRoom(p.Pod, node)
	if !afterPreemption || !s.Scheduler.Welcomes(p.Pod, node) {
		return false
	}
	return !now || s.Scheduler.Fits(p.Pod, node, s.now) || slices.ContainsFunc(node.Pods, func(q *scheduler.Pod) bool { return q.Priority() < p.Priority() })
}

// afterTurn lets the rest of a crowd follow a pod that was tried, or deleted, on their behalf.
func (s *Simulation) afterTurn(p *pod) {
	o, leads := p.offer, p.leads
	p.offer, p.leads = nil, false
	if o != nil {
		if p.place == parked {
			p.cohort.declined = o.id
		}
		s.passOn(o)
	}
	if next := s.pool.byKey[cohortKey{template: p.Template, pin: p.Pin}]; leads && next != nil && (p.place != parked || p.cohort != next) {
		follower := next.pods[0]
		s.requeue(follower)
		follower.leads = true
	}
}

// sweep retries the pods that have been parked too long. It is busy while one has not been tried
// since the cluster last changed.
func (s *Simulation) sweep() (busy bool) {
	limit := s.options.Policy.Rules.FlushAfter
	s.wake(func(p *pod) bool {
		busy = busy || p.triedAt != s.revision
		overdue := s.now.Sub(p.since) > limit
		if overdue && p.triedAt != s.revision {
			s.rival.noteTiming(p, flushes)
		}
		return overdue
	})
	return busy
}
