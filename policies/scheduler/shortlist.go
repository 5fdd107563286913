package scheduler

const (
	// worthShortlisting is the number of nodes above which shortlisting beats scoring them all.
	worthShortlisting = 128
	// maxClasses bounds the work spent on nodes that are all unlike each other.
	maxClasses = 96
)

// shortlist returns a few nodes among which the winner is, and which scale every relative score
// as all of them would. It sorts the nodes into classes that no relative score tells apart, which
// takes a few operations on whole sets, and keeps the best of each by the cached scores.
func (a *attempt) shortlist(nodes set, list []slot) []slot {
	rest, class := a.sets.clone(nodes), a.sets.take()
	preferred := a.cluster.slotOf(a.turn.Prefer)
	for range maxClasses {
		n := rest.first()
		if n == noSlot {
			return list
		}
		copy(class, rest)
		a.keepAlike(class, n)
		rest.andNot(class)
		list = append(list, a.bestByCachedScores(class, preferred))
	}
	return rest.appendTo(list)
}

func (a *attempt) keepAlike(class set, n slot) {
	s := &a.scoring
	for _, w := range a.plan.taints.soft {
		class.keepAlike(*w.nodes, n)
	}
	for _, w := range a.plan.affinity.preferred {
		class.keepAlike(*w.nodes, n)
	}
	for i := range s.spread {
		class.keepAlike(s.spread[i].labelled, n)
		s.spread[i].counts.keepAlike(class, n)
	}
	for i := range s.pulls {
		s.pulls[i].counts.keepAlike(class, n)
	}
}

func (a *attempt) bestByCachedScores(class set, preferred slot) slot {
	winner, top, best := noSlot, int64(-1), uint64(0)
	cached := a.scoring.cached
	for n := range class.all {
		var sum int64
		for i := range cached {
			sum += cached[i].weight * int64(cached[i].scores[n])
		}
		if sum >= top {
			if draw := a.draw(n, preferred); sum > top || draw > best {
				winner, top, best = n, sum, draw
			}
		}
	}
	return winner
}
