package replay

import (
	"slices"
	"time"

	"github.com/schedlens/schedlens/datasets"
)

// ToBeDeletedTaint is what Cluster Autoscaler puts on a node that it is removing.
const ToBeDeletedTaint = "ToBeDeletedByClusterAutoscaler"

// A drain is a recorded attempt to empty a node.
type drain struct {
	node datasets.NodeID
	loss Loss
	// until is when the node was uncordoned or removed, or zero.
	until datasets.Time
	// listed says that a change within the window starts it.
	listed bool
	// aimedAt has the pods that it evicted in the record, or tried to.
	aimedAt map[datasets.PodID]bool
}

// A drainFinder tells the evictions that emptied a node, which hit whatever is on it, from those
// aimed at one pod. A drain is an eviction from a closed node, or the autoscaler closing one.
type drainFinder struct {
	script  *Script
	closed  []bool
	current []*drain
	// removal is the position of each node's latest removal, while its pods await collection.
	removal map[datasets.NodeID]int
}

func newDrainFinder(s *Script) *drainFinder {
	s.drains, s.collected = map[int]*drain{}, map[int]datasets.Time{}
	nodes := len(s.Trace.Nodes)
	return &drainFinder{s, make([]bool, nodes), make([]*drain, nodes), map[datasets.NodeID]int{}}
}

func hasTaint(state *datasets.NodeState, key string) bool {
	return slices.ContainsFunc(state.Taints, func(t datasets.Taint) bool { return t.Key == key })
}

func (f *drainFinder) note(position int, change *datasets.Change) {
	switch change.Kind {
	case datasets.NodeSet:
		state := &f.script.Trace.NodeStates[change.Ref]
		scalingDown := hasTaint(state, ToBeDeletedTaint)
		f.closed[change.Node] = state.Unschedulable || scalingDown || hasTaint(state, "karpenter.sh/disrupted") || hasTaint(state, "karpenter.sh/disruption")
		if scalingDown {
			f.begin(position, change.Node, ScaledDown)
		} else if !f.closed[change.Node] {
			f.end(change)
		}
	case datasets.NodeRemoved:
		f.end(change)
		f.closed[change.Node], f.removal[change.Node] = false, position
	case datasets.PodEvicted, datasets.PodEvictionRefused:
		f.noteEviction(position, change)
	case datasets.PodOrphaned:
		node := f.script.Lives[change.Pod].Node
		if removal, awaited := f.removal[node]; awaited {
			f.script.collected[removal] = change.At
			delete(f.removal, node)
		}
	}
}

func (f *drainFinder) noteEviction(position int, change *datasets.Change) {
	trace, life := f.script.Trace, &f.script.Lives[change.Pod]
	if life.Node == datasets.None || !f.closed[life.Node] || f.script.precedesWindow(change.At) {
		return
	}
	d := f.begin(position, life.Node, Drained)
	d.aimedAt[change.Pod] = true
	if shape := trace.Pods[change.Pod].Shape; change.Kind == datasets.PodEvicted && life.Stopped == change.At &&
		shape != datasets.None && Drainable(&trace.Shapes[shape]) {
		life.Loss = d.loss
	}
}

// begin returns a node's drain, which is a new one with that kind of loss if none is under way.
func (f *drainFinder) begin(position int, node datasets.NodeID, loss Loss) *drain {
	if f.current[node] == nil {
		f.current[node] = &drain{node: node, loss: loss, aimedAt: map[datasets.PodID]bool{}}
	}
	d := f.current[node]
	if !d.listed && !f.script.precedesWindow(f.script.Trace.Changes[position].At) {
		d.listed, f.script.drains[position] = true, d
	}
	return d
}

func (f *drainFinder) end(change *datasets.Change) {
	if d := f.current[change.Node]; d != nil {
		d.until, f.current[change.Node] = change.At, nil
	}
}

// Drainable reports whether a drain moves pods of a shape. It leaves those that belong to the node.
func Drainable(shape *datasets.Shape) bool { return !shape.Mirror && shape.Owner.Kind != daemonSet }

// evictionRetry is how long kubectl drain waits after a budget has refused it.
const evictionRetry = 5 * time.Second

// startDrain evicts the pods that are on the node here. One that the record also evicted from it
// keeps its time, and one that the record left alone on it stays.
func (s *Simulation) startDrain(d *drain) {
	for _, resident := range slices.Clone(s.Cluster.Node(d.node).Pods) {
		p, at := s.pods[resident.ID], s.now
		if !Drainable(p.Template.Shape) || p.life != nil && p.life.heldRoom(d.node, s.now) && !d.aimedAt[p.ID] {
			continue
		}
		if life := p.life; life != nil && life.Node == d.node && life.Loss == d.loss {
			at = max(at, life.Stopped)
		}
		var try func()
		try = func() {
			if (d.until == 0 || s.now <= d.until) && !s.Evict(p.Pod, d.loss) {
				s.After(evictionRetry, try)
			}
		}
		s.At(at, try)
	}
}
