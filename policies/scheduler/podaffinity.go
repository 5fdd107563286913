package scheduler

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
)

func init() {
	pluginMakers[policies.InterPodAffinity] = func(s *Scheduler) plugin {
		return plugin{plan: planPodAffinity, filter: testPodAffinity, score: (&podAffinityScore{attempt: &s.attempt}).add}
	}
}

// A podAffinityPlan serves InterPodAffinity.
type podAffinityPlan struct {
	selected []*tally // the pods that each of the template's terms selects
	partners *tally   // the pods that match all of its required affinity terms, or nil
}

func planPodAffinity(s *planner, p *plan) {
	var required []*datasets.PodTerm
	// The shared term may have been spelled by a pod of another namespace.
	for i, spec := range splitTerms(p.template.Shape.PodTerms) {
		t := p.template.terms[i]
		selected := t.selected
		if s.policy.Rules.NegativeNamespacesMatchAll && spec.NamespaceSelector.Matches(nil) {
			spec = new(*spec)
			spec.NamespaceSelector = &datasets.Selector{}
			selected = s.cluster.terms.selectedByAll(p.template.Shape.Namespace, spec)
		}
		p.podAffinity.selected = append(p.podAffinity.selected, selected)
		if t.required() && !t.Anti {
			required = append(required, spec)
		}
	}
	if len(required) > 0 {
		p.podAffinity.partners = s.cluster.terms.selectedByAll(p.template.Shape.Namespace, required...)
	}
}

func testPodAffinity(f *filtering) {
	template, before := f.pod.Template, len(f.tests)
	if f.plan.podAffinity.partners != nil {
		testPartners(f)
	}
	for i, t := range template.terms {
		if t.required() && t.Anti {
			f.forbid(policies.InterPodAffinity, f.plan.podAffinity.selected[i], t.topology, "node(s) didn't match pod anti-affinity rules")
		}
	}
	idle := len(f.tests) == before
	for t := range template.termsSelecting {
		if t.required() && t.Anti {
			f.forbid(policies.InterPodAffinity, t.carriers, t.topology, "node(s) didn't satisfy existing pods anti-affinity rules")
			refused := f.tests[len(f.tests)-1].refused
			idle = idle && refused.first() == noSlot
		}
	}
	if idle && f.rules.IdleAffinitySkipped {
		f.tests = f.tests[:before]
	}
}

// testPartners requires a partner in the node's domain for each required affinity term. The
// first pod of a group that only wants its own kind may go anywhere.
func testPartners(f *filtering) {
	const reason = "node(s) didn't match pod affinity rules"
	template, partners := f.pod.Template, f.plan.podAffinity.partners
	inAnyDomain := f.sets.empty()
	for _, t := range template.terms {
		if t.required() && !t.Anti {
			inAnyDomain.or(*t.topology.labelled)
		}
	}
	anywhere := int32(0)
	for bit, plane := range partners.planes {
		anywhere += int32(plane.countIn(inAnyDomain)) << bit
	}
	for _, t := range template.terms {
		if !t.required() || t.Anti {
			continue
		}
		f.require(policies.InterPodAffinity, *t.topology.labelled, reason)
		added := test{
			plugin: policies.InterPodAffinity, kind: atLeastOneTest, reason: reason, unresolvable: true, tally: partners,
			scope: *t.topology.labelled, anywhere: anywhere, selfStarter: partners.includes(template),
		}
		added.counts = f.counter.byDomain(partners, t.topology, added.scope)
		if anywhere > 0 || !added.selfStarter {
			added.refused = f.sets.without(*f.cluster.live, added.counts.above(0, &f.sets))
		}
		f.tests = append(f.tests, added)
	}
}

// A podAffinityScore is the plugin's score in one attempt.
type podAffinityScore struct {
	*attempt
	weights []affinityWeight
}

// An affinityWeight draws the pod to the domains where some pods are, or with a negative weight pushes it away.
type affinityWeight struct {
	counts counts
	weight int64
}

func (s *podAffinityScore) add(to *scoring, _ set) {
	s.prepare()
	if len(s.weights) > 0 {
		to.addRelative(policies.InterPodAffinity, s, s)
	}
}

func (s *podAffinityScore) keepAlike(class *subset, n slot) {
	for i := range s.weights {
		s.weights[i].counts.keepAlike(class, n)
	}
}

// prepare gathers the pod's own preferences and those of the pods that select it.
func (s *podAffinityScore) prepare() {
	template, profile := s.pod.Template, s.plan.profile
	s.weights = s.weights[:0]
	prefers := false
	for i, t := range template.terms {
		if !t.required() {
			s.weigh(t, s.plan.podAffinity.selected[i], int64(t.Weight))
			prefers = true
		}
	}
	if !prefers && profile.IgnoreExistingPreferredTerms {
		return
	}
	for t := range template.termsSelecting {
		if !t.required() {
			s.weigh(t, t.carriers, int64(t.Weight))
		} else if !t.Anti {
			s.weigh(t, t.carriers, profile.HardPodAffinityWeight)
		}
	}
}

func (s *podAffinityScore) weigh(t *term, pods *tally, weight int64) {
	if pods.total == 0 || weight == 0 {
		return
	}
	topo := t.topology
	if t.Anti {
		weight = -weight
		if t.TopologyKey == "" && s.rules.EmptyTopologyKey == policies.EmptyKeyFailureDomains {
			topo = s.cluster.topologies.failureDomains()
		}
	}
	s.weights = append(s.weights, affinityWeight{s.counter.byDomain(pods, topo, *s.cluster.live), weight})
}

func (s *podAffinityScore) score(nodes []slot, scores []int64) {
	clear(scores)
	for j := range s.weights {
		p := &s.weights[j]
		for i, n := range nodes {
			scores[i] += p.weight * int64(p.counts.at(n))
		}
	}
	lowest := slices.Min(scores)
	span := float64(max(1, slices.Max(scores)-lowest))
	for i := range scores {
		scores[i] = int64(maxScore * (float64(scores[i]-lowest) / span))
	}
}

func (p *podAffinityPlan) concern(own, other *Template, arrival bool) Concern {
	if p.partners != nil && p.partners.includes(other) {
		return ByAllTerms
	}
	if arrival {
		return Unconcerned
	}
	terms, selecting := 0, 0
	for i, t := range own.terms {
		if t.required() && t.Anti {
			terms++
			if p.selected[i].includes(other) {
				selecting++
			}
		}
	}
	switch {
	case selecting > 0 && selecting == terms:
		return ByAllTerms
	case slices.ContainsFunc(other.terms, func(t *term) bool { return t.required() && t.Anti && t.selected.includes(own) }):
		return ByItsTerms
	case selecting > 0:
		return BySomeTerms
	}
	return Unconcerned
}

// A Concern says how pod affinity ties a pod to another.
type Concern uint8

// The other pod matches all of the pod's terms of one kind, or repels it by its own, or matches some of its anti-affinity terms.
const (
	Unconcerned Concern = iota
	ByAllTerms
	ByItsTerms
	BySomeTerms
)
