package diff

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNoiseSeldomRisesAndAShiftDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	rate := func(shift float64, seeds int) (rises int) {
		for range 300 {
			paired := make([]float64, seeds)
			for i := range paired {
				paired[i] = math.Round(shift + 3*random.NormFloat64())
			}
			if Rises(paired) {
				rises++
			}
		}
		return rises
	}
	for _, seeds := range []int{10, 40} {
		if rises := rate(0, seeds); rises > 6 {
			t.Errorf("noise alone rises %d times in 300 at %d seeds", rises, seeds)
		}
	}
	if rises := rate(2.5, 40); rises < 270 {
		t.Errorf("a shift of about one deviation rises only %d times in 300", rises)
	}
}

// One workload loses a pod at every seed, among thousands that lose or gain one by luck.
func TestOneSteadyHarmStandsOutOfThousands(t *testing.T) {
	random, w := rand.New(rand.NewPCG(5, 6)), &Weighing{Effects: make([]Effect, 3000)}
	for i := range w.Effects {
		e := &w.Effects[i]
		e.Measure, e.Paired = EffectPreempted, make([]float64, DefaultSeeds)
		for seed := range e.Paired {
			e.Paired[seed] = float64(random.IntN(2) - random.IntN(2))
			if i == 0 {
				e.Paired[seed] = 1
			}
		}
		e.Mean.Candidate = series(e.Paired).mean()
	}
	w.weighEffects(DefaultSeeds)
	for i := range w.Effects {
		if e := &w.Effects[i]; e.Harmful() != (i == 0) {
			t.Errorf("the differences %v stand as %s", e.Paired, e.Standing.Names()[e.Standing])
		}
	}
}

func TestARareOutageIsFollowedUpAndFails(t *testing.T) {
	for _, c := range []struct {
		outages, seeds int
		standing       Standing
		need           Need
	}{{2, 10, WithinNoise, Promising}, {4, 20, WithinNoise, Promising}, {9, 40, Worse, Settled}, {1, 20, WithinNoise, Settled}} {
		paired := append(slices.Repeat(series{1}, c.outages), make(series, c.seeds-c.outages)...)
		w := &Weighing{Effects: []Effect{{Measure: EffectOutage, Paired: paired, Mean: Both(0, paired.mean())}}}
		w.weighEffects(c.seeds)
		if got := w.Effects[0].Standing; got != c.standing || w.Need != c.need {
			t.Errorf("%d outages in %d seeds stand as %s, with the need %d", c.outages, c.seeds, got.Names()[got], w.Need)
		}
	}
}

// Among so many, luck alone gives some workload a rise at nine seeds of ten.
func TestALongDelayAtMostSeedsIsFollowedUpAmongThousands(t *testing.T) {
	for _, planted := range []bool{false, true} {
		random, w := rand.New(rand.NewPCG(5, 6)), &Weighing{Effects: make([]Effect, 3000)}
		for i := range w.Effects {
			e := &w.Effects[i]
			e.Measure, e.Paired = EffectWaitWorst, series{30, 30, 30, 30, 30, -30, -30, -30, -30, -30}
			random.Shuffle(DefaultSeeds, func(a, b int) { e.Paired[a], e.Paired[b] = e.Paired[b], e.Paired[a] })
			if planted && i == 0 {
				e.Paired = append(slices.Repeat(series{7200}, 9), -600)
			}
			e.Mean.Candidate = series(e.Paired).mean()
		}
		if w.weighEffects(DefaultSeeds); (w.Need == Undecided) != planted {
			t.Errorf("with the delay planted: %t, the need is %d", planted, w.Need)
		}
	}
}
