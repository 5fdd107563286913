package scheduler

// A subset is a set whose members all lie in a range of its words, as a sample of a large cluster
// mostly does. Only those words are read or written. The others may hold anything.
type subset struct {
	// whole has the length of every set.
	whole    set
	from, to int
}

// subset shares the words of s.
func (s set) subset() subset {
	from, to := 0, len(s)
	for from < to && s[from] == 0 {
		from++
	}
	for to > from && s[to-1] == 0 {
		to--
	}
	return subset{s, from, to}
}

func (s *subset) words() set { return s.whole[s.from:s.to] }

// clone lends a copy.
func (s *subset) clone(sets *arena) subset {
	c := subset{sets.take(), s.from, s.to}
	copy(c.words(), s.words())
	return c
}

// asSet shares the words of s, once it has cleared those out of its range.
func (s *subset) asSet() set {
	clear(s.whole[:s.from])
	clear(s.whole[s.to:])
	return s.whole
}

// These take any set, or the whole of a subset that has the same range.
func (s *subset) and(t set)    { s.words().and(t[s.from:]) }
func (s *subset) andNot(t set) { s.words().andNot(t[s.from:]) }
func (s *subset) or(t set)     { s.words().or(t[s.from:]) }

// keepAlike keeps the members that are on the same side of t as n.
func (s *subset) keepAlike(t set, n slot) {
	if t.has(n) {
		s.and(t)
	} else {
		s.andNot(t)
	}
}

func (s *subset) has(n slot) bool { return s.from <= int(n>>6) && int(n>>6) < s.to && s.whole.has(n) }

func (s *subset) first() slot {
	if n := s.words().first(); n != noSlot {
		return n + slot(s.from<<6)
	}
	return noSlot
}

func (s *subset) appendTo(list []slot) []slot {
	for i, word := range s.words() {
		if word != 0 {
			list = appendWord(list, s.from+i, word)
		}
	}
	return list
}
