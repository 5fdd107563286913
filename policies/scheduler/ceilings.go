package scheduler

import (
	"math"
	"math/bits"
)

// A pairScore is one template's two resource scores, where a shareTable can bound them.
type pairScore struct {
	table *shareTable
	// scored and balanced are the request as each score counts it. A score that is left out weighs 0.
	scored, balanced         [2]int64
	fitWeight, balanceWeight int64
}

// bounded brings the table up to date, and reports whether its ceilings hold for the request.
func (p *pairScore) bounded() bool {
	if p.table == nil {
		return false
	}
	p.table.catchUp()
	for r, request := range p.scored {
		if p.balanced[r] < 0 || p.balanced[r] > request || request > min(largestRequest, mostOversize*p.table.smallest[r]) {
			return false
		}
	}
	return true
}

// at returns the two scores of a node.
func (p *pairScore) at(n slot) (fit, balance int64) {
	t := p.table
	var after, before [2]float64
	resources := 0
	for r := range p.scored {
		if allocatable := t.usage.resources.allocatable[r][n]; allocatable != 0 {
			fit += int64(percent(t.usage.scored[r][n]+p.scored[r], allocatable, t.pack))
			used := t.balanced(r)[n]
			after[resources], before[resources] = fraction(used+p.balanced[r], allocatable), fraction(used, allocatable)
			resources++
		}
	}
	even := evenness(deviation(after[:resources]))
	if t.byImprovement {
		even = improvement(even, evenness(deviation(before[:resources])))
	}
	if resources == 2 {
		fit /= 2
	}
	return fit, int64(even)
}

// sumAt returns the weighted sum of the two scores of a node.
func (p *pairScore) sumAt(n slot) int64 {
	fit, balance := p.at(n)
	return p.fitWeight*fit + p.balanceWeight*balance
}

// noCeiling is higher than any sum.
const noCeiling = math.MaxUint32

// ceilings are a pairScore in the form that the loops over nodes and groups use.
type ceilings struct {
	// step and skewStep are what the request adds to a share and to the skew, for each unit.
	step, skewStep           [2]int64
	fitWeight, balanceWeight uint64
	// offset is what packedOffset adds to a sum.
	offset uint64
	lot    uint64
	salts  []uint64
}

func (p *pairScore) ceilings(salts []uint64, lot uint64) ceilings {
	c := ceilings{fitWeight: uint64(p.fitWeight), balanceWeight: uint64(p.balanceWeight), salts: salts, lot: lot}
	for r := range c.step {
		c.step[r], c.skewStep[r] = -p.scored[r], p.table.skewCost()*p.balanced[r]
	}
	if p.table.pack {
		c.step, c.offset = p.scored, packedOffset*c.fitWeight
	}
	return c
}

// topOfWord returns the highest ceiling on the rank of any node in one word of a set.
func (c *ceilings) topOfWord(word uint64, table *[64]shares, salts *[64]uint64) (top uint64) {
	for ; word != 0; word &= word - 1 {
		n := bits.TrailingZeros64(word) & 63
		top = max(top, c.sum(c.after(&table[n]))<<32|lotOf(c.lot, salts[n]))
	}
	return top
}

// after returns what the request leaves of a node's two shares and of its evenScore.
func (c *ceilings) after(s *shares) (ofCPU, ofMemory, even int64) {
	skew := s[skew] + c.skewStep[cpu]*s[cpuUnit] - c.skewStep[memory]*s[memoryUnit]
	return s[cpu] + c.step[cpu]*s[cpuUnit], s[memory] + c.step[memory]*s[memoryUnit], s[evenScore] - max(skew, -skew)
}

// sum weighs the two scores, given the two shares and what the skew leaves of evenScore.
func (c *ceilings) sum(ofCPU, ofMemory, even int64) uint64 {
	if uint64(ofCPU|ofMemory) >= outOfRange*point {
		return noCeiling
	}
	return c.fitWeight*uint64((ofCPU>>pointBits+ofMemory>>pointBits)>>1) - c.offset + c.balanceWeight*uint64(even>>(pointBits+2))
}

// rank works out a ceiling on each node's rank, and returns the highest. No branch depends on a score.
func (c *ceilings) rank(nodes []slot, table []shares, ranks []uint64) (top uint64) {
	ranks = ranks[:len(nodes)]
	for i, n := range nodes {
		rank := c.sum(c.after(&table[uint32(n)]))<<32 | lotOf(c.lot, c.salts[uint32(n)])
		ranks[i], top = rank, max(top, rank)
	}
	return top
}

// ofGroup returns a ceiling for all the nodes whose shares lie between two.
func (c *ceilings) ofGroup(low, high *shares) uint64 {
	var least, most [2]int64
	for r := range least {
		a, b := c.step[r]*low[cpuUnit+r], c.step[r]*high[cpuUnit+r]
		least[r], most[r] = low[r]+min(a, b), high[r]+max(a, b)
	}
	if least[cpu]|least[memory] < 0 {
		return noCeiling
	}
	lowSkew := low[skew] + c.skewStep[cpu]*low[cpuUnit] - c.skewStep[memory]*high[memoryUnit]
	highSkew := high[skew] + c.skewStep[cpu]*high[cpuUnit] - c.skewStep[memory]*low[memoryUnit]
	return c.sum(most[cpu], most[memory], high[evenScore]-max(0, lowSkew, -highSkew))
}
