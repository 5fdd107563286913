package upstream

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
)

// nodeFeatures are those that a pod's spec can need.
var nodeFeatures = []string{"RestartAllContainersOnContainerExits", "UserNamespacesHostNetworkSupport"}

func (w *world) labels(vocabulary map[string][]string, p float64) (labels datasets.Labels) {
	for _, key := range slices.Sorted(maps.Keys(vocabulary)) {
		if w.chance(p) {
			labels = labels.With(key, pick(w, vocabulary[key]...))
		}
	}
	return labels
}

func (w *world) shapeLabels() datasets.Labels {
	return slices.DeleteFunc(w.labels(podLabels, 0.85), func(l datasets.Label) bool { return slices.Contains(datasets.IdentityLabels, l.Key) })
}

func (w *world) requirement(vocabulary map[string][]string) datasets.Requirement {
	r := datasets.Requirement{Key: pick(w, slices.Sorted(maps.Keys(vocabulary))...), Operator: pick(w, "In", "In", "In", "NotIn", "Exists", "DoesNotExist")}
	if r.Operator == "In" || r.Operator == "NotIn" {
		r.Values = w.subset(vocabulary[r.Key]...)
	}
	return r
}

func (w *world) selector(vocabulary map[string][]string) *datasets.Selector {
	if w.chance(0.04) {
		return nil
	}
	s := &datasets.Selector{}
	for range pick(w, 0, 1, 1, 1, 1, 1, 1, 1, 2, 2) {
		s.Requirements = append(s.Requirements, w.requirement(vocabulary))
	}
	return s
}

// peers usually selects a shape's own kind.
func (w *world) peers(own datasets.Labels) *datasets.Selector {
	if len(own) > 0 && w.chance(0.5) {
		return datasets.SelectorOf(own[:1])
	}
	return w.selector(podLabels)
}

func (w *world) nodeTerm() (term datasets.NodeTerm) {
	for range pick(w, 0, 1, 1, 1, 1, 2) {
		term.Labels = append(term.Labels, w.requirement(nodeLabels))
	}
	if w.chance(0.1) {
		term.Labels = append(term.Labels, datasets.Requirement{Key: "cores", Operator: pick(w, "Gt", "Lt"), Values: []string{"8"}})
	}
	term.Fields = some(w, 0.15, 2, func() datasets.Requirement {
		return datasets.Requirement{Key: "metadata.name", Operator: pick(w, "In", "In", "NotIn"), Values: []string{w.anyNodeName()}}
	})
	return term
}

func (w *world) preferredNodes() datasets.NodeTerm {
	term := w.nodeTerm()
	term.Weight = 1 + w.rand.Int32N(100)
	return term
}

func (w *world) shape() datasets.Shape {
	s := datasets.Shape{
		Namespace: pick(w, namespaces...), Labels: w.shapeLabels(), SchedulerName: v1.DefaultSchedulerName,
		Priority: pick[int32](w, -10, 0, 0, 100, 1000, 2_000_000_000), NeverPreempts: w.uses(0.05),
		RequiredNodes: some(w, 0.2, 2, w.nodeTerm), PreferredNodes: some(w, 0.3, 3, w.preferredNodes),
		Tolerations:  some(w, 0.5, 3, w.toleration),
		NodeFeatures: some(w, 0.05, 1, func() string { return pick(w, nodeFeatures...) }),
		ImageVolumes: some(w, 0.1, 2, func() string { return pick(w, images...) }),
		Disks: some(w, 0.07, 2, func() datasets.Disk {
			return datasets.Disk{Kind: pick(w, "awsElasticBlockStore", "gcePersistentDisk", "iscsi", "rbd"), ID: pick(w, "vol-1", "vol-2"), ReadOnly: w.chance(0.5)}
		}),
	}
	s.Owner, s.Spread = w.owner(&s), w.spread(0.15, func() *datasets.Selector { return w.peers(s.Labels) })
	s.PodTerms = some(w, 0.4, 3, func() datasets.PodTerm { return w.podTerm(s.Labels) })
	if w.uses(0.15) {
		s.NodeSelector = w.labels(nodeLabels, 0.4)
	}
	s.Containers = some(w, 0.3, 3, func() datasets.Container {
		c := w.container()
		c.Init, c.Sidecar = true, w.chance(0.5)
		return c
	})
	for range pick(w, 1, 1, 2) {
		s.Containers = append(s.Containers, w.container())
	}
	if w.uses(0.12) {
		s.Overhead = w.computeRequests()
	}
	if w.uses(0.15) {
		s.PodLevel.Requests = w.computeRequests()
	}
	return s
}

func (w *world) container() datasets.Container {
	return datasets.Container{
		Image: pick(w, images...), Allocation: datasets.Allocation{Requests: w.requests()},
		HostPorts: some(w, 0.08, 2, func() datasets.HostPort {
			return datasets.HostPort{IP: pick(w, "", "0.0.0.0", "10.0.0.1", "10.0.0.2"), Protocol: pick(w, "TCP", "TCP", "UDP"), Port: pick[int32](w, 80, 443)}
		}),
	}
}

func (w *world) computeRequests() (requests datasets.Resources) {
	if w.chance(0.8) {
		requests = append(requests, datasets.Quantity{Name: datasets.CPU, Amount: pick[int64](w, 0, 10, 100, 250, 500, 1000, 1700, 3000)})
	}
	if w.chance(0.8) {
		requests = append(requests, datasets.Quantity{Name: datasets.Memory, Amount: pick[int64](w, 0, 64, 300, 1024, 2500, 6000) * mebibyte})
	}
	return requests
}

func (w *world) requests() datasets.Resources {
	requests := w.computeRequests()
	for _, q := range (datasets.Resources{{Name: datasets.EphemeralStorage, Amount: 8 * gibibyte}, {Name: gpu, Amount: 1}, {Name: hugePages, Amount: 256 * mebibyte}}) {
		if w.uses(0.08) {
			q.Amount *= w.rand.Int64N(3)
			requests = append(requests, q)
		}
	}
	return datasets.ResourcesOf(requests.List())
}

// edited returns a running pod's shape after it is relabelled or while it is resized.
func (w *world) edited(s datasets.Shape) datasets.Shape {
	if w.chance(0.3) {
		s.Labels = w.shapeLabels()
		return s
	}
	resize := func(a *datasets.Allocation) {
		a.Actual, a.Allocated = pick(w, a.Requests, w.computeRequests()), pick(w, a.Requests, w.computeRequests())
	}
	s.Containers, s.ResizeInfeasible = slices.Clone(s.Containers), w.chance(0.25)
	for i := range s.Containers {
		if c := &s.Containers[i]; (c.Sidecar || !c.Init) && (s.ResizeInfeasible || w.chance(0.7)) {
			resize(&c.Allocation)
		}
	}
	if len(s.PodLevel.Requests) > 0 {
		resize(&s.PodLevel)
	}
	return s
}

func (w *world) toleration() datasets.Toleration {
	t := datasets.Toleration{Key: pick(w, "", "dedicated", "spot", "sla", v1.TaintNodeUnschedulable), Operator: "Exists", Effect: pick(w, "", "", "NoSchedule", "NoExecute", "PreferNoSchedule")}
	if t.Key != "" && w.chance(0.5) {
		t.Operator, t.Value = pick(w, "", "Equal"), pick(w, "", "yes")
	}
	return t
}

func (w *world) podTerm(own datasets.Labels) datasets.PodTerm {
	term := datasets.PodTerm{Anti: w.chance(0.55), Weight: pick[int32](w, 0, 0, 1, 30, 100), TopologyKey: pick(w, topologyKeys...), Selector: w.peers(own)}
	if w.chance(0.2) {
		term.Namespaces = w.subset(namespaces[1:]...)
	}
	if w.chance(0.25) {
		term.NamespaceSelector = w.selector(teamLabels)
	}
	return term
}

// spread has at most one constraint for each key and action, as the API demands.
func (w *world) spread(p float64, selector func() *datasets.Selector) (constraints []datasets.Spread) {
	for i := range 2 * len(topologyKeys) {
		if !w.uses(p) {
			continue
		}
		c := datasets.Spread{
			TopologyKey: topologyKeys[i/2], Soft: i%2 == 1, MaxSkew: pick[int32](w, 1, 1, 2, 5), Selector: selector(),
			IgnoreAffinity: w.chance(0.2), HonorTaints: w.chance(0.3),
		}
		if !c.Soft && w.chance(0.2) {
			c.MinDomains = pick[int32](w, 1, 3, 5)
		}
		if c.Selector != nil && w.chance(0.2) && !slices.ContainsFunc(c.Selector.Requirements, func(r datasets.Requirement) bool { return r.Key == "tier" }) {
			c.MatchLabelKeys = []string{"tier"}
		}
		constraints = append(constraints, c)
	}
	return constraints
}
