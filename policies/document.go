package policies

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"

	"github.com/schedlens/schedlens/datasets"
)

// A place is a value in a YAML or JSON file. It lets an error name the line, also inside
// Kubernetes' types, which decode only from JSON.
type place struct {
	file string
	// node is nil for a key that is absent.
	node *yaml.Node
	line int
	// offset is the number of the file's lines above a document that it holds as text.
	offset int
}

// documents parses text, which is all of a file or a string at outer.
func documents(outer place, text string) ([]place, error) {
	parsed, err := datasets.YAMLDocuments([]byte(text))
	if err != nil {
		return nil, outer.errorf("%w", err)
	}
	inner := outer
	if inner.offset = outer.line; outer.node != nil && outer.node.Style != yaml.LiteralStyle {
		inner.offset = -1 // the whole text is on one line
	}
	var all []place
	for _, document := range parsed {
		if root := inner.at(document.Content[0]); root.node != nil {
			all = append(all, root)
		}
	}
	return all, nil
}

func (p place) at(node *yaml.Node) place {
	if p.node = node; p.offset >= 0 {
		p.line = p.offset + node.Line
	}
	if node.Kind == yaml.AliasNode {
		p.node = node.Alias
	}
	if p.node.Tag == "!!null" {
		p.node = nil
	}
	return p
}

func (p place) is(kind yaml.Kind) bool { return p.node != nil && p.node.Kind == kind }

func (p place) errorf(format string, args ...any) error {
	if p.line == 0 {
		return fmt.Errorf("%s: %w", p.file, fmt.Errorf(format, args...))
	}
	return fmt.Errorf("%s: line %d: %w", p.file, p.line, fmt.Errorf(format, args...))
}

// text returns a scalar as it was written, or "".
func (p place) text() string {
	if !p.is(yaml.ScalarNode) {
		return ""
	}
	return p.node.Value
}

// An entry is a key of a mapping, and its value on the key's line.
type entry struct {
	key string
	place
}

// entries lists a mapping's own keys, then those that "<<" merges in and nothing before has.
func (p place) entries() []entry {
	var all, merged []entry
	for i := 0; p.is(yaml.MappingNode) && i < len(p.node.Content); i += 2 {
		key, value := p.node.Content[i], p.at(p.node.Content[i+1])
		value.line = p.at(key).line
		switch {
		case key.Tag == "!!merge" && value.is(yaml.MappingNode):
			merged = append(merged, value.entries()...)
		case key.Tag == "!!merge" && value.is(yaml.SequenceNode):
			for _, source := range value.elements() {
				merged = append(merged, source.entries()...)
			}
		default:
			all = append(all, entry{key.Value, value})
		}
	}
	if merged == nil {
		return all
	}
	taken := map[string]bool{}
	for _, e := range all {
		taken[e.key] = true
	}
	for _, e := range merged {
		if !taken[e.key] {
			all, taken[e.key] = append(all, e), true
		}
	}
	return all
}

func (p place) elements() []place {
	if !p.is(yaml.SequenceNode) {
		return nil
	}
	return mapped(p.node.Content, p.at)
}

// get follows keys and indexes. Where the path ends early, it keeps the last line.
func (p place) get(path ...string) place {
	for _, key := range path {
		next := p
		next.node = nil
		for _, e := range p.entries() {
			if e.key == key {
				next = e.place
			}
		}
		if i, err := strconv.Atoi(key); err == nil && p.is(yaml.SequenceNode) && i >= 0 && i < len(p.node.Content) {
			next = p.at(p.node.Content[i])
		}
		p = next
	}
	return p
}

func (p place) index(i int) place { return p.get(strconv.Itoa(i)) }

func (p place) unknownKey(key string, known []string) error {
	hint := datasets.Suggest(key, known)
	if hint == "" {
		hint = "; check its spelling and indentation"
	}
	return p.errorf("unknown key %q%s", key, hint)
}

// yesAndNo reads the booleans of YAML 1.1, which upstream takes and this library leaves as text.
var yesAndNo = json.UnmarshalFunc(func(text []byte, on *bool) (err error) {
	if string(text) != "null" {
		*on, err = parseSwitch(strings.Trim(string(text), `"`))
	}
	return err
})

// decode reads a type that has JSON tags. A key that it lacks is an error, as it is upstream.
func decode[T any](p place) (T, error) {
	var decoded T
	if p.node == nil {
		return decoded, nil
	}
	var tree any
	if err := p.node.Decode(&tree); err != nil {
		return decoded, p.errorf("%s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
	}
	data, err := json.Marshal(tree, json.Deterministic(true))
	if err == nil {
		err = json.Unmarshal(data, &decoded, json.RejectUnknownMembers(true), json.WithUnmarshalers(yesAndNo))
	}
	if err == nil {
		return decoded, nil
	}
	// The library's own message could quote a value, such as an extender's private key.
	problem, ok := errors.AsType[*json.SemanticError](err)
	if !ok || problem.JSONPointer == "" {
		return decoded, p.errorf("expected keys and their values here")
	}
	for key := range problem.JSONPointer.Tokens() {
		p = p.get(key)
	}
	if errors.Is(err, json.ErrUnknownName) {
		return decoded, p.unknownKey(problem.JSONPointer.LastToken(), jsonKeys(problem.GoType))
	}
	return decoded, p.errorf("the value of %s is not of the kind that it takes", problem.JSONPointer[1:])
}

func jsonKeys(t reflect.Type) []string {
	return mapped(reflect.VisibleFields(t), func(f reflect.StructField) string {
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		return key
	})
}
