package policies

import (
	"cmp"
	"maps"
	"slices"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/utils/ptr"

	"github.com/schedlens/schedlens/datasets"
)

// The extension points that the engine's choices depend on.
const (
	multiPoint      = "multiPoint"
	pointPreEnqueue = "preEnqueue"
	pointQueueSort  = "queueSort"
	pointPreFilter  = "preFilter"
	pointFilter     = "filter"
	pointPostFilter = "postFilter"
	pointPreScore   = "preScore"
	pointScore      = "score"
	pointBind       = "bind"
)

// implementers lists the modelled plugins at each of those points. At preFilter and preScore it
// has only those whose next step fails without it.
var implementers = map[string][]string{
	pointPreEnqueue: {schedulingGates},
	pointQueueSort:  {"PrioritySort"},
	pointPreFilter:  namesOf(NodePorts, NodeResourcesFit, VolumeBinding, PodTopologySpread, InterPodAffinity),
	pointFilter:     namesOf(filterPlugins...),
	pointPostFilter: {defaultPreemption},
	pointPreScore:   namesOf(TaintToleration, PodTopologySpread, InterPodAffinity),
	pointScore: namesOf(TaintToleration, NodeAffinity, NodeResourcesFit, VolumeBinding, PodTopologySpread,
		InterPodAffinity, DynamicResources, NodeResourcesBalancedAllocation, ImageLocality),
	pointBind: {"DefaultBinder"},
}

func namesOf(plugins ...Plugin) []string { return mapped(plugins, Plugin.String) }

// modelledPlugins names every plugin that the engine has.
var modelledPlugins = slices.Concat(pluginNames[:], []string{schedulingGates, defaultPreemption, "PrioritySort", "DefaultBinder"})

// pluginSpans gives the releases that have each of upstream's plugins, unless all do.
var pluginSpans = map[string]feature{
	"NodeLabel": {Until: 23}, "ServiceAffinity": {Until: 23}, "NodePreferAvoidPods": {Until: 23},
	"NodeResourcesLeastAllocated": {Until: 23}, "NodeResourcesMostAllocated": {Until: 23}, "RequestedToCapacityRatio": {Until: 23},
	"SelectorSpread": {Until: 29},
	"EBSLimits":      {Until: 31}, "GCEPDLimits": {Until: 31}, "AzureDiskLimits": {Until: 31}, "CinderLimits": {Until: 31},
	schedulingGates: {From: 26}, "DynamicResources": {From: 26}, "NodeDeclaredFeatures": {From: 35}, "GangScheduling": {From: 35},
}

// oldScorers were plugins of their own in v1beta1, before they became strategies of NodeResourcesFit.
var oldScorers = map[string]Strategy{
	"NodeResourcesLeastAllocated": LeastAllocated,
	"NodeResourcesMostAllocated":  MostAllocated,
	"RequestedToCapacityRatio":    RequestedToCapacityRatio,
}

func suggestPlugin(name string) string {
	if _, upstream := pluginSpans[name]; upstream || slices.Contains(modelledPlugins, name) {
		return ""
	}
	return datasets.Suggest(name, modelledPlugins)
}

func indexOf(plugins []configv1.Plugin, name string) int {
	return slices.IndexFunc(plugins, func(p configv1.Plugin) bool { return p.Name == name })
}

func lists(plugins []configv1.Plugin, name string) bool { return indexOf(plugins, name) >= 0 }

func disables(set configv1.PluginSet, name string) bool {
	return lists(set.Disabled, name) || lists(set.Disabled, "*")
}

func (p profileConfig) mentions(plugin string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(p.Points)), func(set configv1.PluginSet) bool {
		return lists(set.Enabled, plugin) || lists(set.Disabled, plugin)
	})
}

func (r *profileReader) readPoints(at place) {
	r.config.useKeys(at)
	points, err := decode[map[string]configv1.PluginSet](at)
	r.profile.Points, r.err = points, cmp.Or(r.err, err)
	if _, ok := points[multiPoint]; ok && r.config.listsEachPoint() {
		r.config.remark("has multiPoint, which %s does not read", r.config.Version)
		delete(points, multiPoint)
	}
	for _, point := range slices.Sorted(maps.Keys(points)) {
		set := points[point]
		if max(len(set.Enabled), len(set.Disabled)) > mostListed {
			r.fail(at.get(point), "there are over %d plugins, which is the limit", mostListed)
			return
		}
		for i, plugin := range set.Enabled {
			here := at.get(point, "enabled").index(i)
			if indexOf(set.Enabled, plugin.Name) < i {
				r.fail(here, "%s is enabled twice", plugin.Name)
			}
			r.checkEnabled(here, point, plugin)
		}
		for _, plugin := range set.Disabled {
			if hint := suggestPlugin(plugin.Name); hint != "" {
				r.config.remark("disables %s, which is no default plugin%s", plugin.Name, hint)
			}
		}
	}
}

func (r *profileReader) checkEnabled(at place, point string, plugin configv1.Plugin) {
	name := plugin.Name
	if span, ok := pluginSpans[name]; ok {
		r.config.use("the plugin "+name, span)
	}
	_, oldScorer := oldScorers[name]
	switch {
	case name == "" || name == "*":
		r.fail(at, "an enabled plugin needs a name; \"*\" works only under disabled")
	case ptr.Deref(plugin.Weight, 0) < 0:
		r.fail(at, "the weight of %s is negative", name)
	case oldScorer && r.config.Version == "v1beta1":
	case !slices.Contains(modelledPlugins, name):
		r.config.Extensions = appendNew(r.config.Extensions, "plugin "+name)
		if hint := suggestPlugin(name); hint != "" {
			r.config.remark("enables %s, which upstream's scheduler does not have%s", name, hint)
		}
	case (point == pointFilter || point == pointScore) && !slices.Contains(implementers[point], name):
		r.fail(at, "%s is not a %s plugin", name, point)
	}
}

// translateScorers rewrites v1beta1's resource scorers as NodeResourcesFit with a strategy.
func (r *profileReader) translateScorers(args map[string]place) {
	const usual = "NodeResourcesLeastAllocated"
	set := r.profile.Points[pointScore]
	var scorers []configv1.Plugin
	for _, plugin := range set.Enabled {
		if _, old := oldScorers[plugin.Name]; old || plugin.Name == NodeResourcesFit.String() {
			scorers = append(scorers, plugin)
		}
	}
	if !disables(set, usual) && !lists(scorers, usual) {
		scorers = append(scorers, configv1.Plugin{Name: usual})
	}
	set.Disabled = append(set.Disabled, configv1.Plugin{Name: NodeResourcesFit.String()})
	for i, scorer := range scorers {
		if strategy, old := oldScorers[scorer.Name]; i > 0 {
			r.config.Extensions = appendNew(r.config.Extensions, "plugin "+scorer.Name+" beside "+scorers[0].Name)
		} else if old {
			set.Enabled = append(set.Enabled, configv1.Plugin{Name: NodeResourcesFit.String(), Weight: scorer.Weight})
			r.readOldScorer(args[scorer.Name], strategy)
		}
	}
	if r.profile.Points == nil {
		r.profile.Points = map[string]configv1.PluginSet{}
	}
	r.profile.Points[pointScore] = set
}

func (r *profileReader) readOldScorer(at place, strategy Strategy) {
	args := arguments[struct {
		Kind       string                           `json:"kind"`
		APIVersion string                           `json:"apiVersion"`
		Resources  []configv1.ResourceSpec          `json:"resources"`
		Shape      []configv1.UtilizationShapePoint `json:"shape"`
	}](r, at)
	written := configv1.ScoringStrategy{Type: configv1.ScoringStrategyType(strategy), Resources: args.Resources}
	if strategy == RequestedToCapacityRatio {
		written.RequestedToCapacityRatio = &configv1.RequestedToCapacityRatioParam{Shape: args.Shape}
	}
	r.readStrategy(at, written)
}
