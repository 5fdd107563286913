package scheduler

import (
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
)

func init() {
	pluginMakers[policies.PodTopologySpread] = func(s *Scheduler) plugin {
		return plugin{filter: testSpread, score: (&spreadScore{attempt: &s.attempt}).add}
	}
}

const skewReason = "node(s) didn't match pod topology spread constraints"

// A spreadPlan serves PodTopologySpread.
type spreadPlan struct {
	hard, soft []constraint
	// needsAllKeys gives no score to a node that lacks the key of a soft constraint.
	needsAllKeys bool
	// namespace is set once the plan is built, from its selectors as of epoch.
	namespace *namespace
	epoch     int
}

type constraint struct {
	*datasets.Spread
	// peers are the pods that it selects, and counted those that add to a domain's count. They
	// differ where an empty selector counts none, but still sees victims and nominees come and go.
	peers, counted *tally
	topology       *topology
	// self is 1 if the pod matches its own selector.
	self int32
}

func planSpread(s *planner, p *plan) {
	c, t, rules, spread := s.cluster, p.template, &s.policy.Rules, &p.spread
	own := len(t.Shape.Spread) > 0
	if spread.namespace != nil && (own || spread.epoch == spread.namespace.selectorEpoch) {
		return
	}
	ns := c.namespaces.namespace(t.Shape.Namespace)
	*spread = spreadPlan{namespace: ns, epoch: ns.selectorEpoch}
	spread.needsAllKeys = own || !p.profile.SystemSpread || !rules.DefaultSpreadWithoutZones
	constraints := t.Shape.Spread
	var selector *datasets.Selector
	if !own {
		selector = c.namespaces.defaultSelector(t)
		if len(selector.Requirements) == 0 {
			return
		}
		constraints = p.profile.DefaultSpread
	}
	for i := range constraints {
		spec := &constraints[i]
		if own {
			selector = spreadSelector(spec, t.Labels, rules.SpreadMatchLabelKeys)
		}
		added := constraint{Spread: spec, peers: c.tallies.selectedIn(t.Shape.Namespace, selector, true), topology: c.topologies.of(spec.TopologyKey)}
		added.counted = added.peers
		if rules.EmptySpreadCountsNone && selector != nil && len(selector.Requirements) == 0 {
			added.counted = &tally{}
		}
		if selector.Matches(t.Labels) {
			added.self = 1
		}
		if spec.Soft {
			spread.soft = append(spread.soft, added)
			continue
		}
		spread.hard = append(spread.hard, added)
		if !added.peers.spreads {
			added.peers.spreads = true
			c.tallies.spreading++
		}
	}
}

func spreadSelector(spec *datasets.Spread, labels datasets.Labels, matchLabelKeys bool) *datasets.Selector {
	if !matchLabelKeys || len(spec.MatchLabelKeys) == 0 || spec.Selector == nil {
		return spec.Selector
	}
	merged := datasets.SelectorOf(slices.DeleteFunc(slices.Clone(labels), func(l datasets.Label) bool {
		return !slices.Contains(spec.MatchLabelKeys, l.Key)
	}))
	merged.Requirements = append(merged.Requirements, spec.Selector.Requirements...)
	return merged
}

// withAllKeys returns those of nodes that have the topology key of every constraint.
func withAllKeys(a *attempt, nodes set, constraints []constraint) set {
	nodes = a.sets.clone(nodes)
	for i := range constraints {
		nodes.and(*constraints[i].topology.labelled)
	}
	return nodes
}

// includedIn returns those of nodes that take part in a constraint.
func includedIn(a *attempt, nodes set, c *constraint) set {
	nodes = a.sets.clone(nodes)
	if affine := affineNodes(a); affine != nil && (!c.IgnoreAffinity || !a.rules.InclusionPolicies) {
		nodes.and(affine)
	}
	if c.HonorTaints && a.rules.InclusionPolicies {
		nodes.and(*a.plan.taints.tolerated)
		if aside := &a.scheduler.aside; aside.taint != nil && !tolerated(aside.taint, a.pod.Template.Shape.Tolerations, a.rules.ComparisonTolerations) {
			nodes.remove(aside.tainted)
		}
	}
	for i, word := range a.scheduler.aside.dropped {
		nodes[i] &^= word
	}
	return nodes
}

func testSpread(f *filtering) {
	hard := f.plan.spread.hard
	if len(hard) == 0 {
		return
	}
	keyed := withAllKeys(f.attempt, *f.cluster.live, hard)
	for i := range hard {
		c := &hard[i]
		f.require(policies.PodTopologySpread, *c.topology.labelled, skewReason+" (missing required label)")
		t := test{plugin: policies.PodTopologySpread, kind: skewTest, reason: skewReason, tally: c.peers, topology: c.topology}
		t.scope = includedIn(f.attempt, keyed, c)
		counted := t.scope
		if !f.rules.SkewIgnoresExcludedNodes {
			counted = *f.cluster.live
		}
		t.counts = f.counter.byDomain(c.counted, c.topology, counted)
		if !f.rules.MinDomains || c.MinDomains <= 1 || c.topology.domainsAmong(t.scope, &f.sets) >= int(c.MinDomains) {
			t.compared, t.least = t.scope, t.counts.least(t.scope, &f.sets)
		}
		t.limit = t.least + min(c.MaxSkew, math.MaxInt32/4) - c.self
		t.refused = t.counts.above(t.limit, &f.sets)
		f.tests = append(f.tests, t)
	}
}

// A spreadScore is the plugin's score in one attempt.
type spreadScore struct {
	*attempt
	soft []softCount
	// spreadable are the nodes that get a score.
	spreadable set
}

// A softCount is a soft constraint as one attempt sees it.
type softCount struct {
	counts   counts
	labelled set
	weight   float64
	offset   float64
}

func (s *spreadScore) add(to *scoring, nodes set) {
	s.prepare(nodes)
	if len(s.soft) > 0 || s.explains() && !s.rules.IdleSpreadSkipped {
		to.addRelative(policies.PodTopologySpread, s, s)
	}
}

func (s *spreadScore) keepAlike(class *subset, n slot) {
	for i := range s.soft {
		class.keepAlike(s.soft[i].labelled, n)
		s.soft[i].counts.keepAlike(class, n)
	}
}

// prepare counts the pod's peers. The weights depend on the domains of the scored nodes.
func (s *spreadScore) prepare(nodes set) {
	spread := &s.plan.spread
	all := *s.cluster.live
	s.soft, s.spreadable = s.soft[:0], nodes
	if spread.needsAllKeys {
		all, s.spreadable = withAllKeys(s.attempt, all, spread.soft), withAllKeys(s.attempt, nodes, spread.soft)
	}
	for i := range spread.soft {
		c := &spread.soft[i]
		soft := softCount{labelled: *c.topology.labelled, offset: float64(c.MaxSkew - 1)}
		var domains int
		if c.TopologyKey == v1.LabelHostname {
			soft.counts, domains = s.counter.byNode(c.counted, s.spreadable), s.spreadable.count()
		} else {
			soft.counts, domains = s.counter.byDomain(c.counted, c.topology, includedIn(s.attempt, all, c)), c.topology.domainsAmong(s.spreadable, &s.sets)
			if _, blank := c.topology.byValue[""]; !blank && !s.spreadable.within(soft.labelled) {
				domains++ // the nodes without the label
			}
		}
		soft.weight = math.Log(float64(domains + 2))
		s.soft = append(s.soft, soft)
	}
}

func (s *spreadScore) score(nodes []slot, scores []int64) {
	lowest, highest := int64(math.MaxInt64), int64(0)
	for i, n := range nodes {
		if !s.spreadable.has(n) {
			continue
		}
		var raw float64
		for j := range s.soft {
			if c := &s.soft[j]; c.labelled.has(n) {
				// The conversion stops arm64 from fusing the two operations and rounding otherwise.
				raw += float64(float64(c.counts.at(n))*c.weight) + c.offset
			}
		}
		if s.rules.SpreadScoreRounded {
			raw = math.Round(raw)
		}
		scores[i] = int64(raw)
		lowest, highest = min(lowest, scores[i]), max(highest, scores[i])
	}
	for i, n := range nodes {
		switch {
		case !s.spreadable.has(n):
			scores[i] = 0
		case highest == 0:
			scores[i] = maxScore
		default:
			scores[i] = maxScore * (highest + lowest - scores[i]) / highest
		}
	}
}
