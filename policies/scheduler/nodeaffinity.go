package scheduler

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
)

const (
	nodeNameField  = "metadata.name"
	narrowedBy     = "node(s) didn't satisfy plugin(s) "
	narrowedReason = narrowedBy + "[NodeAffinity]"
)

// A nodeAffinityPlan serves NodeAffinity. A nil set is no condition.
type nodeAffinityPlan struct {
	required, enforced *set
	// named are the nodes that the required terms name, if all of them name some.
	named *set
	// conflicting says that the names in each term rule each other out.
	conflicting bool
	preferred   []weightedSet
}

// matchesAny reports whether a node matches one of the terms.
func matchesAny(terms []datasets.NodeTerm, n *Node) bool {
	fields := datasets.Labels{{Key: nodeNameField, Value: n.Name}}
	return slices.ContainsFunc(terms, func(term datasets.NodeTerm) bool {
		return len(term.Labels)+len(term.Fields) > 0 &&
			(&datasets.Selector{Requirements: term.Labels}).Matches(n.State.Labels) &&
			(&datasets.Selector{Requirements: term.Fields}).Matches(fields)
	})
}

// nodesMatching returns the nodes that have all the labels and, if there are terms, match one.
// It returns nil if that is no condition at all.
func (c *Cluster) nodesMatching(labels datasets.Labels, terms []datasets.NodeTerm) *set {
	if len(labels)+len(terms) == 0 {
		return nil
	}
	return c.nodesWhere(newKey("matching").labels(labels).nodeTerms(terms), func(n *Node) bool {
		return hasAll(n.State.Labels, labels) && (len(terms) == 0 || matchesAny(terms, n))
	})
}

func (s *Scheduler) planNodeAffinity(p *plan) {
	c, shape, affinity := s.cluster, p.template.Shape, &p.affinity
	affinity.required = c.nodesMatching(shape.NodeSelector, shape.RequiredNodes)
	affinity.enforced = c.nodesMatching(nil, p.profile.AddedRequired)
	for _, terms := range [][]datasets.NodeTerm{shape.PreferredNodes, p.profile.AddedPreferred} {
		for i := range terms {
			affinity.preferred = append(affinity.preferred, weightedSet{int64(terms[i].Weight), c.nodesMatching(nil, terms[i:i+1])})
		}
	}
	if names, all := namedNodes(shape.RequiredNodes); all && s.policy.Rules.AffinityNarrowsNodes {
		affinity.conflicting = len(names) == 0
		affinity.named = c.nodesNamed(names)
	}
	if needs := shape.NodeFeatures; len(needs) > 0 {
		p.features = c.nodesWhere(newKey("features").texts(needs), func(n *Node) bool {
			return !slices.ContainsFunc(needs, func(need string) bool { return !slices.Contains(n.State.Features, need) })
		})
	}
}

func (c *Cluster) nodesNamed(names []string) *set {
	return c.nodesWhere(newKey("named").texts(names), func(n *Node) bool { return slices.Contains(names, n.Name) })
}

// namedNodes returns the names that the terms allow, and whether every term gives names.
func namedNodes(terms []datasets.NodeTerm) (names []string, all bool) {
	for _, term := range terms {
		var own []string
		named := false
		for _, field := range term.Fields {
			switch {
			case field.Key != nodeNameField || field.Operator != "In":
			case named:
				own = slices.DeleteFunc(own, func(name string) bool { return !slices.Contains(field.Values, name) })
			default:
				own, named = slices.Clone(field.Values), true
			}
		}
		if !named {
			return nil, false
		}
		names = append(names, own...)
	}
	return names, len(terms) > 0
}

// affine returns the nodes that the pod's own node affinity allows, or nil for all.
func (a *attempt) affine() *set {
	if a.pod.Pin == datasets.None {
		return a.plan.affinity.required
	}
	nodes := a.pinned()
	if required := a.plan.affinity.required; required != nil {
		nodes.and(*required)
	}
	a.affineNodes = nodes
	return &a.affineNodes
}

func (a *attempt) pinned() set {
	nodes := a.sets.empty()
	if n := a.cluster.slotOf(a.pod.Pin); n != noSlot {
		nodes.add(n)
	}
	return nodes
}

func (a *attempt) testNodeAffinity() {
	affinity := &a.plan.affinity
	if affinity.conflicting {
		a.refuseAll(policies.NodeAffinity, "pod affinity terms conflict")
	}
	if affinity.named != nil {
		a.narrow(*affinity.named)
	} else if a.pod.Pin != datasets.None && a.rules.AffinityNarrowsNodes {
		a.narrow(a.pinned())
	}
	a.require(policies.NodeAffinity, affinity.enforced, "node(s) didn't match scheduler-enforced node affinity")
	a.require(policies.NodeAffinity, a.affine(), "node(s) didn't match Pod's node affinity/selector")
}

// narrow limits the search to the named nodes, as a PreFilter does: the rest meet no other filter.
// A nominated node is tried in any case.
func (a *attempt) narrow(named set) {
	refused := a.sets.without(*a.cluster.live, named)
	if n := a.nominatedSlot(); n != noSlot {
		refused.remove(n)
	}
	a.tests = slices.Insert(a.tests, 0, test{plugin: policies.NodeAffinity, reason: narrowedReason, unresolvable: true, refused: refused})
}

func (a *attempt) scoreNodeAffinity(nodes []slot, scores []int64) {
	scaleToBest(sumWeights(a.plan.affinity.preferred, nodes, scores))
}
