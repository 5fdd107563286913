package policies

import (
	"cmp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/schedlens/schedlens/datasets"
)

func readHolds(section place) ([]Hold, error) {
	if section.node != nil && !section.is(yaml.SequenceNode) {
		return nil, section.errorf("holds is a list; start each hold with a dash")
	}
	if len(section.elements()) > mostListed {
		return nil, section.errorf("there are over %d holds, which is the limit", mostListed)
	}
	var holds []Hold
	for _, at := range section.elements() {
		hold, seen := Hold{Selector: &datasets.Selector{}}, map[string]bool{}
		for _, e := range at.entries() {
			if seen[e.key] {
				return nil, e.errorf("%s is set twice", e.key)
			}
			seen[e.key] = true
			if err := hold.read(e); err != nil {
				return nil, err
			}
		}
		if hold.For == 0 && hold.Until == 0 {
			return nil, at.errorf("say when the hold ends: \"for: 2m\" from each pod's creation, or \"until:\" and a time")
		}
		hold.Plugin = cmp.Or(hold.Plugin, "Hold")
		holds = append(holds, hold)
	}
	return holds, nil
}

func (h *Hold) read(e entry) (err error) {
	if e.key != "selector" && e.node != nil && !e.is(yaml.ScalarNode) {
		return e.errorf("%s takes a single value", e.key)
	}
	switch e.key {
	case "plugin":
		h.Plugin = e.text()
	case "namespace":
		if h.Namespace = e.text(); len(validation.IsDNS1123Label(h.Namespace)) > 0 {
			return e.errorf("%q is not the name of a namespace; leave the key out for all", h.Namespace)
		}
	case "selector":
		h.Selector, err = readSelector(e.place)
	case "for":
		if err := duration(&h.For, time.Microsecond).set(e.text()); err != nil {
			return e.errorf("%w", err)
		}
	case "until":
		until, err := time.Parse(time.RFC3339, strings.Replace(e.text(), " ", "T", 1))
		if err != nil {
			return e.errorf("%q is not a time with a zone; write one as 2026-05-04T10:30:00Z", e.text())
		}
		h.Until = datasets.TimeOf(until)
	default:
		return e.unknownKey(e.key, []string{"plugin", "namespace", "selector", "for", "until"})
	}
	return err
}

var selectorOperators = map[selection.Operator]string{
	selection.Equals: "In", selection.DoubleEquals: "In", selection.In: "In",
	selection.NotEquals: "NotIn", selection.NotIn: "NotIn",
	selection.Exists: "Exists", selection.DoesNotExist: "DoesNotExist",
	selection.GreaterThan: "Gt", selection.LessThan: "Lt",
}

// readSelector reads a label selector as kubectl, a Deployment or a Service writes one.
func readSelector(at place) (*datasets.Selector, error) {
	var parsed labels.Selector
	var err error
	switch {
	case at.is(yaml.SequenceNode):
		return nil, at.errorf("write a selector as \"app=web,tier!=cache\" or with matchLabels")
	case at.get("matchLabels").node != nil || at.get("matchExpressions").node != nil:
		written, decodeErr := decode[metav1.LabelSelector](at)
		if decodeErr != nil {
			return nil, decodeErr
		}
		parsed, err = metav1.LabelSelectorAsSelector(&written)
	case at.is(yaml.MappingNode):
		set := labels.Set{}
		for _, e := range at.entries() {
			if !e.is(yaml.ScalarNode) {
				return nil, e.unknownKey(e.key, []string{"matchLabels", "matchExpressions"})
			}
			set[e.key] = e.text()
		}
		parsed, err = labels.ValidatedSelectorFromSet(set)
	default:
		parsed, err = labels.Parse(at.text())
	}
	if err != nil {
		return nil, at.errorf("selector: %w", err)
	}
	requirements, _ := parsed.Requirements()
	return &datasets.Selector{Requirements: mapped(requirements, func(r labels.Requirement) datasets.Requirement {
		return datasets.Requirement{Key: r.Key(), Operator: selectorOperators[r.Operator()], Values: r.Values().List()}
	})}, nil
}
