package scheduler

import (
	"math/bits"
	"slices"

	"github.com/schedlens/schedlens/policies"
)

const (
	// worthGrouping is the number of nodes above which ruling out groups beats looking at each node.
	worthGrouping = 800
	// mostCached is the number of cached scores that topOfWord adds up.
	mostCached = 3
	// Under the weight heaviest, a sum of scores leaves room for a lot in one word.
	heaviest = 1 << 22
)

// A ranking finds the best of some nodes by the scores that depend on one node alone. A node's rank is
// the weighted sum of those, followed by 32 bits of its lot.
type ranking struct {
	*ownScores
	salts []uint64
	lot   uint64

	// best is the node that has rank or, until one is found, noSlot.
	best slot
	rank uint64

	ceilings ceilings
	// bonus is the most that the columns add to the pair, on the nodes that are being searched.
	bonus uint64
	// groupCeilings is empty until a search needs it, and top is the highest of them that is one.
	groupCeilings []uint64
	top           uint64
	list          []slot
	ranks         []uint64
}

// ownScores are the scores that depend on one node alone.
type ownScores struct {
	cached []cachedScore
	// pair, if set, stands for the columns of the two resource scores.
	pair *pairScore
}

type cachedScore struct {
	plugin policies.Plugin
	weight int64
	// Beside a pair, only the members may score, and none more than highest.
	*columnValues
}

// sumAt returns the weighted sum for a node.
func (s *ownScores) sumAt(n slot) (sum int64) {
	if s.pair != nil {
		sum = s.pair.sumAt(n)
	}
	for i := range s.cached {
		sum += s.cached[i].weight * int64(s.cached[i].scores[n])
	}
	return sum
}

// most returns a ceiling on the sum for any node.
func (s *ownScores) most() (sum int64) {
	if s.pair != nil {
		sum = s.pair.fitWeight + s.pair.balanceWeight
	}
	for i := range s.cached {
		sum += s.cached[i].weight
	}
	return sum * maxScore
}

// rankable reports whether there are a few, whose sum leaves room for a lot.
func (s *ownScores) rankable() bool {
	return (s.pair != nil || len(s.cached) > 0) && len(s.cached) <= mostCached &&
		!slices.ContainsFunc(s.cached, func(c cachedScore) bool { return c.weight >= heaviest })
}

func (r *ranking) start(scores *ownScores, salts []uint64, lot uint64) {
	r.ownScores, r.salts, r.lot, r.groupCeilings = scores, salts, lot, r.groupCeilings[:0]
	if r.pair != nil {
		r.ceilings = r.pair.ceilings(salts, lot)
	}
}

// bestOf returns the node of the highest rank if that is at least some number, or else noSlot. It changes the set.
func (r *ranking) bestOf(nodes subset, least uint64, sets *arena) (slot, uint64) {
	r.best, r.rank, r.bonus = noSlot, least, 0
	switch {
	case r.pair == nil:
		r.searchColumns(nodes)
		return r.best, r.rank
	case len(r.cached) > 0:
		favoured := subset{sets.empty(), nodes.from, nodes.to}
		for _, c := range r.cached {
			favoured.or(c.members)
			r.bonus += uint64(c.weight) * uint64(c.highest)
		}
		favoured.and(nodes.whole)
		nodes.andNot(favoured.whole)
		r.search(favoured, sets)
		r.bonus = 0
	}
	r.search(nodes, sets)
	return r.best, r.rank
}

func (r *ranking) search(nodes subset, sets *arena) {
	if nodes.words().count() <= worthGrouping {
		r.searchEmptiestFirst(nodes, sets)
		return
	}
	groups := &r.pair.table.groups
	if len(r.groupCeilings) == 0 {
		r.boundGroups()
	}
	grouped := sets.without(nodes.asSet(), groups.outside)
	for _, topOnly := range []bool{true, false} {
		for i, ceiling := range r.groupCeilings {
			if rank := r.toBeat(); ceiling >= rank>>32 && (ceiling == r.top) == topOnly {
				r.list = groups.all[i].members(r.list[:0], grouped, r.salts, r.lot, rank-min(rank, ceiling<<32))
				if len(r.list) > 0 {
					r.try(r.list)
				}
			}
		}
	}
	nodes.and(groups.outside)
	r.tryAll(nodes)
	groups.spent += nodes.words().count()
}

// searchEmptiestFirst starts with the nodes that could beat the last search's best, and then needs only those that could beat its own.
func (r *ranking) searchEmptiestFirst(nodes subset, sets *arena) {
	t, weight := r.pair.table, uint64(r.pair.fitWeight)
	if !t.pack && weight > 0 && r.pair.balanceWeight == r.pair.fitWeight {
		able := func(sum uint64) set { return t.utmost.from(uint16(min(sum, 2*maxScore))) }
		if r.rank == 0 {
			first := nodes.clone(sets)
			first.and(able(t.lastBest + 1))
			nodes.andNot(first.whole)
			r.tryAll(first)
		}
		nodes.and(able(r.toBeat() >> 32 / weight))
	}
	r.tryAll(nodes)
	if r.best != noSlot && weight > 0 {
		t.lastBest = r.toBeat() >> 32 / weight
	}
}

// tryAll lists the nodes only if it must. With a bonus, the highest ceiling seldom rules out the rest.
func (r *ranking) tryAll(nodes subset) {
	if r.bonus > 0 || !r.tryHighest(nodes) {
		r.list = nodes.appendTo(r.list[:0])
		r.try(r.list)
	}
}

// tryHighest scores the node with the highest ceiling if it has a chance, and reports whether that leaves the others none.
func (r *ranking) tryHighest(nodes subset) (settled bool) {
	n, top := highest(nodes, r.toBeat(), func(i int, word uint64) uint64 {
		return r.ceilings.topOfWord(word, (*[64]shares)(r.pair.table.nodes[i<<6:]), (*[64]uint64)(r.salts[i<<6:]))
	})
	if n == noSlot {
		return true
	}
	r.score(n)
	return top <= r.toBeat()
}

func (r *ranking) boundGroups() {
	t := r.pair.table
	t.groups.prepare(t.nodes, *t.usage.resources.nodes.live, r.pair.scored)
	r.top = 0
	for i := range t.groups.all {
		ceiling := r.ceilings.ofGroup(&t.groups.all[i].low, &t.groups.all[i].high)
		r.groupCeilings = append(r.groupCeilings, ceiling)
		if ceiling != noCeiling {
			r.top = max(r.top, ceiling)
		}
	}
}

// toBeat returns the least rank by the pair alone that a node needs.
func (r *ranking) toBeat() uint64 { return r.rank - min(r.rank, r.bonus<<32) }

// try scores those of some nodes whose ceiling gives them a chance. The highest is nearly always the only one.
func (r *ranking) try(nodes []slot) {
	r.ranks = extend(r.ranks, len(nodes))
	ranks := r.ranks[:len(nodes)]
	top := r.ceilings.rank(nodes, r.pair.table.nodes, ranks)
	if len(nodes) == 0 || top < r.toBeat() {
		return
	}
	r.score(nodes[slices.Index(ranks, top)])
	for i, least := 0, r.toBeat(); top > least && i < len(ranks); i++ {
		if ranks[i] >= least {
			r.score(nodes[i])
			least = r.toBeat()
		}
	}
}

func (r *ranking) score(n slot) { r.offer(n, uint64(r.sumAt(n))<<32|lotOf(r.lot, r.salts[n])) }

func (r *ranking) offer(n slot, rank uint64) {
	if rank > r.rank || rank == r.rank && (r.best == noSlot || n < r.best) {
		r.best, r.rank = n, rank
	}
}

// searchColumns has no branch that depends on a score.
func (r *ranking) searchColumns(nodes subset) {
	var weights [mostCached]uint64
	var scores [mostCached][]uint8
	for i := range scores {
		scores[i] = r.cached[0].scores
		if i < len(r.cached) {
			weights[i], scores[i] = uint64(r.cached[i].weight)<<32, r.cached[i].scores
		}
	}
	n, top := highest(nodes, r.rank, func(i int, word uint64) uint64 {
		block := func(column []uint8) *[64]uint8 { return (*[64]uint8)(column[i<<6:]) }
		return topOfWord(word, block(scores[0]), block(scores[1]), block(scores[2]), &weights, (*[64]uint64)(r.salts[i<<6:]), r.lot)
	})
	if n != noSlot {
		r.offer(n, top)
	}
}

// highest returns the first node of the highest rank, and that, unless it is under some number. TopIn gives the highest among some nodes of the ith word.
func highest(nodes subset, least uint64, topIn func(i int, word uint64) uint64) (slot, uint64) {
	best, at := uint64(0), -1
	for i := nodes.from; i < nodes.to; i++ {
		if word := nodes.whole[i]; word != 0 {
			if top := topIn(i, word); top > best || at < 0 {
				best, at = top, i
			}
		}
	}
	if at < 0 || best < least {
		return noSlot, 0
	}
	word := nodes.whole[at]
	for topIn(at, word&-word) != best {
		word &= word - 1
	}
	return slot(at<<6 + bits.TrailingZeros64(word)), best
}

func topOfWord(word uint64, a, b, c *[64]uint8, weights *[mostCached]uint64, salts *[64]uint64, lot uint64) (top uint64) {
	for ; word != 0; word &= word - 1 {
		n := bits.TrailingZeros64(word) & 63
		top = max(top, weights[0]*uint64(a[n])+weights[1]*uint64(b[n])+weights[2]*uint64(c[n])+lotOf(lot, salts[n]))
	}
	return top
}
