package diff

import (
	"cmp"
	"math"
	"slices"
)

// A Need says how much further seeds are wanted.
type Need uint8

// The needs.
const (
	// Settled says that more seeds are unlikely to change a verdict.
	Settled Need = iota
	// Promising says that a rise which could be luck might prove not to be.
	Promising
	// Undecided says that a verdict could only be "not enough evidence", or that a pass would overlook a rise at most seeds.
	Undecided
)

// A Weighing is what all the trials show.
type Weighing struct {
	Totals  Totals
	Effects []Effect
	Need    Need
	// Clearing is the fewest seeds that could show every rise in sight to be luck, while there are fewer than usual.
	Clearing int
}

// Fails reports whether some harm is certain to fail the default gate, whatever further seeds show of others.
func (w *Weighing) Fails() bool {
	return slices.ContainsFunc(w.Effects, func(e Effect) bool { return e.Standing == Worse && e.Gated() })
}

// Weigh sums up the pair that is shown and those of the further seeds, and tells change from luck.
func Weigh(shown *Trial, seeds []*Trial, whatIf bool) *Weighing {
	w := &Weighing{Totals: TotalsOf(shown, seeds), Effects: effectsOf(shown, seeds, whatIf)}
	switch {
	case shown.Certain:
		w.weighCertain(len(seeds))
	case len(seeds) < FewestSeeds:
		w.weighFew()
	default:
		w.weighEffects(len(seeds))
	}
	for i := range w.Effects {
		if e := &w.Effects[i]; e.Direct && e.Rise() > 0 {
			e.Standing = Worse
		}
	}
	for i := range w.Totals {
		t := &w.Totals[i]
		if !shown.Certain || len(seeds) >= FewestSeeds {
			w.weighTotal(t)
		} else if up, down := t.signs(); max(up, down) > len(seeds) {
			t.Changed = t.Visible()
		}
	}
	if FewestSeeds <= len(seeds) && len(seeds) < DefaultSeeds {
		w.clearLate()
	}
	return w
}

// weighCertain is for a baseline that decides nothing, so that any rise is the change's doing. One that comes
// at under a quarter of the seeds, or a grave one at under a tenth or at only one, is the candidate's bad luck.
func (w *Weighing) weighCertain(seeds int) {
	for i := range w.Effects {
		e := &w.Effects[i]
		up, _ := series(e.Paired).signs()
		switch least, grave := leastRise(e.Row().Unit), e.Row().grave() && e.Rise() > 0; {
		case e.Rise() >= least || grave && up >= max(2, seeds/10):
			e.Standing = Worse
		case e.Rise() <= -least:
			e.Standing = Better
		case grave && up >= seeds/10:
			w.Need = max(w.Need, Promising)
		}
		if e.Gated() && !e.Direct && up < seeds && seeds < FewestSeeds {
			w.Need, w.Clearing = Undecided, DefaultSeeds
		}
	}
}

// weighEffects gives the grave measures a threshold of their own, so that the noise of commoner ones hides none.
func (w *Weighing) weighEffects(seeds int) {
	var grave, others []*Effect
	for i := range w.Effects {
		if e := &w.Effects[i]; e.Row().grave() {
			grave = append(grave, e)
		} else {
			others = append(others, e)
		}
	}
	w.weighTogether(grave, seeds)
	w.weighTogether(others, seeds)
}

// setsThreshold reports whether some swapping of so many seeds could take an effect past the default gate.
func setsThreshold(e *Effect, seeds int) bool {
	var size float64
	for _, d := range e.Paired {
		size += math.Abs(d) / float64(seeds)
	}
	kind := e.Row()
	return kind.Default != nil && (kind.grave() || size >= max(leastRise(kind.Unit), kind.Default.Amount))
}

// weighTogether sets one threshold for all workloads, so that thousands of them fail by luck no more often
// than one would.
func (w *Weighing) weighTogether(effects []*Effect, seeds int) {
	var family []series
	for _, e := range effects {
		if setsThreshold(e, seeds) {
			family = append(family, e.Paired)
		}
	}
	luck := luckOf(family, seeds)
	for _, e := range effects {
		kind, paired := e.Row(), series(e.Paired)
		if !kind.grave() && math.Abs(paired.mean()) < leastRise(kind.Unit) {
			continue
		}
		chance, rises := luck.chance(math.Abs(paired.steadiness())), paired.steadiness() > 0 && paired.mean() > 0
		gated := rises && kind.Default != nil && e.Exceeds(*kind.Default)
		switch up, down := paired.signs(); {
		case luck.rare(chance, workloadChance) && Rises(paired):
			e.Standing = Worse
		case luck.rare(chance, workloadChance) && Rises(negated(paired)):
			e.Standing = Better
		case gated && up == seeds:
			e.Standing, w.Need = Unsure, Undecided
		case gated && paired.mostlyRises():
			w.Need = Undecided
		case gated && (luck.promising(chance, 0.5) || kind.grave() && down == 0 && up >= seeds/10):
			w.Need = max(w.Need, Promising)
		}
	}
}

// weighTotal says whether a total wants more seeds, and which workloads bear its rise.
func (w *Weighing) weighTotal(t *Total) {
	kind := KindOfTotal(t.Name)
	if kind == nil {
		return
	}
	if len(t.Paired) < FewestSeeds {
		gated := kind.Default != nil && (t.Exceeds(*kind.Default, t.Pair) || t.Exceeds(*kind.Default, t.Mean))
		// A gate file may limit any total, and a saving is what a change of scaling is made for.
		up, down := t.signs()
		steady := up > len(t.Paired) && t.Name != TotalUnderused || down > len(t.Paired) && kind.ofScaling != nil
		if steady && (gated || notable(t.Unit).Exceeded(t.Mean.Baseline, math.Abs(t.Mean.Candidate-t.Mean.Baseline))) {
			w.Need, w.Clearing = Undecided, DefaultSeeds
		} else if gated {
			w.Need, w.Clearing = Undecided, max(w.Clearing, FewestSeeds)
		}
		return
	}
	if kind.Default == nil {
		return
	}
	paired := series(t.Less(Gains(w.Effects, t)).Paired)
	switch {
	case !kind.Default.Exceeded(t.Mean.Baseline, paired.mean()):
	case Rises(paired):
		w.share(t)
	case paired.mean() >= leastRise(t.Unit) && paired.mostlyRises():
		w.Need = Undecided
	case paired.mean() >= leastRise(t.Unit):
		if luck := luckOf([]series{paired}, len(paired)); luck.promising(luck.chance(paired.steadiness()), 0.25) {
			w.Need = max(w.Need, Promising)
		}
	}
}

// Gains returns the effects by which workloads reliably gain in a total that adds up. They are taken
// out of it before it is judged, so that they do not pay for losses that are spread over others.
func Gains(effects []Effect, t *Total) (gains []*Effect) {
	for i := range effects {
		if e := &effects[i]; e.Measure == t.Name && e.Standing == Better && t.Unit == Items {
			gains = append(gains, e)
		}
	}
	return gains
}

// share marks the workloads that bear most of a total's rise.
func (w *Weighing) share(t *Total) {
	const most, mostOfIt = 10, 0.75
	var rising []*Effect
	var all, covered float64
	for i := range w.Effects {
		if e := &w.Effects[i]; e.Measure == t.Name && e.Rise() > 0 {
			rising, all = append(rising, e), all+e.Rise()
		}
	}
	slices.SortStableFunc(rising, func(a, b *Effect) int { return cmp.Compare(b.Rise(), a.Rise()) })
	for _, e := range rising[:min(most, len(rising))] {
		if covered < mostOfIt*all {
			e.Standing, covered = max(e.Standing, Shares), covered+e.Rise()
		}
	}
}

// grave reports whether a small chance of it is too much, so that no rise is too small to count.
func (k *EffectKind) grave() bool {
	return k.Unit == Items && (k.Harm == Unsafe || k.Harm == Outage || k.Harm == Stuck)
}
