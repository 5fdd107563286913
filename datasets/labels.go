package datasets

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
)

// A Label is one key and its value.
type Label struct {
	Key   string `parquet:"key,dict" anon:"key"`
	Value string `parquet:"value" anon:"value"`
}

// Labels are sorted by key.
type Labels []Label

var _ labels.Labels = Labels{}

// LabelsOf converts a Kubernetes label map.
func LabelsOf(m map[string]string) Labels {
	var ls Labels
	for key, value := range m {
		ls = append(ls, Label{key, value})
	}
	slices.SortFunc(ls, func(a, b Label) int { return cmp.Compare(a.Key, b.Key) })
	return ls
}

// Map converts back to a Kubernetes label map, which is nil if there are no labels.
func (ls Labels) Map() map[string]string {
	if len(ls) == 0 {
		return nil
	}
	m := make(map[string]string, len(ls))
	for _, l := range ls {
		m[l.Key] = l.Value
	}
	return m
}

// Lookup returns the value of key and whether it is present.
func (ls Labels) Lookup(key string) (string, bool) {
	for i := range ls {
		if ls[i].Key == key {
			return ls[i].Value, true
		}
	}
	return "", false
}

// Has reports whether key is present.
func (ls Labels) Has(key string) bool {
	_, ok := ls.Lookup(key)
	return ok
}

// Get returns the value of key, or "".
func (ls Labels) Get(key string) string {
	value, _ := ls.Lookup(key)
	return value
}

// With returns a copy in which key has value.
func (ls Labels) With(key, value string) Labels {
	at, found := slices.BinarySearchFunc(ls, key, func(l Label, key string) int { return cmp.Compare(l.Key, key) })
	out := slices.Clone(ls)
	if found {
		out[at].Value = value
		return out
	}
	return slices.Insert(out, at, Label{key, value})
}

// A Selector matches the labels that meet all of its requirements. As in Kubernetes, an empty
// one matches everything and a nil one nothing. matchLabels are stored as In with one value.
type Selector struct {
	Requirements []Requirement `parquet:"requirements"`
}

// SelectorOf returns the selector that asks for exactly these labels.
func SelectorOf(ls Labels) *Selector {
	s := &Selector{}
	for _, l := range ls {
		s.Requirements = append(s.Requirements, Requirement{Key: l.Key, Operator: "In", Values: []string{l.Value}})
	}
	return s
}

// Matches reports whether the selector selects an object with these labels.
func (s *Selector) Matches(ls Labels) bool {
	return s != nil && !slices.ContainsFunc(s.Requirements, func(r Requirement) bool { return !r.Matches(ls) })
}

// A Requirement is one expression of a label or node selector.
type Requirement struct {
	Key      string   `parquet:"key" anon:"key"`
	Operator string   `parquet:"operator" anon:"keep"` // In, NotIn, Exists, DoesNotExist, Gt or Lt
	Values   []string `parquet:"values" anon:"value"`
}

// Matches reports whether the labels meet the requirement. It agrees with labels.Requirement,
// whose constructor validates with regular expressions and costs more than a whole decision.
func (r Requirement) Matches(ls Labels) bool {
	value, present := ls.Lookup(r.Key)
	switch r.Operator {
	case "In":
		return present && slices.Contains(r.Values, value)
	case "NotIn":
		return !present || !slices.Contains(r.Values, value)
	case "Exists":
		return present
	case "DoesNotExist":
		return !present
	case "Gt", "Lt":
		if len(r.Values) != 1 {
			return false
		}
		have, errHave := strconv.ParseInt(value, 10, 64)
		bound, errBound := strconv.ParseInt(r.Values[0], 10, 64)
		return errHave == nil && errBound == nil && have != bound && (have > bound) == (r.Operator == "Gt")
	}
	return false
}
