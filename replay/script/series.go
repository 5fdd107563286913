package script

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/schedlens/schedlens/datasets"
)

// Spell is about how long kubelets stay as slow or as quick as they are. Pods that start or stop together take alike.
const Spell = 5 * time.Second

// A Series is a Sample that keeps when each duration began.
type Series struct{ reservoir[timed] }

type timed struct {
	at   datasets.Time
	took time.Duration
}

func (s *Series) sort() {
	slices.SortFunc(s.values, func(a, b timed) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.took, b.took)) })
}

func (s *Series) firstFrom(at datasets.Time) int {
	return sort.Search(len(s.values), func(i int) bool { return s.values[i].at >= at })
}

// Moment returns when the duration that a lot picks began. The series must not be empty.
func (s *Series) Moment(lot uint64) datasets.Time { return s.values[lot%uint64(len(s.values))].at }

// DrawAt returns the duration that a lot picks among those of the spell that is nearest to a time. The series must not be empty.
func (s *Series) DrawAt(at datasets.Time, lot uint64) time.Duration {
	nearest := s.firstFrom(at)
	if nearest == len(s.values) || nearest > 0 && at-s.values[nearest-1].at < s.values[nearest].at-at {
		nearest--
	}
	at = s.values[nearest].at
	spell := s.values[s.firstFrom(at.Add(-Spell/2)):s.firstFrom(at.Add(Spell/2))]
	return spell[lot%uint64(len(spell))].took
}
