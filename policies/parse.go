package policies

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedlens/schedlens/datasets"
)

// Recorded stands, in a policy, for the release that a trace names.
const Recorded = "recorded"

// ErrNoRelease is what Parse wraps when neither the policy nor the trace names a release.
var ErrNoRelease = errors.New("no release is recorded")

// Parse reads a policy: a comma-separated list of "recorded", a release, files and
// "setting=value". The release gives the defaults, files override them, and settings override
// both. With a base, the policy keeps the base's files and settings, as an upgrade does.
// Without one it starts from recorded, the release that the trace names, if there is one.
func Parse(spec string, base *Policy, recorded string) (*Policy, error) {
	var given layer
	for _, item := range split(spec) {
		if err := given.read(item); err != nil {
			return nil, err
		}
	}
	var r recipe
	if base != nil {
		r = base.recipe
	}
	var err error
	if r.Release, err = given.resolveRelease(r.Release, recorded); err != nil {
		return nil, err
	}
	r, notes := dropRefusedGates(r)
	if r, err = given.onto(r); err != nil {
		return nil, err
	}
	if newest := newestPatch(r.Release.Minor); r.Release.Patch > newest.Patch {
		notes = append(notes, fmt.Sprintf("%s is newer than the table and is taken to behave as %s", r.Release, newest))
	}
	p := r.resolve()
	p.notes = append(notes, p.notes...)
	if err := p.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", p, err)
	}
	return p, nil
}

// A layer is what one policy says, before it is laid over its base.
type layer struct {
	release  string
	files    []*policyFile
	settings []assignment
}

// split cuts a policy at its commas, except those inside the value of a list or a shape.
func split(spec string) []string {
	var items []string
	inList := false
	for item := range strings.SplitSeq(spec, ",") {
		item = strings.TrimSpace(item)
		name, _, isSetting := strings.Cut(item, "=")
		switch {
		case item == "":
		case inList && !isSetting && !isRelease(item) && !hasFileExtension(item) && !isFile(item):
			items[len(items)-1] += "," + item
		default:
			r, ok := find(blankRows(), strings.ToLower(strings.TrimSpace(name)))
			items, inList = append(items, item), ok && isSetting && (r.value.accepts().list || strings.Contains(item, "("))
		}
	}
	return items
}

func isRelease(item string) bool {
	return strings.EqualFold(item, Recorded) || releasePattern.MatchString(item) && !hasFileExtension(item)
}

func hasFileExtension(item string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(item)))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func (l *layer) read(item string) error {
	name, text, isSetting := strings.Cut(item, "=")
	switch {
	case isRelease(item):
		l.release = item
	case isSetting && !isFile(item):
		a, err := assign(strings.TrimSpace(name), strings.TrimSpace(text), "")
		l.settings = append(l.settings, a)
		return err
	case isFile(item) || hasFileExtension(item) || strings.ContainsAny(item, `/\`):
		file, err := readFile(item)
		l.files = append(l.files, file)
		return err
	default:
		return fmt.Errorf("%q is not a release, a file or a setting=value%s", item, suggestItem(item))
	}
	return nil
}

// suggestItem guesses what a bare word meant: a setting without its value, or the reverse.
func suggestItem(item string) string {
	candidates := []string{Recorded}
	for _, r := range blankRows() {
		for _, word := range r.value.accepts().words {
			if strings.EqualFold(word, item) && word != valueOn && word != valueOff {
				return "; did you mean " + r.name + "=" + word + "?"
			}
		}
		candidates = append(candidates, r.name+"=...")
	}
	return datasets.Suggest(item, candidates)
}

func (l *layer) resolveRelease(inherited Release, recorded string) (Release, error) {
	text := l.release
	for _, file := range l.files {
		if l.release == "" && file.release != "" {
			text = file.release
		}
	}
	switch {
	case text == "" && !inherited.IsZero():
		return inherited, nil
	case text != "" && !strings.EqualFold(text, Recorded):
		release, err := ParseRelease(text)
		if text == inherited.Series() && inherited.Compare(release) > 0 {
			return inherited, nil // a bare minor is no downgrade from a patch newer than the table
		}
		return release, err
	case recorded == "":
		return Release{}, fmt.Errorf("%w; name the scheduler's release in --baseline or --policy, such as %s", ErrNoRelease, known[len(known)-1].Series())
	}
	release, err := ParseRelease(recorded)
	if err != nil {
		return release, fmt.Errorf("the recorded scheduler: %w; name the release to use, with --baseline or --policy", err)
	}
	return release, nil
}

// dropRefusedGates removes the inherited gates that the recipe's release no longer takes.
func dropRefusedGates(r recipe) (recipe, []string) {
	var notes []string
	return r.without(func(a assignment) bool {
		err := a.refusal(r.Release)
		if err != nil {
			notes = append(notes, fmt.Sprintf("%s is dropped: %v", a, err))
		}
		return err != nil
	}), notes
}

// refusal returns why a release would not take the assignment, or nil.
func (a assignment) refusal(release Release) error {
	if name, isGate := strings.CutPrefix(a.Name, gatePrefix); isGate {
		return gateNamed(name).refusal(release, a.Value == "true")
	}
	return nil
}

func (l *layer) onto(r recipe) (recipe, error) {
	var settings []assignment
	configured := ""
	for _, file := range l.files {
		if file.config != nil {
			if configured != "" {
				return r, fmt.Errorf("both %s and %s configure the scheduler, which reads one configuration; merge them", configured, file.name)
			}
			configured = file.name
		}
		r = file.onto(r)
		settings = append(settings, file.settings...)
	}
	for _, a := range append(settings, l.settings...) {
		if err := a.refusal(r.Release); err != nil {
			return r, fmt.Errorf("%s: %w", strings.TrimPrefix(a.File+": "+a.String(), ": "), err)
		}
		r = r.with(a)
	}
	return r, nil
}

// check refuses settings that are each valid and together are not.
func (p *Policy) check() error {
	if p.Rules.MaxBackoff < p.Rules.InitialBackoff {
		return fmt.Errorf("the longest backoff, %s, is shorter than the first, %s", p.Rules.MaxBackoff, p.Rules.InitialBackoff)
	}
	for _, profile := range p.Profiles {
		if profile.MinCandidateNodes == 0 && profile.MinCandidatePercentage == 0 {
			return errors.New("the minimum number and percentage of candidate nodes for preemption cannot both be 0")
		}
	}
	return p.Autoscaler.check()
}
