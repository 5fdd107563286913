package scheduler

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
)

// CouldChoose reports whether some luck would bind a pod to a node: it is the pod's nominated
// node and fits, or it fits and ties for the top score. Where only some nodes are scored, that is
// the top score of a run of feasible nodes in search order. The turn returned is such luck or,
// failing that, one in which the node is scored.
func (s *Scheduler) CouldChoose(p *Pod, node datasets.NodeID, turn Turn) (Turn, bool) {
	turn.Prefer, turn.SearchFrom = node, node
	if s.Schedule(p, turn).Node == node {
		return turn, true
	}
	f, n := s.begin(p, turn), s.cluster.slotOf(node)
	feasible, enough := f.feasible(), s.search.enough()
	if nominated := f.nominatedSlot(); n == noSlot || !feasible.has(n) || feasible.count() <= enough ||
		nominated != noSlot && feasible.has(nominated) {
		return turn, false
	}
	// No run that holds a node which always beats this one need be tried.
	beats := alwaysBeats(&s.scoring, n, feasible)
	after, before := neighbours(&s.cluster.order, n, 1, feasible, enough-1, beats), neighbours(&s.cluster.order, n, -1, feasible, enough-1, beats)
	fewest := max(1, enough-1-len(after))
	if fewest > len(before) {
		return turn, false
	}
	window := f.sets.empty()
	for _, m := range slices.Concat(before[:fewest-1], []slot{n}, after[:enough-1-fewest]) {
		window.add(m)
	}
	lent, planes := f.sets.lent, len(f.counter.planes)
	for back := fewest; back <= len(before); back++ {
		window.add(before[back-1])
		if back > fewest {
			window.remove(after[enough-1-back])
		}
		if s.scoring.choose(window) == n {
			turn.SearchFrom = s.cluster.slots[before[back-1]].ID
			return turn, true
		}
		f.sets.lent, f.counter.planes = lent, f.counter.planes[:planes]
	}
	return turn, false
}

// alwaysBeats returns a test for the nodes that score more than n whichever others are scored
// with them: no relative score tells them from it, and their other scores add up to more.
func alwaysBeats(s *scoring, n slot, nodes set) func(slot) bool {
	s.prepare(nodes)
	if !s.hasClasses() {
		return func(slot) bool { return false }
	}
	alike := s.sets.clone(nodes).subset()
	s.keepAlike(&alike, n)
	own := s.sumAt(n)
	return func(m slot) bool { return alike.has(m) && s.sumAt(m) > own }
}

// neighbours lists the members of a set that follow n in the search order, or with a step of -1
// precede it, up to a limit and short of the first that ends the list.
func neighbours(o *nodeOrder, n slot, step int, nodes set, limit int, ends func(slot) bool) (list []slot) {
	order := o.list()
	for at := int(o.position[n]); len(list) < limit; {
		at = (at + step + len(order)) % len(order)
		if m := order[at]; nodes.has(m) {
			if ends(m) {
				break
			}
			list = append(list, m)
		}
	}
	return list
}
