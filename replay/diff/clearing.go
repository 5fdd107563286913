package diff

import "cmp"

// This file says when fewer seeds than usual are enough: a rise is cleared once the usual number could no longer
// confirm it, whatever the rest of them showed.

// clearingSeeds is how many seeds without a rise leave too few of the usual number to confirm one.
const clearingSeeds = DefaultSeeds - FewestSeeds + 1

// clearedAt returns the fewest seeds, those so far included, that could leave the usual number unable to confirm a rise.
// One that helps to set the threshold takes fewer: swapping just three seeds without a rise gives as steady a one
// more often than workloadChance, and swapping two with a fall more often than totalChance.
func (s series) clearedAt(setsThreshold bool) int {
	up, down := s.signs()
	if setsThreshold {
		return min(up+3, len(s)-down+2)
	}
	return up + clearingSeeds
}

func (e *Effect) clearedAt() int { return series(e.Paired).clearedAt(setsThreshold(e, DefaultSeeds)) }

// wasPast reports whether a rule, which may be nil, is exceeded by the pair that is shown or the mean of the first two seeds or more.
func wasPast(rule *Allowance, shown Pair[float64], baseline float64, paired series) bool {
	if rule == nil {
		return false
	}
	for seeds := min(2, len(paired)); seeds <= len(paired); seeds++ {
		if rule.Exceeded(baseline, paired[:seeds].mean()) {
			return true
		}
	}
	return rule.Exceeded(shown.Baseline, shown.Candidate-shown.Baseline)
}

func (e *Effect) inSight() bool {
	return !e.Direct && wasPast(e.Row().Default, e.Pair, e.Mean.Baseline, e.Paired)
}

// weighFew confirms no rise, and puts one down to luck only if it is cleared.
func (w *Weighing) weighFew() {
	for i := range w.Effects {
		e := &w.Effects[i]
		clearing := e.clearedAt()
		if e.Row().Unit == Items && KindOfTotal(e.Measure) != nil { // it may be part of a rise that is spread over many
			clearing = max(clearing, FewestSeeds)
		}
		if len(e.Paired) >= clearing {
			continue
		}
		if e.Rise() > 0 {
			e.Standing = Unsure
		}
		if e.inSight() {
			w.Need, w.Clearing = Undecided, max(w.Clearing, clearing)
		}
	}
}

// clearLate is for seeds that are enough to confirm a rise but fewer than usual. What they confirm, luck too
// often would, so that takes the usual number.
func (w *Weighing) clearLate() {
	for i := range w.Effects {
		if e := &w.Effects[i]; e.Harmful() && !e.Direct {
			w.Clearing = DefaultSeeds
		} else if e.inSight() {
			w.Clearing = max(w.Clearing, e.clearedAt())
		}
	}
	for i := range w.Totals {
		kind, t := KindOfTotal(w.Totals[i].Name), w.Totals[i].Less(w.possibleGains(&w.Totals[i]))
		if kind == nil || t.Name == TotalUnderused {
			continue
		}
		if kind.Default != nil && t.Unit == Items || wasPast(cmp.Or(kind.Default, new(notable(t.Unit))), t.Pair, t.Mean.Baseline, t.Paired) {
			w.Clearing = max(w.Clearing, series(t.Paired).clearedAt(false))
		}
	}
}

// possibleGains returns the effects that the usual number of seeds might make Gains.
func (w *Weighing) possibleGains(t *Total) (gains []*Effect) {
	for i := range w.Effects {
		if e := &w.Effects[i]; e.Measure == t.Name && t.Unit == Items && negated(e.Paired).clearedAt(false) > len(e.Paired) {
			gains = append(gains, e)
		}
	}
	return gains
}

// notable is the change in a total that is followed up although no default rule limits it, since a gate file may.
func notable(unit Unit) Allowance { return Allowance{Amount: leastRise(unit), Percent: 2} }
