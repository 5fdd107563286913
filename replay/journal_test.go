package replay

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
)

func TestATapeGivesBackWhatWasWritten(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	number := func() int32 { return r.Int32N(math.MaxInt32) >> r.IntN(32) }
	var written tape
	var entries []entry
	var at datasets.Time
	for range 5000 {
		at += datasets.Time(r.Int64N(1<<52) >> r.IntN(56))
		e := entry{at, datasets.PodID(number()), datasets.NodeID(number() - 1), number() - 1, uint16(number()), deed(r.IntN(int(opened) + 1)), r.IntN(2) == 0}
		written.write(&e)
		entries = append(entries, e)
	}
	var got entry
	read := tape{bytes: written.sealed()}
	for i, want := range entries {
		if !read.read(&got) {
			t.Fatalf("the tape ends after %d entries", i)
		}
		if want.deed >= applied {
			got.pod = want.pod
		}
		if got != want {
			t.Fatalf("entry %d is %+v, and was %+v", i, got, want)
		}
	}
	if read.read(&got) {
		t.Errorf("the tape goes on with %+v", got)
	}
}

func TestRecallTellsBothSidesOfAPreemption(t *testing.T) {
	s := newScene(t, 100)
	s.running(1, "low", s.shape("low", "", 4, 0), s.node("a", 4))
	s.pod(10, "high", s.shape("high", "", 4, 10))
	policy, script := parse(t, "1.34"), s.script()
	journal := simulate(t, script, Options{Policy: policy, Journal: true}).Journal
	for id, want := range [][]string{
		{"by its owner, as in the record", "bound to a", "preempted by ns/high", "its room on a is free"},
		{"by its owner, as in the record", "0/1 nodes are available: 1 Insufficient cpu.", "preempts ns/low on a", "nominated to a", "bound to a"},
	} {
		story, err := journal.Recall(t.Context(), script.Trace, Question{UID: script.Trace.Pods[id].UID, Policy: policy})
		var got []string
		for _, entry := range story.Timeline {
			got = append(got, entry.Text)
		}
		if err != nil || !slices.Equal(got, want) || story.Decision.Chosen != "a" {
			t.Errorf("pod %d has the timeline %q (%v)", id, got, err)
		}
	}
}

func TestADamagedJournalIsAnErrorAndNoCrash(t *testing.T) {
	policy, script := parse(t, "1.34"), randomScene(t, 1, 40).script()
	rival := parse(t, "1.34,scoring=MostAllocated")
	whole := simulate(t, script, Options{Policy: policy, Rivalry: NewRivalry(policy, rival, policies.Diff(rival, policy)), Journal: true}).Journal
	r, refused := rand.New(rand.NewPCG(2, 0)), 0
	for range 3000 {
		damaged := Journal{slices.Clone(whole.Entries), whole.Additions}
		damaged.Entries[len(journalHeader)+r.IntN(len(whole.Entries)-len(journalHeader))] ^= 1 << r.IntN(8)
		_, err := damaged.Recall(t.Context(), script.Trace, Question{UID: script.Trace.Pods[r.IntN(40)].UID, Policy: policy, Rival: rival})
		if errors.Is(err, errJournal) {
			refused++
		} else if err != nil {
			t.Fatal(err)
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestRecallKeepsTheVolumeOfAPodThatHasGone(t *testing.T) {
	s := newScene(t, 100)
	s.node("a", 4)
	s.trace.StorageClasses = []datasets.StorageClass{{Object: datasets.Object{Name: "local"}, WaitForConsumer: true}}
	s.trace.Volumes = []datasets.Volume{{Object: datasets.Object{Name: "only"}, Class: "local", Phase: "Available"}}
	s.write(-1, datasets.StorageClassSet, datasets.Other, datasets.None, datasets.None, 0)
	s.write(-1, datasets.VolumeSet, datasets.Other, datasets.None, datasets.None, 0)
	for i, name := range []string{"first", "second"} {
		s.trace.Claims = append(s.trace.Claims, datasets.Claim{Object: datasets.Object{Namespace: "ns", Name: name}, Class: "local"})
		s.write(-1, datasets.ClaimSet, datasets.Other, datasets.None, datasets.None, i)
		id := s.pod(float64(1+50*i), name, s.shape(name, "", 1, 0))
		s.trace.Pods[id].Claims = []string{name}
	}
	s.stop(10, 0, datasets.PodDeleted)
	policy, script := parse(t, "1.34"), s.script()
	story, err := simulate(t, script, Options{Policy: policy, Journal: true}).Journal.Recall(t.Context(), script.Trace, Question{UID: "uid-1", Policy: policy})
	if err != nil || story.Decision.Nodes[0].Filter != "VolumeBinding" {
		t.Errorf("the second pod is decided as %+v (%v)", story.Decision, err)
	}
}
