package policies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/utils/ptr"

	"github.com/schedlens/schedlens/datasets"
)

// A profileReader turns one profile's plugin arguments into settings, and keeps the first error.
type profileReader struct {
	config  *schedulerConfig
	profile *profileConfig
	err     error
}

func (r *profileReader) fail(at place, format string, args ...any) {
	r.err = cmp.Or(r.err, at.errorf(format, args...))
}

func (r *profileReader) set(name string, at place, text string) {
	a, err := assign(name, text, "")
	if err != nil {
		r.fail(at, "%w", err)
	}
	r.profile.Settings = append(r.profile.Settings, a)
}

// copy sets a number if the file gives it.
func (r *profileReader) copy(name string, at place, number *int32) {
	if number != nil {
		r.set(name, at, fmt.Sprint(*number))
	}
}

func (r *profileReader) copySeconds(name string, at place, seconds *int64) {
	if seconds != nil {
		r.set(name, at, fmt.Sprint(*seconds, "s"))
	}
}

func (r *profileReader) setList(name string, at place, elements []string) {
	if len(elements) > 0 {
		r.set(name, at, strings.Join(elements, ","))
	}
}

func arguments[T any](r *profileReader, at place) T {
	args, err := decode[T](at)
	r.err = cmp.Or(r.err, err)
	r.config.useKeys(at)
	return args
}

func (r *profileReader) read(at place, written configv1.KubeSchedulerProfile) {
	r.config.useKeys(at)
	r.copy("percentage-of-nodes-to-score", at.get("percentageOfNodesToScore"), written.PercentageOfNodesToScore)
	r.readPoints(at.get("plugins"))
	if len(written.PluginConfig) > mostListed {
		r.fail(at.get("pluginConfig"), "there are over %d plugins, which is the limit", mostListed)
		return
	}
	args := map[string]place{}
	for i, plugin := range written.PluginConfig {
		entry := at.get("pluginConfig").index(i)
		if _, twice := args[plugin.Name]; twice {
			r.fail(entry, "%s is configured twice", plugin.Name)
		}
		args[plugin.Name] = entry.get("args")
		r.readArguments(plugin.Name, entry.get("args"))
	}
	if r.config.Version == "v1beta1" {
		r.translateScorers(args)
	}
}

func (r *profileReader) readArguments(plugin string, at place) {
	switch plugin {
	case NodeResourcesFit.String():
		r.readFit(at)
	case NodeResourcesBalancedAllocation.String():
		r.readBalance(at)
	case PodTopologySpread.String():
		r.readSpread(at)
	case NodeAffinity.String():
		r.readAddedAffinity(at)
	case InterPodAffinity.String():
		args := arguments[configv1.InterPodAffinityArgs](r, at)
		r.copy("hard-pod-affinity-weight", at.get("hardPodAffinityWeight"), args.HardPodAffinityWeight)
		if args.IgnorePreferredTermsOfExistingPods {
			r.set("ignore-existing-preferred-terms", at, valueOn)
		}
	case defaultPreemption:
		args := arguments[configv1.DefaultPreemptionArgs](r, at)
		r.copy("min-candidate-nodes-percentage", at.get("minCandidateNodesPercentage"), args.MinCandidateNodesPercentage)
		r.copy("min-candidate-nodes-absolute", at.get("minCandidateNodesAbsolute"), args.MinCandidateNodesAbsolute)
	case VolumeBinding.String():
		r.setList("volume-shape", at.get("shape"), shapeText(arguments[configv1.VolumeBindingArgs](r, at).Shape))
	case DynamicResources.String():
		arguments[configv1.DynamicResourcesArgs](r, at)
	default:
		if !r.profile.mentions(plugin) && at.node != nil {
			r.config.remark("has arguments for %s, which have no effect%s", plugin, suggestPlugin(plugin))
		}
	}
}

func (r *profileReader) readFit(at place) {
	args := arguments[configv1.NodeResourcesFitArgs](r, at)
	r.setList("ignored-resources", at.get("ignoredResources"), args.IgnoredResources)
	r.setList("ignored-resource-groups", at.get("ignoredResourceGroups"), args.IgnoredResourceGroups)
	if args.ScoringStrategy != nil {
		r.readStrategy(at.get("scoringStrategy"), *args.ScoringStrategy)
	}
}

func (r *profileReader) readStrategy(at place, written configv1.ScoringStrategy) {
	strategy, err := oneOf(string(written.Type), []Strategy{LeastAllocated, MostAllocated, RequestedToCapacityRatio})
	text := string(strategy)
	switch {
	case err != nil:
		r.fail(at.get("type"), "type: %w", err)
	case text != string(written.Type):
		r.fail(at.get("type"), "the scheduler would refuse the type %q; write %s", written.Type, strategy)
	case strategy != RequestedToCapacityRatio:
		if written.RequestedToCapacityRatio != nil {
			r.config.use("a requestedToCapacityRatio beside another strategy", feature{Until: 36})
		}
	case written.RequestedToCapacityRatio == nil || len(written.RequestedToCapacityRatio.Shape) == 0:
		r.fail(at, "%s needs requestedToCapacityRatio.shape", strategy)
	default:
		text += "(" + strings.Join(shapeText(written.RequestedToCapacityRatio.Shape), ",") + ")"
	}
	r.set("scoring", at.get("requestedToCapacityRatio", "shape"), text)
	r.setList("scored-resources", at.get("resources"), mapped(written.Resources, func(spec configv1.ResourceSpec) string {
		return WeightedResource{spec.Name, cmp.Or(spec.Weight, 1)}.String()
	}))
}

func shapeText(shape []configv1.UtilizationShapePoint) []string {
	return mapped(shape, func(p configv1.UtilizationShapePoint) string { return fmt.Sprintf("%d:%d", p.Utilization, p.Score) })
}

func (r *profileReader) readBalance(at place) {
	resources := arguments[configv1.NodeResourcesBalancedAllocationArgs](r, at).Resources
	for i, resource := range resources {
		if cmp.Or(resource.Weight, 1) != 1 {
			r.fail(at.get("resources").index(i), "the weight of %s must be 1 in %s", resource.Name, NodeResourcesBalancedAllocation)
		}
	}
	r.setList("balanced-resources", at.get("resources"), mapped(resources, func(spec configv1.ResourceSpec) string { return spec.Name }))
}

func (r *profileReader) readSpread(at place) {
	args := arguments[configv1.PodTopologySpreadArgs](r, at)
	listed := args.DefaultingType == configv1.ListDefaulting
	switch {
	case listed, args.DefaultingType == "" && len(args.DefaultConstraints) > 0 && r.config.Version == "v1beta1":
		r.set("default-spread", at, valueNone)
	case args.DefaultingType != "" && args.DefaultingType != configv1.SystemDefaulting:
		r.fail(at.get("defaultingType"), "defaultingType is System or List, not %q", args.DefaultingType)
	case len(args.DefaultConstraints) > 0:
		r.fail(at.get("defaultConstraints"), "defaultConstraints need \"defaultingType: List\"")
	}
	for i, c := range args.DefaultConstraints {
		spread := datasets.Spread{
			TopologyKey: c.TopologyKey, MaxSkew: c.MaxSkew, Soft: c.WhenUnsatisfiable == v1.ScheduleAnyway,
			MinDomains:     ptr.Deref(c.MinDomains, 0),
			IgnoreAffinity: ptr.Deref(c.NodeAffinityPolicy, "") == v1.NodeInclusionPolicyIgnore,
			HonorTaints:    ptr.Deref(c.NodeTaintsPolicy, "") == v1.NodeInclusionPolicyHonor,
		}
		switch here := at.get("defaultConstraints").index(i); {
		case c.MaxSkew < 1 || c.TopologyKey == "" || !spread.Soft && c.WhenUnsatisfiable != v1.DoNotSchedule:
			r.fail(here, "a constraint needs a topologyKey, a maxSkew of 1 or more, and whenUnsatisfiable: DoNotSchedule or ScheduleAnyway")
		case c.LabelSelector != nil:
			r.fail(here, "a default constraint takes no labelSelector: it comes from each pod's Services and controller")
		case i >= mostListed || slices.ContainsFunc(r.profile.Spread, func(s datasets.Spread) bool { return s.TopologyKey == spread.TopologyKey && s.Soft == spread.Soft }):
			r.fail(here, "a constraint repeats an earlier one's topologyKey and whenUnsatisfiable, or there are over %d", mostListed)
			return
		}
		r.profile.Spread = append(r.profile.Spread, spread)
	}
}

func (r *profileReader) readAddedAffinity(at place) {
	added := ptr.Deref(arguments[configv1.NodeAffinityArgs](r, at).AddedAffinity, v1.NodeAffinity{})
	if required := added.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		if _, err := nodeaffinity.NewNodeSelector(required); err != nil {
			r.fail(at.get("addedAffinity"), "%w", err)
		}
		// With no terms it matches no node, as one empty term does.
		if r.profile.AddedRequired = mapped(required.NodeSelectorTerms, datasets.NodeTermOf); len(required.NodeSelectorTerms) == 0 {
			r.profile.AddedRequired = []datasets.NodeTerm{{}}
		}
	}
	if _, err := nodeaffinity.NewPreferredSchedulingTerms(added.PreferredDuringSchedulingIgnoredDuringExecution); err != nil {
		r.fail(at.get("addedAffinity"), "%w", err)
	}
	for _, preferred := range added.PreferredDuringSchedulingIgnoredDuringExecution {
		term := datasets.NodeTermOf(preferred.Preference)
		term.Weight = preferred.Weight
		r.profile.AddedPreferred = append(r.profile.AddedPreferred, term)
	}
}
