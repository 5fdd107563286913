// Package anonymize_test checks on real captures that anonymizing changes no decision.
package anonymize_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/replay"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestAnonymizingChangesNoDecision(t *testing.T) {
	logs := must(filepath.Glob("../captures/*/audit.log.zst"))(t)
	if len(logs) == 0 {
		t.Fatal("found no captures")
	}
	for _, log := range logs {
		dir := filepath.Dir(log)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			var inputs []string
			for _, pattern := range []string{"audit*", "events*", "snapshot*"} {
				inputs = append(inputs, must(filepath.Glob(filepath.Join(dir, pattern)))(t)...)
			}
			trace := must(ingest.Read(t.Context(), inputs, ingest.Options{}))(t)
			anonymized := datasets.Anonymize(trace, []byte("test key"))
			if diff := cmp.Diff(replay.GroupPods(trace).Of, replay.GroupPods(anonymized).Of); diff != "" {
				t.Errorf("pods fall into other workloads (-original +anonymized):\n%s", diff)
			}
			for _, spec := range []string{"1.29", "1.36,scoring=MostAllocated"} {
				options := replay.Options{Policy: must(policies.Parse(spec, nil, trace.Release))(t), Seed: 7}
				want := must(replay.Simulate(t.Context(), replay.NewScript(trace), options))(t)
				got := must(replay.Simulate(t.Context(), replay.NewScript(anonymized), options))(t)
				if diff := cmp.Diff(want.Outcomes, got.Outcomes); diff != "" {
					t.Errorf("outcomes under %s (-original +anonymized):\n%s", spec, diff)
				}
			}
		})
	}
}
