package policies

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/schedlens/schedlens/datasets"
)

// A policyFile is what one file adds to a policy.
type policyFile struct {
	name       string
	release    string
	settings   []assignment
	autoscaler *autoscalerSection
}

func readFile(path string) (*policyFile, error) {
	text, err := datasets.ReadText(path)
	if err != nil {
		return nil, err
	}
	doc, err := datasets.DecodeYAML[struct {
		Release    string             `yaml:"release"`
		Settings   map[string]string  `yaml:"settings"`
		Autoscaler *autoscalerSection `yaml:"autoscaler"`
	}](path, text)
	if err != nil {
		return nil, err
	}
	file := &policyFile{name: filepath.Base(path), release: doc.Release, autoscaler: doc.Autoscaler}
	for _, name := range slices.Sorted(maps.Keys(doc.Settings)) {
		a, err := assign(name, doc.Settings[name], file.name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		file.settings = append(file.settings, a)
	}
	return file, nil
}

func (f *policyFile) onto(r recipe) recipe {
	r.Files = append(slices.Clip(r.Files), f.name)
	if f.autoscaler != nil {
		r.Autoscaler = append(slices.Clip(r.Autoscaler), *f.autoscaler)
	}
	return r
}
