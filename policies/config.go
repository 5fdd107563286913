package policies

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/schedlens/schedlens/datasets"
)

// A schedulerConfig is what a KubeSchedulerConfiguration says about decisions, checked, and not
// yet laid over a release's defaults. Addresses and credentials are left behind.
type schedulerConfig struct {
	File string
	// Alone is true if the file held nothing else.
	Alone bool `json:",omitempty"`
	// Version is the last part of apiVersion, or "" for a form that has none.
	Version  string
	Profiles []profileConfig
	// Settings hold for the whole scheduler, and for the profiles that do not say otherwise.
	Settings []assignment `json:",omitempty"`
	// Uses lists what only some releases accept.
	Uses       []feature `json:",omitempty"`
	Extensions []string  `json:",omitempty"`
	Remarks    []string  `json:",omitempty"`
}

type profileConfig struct {
	Name string
	// Points holds the plugins that are enabled and disabled at each extension point.
	Points   map[string]configv1.PluginSet `json:",omitempty"`
	Settings []assignment                  `json:",omitempty"`
	// Spread replaces the default constraints, if there are any.
	Spread                        []datasets.Spread   `json:",omitempty"`
	AddedRequired, AddedPreferred []datasets.NodeTerm `json:",omitempty"`
}

// A feature is part of a file that releases accept from one minor and, unless Until is 0, before another.
type feature struct {
	What        string
	From, Until int
}

var configVersions = map[string]feature{
	"v1beta1": {Until: 23}, "v1beta2": {From: 22, Until: 28}, "v1beta3": {From: 23, Until: 29}, "v1": {From: 25},
}

// laterKeys gives the minor that added each key, where it is not the oldest.
var laterKeys = map[string]int{
	multiPoint: 23, "preEnqueue": 26, "percentageOfNodesToScore": 26, "ignorePreferredTermsOfExistingPods": 27,
	"delayCacheUntilActive": 28, "placementGenerate": 36, "placementScore": 36, "podGroupPostFilter": 37,
}

// configDocument adds the keys that only the oldest versions had.
type configDocument struct {
	configv1.KubeSchedulerConfiguration
	HealthzBindAddress string `json:"healthzBindAddress"`
	MetricsBindAddress string `json:"metricsBindAddress"`
}

func (c *schedulerConfig) remark(format string, args ...any) {
	c.Remarks = appendNew(c.Remarks, c.File+" "+fmt.Sprintf(format, args...))
}

func (c *schedulerConfig) use(what string, span feature) {
	span.What = what
	c.Uses = appendNew(c.Uses, span)
}

func (c *schedulerConfig) useKeys(at place) {
	for _, e := range at.entries() {
		if from, ok := laterKeys[e.key]; ok {
			c.use("the key "+e.key, feature{From: from})
		}
	}
}

func appendNew[T comparable](list []T, element T) []T {
	if slices.Contains(list, element) {
		return list
	}
	return append(list, element)
}

// gives reports whether the file says what a setting is.
func (c *schedulerConfig) gives(setting string) bool {
	named := func(a assignment) bool { return a.Name == setting }
	_, plugin, _ := strings.Cut(setting, ".")
	return slices.ContainsFunc(c.Settings, named) || slices.ContainsFunc(c.Profiles, func(p profileConfig) bool {
		return slices.ContainsFunc(p.Settings, named) || !strings.HasPrefix(setting, gatePrefix) && p.mentions(plugin)
	})
}

// mostListed limits each list in a file: of profiles, extenders, plugins or resources.
const mostListed = 200

func readConfig(at place) (*schedulerConfig, error) {
	document, err := decode[configDocument](at)
	if err != nil {
		return nil, err
	}
	if max(len(document.Profiles), len(document.Extenders)) > mostListed {
		return nil, at.errorf("there are over %d profiles or extenders, which is the limit", mostListed)
	}
	c := &schedulerConfig{File: filepath.Base(at.file)}
	if err := c.readVersion(at, document); err != nil {
		return nil, err
	}
	whole := profileReader{config: c, profile: &profileConfig{}}
	whole.copy("percentage-of-nodes-to-score", at.get("percentageOfNodesToScore"), document.PercentageOfNodesToScore)
	whole.copySeconds("initial-backoff", at.get("podInitialBackoffSeconds"), document.PodInitialBackoffSeconds)
	whole.copySeconds("max-backoff", at.get("podMaxBackoffSeconds"), document.PodMaxBackoffSeconds)
	if c.Settings = whole.profile.Settings; whole.err != nil {
		return nil, whole.err
	}
	if err := c.readProfiles(at.get("profiles"), document.Profiles); err != nil {
		return nil, err
	}
	c.readExtenders(document.Extenders)
	return c, nil
}

func (c *schedulerConfig) readVersion(at place, document configDocument) error {
	if document.APIVersion == "" {
		return nil
	}
	version, inGroup := strings.CutPrefix(document.APIVersion, configv1.GroupName+"/")
	span, ok := configVersions[version]
	if !inGroup || !ok {
		return at.get("apiVersion").errorf("apiVersion %q is not one that a known release reads; use %s", document.APIVersion, configv1.SchemeGroupVersion)
	}
	c.Version = version
	c.use("apiVersion "+version, span)
	if document.DelayCacheUntilActive {
		c.use("the key delayCacheUntilActive", feature{From: laterKeys["delayCacheUntilActive"]})
	}
	for _, key := range []string{"healthzBindAddress", "metricsBindAddress"} {
		if address := at.get(key); address.node != nil && !c.listsEachPoint() {
			return address.errorf("%s has no key %s; remove it", version, key)
		}
	}
	return nil
}

// listsEachPoint is true of the versions before multiPoint, which also kept the old weights.
func (c *schedulerConfig) listsEachPoint() bool {
	return c.Version == "v1beta1" || c.Version == "v1beta2"
}

func (c *schedulerConfig) readProfiles(at place, profiles []configv1.KubeSchedulerProfile) error {
	for i, written := range profiles {
		profile := profileConfig{Name: at.index(i).get("schedulerName").text()}
		if profile.Name == "" && len(profiles) > 1 {
			return at.index(i).errorf("each of several profiles needs a schedulerName")
		}
		if profile.Name = cmp.Or(profile.Name, defaultScheduler); c.has(profile.Name) {
			return at.index(i).errorf("there is already a profile %q", profile.Name)
		}
		reader := profileReader{config: c, profile: &profile}
		if reader.read(at.index(i), written); reader.err != nil {
			return reader.err
		}
		c.Profiles = append(c.Profiles, profile)
	}
	if len(profiles) == 0 {
		c.Profiles = []profileConfig{{Name: defaultScheduler}}
	}
	if !c.has(defaultScheduler) {
		c.remark("has no profile %s, so it applies only to pods that ask for %s; the others get the release's defaults",
			defaultScheduler, strings.Join(mapped(c.Profiles, func(p profileConfig) string { return p.Name }), " or "))
	}
	return nil
}

func (c *schedulerConfig) has(schedulerName string) bool {
	return slices.ContainsFunc(c.Profiles, func(p profileConfig) bool { return p.Name == schedulerName })
}

func (c *schedulerConfig) readExtenders(extenders []configv1.Extender) {
	var ignored []string
	for i, extender := range extenders {
		name := "extender " + strconv.Itoa(i+1)
		// The rest of an address can hold credentials.
		if address, err := url.Parse(extender.URLPrefix); err == nil && address.Host != "" {
			name += " (" + address.Host + ")"
		}
		c.Extensions = append(c.Extensions, name)
		for _, resource := range extender.ManagedResources {
			if resource.IgnoredByScheduler {
				ignored = append(ignored, resource.Name)
			}
		}
	}
	slices.Sort(ignored)
	for i := 0; len(ignored) > 0 && i < len(c.Profiles); i++ {
		// Upstream replaces each profile's own list.
		c.Profiles[i].Settings = append(c.Profiles[i].Settings,
			assignment{Name: "ignored-resources", Value: strings.Join(slices.Compact(slices.Clone(ignored)), ",")})
	}
}
