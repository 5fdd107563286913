package datasets

import (
	"math/rand/v2"
	"testing"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

func TestRequirementsAgreeWithKubernetes(t *testing.T) {
	operators := []struct {
		name   string
		theirs selection.Operator
		values int
	}{
		{"In", selection.In, 2}, {"NotIn", selection.NotIn, 2}, {"Exists", selection.Exists, 0},
		{"DoesNotExist", selection.DoesNotExist, 0}, {"Gt", selection.GreaterThan, 1}, {"Lt", selection.LessThan, 1},
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	value := func() string { return pick("", "a", "1", "01", "7", "10") }
	matched := 0
	for range 2000 {
		operator := operators[random.IntN(len(operators))]
		ours := Requirement{Key: pick("x", "y"), Operator: operator.name, Values: []string{value(), value()}[:operator.values]}
		theirs, err := labels.NewRequirement(ours.Key, operator.theirs, ours.Values)
		set := LabelsOf(map[string]string{pick("x", "y", "z"): value()})
		want := err == nil && theirs.Matches(set) // the scheduler matches nothing with a term that it cannot parse
		if ours.Matches(set) != want {
			t.Fatalf("%+v on %v: want %v", ours, set, want)
		}
		if want {
			matched++
		}
	}
	if matched < 200 {
		t.Errorf("only %d cases match", matched)
	}
}
