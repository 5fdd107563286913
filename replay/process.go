package replay

import (
	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// This file is what a Process needs to add nodes of its own and to keep its own time.

// A Pacer calls a function at times that its owner chooses one by one.
type Pacer struct {
	s      *Simulation
	ticker ticker
	f      func() (busy bool)
	// turn tells the timer that is current from those that were replaced.
	turn int64
}

// Pace is Every at no fixed interval. The owner must call At once, and f must call it each time.
func (s *Simulation) Pace(f func() (busy bool)) *Pacer {
	p := &Pacer{s: s, ticker: ticker{busy: true}, f: f}
	s.timers.tickers = append(s.timers.tickers, &p.ticker)
	return p
}

// At sets the time of the next call, in place of any that was set before.
func (p *Pacer) At(at datasets.Time) {
	p.turn++
	turn := p.turn
	p.s.At(at, func() {
		if turn == p.turn {
			p.ticker.revision = p.s.revision
			p.ticker.busy = p.f()
		}
	})
}

// OnUnschedulable has f called after each attempt that leaves a pod marked unschedulable.
func (s *Simulation) OnUnschedulable(f func(*scheduler.Pod)) { s.onFailure = f }

// Provision adds a node that the simulation asked for, even if under a recorded node's name.
func (s *Simulation) Provision(id datasets.NodeID, state *datasets.NodeState) {
	s.SetNode(id, state)
	s.result.Nodes[s.stays[id]].Synthetic = true
}

// InstallRecorded creates a recorded pod that belongs to one node now, whenever the record did.
func (s *Simulation) InstallRecorded(id datasets.PodID) {
	if p := s.createRecorded(id); p != nil && p.managed && p.Pin != datasets.None {
		s.install(p)
	}
}

// Install is CreatePod for a pod that belongs to the node that it is pinned to.
func (s *Simulation) Install(record *datasets.Pod, origin datasets.PodID) {
	if p := s.CreatePod(record, origin); s.pods[p.ID] != nil {
		s.install(s.pods[p.ID])
	}
}

// install binds a queued pod at once if it fits or, like a static pod, need not. A node's own
// pods are there before it is ready.
func (s *Simulation) install(p *pod) {
	if p.place == active && (p.Template.Shape.Mirror || s.Scheduler.Fits(p.Pod, s.Cluster.Node(p.Pin), s.now)) {
		s.leaveQueue(p)
		s.bind(p, p.Pin, Fixed)
	}
}
