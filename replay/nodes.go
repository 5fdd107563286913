package replay

import (
	"cmp"
	"math"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// collectionDelay is about how long the pod garbage collector leaves a removed node's pods.
const collectionDelay = time.Minute

// NewNodeID reserves an ID for a node that is not in the record.
func (s *Simulation) NewNodeID(name string) datasets.NodeID {
	id := datasets.NodeID(len(s.stays))
	s.stays = append(s.stays, 0)
	s.Cluster.Node(id).Name = name
	s.diarist.add(Addition{Node: &datasets.Node{Name: name}})
	return id
}

// SetNode adds a node or updates it. The simulation keeps state, which must not change.
func (s *Simulation) SetNode(id datasets.NodeID, state *datasets.NodeState) {
	s.setNode(id, state, datasets.None)
}

// setNode is also told which of the trace's states it is, or None.
func (s *Simulation) setNode(id datasets.NodeID, state *datasets.NodeState, ref int32) {
	if s.amender != nil {
		state = s.amender.AmendNode(id, state)
	}
	node := s.Cluster.Node(id)
	old := node.State
	s.Cluster.SetNode(id, node.Name, state)
	s.diarist.noteState(id, state, ref)
	s.revision++
	if old == nil {
		s.stays[id] = len(s.result.Nodes)
		s.result.Nodes = append(s.result.Nodes, NodeLife{Node: id, Name: node.Name, Added: s.now, Synthetic: int(id) >= len(s.Trace.Nodes)})
	}
	s.result.Nodes[s.stays[id]].State = state
	if old == nil || !slices.Equal(old.Taints, state.Taints) {
		for _, resident := range node.Pods {
			s.checkTaints(s.pods[resident.ID])
		}
	}
	s.nodeChanged(node, old)
}

// RemoveNode deletes a node. The pods on it are lost at collectAt or, if that is zero, when the
// garbage collector would get to them.
func (s *Simulation) RemoveNode(id datasets.NodeID, collectAt datasets.Time) {
	node := s.Cluster.Node(id)
	if node.State == nil {
		return
	}
	s.Apply(&datasets.Change{Kind: datasets.NodeRemoved, Node: id, Ref: datasets.None})
	s.revision++
	s.result.Nodes[s.stays[id]].Removed = s.now
	for _, resident := range node.Pods {
		s.podAt(cmp.Or(collectAt, s.now.Add(collectionDelay)), s.pods[resident.ID], (*Simulation).collect)
	}
	s.nodeGone()
}

func (s *Simulation) collect(p *pod) {
	switch {
	case p.Node.State != nil || !s.opened: // a node of that name came back
	case p.Terminating:
		s.remove(p)
	default:
		s.Lose(p.Pod, Orphaned)
	}
}

// checkTaints starts the clock on a pod whose node has a NoExecute taint.
func (s *Simulation) checkTaints(p *pod) {
	stay, limited := s.toleratedStay(p)
	switch {
	case !limited || !s.opened:
		p.expelAt = 0
	case p.expelAt == 0 || stay == 0:
		// A pod that the record expelled from this node too keeps its time.
		if p.expelAt = s.now.Add(stay); p.life != nil && p.life.Loss == Expelled && p.life.Node == p.Node.ID {
			p.expelAt = max(p.expelAt, p.life.Stopped)
		}
		s.podAt(p.expelAt, p, (*Simulation).expel)
	}
}

// resumeExpulsions follows the window opening. The clocks of earlier taints are already running, and
// only the record says when they run out.
func (s *Simulation) resumeExpulsions() {
	for _, p := range s.pods {
		if p == nil || p.Node == nil || p.life.Loss != Expelled {
			continue
		}
		if _, limited := s.toleratedStay(p); limited {
			p.expelAt = p.life.Stopped
			s.podAt(p.expelAt, p, (*Simulation).expel)
		}
	}
}

func (s *Simulation) expel(p *pod) {
	if p.expelAt == s.now && p.Node.State != nil {
		s.Lose(p.Pod, Expelled)
	}
}

// toleratedStay returns how long a pod tolerates its node's NoExecute taints, if not for ever.
func (s *Simulation) toleratedStay(p *pod) (stay time.Duration, limited bool) {
	if p.Node.State == nil {
		return 0, false
	}
	tolerations := p.Template.Shape.Tolerations
	for _, taint := range p.Node.State.Taints {
		if taint.Effect != string(v1.TaintEffectNoExecute) {
			continue
		}
		at := slices.IndexFunc(tolerations, func(t datasets.Toleration) bool {
			return scheduler.Tolerates(&t, &taint, s.options.Policy.Rules.ComparisonTolerations)
		})
		if at < 0 {
			return 0, true
		}
		if seconds := tolerations[at].Seconds; seconds != nil {
			allowed := time.Duration(min(max(*seconds, 0), math.MaxInt32)) * time.Second
			if !limited || allowed < stay {
				stay, limited = allowed, true
			}
		}
	}
	return stay, limited
}
