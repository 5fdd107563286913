package policies

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/schedlens/schedlens/datasets"
)

const (
	configKind = "KubeSchedulerConfiguration"
	// eksKey is the one key of the scheduler settings that EKS offers.
	eksKey = "nodeResourcesFit"
	// deepestWrapping is above that of a List of ConfigMaps in a policy file.
	deepestWrapping = 5
	// objectBytes is less than any real object takes.
	objectBytes = 32
	// mostSearched bounds the objects and bytes of text that are searched, which YAML aliases could multiply.
	mostSearched = 2 * datasets.MaxTextBytes
)

// isConfigForm tells Kubernetes objects and EKS settings from a policy file.
func isConfigForm(root place) bool {
	return slices.ContainsFunc(root.entries(), func(e entry) bool {
		return slices.Contains([]string{"apiVersion", "kind", "profiles", "cluster", "kubeSchedulerConfig", eksKey}, e.key)
	})
}

// findConfig reads the one scheduler configuration among a file's documents.
func findConfig(roots []place) (*schedulerConfig, error) {
	var search configSearch
	if err := search.visit(roots, 0); err != nil {
		return nil, err
	}
	switch {
	case len(search.found) == 0:
		return nil, fmt.Errorf("%s holds no scheduler configuration: expected \"kind: %s\", bare or in a ConfigMap or an AKS SchedulerConfiguration, or EKS's kubeSchedulerConfig%s",
			roots[0].file, configKind, datasets.Suggest(roots[0].get("kind").text(), []string{configKind}))
	case len(search.found) > 1:
		return nil, search.found[1].errorf("a second scheduler configuration starts here; keep the one to replay")
	}
	at := search.found[0]
	if at.get("kind").node == nil {
		return readEKS(at)
	}
	if at.get("apiVersion").node == nil {
		return nil, at.errorf("add \"apiVersion: %s\"", configv1.SchemeGroupVersion)
	}
	return readConfig(at)
}

type configSearch struct {
	found    []place
	searched int
}

func (s *configSearch) visit(places []place, depth int) error {
	for _, at := range places {
		if s.searched += objectBytes + len(at.text()); depth > deepestWrapping || s.searched > mostSearched {
			return at.errorf("too many objects, or nested too deeply; keep only the scheduler's configuration")
		}
		inner, err := s.unwrap(at)
		if err == nil {
			err = s.visit(inner, depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unwrap notes a configuration, or returns the values inside at that could hold one.
func (s *configSearch) unwrap(at place) ([]place, error) {
	switch kind := at.get("kind").text(); {
	case strings.Contains(at.text(), configKind):
		return documents(at, at.text())
	case kind == configKind, kind == "" && at.get(eksKey).node != nil:
		s.found = append(s.found, at)
	case kind == "ConfigMap":
		return mapped(at.get("data").entries(), func(e entry) place { return e.place }), nil
	case kind == "SchedulerConfiguration":
		return []place{at.get("spec", "rawConfig")}, nil
	case strings.HasSuffix(kind, "List"):
		return at.get("items").elements(), nil
	case at.get("cluster").is(yaml.MappingNode):
		// A cluster whose scheduler was never configured has no such key, and the defaults.
		s.found = append(s.found, at.get("cluster", "kubeSchedulerConfig"))
	case at.get("kubeSchedulerConfig").node != nil:
		s.found = append(s.found, at.get("kubeSchedulerConfig"))
	}
	return nil, nil
}

func readEKS(at place) (*schedulerConfig, error) {
	if _, err := decode[struct {
		Fit *configv1.NodeResourcesFitArgs `json:"nodeResourcesFit"`
	}](at); err != nil {
		return nil, err
	}
	config := &schedulerConfig{File: filepath.Base(at.file), Profiles: []profileConfig{{Name: defaultScheduler}}}
	if at.node == nil {
		config.remark("has no cluster.kubeSchedulerConfig, so the scheduler has its defaults")
	}
	reader := profileReader{config: config, profile: &config.Profiles[0]}
	reader.readFit(at.get(eksKey))
	return config, reader.err
}
