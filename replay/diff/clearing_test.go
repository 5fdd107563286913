package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/schedlens/schedlens/replay/script"
)

// preemptions is a trial in which each workload has so many more pods preempted under the candidate.
func preemptions(rises []float64) *Trial {
	const usual = 5
	t := &Trial{}
	for _, side := range Sides {
		v, total := &Replay{}, 0.0
		for i, rise := range rises {
			v.Suffer(script.Workload{Name: fmt.Sprint(i)}, EffectPreempted, usual+rise*float64(side), "")
			total += usual + rise*float64(side)
		}
		*t.suffering.Of(side), *t.values.Of(side) = v.suffering, map[string]float64{TotalPreempted: total}
	}
	return t
}

// The seeds that were not made are as bad as can be, but for a workload that may be gaining.
func TestSevenToNineSeedsAreEnoughOnlyIfTheRestCouldConfirmNothing(t *testing.T) {
	random, enough := rand.New(rand.NewPCG(9, 10)), 0
	for range 1500 {
		made, gaining := FewestSeeds+random.IntN(DefaultSeeds-FewestSeeds), random.IntN(3) == 0
		var seeds []*Trial
		for seed := range DefaultSeeds {
			rises := []float64{1, 1, 1}
			for i := 0; i < len(rises) && seed < made; i++ {
				rises[i] = []float64{1, 1, 0, 0, -1}[random.IntN(5)]
			}
			if gaining && (seed >= made || random.IntN(5) > 0) {
				rises[0] = -4
			}
			seeds = append(seeds, preemptions(rises))
		}
		shown := preemptions([]float64{1, 1, 1})
		if early := Weigh(shown, seeds[:made], false); early.Clearing > made {
			continue
		}
		enough++
		late := Weigh(shown, seeds, false)
		if total := &late.Totals[0]; late.Need == Undecided || slices.ContainsFunc(late.Effects, func(e Effect) bool { return e.Harmful() }) ||
			Rises(total.Less(Gains(late.Effects, total)).Paired) {
			t.Fatalf("%d seeds are enough for %+v", made, late.Effects)
		}
	}
	if enough < 300 {
		t.Errorf("they were enough only %d times", enough)
	}
}

func TestOnePodAtOneSeedTakesOnlyTheFewestSeedsThatJudgeATotal(t *testing.T) {
	seeds := slices.Repeat([]*Trial{preemptions([]float64{0})}, FewestSeeds)
	for _, made := range []int{2, FewestSeeds} {
		if w := Weigh(preemptions([]float64{1}), seeds[:made], false); max(made, w.Clearing) != FewestSeeds {
			t.Errorf("%d seeds call for %d", made, w.Clearing)
		}
	}
}

// Whatever the later seeds would have shown, a rise that fewer seeds put down to luck is not a harm at the usual number.
func TestARiseIsClearedEarlyOnlyIfNoLaterSeedCouldConfirmIt(t *testing.T) {
	random, cleared := rand.New(rand.NewPCG(7, 8)), 0
	weighing := func(measure string, paired series) *Weighing {
		return &Weighing{Effects: []Effect{{Measure: measure, Pair: Both(600.0, 1200), Mean: Both(600, 600+paired.mean()), Paired: paired}}}
	}
	for range 2000 {
		measure, seeds := EffectKinds[random.IntN(len(EffectKinds))].Name, 2+random.IntN(FewestSeeds-2)
		rise := []float64{6000, 6000, 80, 5}[random.IntN(4)]
		paired := slices.Repeat(series{rise}, DefaultSeeds)
		for seed := range seeds {
			paired[seed] = []float64{rise, rise, 0, 0, -1}[random.IntN(5)]
		}
		early, late := weighing(measure, paired[:seeds]), weighing(measure, paired)
		early.weighFew()
		late.weighEffects(DefaultSeeds)
		switch {
		case early.Effects[0].Harmful():
			if early.Effects[0].Gated() && (early.Need != Undecided || early.Clearing <= seeds) {
				t.Fatalf("%s rises by %v, and wants only %d seeds", measure, paired[:seeds], early.Clearing)
			}
		case late.Effects[0].Harmful() || late.Need == Undecided || measure == EffectPreempted:
			t.Fatalf("%s is cleared by the first %d of %v", measure, seeds, paired)
		default:
			cleared++
		}
	}
	if cleared < 100 {
		t.Errorf("only %d rises were cleared", cleared)
	}
}

func TestThreeSeedsWithoutALargeRiseOrTwoWithAFallClearIt(t *testing.T) {
	for _, paired := range []series{{900, 900, 0, 0, 0}, {-100, 2000, -100}} {
		for seeds := 2; seeds <= len(paired); seeds++ {
			w := &Weighing{Effects: []Effect{{Measure: EffectJobTime, Mean: Both(1000, 1000+paired[:seeds].mean()), Paired: paired[:seeds]}}}
			if w.weighFew(); (w.Need == Settled) != (seeds == len(paired)) || w.Clearing > len(paired) {
				t.Errorf("after %v the need is %d, for %d seeds", paired[:seeds], w.Need, w.Clearing)
			}
		}
	}
}

func TestARiseThatWasInSightIsFollowedUntilItIsCleared(t *testing.T) {
	paired := series{1000, 10, 10, 10, 10, 10}
	w := &Weighing{Effects: []Effect{{Measure: EffectJobTime, Mean: Both(1000, 1000+paired.mean()), Paired: paired}}}
	if w.weighFew(); w.Effects[0].Gated() || w.Need != Undecided {
		t.Errorf("the need is %d", w.Need)
	}
}
