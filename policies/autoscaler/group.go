package autoscaler

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// A Group is a set of nodes that the cloud grows and shrinks on request.
type Group struct {
	Name string
	// Aliases are the provider's names for it.
	Aliases []string
	// Limits is in order of time, and has at least one. The first also holds before its time.
	Limits  []Limit
	Options policies.GroupOptions
	// Frozen says that the group is not the autoscaler's. It is listed only to keep its position.
	Frozen bool
	// Templates has one for each zone that the group spans. Without any it cannot grow.
	Templates []*Template
}

// A Limit bounds the size of a group from some time on.
type Limit struct {
	From     datasets.Time
	Min, Max int
}

// LimitAt returns the limit in force at a time.
func (g *Group) LimitAt(now datasets.Time) Limit {
	later := slices.IndexFunc(g.Limits[1:], func(l Limit) bool { return l.From > now })
	if later < 0 {
		return g.Limits[len(g.Limits)-1]
	}
	return g.Limits[later]
}

// A Template is what a new node will look like.
type Template struct {
	State *datasets.NodeState
	// Statics are the mirror pods that it will run.
	Statics []*datasets.Pod
}

// Named returns the state of a new node.
func (t *Template) Named(name string) *datasets.NodeState {
	state := *t.State
	old := state.Labels.Get(v1.LabelHostname)
	state.Labels = state.Labels.With(v1.LabelHostname, name)
	// Some storage drivers repeat the hostname under a key of their own.
	for i, label := range state.Labels {
		if old != "" && label.Value == old && strings.Contains(label.Key, "/") && label.Value != t.State.Group() {
			state.Labels[i].Value = name
		}
	}
	return &state
}

type imaginedNode struct {
	template *Template
	name     string
}

// imagine adds a new node to the sketch, with the pods that every such node runs.
func (l *loop) imagine(t *Template) *scheduler.Node {
	node := l.sketch.AddNode(func(name string) *datasets.NodeState {
		key := imaginedNode{t, name}
		if l.imagined[key] == nil {
			l.imagined[key] = t.Named(name)
		}
		return l.world.Admitted(l.imagined[key])
	})
	l.firstImagined = min(l.firstImagined, node.ID)
	t.Equip(node, l.Daemons, l.sketch)
	return node
}

// Equip gives a sketch's new node its static pods, and a pod of each DaemonSet that wants one there.
func (t *Template) Equip(node *scheduler.Node, daemons []*datasets.Pod, sketch *scheduler.Sketch) {
	for _, record := range t.Statics {
		sketch.Move(sketch.Imagine(record), node)
	}
	for _, record := range daemons {
		if sketch.Wants(record, node) {
			sketch.Move(sketch.Imagine(record), node)
		}
	}
}

// The taints that the autoscaler puts on a node that it may remove, and on one that it is removing.
const (
	CandidateTaint   = "DeletionCandidateOfClusterAutoscaler"
	ToBeDeletedTaint = "ToBeDeletedByClusterAutoscaler"
)

// HasTaint reports whether a node has a taint with that key.
func HasTaint(state *datasets.NodeState, key string) bool {
	return slices.ContainsFunc(state.Taints, func(t datasets.Taint) bool { return t.Key == key })
}

// startupPrefixes start the keys of the taints that a node has until it can be used.
var startupPrefixes = []string{
	v1.TaintNodeNotReady, "startup-taint.cluster-autoscaler.kubernetes.io/", "ignore-taint.cluster-autoscaler.kubernetes.io/",
}

// passingPrefixes start the keys of the other taints that say nothing of a group's next node.
var passingPrefixes = []string{
	"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "status-taint.cluster-autoscaler.kubernetes.io/", CandidateTaint, ToBeDeletedTaint,
}

func startsWithAny(prefixes []string, key string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// Ready reports whether the autoscaler takes a node to be up.
func Ready(state *datasets.NodeState) bool {
	return state.Ready && !slices.ContainsFunc(state.Taints, func(t datasets.Taint) bool { return startsWithAny(startupPrefixes, t.Key) })
}

// AsNew returns a node as it would be if it had just come up in good health.
func AsNew(state *datasets.NodeState) *datasets.NodeState {
	fresh := *state
	fresh.Ready, fresh.Unschedulable, fresh.ScaleDownDisabled = true, false, false
	fresh.Taints = slices.DeleteFunc(slices.Clone(state.Taints), func(t datasets.Taint) bool {
		return startsWithAny(startupPrefixes, t.Key) || startsWithAny(passingPrefixes, t.Key)
	})
	return &fresh
}

// gpus are the resources that make a node a GPU node.
var gpus = []string{"nvidia.com/gpu", "amd.com/gpu"}

// IsDaemon reports whether pods of a shape belong to a DaemonSet.
func IsDaemon(shape *datasets.Shape) bool { return shape.Owner.Kind == "DaemonSet" }

// FollowsNode reports whether pods of a shape come and go with their node.
func FollowsNode(shape *datasets.Shape) bool { return shape.Mirror || IsDaemon(shape) }
