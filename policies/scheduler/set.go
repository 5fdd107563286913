package scheduler

import (
	"iter"
	"math"
	"math/bits"
	"slices"
)

// A slot is a live node's position in every column and set. Slots are reused.
type slot = int32

const noSlot slot = -1

// A set holds one bit per slot. All sets of a cluster have the same length.
type set []uint64

func (s set) has(n slot) bool  { return s[n>>6]>>(n&63)&1 != 0 }
func (s set) bit(n slot) int32 { return int32(s[n>>6] >> (n & 63) & 1) }
func (s set) add(n slot)       { s[n>>6] |= 1 << (n & 63) }
func (s set) remove(n slot)    { s[n>>6] &^= 1 << (n & 63) }

// orNil returns the members that a lasting set has now, or nil for no set.
func (s *set) orNil() set {
	if s == nil {
		return nil
	}
	return *s
}

func (s set) put(n slot, member bool) {
	if member {
		s.add(n)
	} else {
		s.remove(n)
	}
}

func (s set) and(t set) {
	for i, word := range t[:len(s)] {
		s[i] &= word
	}
}

func (s set) andNot(t set) {
	for i, word := range t[:len(s)] {
		s[i] &^= word
	}
}

func (s set) or(t set) {
	for i, word := range t[:len(s)] {
		s[i] |= word
	}
}

func (s set) count() int { return s.countIn(s) }

// countIn counts the members that are also in t.
func (s set) countIn(t set) int {
	total := 0
	for i, word := range t[:len(s)] {
		total += bits.OnesCount64(s[i] & word)
	}
	return total
}

func (s set) intersects(t set) bool {
	for i, word := range t[:len(s)] {
		if s[i]&word != 0 {
			return true
		}
	}
	return false
}

// within reports whether every member is also in t.
func (s set) within(t set) bool {
	for i, word := range t[:len(s)] {
		if s[i]&^word != 0 {
			return false
		}
	}
	return true
}

func (s set) first() slot {
	for n := range s.all {
		return n
	}
	return noSlot
}

func (s set) all(yield func(slot) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(slot(i<<6 + bits.TrailingZeros64(word))) {
				return
			}
		}
	}
}

// from yields the members from one slot on, and then those before it.
func (s set) from(start slot) iter.Seq[slot] {
	return func(yield func(slot) bool) {
		for step := 0; step <= len(s) && len(s) > 0; step++ {
			i := (int(start>>6) + step) % len(s)
			word, before := s[i], uint64(1)<<(start&63)-1
			if step == 0 {
				word &^= before
			} else if step == len(s) {
				word &= before
			}
			for ; word != 0; word &= word - 1 {
				if !yield(slot(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

func (s set) appendTo(list []slot) []slot { return (&subset{s, 0, len(s)}).appendTo(list) }

// appendWord appends the members of a set's ith word.
func appendWord(list []slot, i int, word uint64) []slot {
	list = slices.Grow(list, 64)
	added, found := (*[64]slot)(list[len(list):][:64]), 0
	if word == math.MaxUint64 {
		for ; found < 64; found++ {
			added[found] = slot(i<<6 + found)
		}
		word = 0
	}
	for ; word != 0; word &= word - 1 {
		added[found&63] = slot(i<<6 + bits.TrailingZeros64(word))
		found++
	}
	return list[:len(list)+found]
}

// An arena lends sets until its next reset, so that a decision allocates nothing.
type arena struct {
	sets  []set
	lent  int
	words int
}

func (a *arena) reset(words int) {
	if words != a.words {
		a.sets, a.words = nil, words
	}
	a.lent = 0
}

// take lends a set with arbitrary members.
func (a *arena) take() set {
	if a.lent == len(a.sets) {
		a.sets = append(a.sets, make(set, a.words))
	}
	a.lent++
	return a.sets[a.lent-1]
}

func (a *arena) empty() set {
	s := a.take()
	clear(s)
	return s
}

func (a *arena) clone(from set) set {
	s := a.take()
	copy(s, from)
	return s
}

// without lends the members of s that are not in t.
func (a *arena) without(s, t set) set {
	rest := a.take()
	s, t = s[:len(rest)], t[:len(rest)]
	for i := range rest {
		rest[i] = s[i] &^ t[i]
	}
	return rest
}

// both lends the members of s that are also in t.
func (a *arena) both(s, t set) set {
	common := a.take()
	s, t = s[:len(common)], t[:len(common)]
	for i := range common {
		common[i] = s[i] & t[i]
	}
	return common
}
