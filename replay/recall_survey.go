package replay

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
)

// A survey says which parts of a journal one pod's story depends on.
type survey struct {
	subject datasets.PodID
	// length counts the entries up to the pod's last.
	length int
	// lookedInto says of each attempt at it whether it is worked out again.
	lookedInto []bool
	// needed has the pods that exist at such an attempt, or that leave something behind. By PodID.
	needed []bool
}

func (b *book) survey(subject datasets.PodID) (*survey, error) {
	s := &survey{subject: subject, needed: make([]bool, b.podCount())}
	// A stay is a pod's time in the cluster, as counts of the attempts at the subject before each end.
	type stay struct{ from, until int32 }
	const still = -1
	stays := slices.Repeat([]stay{{}}, b.podCount()) // written, as a fresh page that is first read faults twice
	var failures int32
	var e entry
	for t, step := b.entries, 1; t.read(&e); step++ {
		if e.deed >= applied {
			continue
		}
		if uint(e.pod) >= uint(len(stays)) {
			return nil, errJournal
		}
		switch now := int32(len(s.lookedInto)); e.deed {
		case created:
			if stays[e.pod].until == 0 { // otherwise it has had an earlier stay that may count
				stays[e.pod].from = now
			}
			stays[e.pod].until = still
		case gone:
			stays[e.pod].until = now
		case volumesBound:
			s.needed[e.pod] = true
		}
		if e.pod != subject {
			continue
		}
		if s.length = step; e.deed == attempted {
			s.lookedInto = append(s.lookedInto, worthTabulating(e.detail != 0, failures))
			failures++
		} else if e.deed == gone {
			break
		}
	}
	if len(s.lookedInto) > 0 {
		s.lookedInto[len(s.lookedInto)-1] = true
	}
	for id, stay := range stays {
		if stay.until == still {
			stay.until = int32(len(s.lookedInto))
		}
		s.needed[id] = s.needed[id] || id == int(subject) || slices.Contains(s.lookedInto[stay.from:stay.until], true)
	}
	return s, nil
}

// worthTabulating says whether to look into an attempt that follows some failures. After the first
// few hundred only some of the fruitless ones are, so that a pod which fails all week does not take
// all day to explain.
func worthTabulating(fruitless bool, failures int32) bool {
	const always = 256
	return !fruitless || failures < always || failures%always == 0
}
