package policies

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/schedlens/schedlens/datasets"
)

// A policyFile is what one file adds to a policy.
type policyFile struct {
	// name is the last part of its path, and folder the part before.
	name, folder string
	release      string
	settings     []assignment
	holds        []Hold
	config       *schedulerConfig
	autoscaler   *autoscalerSection
}

var policyKeys = []string{"release", "settings", "holds", "scheduler", "autoscaler"}

// readFile reads a policy file, or a scheduler configuration in any of its forms.
func readFile(path string) (*policyFile, error) {
	roots, err := readDocuments(path)
	if err != nil {
		return nil, err
	}
	file := &policyFile{name: filepath.Base(path), folder: filepath.Base(filepath.Dir(path))}
	if slices.ContainsFunc(roots, isConfigForm) {
		if file.config, err = findConfig(roots); err != nil {
			return nil, err
		}
		file.config.Alone = true
		return file, nil
	}
	if err := checkPolicyKeys(roots[0]); err != nil {
		return nil, err
	}
	if len(roots) > 1 {
		return nil, roots[1].errorf("a second document starts here; merge it into the first")
	}
	return file, file.readSections(roots[0])
}

func readDocuments(path string) ([]place, error) {
	text, err := datasets.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no file %s", path)
	} else if err != nil {
		return nil, err
	}
	roots, err := documents(place{file: path}, string(text))
	if err == nil && len(roots) == 0 {
		err = fmt.Errorf("%s is empty", path)
	}
	return roots, err
}

func checkPolicyKeys(root place) error {
	if !root.is(yaml.MappingNode) {
		return root.errorf("this is neither a policy file nor a KubeSchedulerConfiguration; both are made of \"key: value\" lines")
	}
	seen := map[string]bool{}
	for _, e := range root.entries() {
		switch {
		case seen[e.key]:
			return e.errorf("%s is set twice", e.key)
		case e.key == autoscalerSwitch && e.is(yaml.ScalarNode), !slices.Contains(policyKeys, e.key) && slices.Contains(settingNames(), e.key):
			return e.errorf("%q is a setting; put it under \"settings:\"", e.key)
		case !slices.Contains(policyKeys, e.key):
			return fmt.Errorf("%w\na policy file has the keys %s", e.unknownKey(e.key, policyKeys), strings.Join(policyKeys, ", "))
		}
		seen[e.key] = true
	}
	return nil
}

func (f *policyFile) readSections(root place) (err error) {
	release := root.get("release")
	if f.release = release.text(); release.node != nil && !strings.EqualFold(f.release, Recorded) {
		if _, err := ParseRelease(f.release); err != nil {
			return release.errorf("%w", err)
		}
	}
	if err := f.readSettings(root.get("settings"), ""); err != nil {
		return err
	}
	if f.holds, err = readHolds(root.get("holds")); err != nil {
		return err
	}
	if f.autoscaler, err = readAutoscalerSection(root.get(autoscalerSwitch)); err != nil {
		return err
	}
	f.config, err = readSchedulerSection(root.get("scheduler"))
	return err
}

// readSettings reads "name: value" lines. The part of a name before its dot can be a key of its own.
func (f *policyFile) readSettings(section place, prefix string) error {
	if section.node != nil && !section.is(yaml.MappingNode) {
		return section.errorf("write each setting on a line of its own as \"name: value\", with no dash")
	}
	for _, e := range section.entries() {
		if e.is(yaml.MappingNode) && prefix == "" {
			if err := f.readSettings(e.place, e.key+"."); err != nil {
				return err
			}
			continue
		}
		text := e.text()
		if e.is(yaml.SequenceNode) {
			text = joined(mapped(e.elements(), place.text), ",")
		}
		a, err := assign(prefix+e.key, text, f.name)
		if err != nil {
			return e.errorf("%w", err)
		}
		if slices.ContainsFunc(f.settings, func(earlier assignment) bool { return earlier.Name == a.Name }) {
			return e.errorf("%s is set twice", a.Name)
		}
		f.settings = append(f.settings, a)
	}
	return nil
}

// readSchedulerSection reads a configuration that is written out, held as text, or named by its path.
func readSchedulerSection(section place) (*schedulerConfig, error) {
	switch path := section.text(); {
	case section.node == nil:
		return nil, nil
	case section.is(yaml.ScalarNode) && !strings.Contains(path, "\n"):
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(section.file), path)
		}
		roots, err := readDocuments(path)
		if err != nil {
			return nil, section.errorf("%w", err)
		}
		return findConfig(roots)
	case section.get("kind").node == nil && section.get(eksKey).node == nil && section.is(yaml.MappingNode):
		return readConfig(section)
	}
	return findConfig([]place{section})
}

// among returns the names of a recipe's files once this one is laid over it.
func (f *policyFile) among(r recipe) []string {
	name := f.name
	replaces := f.config != nil && r.Config != nil
	if replaces && r.Config.File == name && !reflect.DeepEqual(r.Config, f.config) {
		name = f.folder + "/" + name // or both sides would have one label
	}
	return append(slices.DeleteFunc(slices.Clone(r.Files), func(old string) bool {
		return old == name || replaces && r.Config.Alone && filepath.Base(old) == r.Config.File
	}), name)
}

// onto lays the file over a recipe, all but its settings. A scheduler reads one configuration,
// so the file's replaces any other, and with it the inherited settings that it speaks of.
func (f *policyFile) onto(r recipe) recipe {
	r.Files = f.among(r)
	r.Holds = append(slices.DeleteFunc(slices.Clone(r.Holds), func(old Hold) bool {
		return slices.ContainsFunc(f.holds, func(h Hold) bool { return h.Plugin == old.Plugin })
	}), f.holds...)
	if f.config != nil {
		r = r.without(func(a assignment) bool { return f.config.gives(a.Name) })
		r.Config = f.config
	}
	if f.autoscaler != nil {
		r = r.without(func(a assignment) bool { return a.Name == autoscalerSwitch })
		r.Autoscaler = append(slices.Clip(r.Autoscaler), *f.autoscaler)
	}
	return r
}
