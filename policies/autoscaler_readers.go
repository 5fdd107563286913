package policies

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readKeys passes each value of a mapping to the reader of its key.
func readKeys(at place, readers map[string]func(place) error) error {
	known := slices.Sorted(maps.Keys(readers))
	if !at.is(yaml.MappingNode) {
		return at.errorf("expected \"key: value\" lines here, with the keys %s", strings.Join(known, ", "))
	}
	seen := map[string]bool{}
	for _, e := range at.entries() {
		switch read := readers[e.key]; {
		case read == nil && slices.Contains(settingNames(), autoscalerPrefix+e.key):
			return e.errorf("%q does not go here; put \"%s%s\" under \"settings:\"", e.key, autoscalerPrefix, e.key)
		case read == nil:
			return e.unknownKey(e.key, known)
		case seen[e.key]:
			return e.errorf("%s is set twice", e.key)
		case e.node == nil:
			return e.errorf("%s has no value", e.key)
		default:
			if err := read(e.place); err != nil {
				return err
			}
		}
		seen[e.key] = true
	}
	return nil
}

// mostEntries limits a list, because each node group is compared with those before it.
const mostEntries = 2000

// readEach reads the elements of a list.
func readEach[T any](at place, into *[]T, read func(*T, place) error) error {
	if !at.is(yaml.SequenceNode) {
		return at.errorf("this is a list; start each entry with a dash")
	}
	if len(*into)+len(at.node.Content) > mostEntries {
		return at.errorf("there are over %d entries, which is the limit", mostEntries)
	}
	for _, element := range at.elements() {
		var item T
		if err := read(&item, element); err != nil {
			return err
		}
		*into = append(*into, item)
	}
	return nil
}

// scalar returns the reader of a single value.
func scalar(v value) func(place) error {
	return func(at place) error {
		if !at.is(yaml.ScalarNode) {
			return at.errorf("expected a single value here: %s", v.accepts().hint)
		}
		if err := v.set(at.text()); err != nil {
			return at.errorf("%w", err)
		}
		return nil
	}
}

// optional returns the reader of a value that is nil unless it is given.
func optional[T any](at **T, valueOf func(*T) value) func(place) error {
	return func(p place) error {
		*at = new(T)
		return scalar(valueOf(*at))(p)
	}
}

func nameIn(at *string) value {
	same := func(text string) string { return text }
	return field[string]{at, syntax{hint: "a name"}, func(text string) (string, error) { return text, nil }, same}
}

// readPairs reads a mapping whose keys the user chooses.
func readPairs(at place, read func(entry) error) error {
	if !at.is(yaml.MappingNode) {
		return at.errorf("expected \"name: value\" lines here")
	}
	for _, e := range at.entries() {
		if e.node != nil && !e.is(yaml.ScalarNode) {
			return e.errorf("%s takes a single value", e.key)
		}
		if err := read(e); err != nil {
			return err
		}
	}
	return nil
}
