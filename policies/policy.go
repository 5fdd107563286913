// Package policies says how a scheduler and an autoscaler behave: a release, read from one
// table of settings, with a configuration and overrides on top. The packages below it make
// single decisions under a Policy. They read its fields and never compare version numbers.
package policies

import (
	"time"

	"github.com/schedlens/schedlens/datasets"
)

// A Policy is fully resolved and read-only.
type Policy struct {
	Release    Release
	Rules      Rules
	Profiles   []Profile // at least one
	Holds      []Hold
	Autoscaler Autoscaler
}

// A Release is a Kubernetes version, 1.Minor.Patch.
type Release struct{ Minor, Patch int }

// A Profile configures the plugins for the pods that ask for one scheduler name.
type Profile struct {
	SchedulerName string
	// Filters run in this order.
	Filters []Plugin
	// Weights holds each score plugin's weight, and 0 for one that is off.
	Weights [PluginCount]int64
	// Preempts is whether DefaultPreemption is on, and HonoursGates SchedulingGates.
	Preempts, HonoursGates bool
	// PercentageOfNodesToScore is 0 for upstream's adaptive default.
	PercentageOfNodesToScore int

	Scoring          Strategy
	ScoredResources  []WeightedResource
	RatioShape       []ShapePoint // for RequestedToCapacityRatio
	IgnoredResources []string
	IgnoredGroups    []string
	// BalancedResources are those that NodeResourcesBalancedAllocation compares.
	BalancedResources []string

	// DefaultSpread applies to pods with no constraints of their own. SystemSpread is true
	// if it is upstream's built-in pair, which also scores nodes that lack a topology key.
	DefaultSpread []datasets.Spread
	SystemSpread  bool

	HardPodAffinityWeight        int64
	IgnoreExistingPreferredTerms bool
	// AddedRequired and AddedPreferred are NodeAffinity's addedAffinity.
	AddedRequired, AddedPreferred []datasets.NodeTerm

	MinCandidatePercentage, MinCandidateNodes int
	// VolumeShape is VolumeBinding's scoring function.
	VolumeShape []ShapePoint
}

// Strategy is how NodeResourcesFit scores.
type Strategy string

// The scoring strategies, as upstream names them.
const (
	LeastAllocated           Strategy = "LeastAllocated"
	MostAllocated            Strategy = "MostAllocated"
	RequestedToCapacityRatio Strategy = "RequestedToCapacityRatio"
)

// A WeightedResource is a resource that counts in a score.
type WeightedResource struct {
	Name   string
	Weight int64
}

// A ShapePoint maps a utilization from 0 to 100 to a score from 0 to 10.
type ShapePoint struct{ Utilization, Score int64 }

// A Hold stands in for a third-party PreFilter plugin that answers Pending for some pods.
type Hold struct {
	Plugin    string
	Namespace string // "" for all
	Selector  *datasets.Selector
	// The plugin lets a pod go once it is For old and the clock has reached Until.
	For   time.Duration
	Until datasets.Time
}
