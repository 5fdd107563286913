package scheduler

import (
	"slices"

	"github.com/schedlens/schedlens/policies"
)

const maxScore = 100

// scoring is the score plugins' part of an attempt.
type scoring struct {
	*attempt
	ownScores
	// relative are the plugins whose scores are scaled against the other nodes'.
	relative  []relativeScore
	shortlist shortlist

	// nodes are those that were scored, or nil, and listed those of them that were scored in full.
	nodes  set
	listed []slot
	// appraised receives the scores of the last few listed.
	appraised []Verdict

	scores, balances, totals []int64
}

type relativeScore struct {
	plugin policies.Plugin
	scorer
	// classes is nil if the plugin cannot say which nodes it treats alike. Then every node is scored in full.
	classes classifier
}

// A scorer scales its scores against those of the other nodes that it is given.
type scorer interface {
	score(nodes []slot, scores []int64)
}

// A classifier drops the nodes from a class that its score may tell from n.
type classifier interface {
	keepAlike(class *subset, n slot)
}

// weightedSets score a node by the weights of those that it is in.
type weightedSets []weightedSet

type weightedSet struct {
	weight int64
	nodes  *set
}

func (sets *weightedSets) score(nodes []slot, scores []int64) {
	clear(scores)
	for _, w := range *sets {
		members := *w.nodes
		for i, n := range nodes {
			scores[i] += w.weight * int64(members.bit(n))
		}
	}
	scaleToBest(scores)
}

func (sets *weightedSets) keepAlike(class *subset, n slot) {
	for _, w := range *sets {
		class.keepAlike(*w.nodes, n)
	}
}

// scaleToBest scales scores so that the highest is maxScore, unless all are zero.
func scaleToBest(scores []int64) {
	if best := slices.Max(scores); best > 0 {
		for i := range scores {
			scores[i] = maxScore * scores[i] / best
		}
	}
}

// prepare gets each plugin ready to score the given nodes. Those that skip the pod are left out.
func (s *scoring) prepare(nodes set) {
	s.cached, s.relative, s.nodes, s.pair = s.cached[:0], s.relative[:0], nodes, nil
	addResourceScores(s, nodes)
	for id, weight := range &s.plan.profile.Weights {
		if weight > 0 && s.scheduler.plugins[id].score != nil {
			s.scheduler.plugins[id].score(s, nodes)
		}
	}
}

// addCached adds a score that a column holds, unless that is nil.
func (s *scoring) addCached(plugin policies.Plugin, col *column, nodes set) {
	if col != nil {
		s.cached = append(s.cached, cachedScore{plugin, s.plan.profile.Weights[plugin], s.cluster.columns.refresh(col, nodes)})
	}
}

func (s *scoring) addRelative(plugin policies.Plugin, score scorer, classes classifier) {
	s.relative = append(s.relative, relativeScore{plugin, score, classes})
}

// total returns the weighted sum of every plugin's score for each node. The nodes must include
// one with each plugin's highest and lowest raw score among those that prepare was given.
func (s *scoring) total(nodes []slot) []int64 {
	s.totals, s.scores = extend(s.totals[:0], len(nodes)), extend(s.scores[:0], len(nodes))
	if s.pair != nil {
		s.balances = extend(s.balances[:0], len(nodes))
		for i, n := range nodes {
			s.scores[i], s.balances[i] = s.pair.at(n)
		}
		if s.pair.fitWeight > 0 {
			s.addScores(policies.NodeResourcesFit, nodes)
		}
		if s.pair.balanceWeight > 0 {
			copy(s.scores, s.balances)
			s.addScores(policies.NodeResourcesBalancedAllocation, nodes)
		}
	}
	for _, c := range s.cached {
		for i, n := range nodes {
			s.scores[i] = int64(c.scores[n])
		}
		s.addScores(c.plugin, nodes)
	}
	s.addRelativeScores(nodes)
	return s.totals
}

func (s *scoring) addRelativeScores(nodes []slot) {
	s.scores = extend(s.scores[:0], len(nodes))
	for _, r := range s.relative {
		r.score(nodes, s.scores)
		s.addScores(r.plugin, nodes)
	}
}

func (s *scoring) addScores(plugin policies.Plugin, nodes []slot) {
	weight := s.plan.profile.Weights[plugin]
	for i, score := range s.scores {
		s.totals[i] += weight * score
	}
	if s.explanation != nil {
		s.explanation.noteScores(plugin, weight, nodes, s.scores)
	}
	for i := range s.appraised {
		s.appraised[i].noteScore(plugin, weight*s.scores[len(nodes)-len(s.appraised)+i])
	}
}

// choose returns the best of the nodes.
func (s *scoring) choose(nodes set) slot {
	count := nodes.count()
	if count == 1 {
		return nodes.first()
	}
	s.prepare(nodes)
	shortlisted := count > worthShortlisting && !s.explains() && s.rankable() && s.hasClasses()
	if shortlisted {
		s.listed = s.shortlist.of(s, nodes, s.listed[:0])
	} else {
		s.listed, s.shortlist.classes = nodes.appendTo(s.listed[:0]), s.shortlist.classes[:0]
	}
	totals := s.total(s.listed)
	top, preferred := slices.Max(totals), s.cluster.slotOf(s.turn.Prefer)
	winner, best, ties := noSlot, uint64(0), 0
	for i, n := range s.listed {
		if totals[i] == top {
			ties++
			if draw := s.draw(n, preferred); winner == noSlot || draw > best {
				winner, best = n, draw
			}
		}
	}
	if s.rules.TiesByFilterOrder && (ties > 1 || shortlisted) && winner != preferred && count <= mostInOrder {
		return s.scheduler.search.firstInHeap(nodes, count, func(n slot) bool { return s.totalOf(n) == top })
	}
	return winner
}

// totalOf returns the total of any of the nodes, once the listed ones have theirs.
func (s *scoring) totalOf(n slot) int64 {
	for _, class := range s.shortlist.classes {
		if class.nodes.has(n) {
			return class.sum + s.sumAt(n)
		}
	}
	return s.totals[slices.Index(s.listed, n)]
}

func (s *scoring) keepAlike(class *subset, n slot) {
	for i := range s.relative {
		s.relative[i].classes.keepAlike(class, n)
	}
}

// hasClasses reports whether each relative score can say which nodes it treats alike.
func (s *scoring) hasClasses() bool {
	return !slices.ContainsFunc(s.relative, func(r relativeScore) bool { return r.classes == nil })
}

// appraise completes the verdicts on some of the nodes that were scored.
func (s *scoring) appraise(verdicts []Verdict) {
	listed := s.listed
	for i := range verdicts {
		listed = append(listed, s.cluster.slotOf(verdicts[i].Node))
	}
	s.appraised = verdicts
	s.total(listed)
	s.appraised, s.listed = nil, listed[:len(s.listed)]
}
