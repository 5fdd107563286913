package controllers

import (
	"cmp"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

// A replicaSet keeps a number of pods. It also stands for a ReplicationController, and is the part of a
// Deployment or a Job that picks the pods to delete.
type replicaSet struct {
	*workload
	// neighbours counts its pods by node, and displaced those that are not on their recorded nodes.
	neighbours map[datasets.NodeID]*neighbours
	displaced  int
	// deferred says that a scale-down waits for pods that are still being created.
	deferred bool
	order    deletionOrder
}

func (s *replicaSet) sync() (waiting bool) {
	s.keep(s.row.Replicas, nil)
	return false
}

func (s *replicaSet) joined(m *member) {
	m.cost, m.dismissedAt = m.pod.Record.DeletionCost, world.Never
	if life, recorded := m.recordedEnd(); life != nil && recorded.Dismissed {
		m.dismissedAt = life.Stopped
	}
	if s.deferred || !m.expected {
		s.deferred = false
		s.resync()
	}
}

func (s *replicaSet) bound(m *member) {
	p := m.pod
	m.displaced = p.Life == nil || p.Life.Node != p.Node.ID
	if m.displaced {
		s.displaced++
	}
	// Only the pods of one owner's ReplicaSets are related, so those of a bare one have no neighbours.
	if s.plan.Kind != script.Deployment && (s.plan.Kind != script.ReplicaSet || s.row == nil || s.row.Owner.Kind == "") {
		return
	}
	m.neighbours = s.neighbours[p.Node.ID]
	if m.neighbours == nil {
		if s.neighbours == nil {
			s.neighbours = map[datasets.NodeID]*neighbours{}
		}
		m.neighbours = &neighbours{node: p.Node.ID}
		s.neighbours[p.Node.ID] = m.neighbours
	}
	if m.neighbours.count++; m.neighbours.count > 1 {
		s.order.crowded(s.workload, p.Node)
	}
}

func (s *replicaSet) unbound(m *member) {
	if m.displaced {
		s.displaced--
	}
	if m.neighbours != nil {
		if m.neighbours.count--; m.neighbours.count == 0 {
			delete(s.neighbours, m.neighbours.node)
		}
	}
	m.displaced, m.neighbours = false, nil
}

func (s *replicaSet) left(m *member) {
	if !m.dismissed {
		s.resync()
	}
}

func (s *replicaSet) dropped(*member) {}

// keep creates or deletes pods until so many are active: of one revision or, with nil, of any. As
// upstream does, it deletes none while some are still being created.
func (s *replicaSet) keep(wanted int32, only *revision) {
	among := &s.counts
	if only != nil {
		among = &only.counts
	}
	for range wanted - among.active {
		s.grow(cmp.Or(only, s.current), 0)
	}
	if len(s.vacancies) > 0 {
		s.forgetVacancies(func(lost *member) bool { return only == nil || lost.revision == only })
	}
	switch surplus := among.active - wanted; {
	case surplus > 0 && among.planned > 0:
		s.deferred = true
	case surplus > 0:
		s.scaleDown(surplus, among)
	}
}

// settling is the longest that a recorded scale-down is taken to last.
const settling = time.Minute

// scaleDown deletes some of the active pods. The record decides which while every pod is on its recorded node.
func (s *replicaSet) scaleDown(count int32, among *counts) {
	var from, until datasets.Time // the recorded deletions that are due
	if s.displaced == 0 && !s.edited {
		_, nextEdit := s.pace.period()
		due := max(s.w.Clock.Now(), s.pace.deleted)
		from, until = s.w.Clock.Now().Add(-tolerance), min(nextEdit, due.Add(settling))
	}
	if !s.order.holdsFor(among) {
		s.order = newDeletionOrder(s.pods, among)
	}
	for range count {
		s.order.next(from, until).dismiss()
	}
	if among.active == 0 || among == &s.counts || among == &s.current.counts { // only a rollout soon asks again
		s.order = deletionOrder{}
	}
}
