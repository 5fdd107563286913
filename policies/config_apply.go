package policies

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/utils/ptr"
)

// applyTo replaces the one profile of p, which has the release's defaults, by the file's.
func (c *schedulerConfig) applyTo(p *Policy) {
	p.extensions, p.notes = slices.Clone(c.Extensions), slices.Clone(c.Remarks)
	for _, used := range c.Uses {
		if p.Release.Minor < used.From {
			c.refused(p, "%s came in 1.%d", used.What, used.From)
		} else if used.Until != 0 && p.Release.Minor >= used.Until {
			c.refused(p, "%s is not accepted from 1.%d", used.What, used.Until)
		}
	}
	if c.gives("volume-shape") && !p.Rules.StorageCapacityScored {
		c.refused(p, "VolumeBinding takes a shape only while storage capacity is scored")
	}
	defaults := p.Profiles[0]
	p.Profiles = nil
	for _, written := range c.Profiles {
		profile := defaults
		profile.SchedulerName, profile.AddedRequired, profile.AddedPreferred = written.Name, written.AddedRequired, written.AddedPreferred
		c.applyPlugins(p, &profile, written)
		applySettings(p.rows(&profile), slices.Concat(c.Settings, written.Settings))
		if len(written.Spread) > 0 {
			profile.DefaultSpread = written.Spread
		}
		p.Profiles = append(p.Profiles, profile)
	}
	if !c.has(defaultScheduler) {
		// Such a file is for a second scheduler. Leaving out the first would hide what a release does to its pods.
		p.Profiles = append(p.Profiles, defaults)
	}
}

func (c *schedulerConfig) refused(p *Policy, format string, args ...any) {
	p.notes = appendNew(p.notes, fmt.Sprintf("%s would refuse %s: %s; it is replayed as if that were put right",
		p.Release.Series(), c.File, fmt.Sprintf(format, args...)))
}

func (c *schedulerConfig) applyPlugins(p *Policy, profile *Profile, written profileConfig) {
	// A file that the release no longer reads would have been converted, and so get its weights.
	if until := configVersions[c.Version].Until; c.listsEachPoint() && p.Release.Minor < until {
		profile.Weights[TaintToleration], profile.Weights[NodeAffinity], profile.Weights[InterPodAffinity] = 1, 1, 1
	}
	plugins := pluginMerge{written.Points, defaultPlugins(profile), c.listsEachPoint()}
	profile.setFilters(plugins.at(pointFilter))
	profile.setWeights(plugins.at(pointScore))
	profile.Preempts = lists(plugins.at(pointPostFilter), defaultPreemption)
	profile.HonoursGates = profile.HonoursGates && lists(plugins.at(pointPreEnqueue), schedulingGates)

	for _, point := range []string{pointQueueSort, pointBind} {
		// A plugin that is not modelled may be the one.
		if len(plugins.at(point)) == 0 && len(c.Extensions) == 0 {
			c.refused(p, "the profile %s has no %s plugin", written.Name, point)
		}
	}
	for _, pair := range [][2]string{{pointPreFilter, pointFilter}, {pointPreScore, pointScore}} {
		for _, name := range implementers[pair[0]] {
			if lists(plugins.at(pair[1]), name) && !lists(plugins.at(pair[0]), name) {
				p.extensions = appendNew(p.extensions, fmt.Sprintf("%s at %s but not at %s, which makes upstream fail pods with an error", name, pair[1], pair[0]))
			}
		}
	}
}

// defaultPlugins lists a profile's plugins as a configuration would.
func defaultPlugins(p *Profile) []configv1.Plugin {
	var plugins []configv1.Plugin
	for i, name := range modelledPlugins {
		if i >= int(PluginCount) {
			plugins = append(plugins, configv1.Plugin{Name: name})
		} else if _, gated := pluginGates[Plugin(i)]; !gated || p.filtering[i] {
			plugins = append(plugins, configv1.Plugin{Name: name, Weight: new(int32(p.Weights[i]))})
		}
	}
	return plugins
}

// A pluginMerge lays a profile's lists of plugins over the defaults, by upstream's rules.
type pluginMerge struct {
	points   map[string]configv1.PluginSet
	defaults []configv1.Plugin
	// eachPoint is true if the defaults are listed at each point, and not under multiPoint.
	eachPoint bool
}

// at returns the plugins that run at an extension point, in order.
func (m pluginMerge) at(point string) []configv1.Plugin {
	own := m.points[point]
	elsewhere := func(p configv1.Plugin) bool { return !slices.Contains(implementers[point], p.Name) }
	if m.eachPoint {
		return merge(slices.DeleteFunc(slices.Clone(m.defaults), elsewhere), own)
	}
	shared := slices.DeleteFunc(merge(m.defaults, m.points[multiPoint]), func(p configv1.Plugin) bool {
		return elsewhere(p) || disables(own, p.Name)
	})
	// Those that the point enables again come first, and those that only it enables come last.
	var first, last []configv1.Plugin
	for _, plugin := range own.Enabled {
		if i := indexOf(shared, plugin.Name); i >= 0 {
			first, shared = append(first, plugin), slices.Delete(shared, i, i+1)
		} else {
			last = append(last, plugin)
		}
	}
	return slices.Concat(first, shared, last)
}

// merge drops the disabled defaults. An enabled plugin takes its default's place, or goes last.
func merge(defaults []configv1.Plugin, set configv1.PluginSet) []configv1.Plugin {
	merged := slices.DeleteFunc(slices.Clone(defaults), func(p configv1.Plugin) bool { return disables(set, p.Name) })
	for _, plugin := range set.Enabled {
		if i := indexOf(merged, plugin.Name); i >= 0 {
			merged[i] = plugin
		} else {
			merged = append(merged, plugin)
		}
	}
	return merged
}

func (p *Profile) setFilters(plugins []configv1.Plugin) {
	var running []Plugin
	p.filtering = [PluginCount]bool{}
	for _, plugin := range plugins {
		if i := slices.Index(pluginNames[:], plugin.Name); i >= 0 {
			running, p.filtering[i] = append(running, Plugin(i)), true
		}
	}
	// A filter that is off keeps its default place, so that turning one off leaves the order alone.
	p.filterOrder = slices.Clone(filterPlugins)
	for i, plugin := range p.filterOrder {
		if p.filtering[plugin] {
			p.filterOrder[i], running = running[0], running[1:]
		}
	}
}

func (p *Profile) setWeights(plugins []configv1.Plugin) {
	for i, name := range pluginNames {
		// A plugin with no default weight does not score in this release.
		if at := indexOf(plugins, name); at < 0 || p.Weights[i] == 0 {
			p.Weights[i] = 0
		} else {
			// A plugin that is listed without a weight gets 1, not its default.
			p.Weights[i] = int64(cmp.Or(ptr.Deref(plugins[at].Weight, 0), 1))
		}
	}
}
