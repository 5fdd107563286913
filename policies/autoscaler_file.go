package policies

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/schedlens/schedlens/datasets"
)

// An autoscalerSection is the key "autoscaler" of a policy file. It turns the autoscaler on.
type autoscalerSection struct {
	Groups     []NodeGroup     `json:",omitempty"`
	Priorities []GroupPriority `json:",omitempty"`
	Failures   []Failure       `json:",omitempty"`
}

// A GroupPriority ranks the groups whose names match a pattern. The highest rank wins.
type GroupPriority struct {
	Rank    int32
	Pattern *regexp.Regexp
}

func (p GroupPriority) String() string { return fmt.Sprintf("%d for %s", p.Rank, p.Pattern) }

// A Failure makes every instance that is asked for within a span of time fail.
type Failure struct {
	Kind FailureKind
	// Group is "" for all groups.
	Group string
	// The span starts at At or, if that is zero, After the trace's start. It lasts For, or for ever.
	At         datasets.Time
	After, For time.Duration
	Line       int
}

// FailureKind says how an instance fails.
type FailureKind string

// The ways for an instance to fail.
const (
	// Refused instances are reported as failed, as when a quota is used up.
	Refused FailureKind = "error"
	// Lost instances never register.
	Lost FailureKind = "timeout"
	// Groupless instances are reported as failed, and have no node group until the span ends.
	Groupless FailureKind = "no-group"
)

func (f Failure) String() string {
	text := fmt.Sprintf("a failure (%s) of %s from %s", f.Kind, cmp.Or(f.Group, "every group"), cmp.Or(f.At.String(), formatDuration(f.After)))
	if f.For > 0 {
		text += " for " + formatDuration(f.For)
	}
	return text
}

// onto lays the section over what earlier files said.
func (s autoscalerSection) onto(a *Autoscaler) {
	for _, g := range s.Groups {
		if at := slices.IndexFunc(a.Groups, func(old NodeGroup) bool { return old.Name == g.Name }); at >= 0 {
			a.Groups[at] = g.over(a.Groups[at])
		} else {
			a.Groups = append(a.Groups, g)
		}
	}
	if s.Priorities != nil {
		a.Priorities = s.Priorities
	}
	if s.Failures != nil {
		a.Failures = s.Failures
	}
}

func readAutoscalerSection(at place) (*autoscalerSection, error) {
	if at.node == nil {
		return nil, nil
	}
	s := &autoscalerSection{}
	return s, readKeys(at, map[string]func(place) error{
		"groups":     s.readGroups,
		"priorities": s.readPriorities,
		"failures":   s.readFailures,
	})
}

// readPriorities reads the form of upstream's ConfigMap: each rank, and a list of patterns.
func (s *autoscalerSection) readPriorities(at place) error {
	if at.is(yaml.ScalarNode) { // pasted as the ConfigMap holds it, as text
		roots, err := documents(at, at.text())
		if err != nil {
			return err
		}
		if len(roots) == 1 {
			at = roots[0]
		}
	}
	if !at.is(yaml.MappingNode) {
		return at.errorf("write priorities as numbers, each with a list of patterns, as in 10: [\".*spot.*\"]")
	}
	for _, e := range at.entries() {
		var rank int32
		if err := number(&rank, -1<<31, 1<<31-1).set(e.key); err != nil {
			return e.errorf("%w", err)
		}
		if err := readEach(e.place, &s.Priorities, func(p *GroupPriority, element place) (err error) {
			p.Rank = rank
			if p.Pattern, err = regexp.Compile(element.text()); err != nil || element.text() == "" {
				return element.errorf("%q is not a regular expression; write one as \".*spot.*\"", element.text())
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func (s *autoscalerSection) readFailures(at place) error {
	return readEach(at, &s.Failures, func(f *Failure, element place) error {
		f.Line, f.Kind = element.line, Refused
		return readKeys(element, map[string]func(place) error{
			"kind":  scalar(enum(&f.Kind, Refused, Lost, Groupless)),
			"group": scalar(nameIn(&f.Group)),
			"for":   scalar(duration(&f.For, time.Second)),
			"from": func(from place) error {
				if duration(&f.After, 0).set(from.text()) != nil && (f.At.UnmarshalText([]byte(from.text())) != nil || f.At == 0) {
					return from.errorf("%q is neither a time into the trace, such as 90s, nor a time with a zone, such as 2026-05-04T10:30:00Z", from.text())
				}
				return nil
			},
		})
	})
}
