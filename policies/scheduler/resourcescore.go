package scheduler

import (
	"math"
	"slices"

	"github.com/schedlens/schedlens/policies"
)

// A scoredResource is one resource that counts in a score, with the pod's request for it.
type scoredResource struct {
	amount
	weight int64
	// assumes says that the node's use includes assumed requests.
	assumes bool
}

// A gauge reads one scored resource on every node.
type gauge struct {
	allocatable, used []int64
	request, weight   int64
}

// scoredResources lists what counts for a template. An extended resource counts only if the pod
// asks for it.
func (s *Scheduler) scoredResources(t *Template, configured []policies.WeightedResource, assumes bool) []scoredResource {
	d := s.ledger.demand(s.cluster, t)
	list := make([]scoredResource, 0, len(configured))
	for _, w := range configured {
		r := scoredResource{weight: w.Weight}
		r.resource = s.cluster.resource(w.Name)
		switch {
		case r.resource > memory:
			r.value = d.of(r.resource)
		case assumes:
			r.value, r.assumes = d.incoming[r.resource], true
		default:
			r.value = d.incomingReal[r.resource]
		}
		if r.resource < pods || r.resource > pods && r.value > 0 {
			list = append(list, r)
		}
	}
	return list
}

func (k key) scored(list []scoredResource) key {
	for _, r := range list {
		k = k.size(r.resource).number(r.value).number(r.weight).flag(r.assumes)
	}
	return k
}

func (s *Scheduler) gauges(list []scoredResource, into []gauge) []gauge {
	for _, r := range list {
		g := gauge{s.cluster.allocatable[r.resource], s.ledger.used[r.resource], r.value, r.weight}
		if r.assumes {
			g.used = s.ledger.scored[r.resource]
		}
		into = append(into, g)
	}
	return into
}

func (s *Scheduler) planResourceScores(p *plan) {
	if p.profile.Weights[policies.NodeResourcesFit] > 0 {
		s.planFitScore(p)
	}
	if p.profile.Weights[policies.NodeResourcesBalancedAllocation] > 0 {
		s.planBalance(p)
	}
}

func (s *Scheduler) planFitScore(p *plan) {
	strategy, shape := p.profile.Scoring, p.profile.RatioShape
	list := s.scoredResources(p.template, p.profile.ScoredResources, true)
	k := newKey(string(strategy)).size(s.ledger.id).size(len(shape))
	for _, point := range shape {
		k = k.number(point.Utilization).number(point.Score)
	}
	p.fitScore = s.cluster.column(k.scored(list), func(col *column, nodes []slot) {
		var room [4]gauge
		gauges := s.gauges(list, room[:0])
		if strategy == policies.RequestedToCapacityRatio {
			scoreByRatio(gauges, shape, nodes, col.scores)
		} else {
			scoreByAllocation(gauges, strategy == policies.MostAllocated, nodes, col.scores)
		}
	})
}

// scoreByAllocation is the weighted mean of the percentages left free or, to pack, in use.
func scoreByAllocation(gauges []gauge, pack bool, nodes []slot, scores []uint8) {
	for _, n := range nodes {
		var sum, weights int64
		for i := range gauges {
			g := &gauges[i]
			if allocatable := g.allocatable[n]; allocatable != 0 {
				part := min(g.used[n]+g.request, allocatable)
				if !pack {
					part = allocatable - part
				}
				sum += part * maxScore / allocatable * g.weight
				weights += g.weight
			}
		}
		scores[n] = uint8(sum / max(weights, 1))
	}
}

func scoreByRatio(gauges []gauge, shape []policies.ShapePoint, nodes []slot, scores []uint8) {
	for _, n := range nodes {
		var sum, weights int64
		for i := range gauges {
			g := &gauges[i]
			if allocatable := g.allocatable[n]; allocatable != 0 {
				if score := along(shape, min(g.used[n]+g.request, allocatable)*100/allocatable); score > 0 {
					sum, weights = sum+score*g.weight, weights+g.weight
				}
			}
		}
		scores[n] = uint8(math.Round(float64(sum) / float64(max(weights, 1))))
	}
}

// along returns the score, from 0 to 100, of a utilization on the line through a shape's points.
func along(shape []policies.ShapePoint, utilization int64) int64 {
	const scale = maxScore / 10
	for i, to := range shape {
		if utilization > to.Utilization {
			continue
		}
		if i == 0 {
			return to.Score * scale
		}
		from := shape[i-1]
		return from.Score*scale + (to.Score-from.Score)*scale*(utilization-from.Utilization)/(to.Utilization-from.Utilization)
	}
	return shape[len(shape)-1].Score * scale
}

func (s *Scheduler) planBalance(p *plan) {
	rules := &s.policy.Rules
	configured := make([]policies.WeightedResource, len(p.profile.BalancedResources))
	for i, name := range p.profile.BalancedResources {
		configured[i].Name = name
	}
	list := s.scoredResources(p.template, configured, !rules.BalanceUsesRealRequests)
	if rules.BalanceSkipsBestEffort && !slices.ContainsFunc(list, func(r scoredResource) bool { return r.value != 0 }) {
		return
	}
	byImprovement := rules.BalanceByImprovement
	p.balanceScore = s.cluster.column(newKey("balance").size(s.ledger.id).flag(byImprovement).scored(list), func(col *column, nodes []slot) {
		var room [4]gauge
		gauges := s.gauges(list, room[:0])
		for _, n := range nodes {
			score := balance(gauges, n, 1)
			if byImprovement {
				score = maxScore/2 + (maxScore/2+score-balance(gauges, n, 0))/2
			}
			col.scores[n] = uint8(score)
		}
	})
}

// balance is 100 less the standard deviation of the shares in use, with the pod added that many times.
func balance(gauges []gauge, n slot, times int64) int64 {
	var room [4]float64
	shares := room[:0]
	for i := range gauges {
		if g := &gauges[i]; g.allocatable[n] != 0 {
			shares = append(shares, float64(min(g.used[n]+times*g.request, g.allocatable[n]))/float64(g.allocatable[n]))
		}
	}
	return int64((1 - deviation(shares)) * maxScore)
}

func deviation(shares []float64) float64 {
	switch len(shares) {
	case 0, 1:
		return 0
	case 2:
		return math.Abs((shares[0] - shares[1]) / 2)
	}
	var total, squares float64
	for _, share := range shares {
		total += share
	}
	mean := total / float64(len(shares))
	for _, share := range shares {
		squares += float64((share - mean) * (share - mean))
	}
	return math.Sqrt(squares / float64(len(shares)))
}
