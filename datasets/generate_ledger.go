package datasets

import (
	"cmp"
	"container/heap"
	"slices"
	"time"
)

// A ledger records the lives of a history's pods. It stands in for the scheduler with a
// round-robin placement that heeds room, pools and anti-affinity, and tries each pod once.
type ledger struct {
	*generator
	rooms  []room // by NodeID
	seats  []seat // by PodID
	cursor int
	agenda agenda
}

type room struct {
	pool            string
	milliCPU, bytes int64 // free
	pods            []PodID
	closed          bool
}

type seat struct {
	node    NodeID
	stopped bool
}

func newLedger(g *generator) ledger {
	g.Changes = slices.Grow(g.Changes, 11*g.pods/2)
	g.Messages = []Message{{"no node has room for the pod"}}
	return ledger{generator: g, seats: make([]seat, 0, g.pods)}
}

func (l *ledger) open(node NodeState) {
	l.rooms = append(l.rooms, room{pool: node.Group(), milliCPU: node.Allocatable.Get(CPU), bytes: node.Allocatable.Get(Memory)})
}

// spent reports whether the trace has all the pods that were asked for.
func (l *ledger) spent() bool { return len(l.Pods) >= l.pods }

// create adds a pod and binds it if there is room. It returns None once the ledger is spent.
func (l *ledger) create(shape ShapeID, pin NodeID) PodID {
	if l.spent() {
		return None
	}
	pod, node := l.addPod(shape, pin), pin
	if pin == None {
		node = l.findRoom(shape)
	}
	l.seats = append(l.seats, seat{node: node})
	l.now = l.now.Add(either(l.now < l.Start, 0, 3*time.Millisecond))
	if node == None {
		l.emit(Change{Kind: PodFailed, Actor: Scheduler, Pod: pod, Node: None})
		return pod
	}
	l.emit(Change{Kind: PodBound, Actor: Scheduler, Pod: pod, Node: node, Ref: None})
	l.rooms[node].pods = append(l.rooms[node].pods, pod)
	l.charge(pod, 1)
	l.after(time.Second, func() {
		if !l.seats[pod].stopped {
			l.note(pod, PodStarted, Kubelet)
		}
	})
	return pod
}

func (l *ledger) findRoom(id ShapeID) NodeID {
	const patience = 400
	shape := &l.Shapes[id]
	requests, pool := shape.Containers[0].Allocation.Requests, shape.NodeSelector.Get(poolLabel)
	milliCPU, bytes := requests.Get(CPU), requests.Get(Memory)
	repels := func(other PodID) bool {
		return shape.PodTerms[0].Selector.Matches(l.Shapes[l.Pods[other].Shape].Labels)
	}
	for range min(patience, len(l.rooms)) {
		l.cursor = (l.cursor + 1) % len(l.rooms)
		r := &l.rooms[l.cursor]
		fits := !r.closed && r.milliCPU >= milliCPU && r.bytes >= bytes && len(r.pods) < 110 && cmp.Or(pool, r.pool) == r.pool
		if fits && (len(shape.PodTerms) == 0 || shape.PodTerms[0].Weight > 0 || !slices.ContainsFunc(r.pods, repels)) {
			return NodeID(l.cursor)
		}
	}
	return None
}

func (l *ledger) charge(pod PodID, sign int64) {
	r, requests := &l.rooms[l.seats[pod].node], l.Shapes[l.Pods[pod].Shape].Containers[0].Allocation.Requests
	r.milliCPU -= sign * requests.Get(CPU)
	r.bytes -= sign * requests.Get(Memory)
}

func (l *ledger) vacate(pod PodID) {
	if node := l.seats[pod].node; node != None {
		l.charge(pod, -1)
		l.rooms[node].pods = slices.DeleteFunc(l.rooms[node].pods, func(other PodID) bool { return other == pod })
	}
}

// stop ends a pod: at once if no kubelet runs it, else after a few seconds.
func (l *ledger) stop(pod PodID, kind ChangeKind, actor Actor) {
	l.seats[pod].stopped = true
	graceful := l.seats[pod].node != None && kind != PodOrphaned
	l.emit(Change{Kind: kind, Actor: actor, Pod: pod, Node: None, Ref: either[int32](graceful, 30, 0)})
	remove := func() {
		l.vacate(pod)
		l.note(pod, PodGone, either(graceful, Kubelet, actor))
	}
	if graceful {
		l.after(2*time.Second, remove)
	} else {
		remove()
	}
}

// finish completes a Job's pod, or gives up on it if it never ran.
func (l *ledger) finish(pod PodID) {
	if l.seats[pod].node == None {
		l.stop(pod, PodDeleted, Workload)
		return
	}
	l.vacate(pod)
	l.seats[pod].node = None
	l.note(pod, PodFinished, Kubelet)
	l.after(5*time.Minute, func() { l.stop(pod, PodDeleted, Workload) })
}

func (l *ledger) note(pod PodID, kind ChangeKind, actor Actor) {
	l.emit(Change{Kind: kind, Actor: actor, Pod: pod, Node: None, Ref: None})
}

func (l *ledger) after(delay time.Duration, do func()) {
	heap.Push(&l.agenda, &appointment{l.now.Add(delay), do})
}

// advance moves the clock, keeping the appointments on the way.
func (l *ledger) advance(to Time) {
	for len(l.agenda) > 0 && l.agenda[0].at <= to {
		next := l.agenda[0]
		heap.Pop(&l.agenda)
		l.now = max(l.now, next.at)
		next.do()
	}
	l.now = max(l.now, to)
}

type appointment struct {
	at Time
	do func()
}

// An agenda is a heap with the earliest appointment first.
type agenda []*appointment

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].at < a[j].at }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)        { *a = append(*a, x.(*appointment)) }

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
