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
	watchful  []*cohort
	relations relations
	byKey     map[cohortKey]*cohort
	size      int
	offers    int64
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
	// declined is the last offer made before one of its pods failed, so that it can use none up to that.
	declined int64
	// barred is where free room is no use to it, if that has been looked into since it was last woken.
	barred scheduler.Barred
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

func (s *Simulation) park(p *pod) {
	key := s.cohortKey(p)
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
	if c.rejectors&(byOtherPods|byStorage) != 0 || s.nominatedTo(p) != datasets.None {
		s.pool.watch(c)
	}
	p.place, p.cohort, c.barred = parked, c, scheduler.Barred{}
	s.pool.size++
}

func (p *pool) watch(c *cohort) {
	if !c.watchful {
		c.watchful, p.watchful = true, append(p.watchful, c)
		p.relations.add(c)
	}
}

func (s *Simulation) cohortKey(p *pod) cohortKey {
	key := cohortKey{template: p.Template, pin: p.Pin}
	if p.held || len(p.Record.Claims) > 0 || s.nominatedTo(p) != datasets.None {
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
	if p.cohorts = withoutCohort(p.cohorts, c); c.watchful {
		p.watchful = withoutCohort(p.watchful, c)
		p.relations.remove(c)
	}
}

func (p *pool) forgetBars() {
	for _, c := range p.watchful {
		c.barred = scheduler.Barred{}
	}
}

func withoutCohort(list []*cohort, c *cohort) []*cohort {
	at := slices.Index(list, c)
	return slices.Delete(list, at, at+1)
}

// wake requeues the parked pods that an event may help. In a crowd it asks only the watchful cohorts.
func (s *Simulation) wake(helps func(*pod) bool) {
	if s.pool.crowded() {
		s.wakeLeaders(s.pool.watchful, helps)
		return
	}
	var woken []*pod
	for _, c := range s.pool.cohorts {
		for _, p := range c.pods {
			if helps(p) {
				woken = append(woken, p)
			}
		}
	}
	for _, p := range woken {
		p.cohort.barred = scheduler.Barred{}
		s.requeue(p)
	}
}

// wakeLeaders asks only the oldest pod of each cohort: if that one binds, the next follows.
func (s *Simulation) wakeLeaders(cohorts []*cohort, helps func(*pod) bool) {
	var woken []*pod
	for _, c := range cohorts {
		if c.pods[0].rejectors |= c.rejectors; helps(c.pods[0]) { // it speaks for them all
			woken, c.barred = append(woken, c.pods[0]), scheduler.Barred{}
		}
	}
	for _, p := range woken {
		s.requeue(p)
		p.leads = p.cohort
	}
}

// wakeRelated is wake for an event that helps only the pods whose spreading or affinity counts a template.
func (s *Simulation) wakeRelated(template *scheduler.Template, helps func(*pod) bool) {
	if s.pool.crowded() {
		s.wakeLeaders(s.pool.relations.concernedBy(s.Scheduler, template), helps)
	} else {
		s.wake(helps)
	}
}

// offerRoom puts a node's room to a crowd.
func (s *Simulation) offerRoom(node *scheduler.Node) {
	s.pool.offers++
	s.passOn(&offer{s.pool.offers, node})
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
		if (c.cpu > max(cpu, 0) || c.memory > max(memory, 0)) && c.priority <= lowest || c.declined >= o.id || c.barred.Has(node) ||
			best != nil && cmp.Or(cmp.Compare(best.priority, c.priority), olderFirst(c.pods[0], best.pods[0])) > 0 {
			continue
		}
		if s.couldUse(c, node) {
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

func (s *Simulation) couldUse(c *cohort, node *scheduler.Node) bool {
	p := c.pods[0]
	now, afterPreemption := s.Scheduler.HasRoom(p.Pod, node)
	if !afterPreemption || !s.Scheduler.Welcomes(p.Pod, node) {
		return false
	}
	if now && s.Scheduler.Fits(p.Pod, node, s.now) {
		return true
	}
	barred := s.Scheduler.Barred(p.Pod)
	if !barred.Has(node) && (!now || slices.ContainsFunc(node.Pods, func(q *scheduler.Pod) bool { return q.Priority() < p.Priority() })) {
		return true
	}
	c.barred = barred
	// The attempt that is skipped would have found that it now waits for something other than room.
	c.rejectors |= byOtherPods
	if len(p.Record.Claims) > 0 {
		c.rejectors |= byStorage
	}
	s.pool.watch(c)
	return false
}

// afterTurn lets the rest of a crowd follow a pod that was tried, or deleted, on their behalf.
func (s *Simulation) afterTurn(p *pod) {
	o, led := p.offer, p.leads
	p.offer, p.leads = nil, nil
	if o != nil {
		s.passOn(o)
	}
	if led != nil && len(led.pods) > 0 && (p.place != parked || p.cohort != led) {
		follower := led.pods[0]
		s.requeue(follower)
		follower.leads = led
	}
}

// sweep retries the pods that have been parked too long. It is busy while one has not been tried
// since the cluster last changed.
func (s *Simulation) sweep() (busy bool) {
	limit := s.options.Policy.Rules.FlushAfter
	s.wake(func(p *pod) bool {
		busy = busy || p.triedAt != s.revision
		waited := s.now.Sub(p.since)
		overdue := waited > limit
		if s.rival.differsIn(flushes) && p.triedAt != s.revision && overdue != (waited > s.rival.rival.Rules.FlushAfter) {
			s.rival.noteTiming(p, flushes)
		}
		return overdue
	})
	return busy
}
