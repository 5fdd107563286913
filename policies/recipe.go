package policies

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schedlens/schedlens/datasets"
)

// A recipe is what a Policy is made from. It holds what its files said, so it outlives them and
// can be resolved again under another release. Copies share slices, which are never written to.
type recipe struct {
	Release Release
	// Files names them, for the label.
	Files      []string            `json:",omitempty"`
	Config     *schedulerConfig    `json:",omitempty"`
	Holds      []Hold              `json:",omitempty"`
	Autoscaler []autoscalerSection `json:",omitempty"`
	// Settings apply in order.
	Settings []assignment `json:",omitempty"`
}

// An assignment is a checked "setting=value".
type assignment struct {
	Name, Value string
	// File is where it was written, or "" for the command line.
	File string `json:",omitempty"`
}

func (a assignment) String() string { return a.Name + "=" + a.Value }

// assign checks a setting and returns it in its usual spelling.
func assign(name, text, file string) (assignment, error) {
	names := settingNames()
	at := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) })
	if at < 0 {
		return assignment{}, fmt.Errorf("unknown setting %q%s\n'schedlens policies list' shows the settings and the gates that affect scheduling",
			name, datasets.Suggest(name, names))
	}
	a := assignment{Name: names[at], File: file}
	v := inputValue(a.Name)
	if text == "" {
		return a, fmt.Errorf("%s has no value; it takes %s", a.Name, v.accepts().hint)
	}
	if err := v.set(text); err != nil {
		return a, fmt.Errorf("%s: %w", a.Name, err)
	}
	a.Value = v.String()
	return a, nil
}

func settingNames() []string {
	return slices.Concat(mapped(blankRows(), func(r row) string { return r.name }), []string{autoscalerRelease},
		mapped(Gates(), func(g Gate) string { return gatePrefix + g.Name }))
}

// inputValue returns a scratch value for one of settingNames.
func inputValue(name string) value { return valueAmong(blankRows(), name) }

func valueAmong(rows []row, name string) value {
	if r, ok := find(rows, name); ok {
		return r.value
	}
	if name == autoscalerRelease {
		return field[Release]{new(Release), syntax{hint: "a release", words: mapped(known, Release.Series)}, ParseRelease, Release.Series}
	}
	gate := either(new(bool), "false", "true")
	gate.parse = parseSwitch
	return gate
}

func (r recipe) setting(name string) (string, bool) {
	at := slices.IndexFunc(r.Settings, func(a assignment) bool { return a.Name == name })
	if at < 0 {
		return "", false
	}
	return r.Settings[at].Value, true
}

// without returns the recipe less the settings that match.
func (r recipe) without(match func(assignment) bool) recipe {
	r.Settings = slices.DeleteFunc(slices.Clone(r.Settings), match)
	return r
}

func (r recipe) with(a assignment) recipe {
	r = r.without(func(old assignment) bool { return old.Name == a.Name })
	r.Settings = append(r.Settings, a)
	return r
}

func (r recipe) under(release Release) recipe {
	r.Release = release
	return r
}

// gateOn reports whether a gate is on. A setting that the release would refuse has no effect.
func (r recipe) gateOn(name string) bool {
	gate := gateNamed(name)
	if text, set := r.setting(gatePrefix + name); set && gate.refusal(r.Release, text == "true") == nil {
		return text == "true"
	}
	_, enabled := gate.at(r.Release)
	return enabled
}

func (r recipe) label() string {
	parts := append([]string{r.Release.String()}, r.Files...)
	for _, a := range r.Settings {
		if a.File == "" {
			parts = append(parts, a.String())
		}
	}
	return strings.Join(parts, ",")
}

// resolve makes the Policy: the release's defaults, then the files, then the settings.
func (r recipe) resolve() *Policy {
	p := &Policy{Release: r.Release, Holds: r.Holds, recipe: r, label: r.label()}
	profile := Profile{SchedulerName: defaultScheduler}
	applyHistory(slices.Concat(profileRows(&profile), schedulerRows(p)), r.Release, r.gateOn)
	p.Profiles = []Profile{profile}
	if r.Config != nil {
		r.Config.applyTo(p)
	}
	r.resolveAutoscaler(&p.Autoscaler)
	for i := range p.Profiles {
		applySettings(p.rows(&p.Profiles[i]), r.Settings)
		p.Profiles[i].listFilters()
	}
	p.Autoscaler.On = r.autoscalerOn()
	return p
}

func applySettings(rows []row, settings []assignment) {
	for _, a := range settings {
		if target, ok := find(rows, a.Name); ok {
			_ = target.value.set(a.Value) // assign has checked it
		}
	}
}
