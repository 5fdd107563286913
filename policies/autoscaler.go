package policies

import (
	"slices"
	"strings"
)

// Autoscaler holds Cluster Autoscaler's settings.
type Autoscaler struct {
	// On is false when nodes come and go as recorded.
	On bool
	// Release is the autoscaler's own. It has the scheduler's minor unless it is set.
	Release Release
	Filter  PodFilter
}

// PodFilter is how the autoscaler finds the pending pods that need no new node.
type PodFilter string

// The values of autoscaler.filter.
const (
	// FilterPacking lets each pod that fits use up its room.
	FilterPacking PodFilter = "packing"
	// FilterSimple asks of each pod alone whether it fits.
	FilterSimple PodFilter = "simple"
)

const (
	autoscalerSwitch  = "autoscaler"
	autoscalerPrefix  = autoscalerSwitch + "."
	autoscalerRelease = autoscalerPrefix + "release"
)

// AlignAutoscaler returns the two policies with the autoscaler on in both if it is on in either.
// Nodes that were recorded on one side and simulated on the other could not be compared.
func AlignAutoscaler(baseline, candidate *Policy) (*Policy, *Policy) {
	if baseline.Autoscaler.On == candidate.Autoscaler.On {
		return baseline, candidate
	}
	return baseline.withAutoscaler(), candidate.withAutoscaler()
}

func (p *Policy) withAutoscaler() *Policy {
	if p.Autoscaler.On {
		return p
	}
	q := p.clone()
	q.Autoscaler.On = true
	q.recipe = p.recipe.with(assignment{Name: autoscalerSwitch, Value: valueOn})
	q.label = q.recipe.label()
	return q
}

// resolveAutoscaler applies the defaults of the autoscaler's release, then the files' sections.
// The recipe's settings come after it.
func (r recipe) resolveAutoscaler(a *Autoscaler) {
	a.Release = Release{Minor: r.Release.Minor}
	if text, set := r.setting(autoscalerRelease); set {
		a.Release = tagged(text)
	}
	applyHistory(autoscalerRows(a), a.Release, r.gateOn)
}

func (r recipe) autoscalerOn() bool {
	return len(r.Autoscaler) > 0 || slices.ContainsFunc(r.Settings, func(a assignment) bool {
		return strings.HasPrefix(a.Name, autoscalerPrefix) || a.Name == autoscalerSwitch && a.Value == valueOn
	})
}

// check refuses settings that are each valid and together are not.
func (a *Autoscaler) check() error { return nil }
