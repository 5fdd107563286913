package policies

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
)

// A NodeGroup is what a policy file says of a group. What it leaves nil comes from the trace.
type NodeGroup struct {
	Name string
	Line int
	// Selector picks the group's nodes, in place of the provider's label.
	Selector   *datasets.Selector `json:",omitempty"`
	Autoscaled *bool              `json:",omitempty"`
	Min, Max   *int               `json:",omitempty"`
	// Delay is the time from asking for a node to its being ready.
	Delay *time.Duration `json:",omitempty"`
	// Price is that of one node for an hour, in any currency.
	Price    *float64      `json:",omitempty"`
	Template *NodeTemplate `json:",omitempty"`
	Options  []assignment  `json:",omitempty"`
}

// A NodeTemplate changes what a group's new nodes look like. Labels and resources are set one by
// one, and taints, if given, replace all others.
type NodeTemplate struct {
	// Like names another group, whose nodes are the starting point.
	Like                  string
	Labels                datasets.Labels
	Taints                *[]datasets.Taint
	Capacity, Allocatable datasets.Resources
}

// Errorf returns an error that says where the group was written.
func (g *NodeGroup) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d of the policy file: the node group %q: %w", g.Line, g.Name, fmt.Errorf(format, args...))
}

// OptionsOver returns the options of the group, given those of all groups.
func (g *NodeGroup) OptionsOver(defaults GroupOptions) GroupOptions {
	applySettings(groupRows(&defaults), g.Options)
	return defaults
}

func (g NodeGroup) over(old NodeGroup) NodeGroup {
	g.Selector, g.Autoscaled, g.Template = cmp.Or(g.Selector, old.Selector), cmp.Or(g.Autoscaled, old.Autoscaled), cmp.Or(g.Template, old.Template)
	g.Min, g.Max, g.Delay, g.Price = cmp.Or(g.Min, old.Min), cmp.Or(g.Max, old.Max), cmp.Or(g.Delay, old.Delay), cmp.Or(g.Price, old.Price)
	g.Options = slices.Concat(old.Options, g.Options)
	return g
}

func (s *autoscalerSection) readGroups(at place) error {
	return readEach(at, &s.Groups, func(g *NodeGroup, element place) error {
		g.Line = element.line
		switch err := readKeys(element, g.readers()); {
		case err != nil:
			return err
		case g.Name == "":
			return element.errorf("this group has no name")
		case slices.ContainsFunc(s.Groups, func(other NodeGroup) bool { return other.Name == g.Name }):
			return element.errorf("the group %q is listed twice", g.Name)
		}
		return nil
	})
}

func (g *NodeGroup) readers() map[string]func(place) error {
	size := func(n *int) value { return number(n, 0, math.MaxInt32) }
	readers := map[string]func(place) error{
		"name":               scalar(nameIn(&g.Name)),
		"autoscaled":         optional(&g.Autoscaled, toggle),
		"min":                optional(&g.Min, size),
		"max":                optional(&g.Max, size),
		"provisioning-delay": optional(&g.Delay, func(d *time.Duration) value { return duration(d, 0) }),
		"price":              optional(&g.Price, func(price *float64) value { return number(price, 0, math.MaxInt32) }),
		"selector":           func(at place) (err error) { g.Selector, err = readSelector(at); return err },
		"template":           func(at place) error { g.Template = &NodeTemplate{}; return g.Template.read(at) },
	}
	for _, r := range groupRows(new(GroupOptions)) {
		readers[r.name] = func(at place) error {
			err := scalar(r.value)(at)
			g.Options = append(g.Options, assignment{Name: r.name, Value: r.value.String()})
			return err
		}
	}
	return readers
}

func (t *NodeTemplate) read(at place) error {
	return readKeys(at, map[string]func(place) error{
		"like":        scalar(nameIn(&t.Like)),
		"capacity":    func(at place) error { return readResources(at, &t.Capacity) },
		"allocatable": func(at place) error { return readResources(at, &t.Allocatable) },
		"taints":      func(at place) error { t.Taints = &[]datasets.Taint{}; return readEach(at, t.Taints, readTaint) },
		"labels": func(at place) error {
			return readPairs(at, func(e entry) error { t.Labels = t.Labels.With(e.key, e.text()); return nil })
		},
	})
}

func readResources(at place, into *datasets.Resources) error {
	list := v1.ResourceList{}
	err := readPairs(at, func(e entry) error {
		q, ok := datasets.ParseQuantity(e.key, e.text())
		if !ok {
			return e.errorf("%q is not a quantity; write one as 4, 3920m or 16Gi", e.text())
		}
		list[v1.ResourceName(e.key)] = *q.Kubernetes()
		return nil
	})
	*into = datasets.ResourcesOf(list)
	return err
}

func readTaint(t *datasets.Taint, at place) error {
	err := readKeys(at, map[string]func(place) error{
		"key":    scalar(nameIn(&t.Key)),
		"value":  scalar(nameIn(&t.Value)),
		"effect": scalar(enum(&t.Effect, string(v1.TaintEffectNoSchedule), string(v1.TaintEffectPreferNoSchedule), string(v1.TaintEffectNoExecute))),
	})
	if err == nil && (t.Key == "" || t.Effect == "") {
		return at.errorf("a taint needs a key and an effect")
	}
	return err
}

// formatGroups describes all that can change a decision, which prices cannot.
func formatGroups(groups []NodeGroup) string {
	var described []string
	for _, g := range groups {
		parts := slices.Concat(given("autoscaled", g.Autoscaled), given("min", g.Min), given("max", g.Max),
			given("provisioning-delay", g.Delay), mapped(g.Options, assignment.String), given("template", g.Template))
		if g.Selector != nil {
			parts = append(parts, "nodes with "+strings.Join(mapped(g.Selector.Requirements, formatRequirement), " and "))
		}
		if len(parts) > 0 {
			described = append(described, g.Name+" ("+strings.Join(parts, ", ")+")")
		}
	}
	return joined(described, "; ")
}

func given[T any](key string, value *T) []string {
	if value == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s=%v", key, *value)}
}

func (t NodeTemplate) String() string {
	parts := mapped(t.Labels, func(l datasets.Label) string { return l.Key + "=" + l.Value })
	if t.Like != "" {
		parts = append(parts, "like "+t.Like)
	}
	for _, q := range t.Capacity {
		parts = append(parts, fmt.Sprintf("capacity %s %s", q.Kubernetes(), q.Name))
	}
	for _, q := range t.Allocatable {
		parts = append(parts, fmt.Sprintf("allocatable %s %s", q.Kubernetes(), q.Name))
	}
	if t.Taints != nil {
		parts = append(parts, "taints "+joined(mapped(*t.Taints, func(t datasets.Taint) string { return t.Key + "=" + t.Value + ":" + t.Effect }), " "))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
