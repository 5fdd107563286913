package scheduler

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
)

// enough returns how many feasible nodes end the search.
func (a *attempt) enough() int {
	const fewest, lowestPercentage = 100, 5
	nodes, percentage := a.cluster.liveCount, a.plan.profile.PercentageOfNodesToScore
	if percentage == 0 {
		percentage = max(lowestPercentage, 50-nodes/125)
	}
	return min(nodes, max(fewest, nodes*percentage/100))
}

// search returns the nodes to score: all feasible ones or, in a large cluster, the first that
// are found from where the turn says to start.
func (a *attempt) search() set {
	c, enough := a.cluster, a.enough()
	nodes, fit := a.candidates()
	if enough == c.liveCount {
		return a.withRoom(nodes, fit)
	}
	start, total := a.startIn(len(c.order.list())), nodes.count()
	// Room is worked out only for about as many nodes as the search meets.
	for reach := enough + enough/4; fit != nil; reach *= 2 {
		if c.markStale(fit); fit.stale.countIn(nodes) <= enough/4 || reach >= total {
			nodes, fit = a.withRoom(nodes, fit), nil
		} else if met := a.withRoom(c.order.run(nodes, start, reach, &a.sets), fit); met.count() >= enough {
			nodes, fit = met, nil
		}
	}
	return c.order.run(nodes, start, enough, &a.sets)
}

// startIn returns the position in the search order at which to start.
func (a *attempt) startIn(nodes int) int {
	if n := a.cluster.slotOf(a.turn.SearchFrom); n != noSlot {
		return int(a.cluster.order.position[n])
	}
	return int(a.lot % uint64(nodes))
}

// CouldChoose reports whether some luck would bind a pod to a node: it is the pod's nominated
// node and fits, or it fits and ties for the top score. Where only some nodes are scored, that is
// the top score of a run of feasible nodes in search order. The turn returned is such luck or,
// failing that, one in which the node is scored.
func (s *Scheduler) CouldChoose(p *Pod, node datasets.NodeID, turn Turn) (Turn, bool) {
	turn.Prefer, turn.SearchFrom = node, node
	if s.Schedule(p, turn).Node == node {
		return turn, true
	}
	a, n := s.begin(p, turn), s.cluster.slotOf(node)
	feasible, enough := a.feasible(), a.enough()
	if nominated := a.nominatedSlot(); n == noSlot || !feasible.has(n) || feasible.count() <= enough ||
		nominated != noSlot && feasible.has(nominated) {
		return turn, false
	}
	ring := slices.DeleteFunc(slices.Clone(s.cluster.order.list()), func(m slot) bool { return !feasible.has(m) })
	at := slices.Index(ring, n)
	inRing := func(offset int) slot { return ring[(at+offset+len(ring))%len(ring)] }
	window := a.sets.empty()
	for offset := range enough {
		window.add(inRing(offset))
	}
	lent, planes := a.sets.lent, len(a.planes)
	for back := 1; back < enough; back++ {
		window.remove(inRing(enough - back))
		window.add(inRing(-back))
		if a.choose(window) == n {
			turn.SearchFrom = s.cluster.slots[inRing(-back)].ID
			return turn, true
		}
		a.sets.lent, a.planes = lent, a.planes[:planes]
	}
	return turn, false
}
