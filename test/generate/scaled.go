package generate

import (
	"fmt"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
)

const podsPerWorkload = 4

// A scaled cluster has N workloads of four pods on N/10 nodes, and one more count that grows with N.
type scaled struct {
	*generator
	workloads int
	// groups is the number of node groups, and milliCPU what each pod asks of its 16 cores.
	groups   int
	milliCPU int64
}

// dimensions each build a cluster in which one count grows with the workloads.
var dimensions = map[string]func(*scaled){
	"workloads": func(s *scaled) { s.pending(nil) },
	"namespaces": func(s *scaled) {
		s.pending(func(i int, shape *datasets.Shape) { shape.Namespace = fmt.Sprint("space-", i) })
	},
	"priorities": func(s *scaled) { s.pending(func(i int, shape *datasets.Shape) { shape.Priority = int32(i) }) },
	"services": func(s *scaled) {
		s.pending(func(_ int, shape *datasets.Shape) {
			setRow(s.generator, datasets.ServiceSet, &s.Services, datasets.Service{Object: s.object(shape.Namespace, shape.Owner.Name), Selector: shape.Labels})
		})
	},
	"spread": func(s *scaled) {
		s.pending(func(_ int, shape *datasets.Shape) {
			shape.Spread = []datasets.Spread{{TopologyKey: v1.LabelTopologyZone, MaxSkew: 1, Selector: datasets.SelectorOf(shape.Labels)}}
		})
	},
	"anti-affinity": func(s *scaled) { s.pending(repelling("In", 0)) },
	"not-in":        func(s *scaled) { s.pending(repelling("NotIn", 10)) },
	"host-ports": func(s *scaled) {
		s.pending(func(i int, shape *datasets.Shape) {
			shape.Containers[0].HostPorts = []datasets.HostPort{{Port: int32(1 + i%65535)}}
		})
	},
	"selectors": func(s *scaled) {
		s.groups = s.workloads / 50
		s.pending(s.inGroup)
	},
	"budgets":       (*scaled).budgets,
	"local-volumes": (*scaled).localVolumes,
	"rollout":       (*scaled).rollout,
	"scale-up": func(s *scaled) {
		s.groups, s.milliCPU = s.workloads/50, 600
		s.pending(nil)
	},
	"scale-up-by-group": func(s *scaled) {
		s.groups, s.milliCPU = s.workloads/50, 600
		s.pending(s.inGroup)
	},
	"scale-down": func(s *scaled) {
		s.groups, s.milliCPU = s.workloads/50, 100
		s.pending(nil)
	},
}

// Dimensions lists the names that Scaled takes.
func Dimensions() []string { return slices.Sorted(maps.Keys(dimensions)) }

// Scaled returns a snapshot with so many workloads, at least 50, whose pods are pending, or the log of a rollout of as many pods.
func Scaled(dimension string, workloads int) *datasets.Trace {
	g := newGenerator(dimension, 1)
	g.Logged, g.nodes = false, workloads/10
	dimensions[dimension](&scaled{generator: g, workloads: workloads, groups: 1, milliCPU: 300})
	g.End = max(g.Start, g.now)
	return g.Trace
}

// rollout has all the pods in one Deployment, which replaces them one at a time.
func (s *scaled) rollout() {
	replicas := s.workloads * podsPerWorkload
	s.Logged, s.specified, s.pods = true, true, 2*replicas+1
	s.addNodes()
	h := &history{cluster: newCluster(s.generator)}
	for _, node := range s.NodeStates {
		h.open(node)
	}
	only := &service{app: h.deploy(plainShape("app", 0, s.milliCPU, gibibyte), replicas)}
	for range replicas {
		h.grow(only)
	}
	h.advance(s.Start.Add(time.Minute))
	h.rollOut(only)
	h.advance(s.now.Add(time.Duration(replicas) * 4 * time.Second))
}

func (s *scaled) addNodes() {
	size := datasets.Resources{{Name: datasets.CPU, Amount: 16_000}, {Name: datasets.Memory, Amount: 64 * gibibyte}, {Name: datasets.PodCount, Amount: 110}}
	for i := range s.nodes {
		name := fmt.Sprint("node-", i)
		s.Nodes = append(s.Nodes, datasets.Node{Name: name})
		s.setNode(datasets.NodeState{Node: datasets.NodeID(i), UID: s.uid(), Ready: true, Capacity: size, Allocatable: size, Labels: datasets.LabelsOf(map[string]string{
			v1.LabelHostname: name, poolLabel: fmt.Sprint("group-", i%s.groups), v1.LabelTopologyZone: fmt.Sprint("zone-", i%s.groups%3),
		})})
	}
}

// addWorkloads adds a ReplicaSet for each workload, and calls created with each of its pods.
func (s *scaled) addWorkloads(prefix string, count int, edit func(int, *datasets.Shape), created func(datasets.PodID)) {
	for i := range count {
		name := fmt.Sprint(prefix, i)
		shape := datasets.Shape{
			Namespace: "apps", Labels: datasets.Labels{{Key: "app", Value: name}}, Owner: datasets.Owner{Kind: "ReplicaSet", Name: name, UID: s.uid()}, GraceSeconds: 1,
			Containers: []datasets.Container{{Allocation: datasets.Allocation{Requests: datasets.Resources{{Name: datasets.CPU, Amount: s.milliCPU}}}}},
		}
		if edit != nil {
			edit(i, &shape)
		}
		setRow(s.generator, datasets.ControllerSet, &s.Controllers, datasets.Controller{
			Object: datasets.Object{Namespace: shape.Namespace, Name: name, UID: shape.Owner.UID}, Kind: "ReplicaSet",
			Selector: datasets.SelectorOf(shape.Labels), Replicas: podsPerWorkload,
		})
		s.Shapes = append(s.Shapes, shape)
		for range podsPerWorkload {
			if pod := s.addPod(datasets.ShapeID(len(s.Shapes)-1), datasets.None); created != nil {
				created(pod)
			}
		}
		s.now = s.now.Add(time.Microsecond)
	}
}

func (s *scaled) pending(edit func(int, *datasets.Shape)) {
	s.addNodes()
	s.addWorkloads("app-", s.workloads, edit, nil)
}

func (s *scaled) inGroup(i int, shape *datasets.Shape) {
	shape.NodeSelector = datasets.Labels{{Key: poolLabel, Value: fmt.Sprint("group-", i%s.groups)}}
}

func repelling(operator string, weight int32) func(int, *datasets.Shape) {
	return func(_ int, shape *datasets.Shape) {
		selector := &datasets.Selector{Requirements: []datasets.Requirement{{Key: "app", Operator: operator, Values: []string{shape.Owner.Name}}}}
		shape.PodTerms = []datasets.PodTerm{{Anti: true, Weight: weight, TopologyKey: v1.LabelHostname, Selector: selector}}
	}
}

// budgets fills the nodes with workloads that each have a budget, and has a quarter as many preempt them.
func (s *scaled) budgets() {
	s.milliCPU = 400
	s.addNodes()
	s.addWorkloads("app-", s.workloads, func(_ int, shape *datasets.Shape) {
		setRow(s.generator, datasets.BudgetSet, &s.Budgets, datasets.Budget{
			Object: s.object(shape.Namespace, shape.Owner.Name), Selector: datasets.SelectorOf(shape.Labels), MaxUnavailable: "1", Allowed: 1,
		})
	}, func(pod datasets.PodID) {
		s.emit(datasets.Change{Kind: datasets.PodBound, Actor: datasets.Scheduler, Pod: pod, Node: datasets.NodeID(int(pod) % s.nodes), Ref: datasets.None})
		s.emit(datasets.Change{Kind: datasets.PodStarted, Actor: datasets.Kubelet, Pod: pod, Node: datasets.None, Ref: datasets.None})
	})
	s.addWorkloads("urgent-", s.workloads/4, func(_ int, shape *datasets.Shape) { shape.Priority = 1000 }, nil)
}

// localVolumes gives each pod a claim that waits for it, and the nodes as many disks between them.
func (s *scaled) localVolumes() {
	s.addNodes()
	setRow(s.generator, datasets.StorageClassSet, &s.StorageClasses, datasets.StorageClass{Object: s.object("", "local"), WaitForConsumer: true})
	s.addWorkloads("app-", s.workloads, nil, func(pod datasets.PodID) {
		name, node := fmt.Sprint("data-", pod), s.Nodes[int(pod)%s.nodes].Name
		setRow(s.generator, datasets.VolumeSet, &s.Volumes, datasets.Volume{
			Object: s.object("", name), Class: "local", Bytes: gibibyte, Phase: string(v1.VolumeAvailable),
			Nodes: []datasets.NodeTerm{{Labels: []datasets.Requirement{{Key: v1.LabelHostname, Operator: "In", Values: []string{node}}}}},
		})
		setRow(s.generator, datasets.ClaimSet, &s.Claims, datasets.Claim{Object: s.object("apps", name), Class: "local", Bytes: gibibyte})
		s.Pods[pod].Claims = []string{name}
	})
}
