package scheduler

import (
	"math"
	"math/bits"
)

// counts give each node the number of a tally's pods in its domain, and 0 to a node that is in
// none. They last for one attempt, and take whichever of two forms is cheaper to build.
type counts struct {
	// planes hold each node's count in binary, unless coarse is set.
	planes []set
	// coarse is a topology of few domains, whose counts are in byDomain.
	coarse   *topology
	byDomain [fewDomains]int32
}

// A counter builds counts, in memory that lasts for one attempt.
type counter struct {
	sets   *arena
	planes []set
	sums   []int32
}

// byNode counts a tally's pods on each node of scope.
func (k *counter) byNode(t *tally, scope set) counts {
	used := len(t.planes)
	for used > 0 && !t.planes[used-1].intersects(scope) {
		used--
	}
	start := len(k.planes)
	for _, plane := range t.planes[:used] {
		inScope := k.sets.both(*plane, scope)
		k.planes = append(k.planes, inScope)
	}
	return counts{planes: k.planes[start:]}
}

// byDomain counts, in each domain, a tally's pods on the nodes of scope.
func (k *counter) byDomain(t *tally, topo *topology, scope set) counts {
	if t.total == 0 {
		return counts{}
	}
	scope = k.sets.both(scope, *topo.labelled)
	perNode := k.byNode(t, scope)
	if topo.shared == 0 {
		return perNode
	}
	if topo.coarse() {
		c := counts{coarse: topo}
		for id, d := range topo.domains {
			for bit, plane := range perNode.planes {
				c.byDomain[id] += int32(plane.countIn(*d.members)) << bit
			}
		}
		return c
	}
	k.sums = extend(k.sums[:0], len(topo.domains))
	largest := int32(0)
	for bit, plane := range perNode.planes {
		for n := range plane.all {
			k.sums[topo.domainOf[n]] += 1 << bit
			largest = max(largest, k.sums[topo.domainOf[n]])
		}
	}
	start := len(k.planes)
	for bit := range bits.Len32(uint32(largest)) {
		plane := k.sets.empty()
		for n := range topo.labelled.all {
			plane[n>>6] |= uint64(k.sums[topo.domainOf[n]]>>bit&1) << (n & 63)
		}
		k.planes = append(k.planes, plane)
	}
	return counts{planes: k.planes[start:]}
}

func (c *counts) at(n slot) int32 {
	if c.coarse != nil {
		return c.byDomain[c.coarse.domainOf[n]%fewDomains] * c.coarse.labelled.bit(n)
	}
	count := int32(0)
	for bit, plane := range c.planes {
		count |= plane.bit(n) << bit
	}
	return count
}

// above returns the nodes whose count is over limit, which must not be negative.
func (c *counts) above(limit int32, sets *arena) set {
	over := sets.empty()
	if c.coarse != nil {
		for id, d := range c.coarse.domains {
			if c.byDomain[id] > limit {
				over.or(*d.members)
			}
		}
		return over
	}
	if limit>>len(c.planes) > 0 {
		return over
	}
	// From the lowest bit up, the highest bit in which a count and the limit differ decides.
	for bit, plane := range c.planes {
		if limit>>bit&1 == 0 {
			over.or(plane)
		} else {
			over.and(plane)
		}
	}
	return over
}

// least returns the smallest count among nodes, which must all be in a domain.
func (c *counts) least(nodes set, sets *arena) int32 {
	if nodes.first() == noSlot {
		return math.MaxInt32 / 2
	}
	if c.coarse != nil {
		least := int32(math.MaxInt32)
		for id, d := range c.coarse.domains {
			if c.byDomain[id] < least && nodes.intersects(*d.members) {
				least = c.byDomain[id]
			}
		}
		return least
	}
	least, rest := int32(0), sets.clone(nodes)
	for bit := len(c.planes) - 1; bit >= 0; bit-- {
		if rest.within(c.planes[bit]) {
			least |= 1 << bit
		} else {
			rest.andNot(c.planes[bit])
		}
	}
	return least
}

// keepAlike keeps in nodes only some that have the same count as n, and n itself.
func (c *counts) keepAlike(nodes *subset, n slot) {
	switch {
	case c.coarse == nil:
		for _, plane := range c.planes {
			nodes.keepAlike(plane, n)
		}
	case c.coarse.labelled.has(n):
		nodes.and(*c.coarse.domains[c.coarse.domainOf[n]].members)
	default:
		nodes.andNot(*c.coarse.labelled)
	}
}
