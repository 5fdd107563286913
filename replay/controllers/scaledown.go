package controllers

import (
	"cmp"
	"math"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay/internal/heap"
	"github.com/schedlens/schedlens/replay/world"
)

// rank is what a scale-down orders a pod by. Each field orders those that the ones before leave equal.
type rank struct {
	// progress is how far it got: to exist, to have a node, to run, to be ready.
	progress uint8
	cost     int32
	// neighbours are the related pods on its node. It is nil without a node, or if none can be related.
	neighbours *neighbours
	// dismissedAt is when the record's controller deleted it, or world.Never.
	dismissedAt datasets.Time
}

// neighbours are the related pods on one node.
type neighbours struct {
	node  datasets.NodeID
	count int32
}

func progress(p *world.Pod) uint8 {
	switch {
	case p == nil:
		return 0
	case p.Node == nil:
		return 1
	case p.Started == 0 || p.Readiness == scheduler.StillPending:
		return 2
	case !p.Ready():
		return 3
	}
	return 4
}

// inHeap leaves those that are equal in progress, cost and neighbours to their turns.
func (m *member) inHeap() heap.Rank {
	crowding := int64(0)
	if m.neighbours != nil {
		crowding = int64(m.neighbours.count)
	}
	return heap.Rank{Major: int64(m.progress)<<32 | (int64(m.cost) - math.MinInt32), Minor: -crowding, Sequence: int64(m.turn)}
}

// A deletionOrder has the active pods of a workload or a revision in upstream's order for a scale-down. The record decides
// where that goes by restarts and by how long pods have been ready, which are luck.
//
// A rollout takes old pods one by one, so the order is kept for as long as only their neighbours change.
type deletionOrder struct {
	// of tells which pods it has, and version when they were ordered.
	of      *counts
	version int32
	// byRecord is in the order of their turns. It starts at the first that the record may yet decide on.
	byRecord []*member
	// byRank has an entry for each that is no later than its rank.
	byRank heap.Heap[*member]
}

func (o *deletionOrder) holdsFor(c *counts) bool { return o.of == c && o.version == c.version }

func newDeletionOrder(pods []*member, of *counts) deletionOrder {
	o := deletionOrder{of, of.version, make([]*member, 0, of.active), make(heap.Heap[*member], 0, of.active)}
	for _, m := range pods {
		if o.includes(m) {
			o.byRecord = append(o.byRecord, m)
		}
	}
	slices.SortFunc(o.byRecord, func(a, b *member) int {
		if a.dismissedAt != b.dismissedAt {
			return cmp.Compare(a.dismissedAt, b.dismissedAt)
		}
		return cmp.Or(cmp.Compare(b.readySince, a.readySince), cmp.Compare(b.serial, a.serial))
	})
	for turn, m := range o.byRecord {
		m.turn = int32(turn)
		o.byRank.Push(m.inHeap(), m)
	}
	return o
}

func (o *deletionOrder) includes(m *member) bool {
	return !m.leaving && (o.of == &m.workload.counts || o.of == &m.revision.counts)
}

// crowded follows a node getting another related pod, which brings forward those that it has.
func (o *deletionOrder) crowded(wl *workload, node *scheduler.Node) {
	if o.of == nil || !o.holdsFor(o.of) {
		return
	}
	for _, p := range node.Pods {
		if m := wl.memberOf(p.ID); m != nil && o.includes(m) {
			o.byRank.Push(m.inHeap(), m)
		}
	}
}

// next returns the pod to delete, which the caller must. Those that the record deleted within a stretch go first. No later call's starts earlier.
func (o *deletionOrder) next(from, until datasets.Time) *member {
	for ; until > from && len(o.byRecord) > 0 && o.byRecord[0].dismissedAt < until; o.byRecord = o.byRecord[1:] {
		if m := o.byRecord[0]; !m.leaving && m.dismissedAt >= from {
			return m
		}
	}
	for {
		entered := o.byRank[0].Rank
		switch m := o.byRank.Pop(); {
		case m.leaving:
		case entered.Before(m.inHeap()):
			o.byRank.Push(m.inHeap(), m)
		default:
			return m
		}
	}
}
