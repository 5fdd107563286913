package diff

import (
	"math"
	"math/rand/v2"
	"slices"
)

// This file tells a change from luck. If a change does nothing, the two sides of each seed could be
// swapped at will. So the seeds are swapped at random many times, and a rise counts only if so steady
// a one seldom comes about that way, in any of the series that are looked at together.

// FewestSeeds is how many further seeds it takes to tell a change from luck. By chance alone that many
// agree about one time in sixty.
const FewestSeeds = 7

// DefaultSeeds is the usual number of further seeds.
const DefaultSeeds = 10

// How often luck may pass for a rise: in one total, and in any measure of any workload, the grave ones
// and the others apart. With a few
// gated totals, and a look after 10, 20 and 40 seeds, a policy fails against itself at most about 3 times in 100.
const (
	totalChance    = 0.003
	workloadChance = 0.005
)

// A series is the candidate less the baseline, at each further seed.
type series []float64

// A term is one seed's share of a series' steadiness.
type term struct {
	seed   int
	weight float64
}

// terms have squares that add up to one. Roots keep one wild seed from drowning the others.
func (s series) terms() (terms []term) {
	var sum float64
	for _, d := range s {
		sum += math.Abs(d)
	}
	for seed, d := range s {
		if d != 0 {
			terms = append(terms, term{seed, math.Copysign(math.Sqrt(math.Abs(d)/sum), d)})
		}
	}
	return terms
}

// steadiness is the root of the number of seeds for an equal rise at each, and near zero for noise.
func (s series) steadiness() (sum float64) {
	for _, t := range s.terms() {
		sum += t.weight
	}
	return sum
}

func (s series) mean() (mean float64) {
	for _, d := range s {
		mean += d
	}
	return mean / float64(max(1, len(s)))
}

// signs counts the seeds at which it rises and falls.
func (s series) signs() (up, down int) {
	for _, d := range s {
		if d > 0 {
			up++
		} else if d < 0 {
			down++
		}
	}
	return up, down
}

// mostlyRises reports whether it rises at three quarters of the seeds, and falls at no more than a tenth. Among many
// workloads that is not rare, but it is too likely a harm to pass on so few seeds.
func (s series) mostlyRises() bool {
	up, down := s.signs()
	return 4*up >= 3*len(s) && 10*down <= len(s)
}

// luck has, for each way to swap sides that was drawn, the greatest steadiness of any series, sorted.
type luck struct {
	seeds    int
	greatest []float64
}

// luckOf tries every way to swap up to ten seeds, and a fixed sample of the ways to swap more.
func luckOf(family []series, seeds int) luck {
	const exhaustive, few = 10, 64
	draws, random := 1<<min(seeds, exhaustive), rand.New(rand.NewPCG(1, 1))
	if seeds > exhaustive && len(family) <= few {
		draws *= 4
	}
	signs := make([][]float64, seeds) // by seed, then by draw
	for seed := range signs {
		signs[seed] = make([]float64, draws)
		for draw := range draws {
			bits := uint64(draw) >> seed
			if seeds > exhaustive && draw > 0 {
				bits = random.Uint64()
			}
			signs[seed][draw] = 1 - 2*float64(bits&1)
		}
	}
	l, sums := luck{seeds, make([]float64, draws)}, make([]float64, draws)
	for _, s := range family {
		clear(sums)
		for _, t := range s.terms() {
			for draw, sign := range signs[t.seed] {
				sums[draw] += sign * t.weight
			}
		}
		for draw, sum := range sums {
			l.greatest[draw] = max(l.greatest[draw], sum)
		}
	}
	slices.Sort(l.greatest)
	return l
}

// chance returns how often luck alone gives a series that is as steady.
func (l luck) chance(steadiness float64) float64 {
	below, _ := slices.BinarySearch(l.greatest, steadiness-1e-9)
	return 1 - float64(below)/float64(len(l.greatest))
}

// rare reports whether a chance is within a limit, or as small as the fewest seeds can make it.
func (l luck) rare(chance, limit float64) bool {
	return l.seeds >= FewestSeeds && chance <= max(limit, math.Pow(2, float64(1-l.seeds)))
}

// promising reports whether twice the seeds stand a fair chance of making a rise rare. Limit is for the
// usual number of seeds, and falls as they grow.
func (l luck) promising(chance, limit float64) bool {
	return chance <= limit*math.Pow(DefaultSeeds/float64(l.seeds), 1.5)
}

// Rises reports whether paired differences are above zero beyond noise.
func Rises(paired []float64) bool {
	s := series(paired)
	up, down := s.signs()
	if up < FewestSeeds || down == 0 {
		return up >= FewestSeeds
	}
	return luckOf([]series{s}, len(s)).chance(s.steadiness()) <= totalChance
}

func negated(paired []float64) series {
	s := make(series, len(paired))
	for i, d := range paired {
		s[i] = -d
	}
	return s
}
