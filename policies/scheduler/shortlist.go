package scheduler

import (
	"cmp"
	"slices"
)

const (
	// worthShortlisting is the number of nodes above which shortlisting beats scoring them all.
	worthShortlisting = 24
	// maxClasses bounds the work spent on nodes that are all unlike each other.
	maxClasses = 96
)

// A shortlist picks the few nodes that need to be scored in full.
type shortlist struct {
	classes []nodeClass
	ranking ranking
}

// A nodeClass is some nodes that no relative score tells apart, and the weighted sum of those scores.
type nodeClass struct {
	nodes subset
	sum   int64
}

// of returns a few nodes among which the winner is, and which scale every relative score
// as all of them would. It sorts the nodes into classes, which takes a few operations on whole sets,
// and lists one of each class and the best of them all.
func (l *shortlist) of(s *scoring, nodes set, list []slot) []slot {
	all := nodes.subset()
	rest := all.clone(&s.sets)
	preferred := s.cluster.slotOf(s.turn.Prefer)
	if preferred != noSlot && nodes.has(preferred) {
		rest.whole.remove(preferred)
	}
	l.classes = l.classes[:0]
	for n := rest.first(); n != noSlot && len(list) < maxClasses; n = rest.first() {
		list, l.classes = append(list, n), append(l.classes, nodeClass{nodes: rest.clone(&s.sets)})
		class := &l.classes[len(l.classes)-1].nodes
		s.keepAlike(class, n)
		rest.andNot(class.whole)
	}
	list = rest.appendTo(list)
	if preferred != noSlot && nodes.has(preferred) {
		list = append(list, preferred)
	}
	if len(l.classes) > 1 || s.rules.TiesByFilterOrder {
		s.totals = extend(s.totals[:0], len(list))
		s.addRelativeScores(list)
		for i := range l.classes {
			l.classes[i].sum = s.totals[i]
		}
		slices.SortFunc(l.classes, func(x, y nodeClass) int { return cmp.Compare(y.sum, x.sum) })
	}
	return append(list, l.best(s))
}

// best takes the classes with the highest sum first. Each must beat the best so far by what its sum is short of that one's.
func (l *shortlist) best(s *scoring) (best slot) {
	classes := l.classes
	l.ranking.start(&s.ownScores, s.cluster.salts, s.lot)
	toBeat := uint64(0)
	for i, class := range classes {
		if i+1 < len(classes) && classes[i+1].sum == class.sum {
			classes[i+1].nodes.or(class.nodes.whole)
			continue
		}
		if n, rank := l.ranking.bestOf(class.nodes.clone(&s.sets), toBeat, &s.sets); n != noSlot {
			best, toBeat = n, rank
		}
		if i+1 == len(classes) || class.sum-classes[i+1].sum > s.most()-int64(toBeat>>32) {
			break
		}
		toBeat += uint64(class.sum-classes[i+1].sum) << 32
	}
	return best
}
