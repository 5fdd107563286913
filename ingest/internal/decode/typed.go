package decode

import (
	"bytes"
	"cmp"
	"errors"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest/internal/record"
	"github.com/schedlens/schedlens/ingest/internal/scan"
)

var errInvalid = errors.New("invalid value")

// typed are the options for decoding into Kubernetes' types.
var typed = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(unmarshalWhole[int32]),
	json.UnmarshalFunc(unmarshalWhole[int64]),
	json.UnmarshalFunc(func(text []byte, to *resource.Quantity) (err error) {
		*to, err = quantityOf(text)
		return err
	}),
	json.UnmarshalFunc(func(text []byte, to *intstr.IntOrString) error {
		if scan.Value(text).IsString() {
			return to.UnmarshalJSON(text)
		}
		return unmarshalWhole(text, &to.IntVal)
	}),
)))

// unmarshal decodes into one of Kubernetes' types, which can take a hundred times the text's
// memory. The API server stores no object of more than 1.5 MiB.
func unmarshal[T any](text []byte, to *T, options ...json.Options) error {
	if len(text) > 3<<19 {
		return errInvalid
	}
	return json.Unmarshal(text, to, append(options, typed)...)
}

// misspelled reports whether a pod or a node has a field that the API lacks, as kubectl would.
func misspelled(resource record.Resource, v scan.Value) bool {
	var err error
	switch resource {
	case record.Pods:
		err = unmarshal(v, new(v1.Pod), json.RejectUnknownMembers(true))
	case record.Nodes:
		err = unmarshal(v, new(v1.Node), json.RejectUnknownMembers(true))
	}
	return errors.Is(err, json.ErrUnknownName)
}

func unmarshalWhole[T int32 | int64](text []byte, to *T) error {
	n, ok := scan.Value(text).Int()
	if *to = T(n); ok && int64(*to) == n || scan.Value(text).IsNull() {
		return nil
	}
	return errInvalid
}

// hugeExponent would have ParseQuantity work out a number of any length.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{3}`)

var maxQuantity = resource.MustParse("8Pi") // so that it fits an int64 in thousandths

func quantityOf(v scan.Value) (resource.Quantity, error) {
	text := bytes.TrimSpace(v.Text())
	if len(text) > 64 || bytes.ContainsAny(text, "eE") && hugeExponent.Match(text) {
		return resource.Quantity{}, errInvalid
	}
	q, err := resource.ParseQuantity(string(text))
	if err != nil || q.Sign() < 0 {
		return q, errInvalid
	}
	if limit := maxQuantity.DeepCopy(); limit.Cmp(q) < 0 {
		return limit, nil
	}
	return q, nil
}

// labelEdit reads a map of labels, or a patch of one. It returns nil if v is absent.
func (d *Decoder) labelEdit(v scan.Value) *record.Edit[datasets.Label] {
	if v == nil {
		return nil
	}
	return d.labels.get(v, func() *record.Edit[datasets.Label] {
		return editOf(d, v, func(l datasets.Label) string { return l.Key }, func(key string, value scan.Value) (datasets.Label, bool) {
			return datasets.Label{Key: key, Value: d.intern(value.Text())}, true
		})
	})
}

func (d *Decoder) labelsOf(v scan.Value) datasets.Labels {
	if !v.Filled() {
		return nil
	}
	return d.labelEdit(v).Set
}

// resourceEdit reads a resource list, or a patch of one. It returns nil if v is absent or invalid.
func (d *Decoder) resourceEdit(v scan.Value) *record.Edit[datasets.Quantity] {
	if v == nil {
		return nil
	}
	return d.resources.get(v, func() *record.Edit[datasets.Quantity] {
		return editOf(d, v, func(q datasets.Quantity) string { return q.Name }, func(name string, value scan.Value) (datasets.Quantity, bool) {
			q, err := quantityOf(value)
			return datasets.QuantityOf(name, q), err == nil
		})
	})
}

func editOf[T any](d *Decoder, v scan.Value, keyOf func(T) string, parse func(string, scan.Value) (T, bool)) *record.Edit[T] {
	edit := &record.Edit[T]{Clear: v.IsNull()}
	for m := v.Members(); m.Next(); {
		switch key := d.intern(m.Name()); {
		case key == "$patch":
			edit.Clear = true
		case m.Value.IsNull():
			edit.Remove = append(edit.Remove, key)
		default:
			item, ok := parse(key, m.Value)
			if !ok {
				return nil
			}
			edit.Set = append(edit.Set, item)
		}
	}
	slices.SortStableFunc(edit.Set, func(a, b T) int { return cmp.Compare(keyOf(a), keyOf(b)) })
	edit.Set = slices.CompactFunc(edit.Set, func(a, b T) bool { return keyOf(a) == keyOf(b) })
	return edit
}

func (d *Decoder) ownerOf(references scan.Value) datasets.Owner {
	for each := references.Elements(); each.Next(); {
		if v := each.Value; v.Get("controller").IsTrue() {
			return datasets.Owner{Kind: d.intern(v.Get("kind").Text()), Name: d.intern(v.Get("name").Text()), UID: d.intern(v.Get("uid").Text())}
		}
	}
	return datasets.Owner{}
}

// keepAnnotations adds the annotations with these keys to the pruned text, as one object.
func (p *pruner) keepAnnotations(annotations scan.Value, keys ...string) {
	p.open([]byte("annotations"), '{')
	for m := annotations.Members(); m.Next(); {
		name := m.Name()
		if slices.ContainsFunc(keys, func(key string) bool { return key == string(name) }) {
			p.keep(name, m.Value)
		}
	}
	p.close('}')
}

func selectorOf(s *metav1.LabelSelector) *datasets.Selector {
	if s == nil {
		return nil
	}
	selector := datasets.SelectorOf(datasets.LabelsOf(s.MatchLabels))
	for _, e := range s.MatchExpressions {
		selector.Requirements = append(selector.Requirements, datasets.Requirement{Key: e.Key, Operator: string(e.Operator), Values: orNil(e.Values)})
	}
	return selector
}

// nodeTermsOf converts a required selector. One without terms matches no node.
func nodeTermsOf(s *v1.NodeSelector) []datasets.NodeTerm {
	switch {
	case s == nil:
		return nil
	case len(s.NodeSelectorTerms) == 0:
		return []datasets.NodeTerm{{}}
	}
	return convertAll(s.NodeSelectorTerms, nodeTermOf)
}

func nodeTermOf(term v1.NodeSelectorTerm) datasets.NodeTerm {
	convert := func(e v1.NodeSelectorRequirement) datasets.Requirement {
		return datasets.Requirement{Key: e.Key, Operator: string(e.Operator), Values: orNil(e.Values)}
	}
	return datasets.NodeTerm{Labels: convertAll(term.MatchExpressions, convert), Fields: convertAll(term.MatchFields, convert)}
}

// convertAll converts a list. Like orNil, it gives an empty one the single form that a dataset has.
func convertAll[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

func orNil[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return list
}

// is reports whether an optional field is set to want.
func is[T comparable](field *T, want T) bool { return field != nil && *field == want }
