// Package controllers plays kube-controller-manager, the kubelets and the eviction API in a
// simulation: who creates, starts, stops and replaces pods.
package controllers

import (
	"cmp"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay/admission"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

// Options connect the controllers to the scheduler.
type Options struct {
	// Manages reports whether the policy decides where the pods of a shape go.
	Manages func(*datasets.Shape) bool
	// Counts has the report keep each workload's replicas over time.
	Counts bool
	// Nominated is told of each recorded nomination that is replayed.
	Nominated func(*world.Pod, datasets.NodeID)
}

// A Manager is all the controllers of one world.
type Manager struct {
	w       *world.World
	options Options
	kubelet *kubelet
	nodes   *nodeLifecycle
	// Replicas follows the pods that come and go as recorded.
	Replicas *Replicas
	// Workloads runs the controllers that are modelled.
	Workloads *Workloads
	// Admission and Claims are for the pods and claims that the record does not have.
	Admission *admission.Server
	Claims    *Claims
	drainer   drainer
	counter   *counter
	report    Report
}

// New returns the controllers of a world, which they follow from now on.
func New(w *world.World, options Options) *Manager {
	m := &Manager{w: w, options: options, Admission: admission.New(w)}
	m.Claims = &Claims{w: w, admission: m.Admission}
	m.Replicas = newReplicas(m)
	m.kubelet = newKubelet(w, m.Replicas.closeFor)
	m.nodes, m.Workloads, m.drainer = newNodeLifecycle(m), newWorkloads(m), drainer{w: w, manager: m}
	if options.Counts {
		m.counter = newCounter(m)
	}
	return m
}

// Replay carries out what a recorded change asks of pods, unless the recorded policy caused it.
func (m *Manager) Replay(position int, change *datasets.Change) {
	if change.Pod != datasets.None && !m.Workloads.withholds(change) {
		m.Replicas.replay(change)
	}
	switch change.Kind {
	case datasets.ControllerSet:
		m.Replicas.noteController(&m.w.Trace.Controllers[change.Ref])
		m.Workloads.replayRow(change.Ref)
	case datasets.NodeSet, datasets.PodEvicted, datasets.PodEvictionRefused:
		if d := m.w.Script.DrainAt(position); d != nil {
			m.drainer.replay(d)
		}
	}
}

// Finish returns what became of the workloads, once the run has ended.
func (m *Manager) Finish() Report {
	for _, wl := range m.Workloads.all {
		if wl != nil && wl.started && !wl.deleted {
			wl.conclude()
		}
	}
	for _, d := range m.report.Drains {
		d.Block = cmp.Or(d.Block, m.drainer.block(d))
		d.node, d.hooks, d.refused = nil, DrainHooks{}, nil // so that the cluster can be collected
	}
	return m.report
}

// Create adds a pod that is not in the record and submits it. Its UID decides its luck, and origin
// is a recorded pod of its workload, whose start and stop it takes after.
func (m *Manager) Create(record *datasets.Pod, origin datasets.PodID) *world.Pod {
	p := m.w.Pods.CreateSynthetic(record, origin, datasets.None)
	m.submit(p)
	return p
}

// createRecorded creates a pod of the record. It returns nil for one that takes no part, or is rejected.
func (m *Manager) createRecorded(id datasets.PodID) *world.Pod {
	w, life := m.w, &m.w.Script.Lives[id]
	// A pod that was gone before the window takes no part, and one without a shape cannot.
	if w.Trace.Pods[id].Shape == datasets.None || life.Freed != 0 && w.Script.PrecedesWindow(life.Freed) {
		return nil
	}
	p := w.Pods.CreateRecorded(id)
	p.Managed = life.Decided && m.options.Manages(p.Template.Shape)
	switch {
	case p.Managed:
		m.submit(p)
	case life.Bound == life.Created:
		w.Pods.Fix(p, life.Node)
	case life.Bound != 0:
		w.Clock.ForPod(w.Clock.Now().Add(life.Bound.Sub(life.Created)), p, func(p *world.Pod) { w.Pods.Fix(p, life.Node) })
	}
	return w.Pods.Get(id)
}

// submit shows the scheduler a new pod, as soon as its watch would.
func (m *Manager) submit(p *world.Pod) {
	w, lag := m.w, m.w.Delays.Arrival(p)
	if lag <= 0 {
		w.Pods.Submit(p)
		return
	}
	w.Clock.ForPod(w.Clock.Now().Add(lag), p, func(p *world.Pod) {
		if p.Node == nil { // an edit may have let it in already
			p.Arrived = w.Clock.Now()
			w.Pods.Submit(p)
		}
	})
}

// Install is Create for a pod that belongs to the node that it is pinned to.
func (m *Manager) Install(record *datasets.Pod, origin datasets.PodID) {
	m.install(m.Create(record, origin))
}

// InstallRecorded creates a recorded pod that belongs to one node now, whenever the record did.
func (m *Manager) InstallRecorded(id datasets.PodID) {
	if p := m.createRecorded(id); p != nil && p.Managed && p.Pin != datasets.None {
		m.install(p)
	}
}

// install binds a queued pod at once if it fits or, like a static pod, need not. A node's own
// pods are there before it is ready.
func (m *Manager) install(p *world.Pod) {
	s := m.w.Scheduler
	queued := p.Exists() && s.Admits(p.Pod) && s.Handles(p.Pod) && !s.Gated(p.Pod)
	if queued && (p.Template.Shape.Mirror || s.Fits(p.Pod, m.w.Cluster.Node(p.Pin), m.w.Clock.Now())) {
		m.w.Pods.Fix(p, p.Pin)
	}
}

// Delete deletes a pod as its owner would: nothing replaces it.
func (m *Manager) Delete(target *scheduler.Pod) {
	if p := m.w.Pods.Get(target.ID); p != nil {
		m.Replicas.closeFor(p)
		m.kubelet.stop(p, nil, false)
	}
}

// Lose stops a bound pod against its owner's wish. Its controller, if it has one, replaces it.
func (m *Manager) Lose(target *scheduler.Pod, loss script.Loss) {
	p := m.w.Pods.Get(target.ID)
	if p == nil || p.Terminating {
		return
	}
	outcome := m.w.Pods.Outcome(p.ID)
	outcome.Loss = loss
	outcome.OverBudget = outcome.OverBudget || loss != script.Preempted && NeededByBudget(m.w.Cluster, p.Pod)
	m.Replicas.lose(p)
	var recorded *script.Life
	if p.Life != nil && p.Life.Loss != script.NotLost && p.Life.Loss != script.Orphaned {
		recorded = p.Life
	}
	m.kubelet.stop(p, recorded, loss == script.Preempted)
}
