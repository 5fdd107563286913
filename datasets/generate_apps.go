package datasets

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
)

// defaultTolerations are those that an API server adds to every pod.
var defaultTolerations = []Toleration{
	{Key: v1.TaintNodeNotReady, Operator: "Exists", Effect: "NoExecute", Seconds: new(int64(300))},
	{Key: v1.TaintNodeUnreachable, Operator: "Exists", Effect: "NoExecute", Seconds: new(int64(300))},
}

// plainShape is the template of the i-th app of a kind, with no constraints.
func plainShape(kind string, i int, milliCPU, bytes int64) Shape {
	name := fmt.Sprint(kind, "-", i)
	return Shape{
		Namespace: teamName(i), Labels: Labels{{"app", name}},
		SchedulerName: v1.DefaultSchedulerName, GraceSeconds: 30, Tolerations: defaultTolerations,
		Containers: []Container{{
			Image:      "registry.example/" + name + ":1",
			Allocation: Allocation{Requests: Resources{{CPU, milliCPU}, {Memory, bytes}}},
		}},
	}
}

// sizedShape is a plainShape of a common size. It asks for 400m of CPU on average.
func (g *generator) sizedShape(kind string, i int) Shape {
	return plainShape(kind, i, oneOf[int64](g, 50, 100, 200, 250, 300, 500, 800, 1000), oneOf[int64](g, 128, 256, 512, 1024, 2048)*mebibyte)
}

// mixedShape is a sizedShape with one of the constraints that Deployments commonly have.
func (g *generator) mixedShape(i int) Shape {
	s := g.sizedShape("app", i)
	own := SelectorOf(s.Labels)
	switch i % 8 {
	case 0:
		s.Spread = []Spread{{TopologyKey: v1.LabelTopologyZone, MaxSkew: 1, Selector: own}}
	case 1:
		s.Spread = []Spread{{TopologyKey: v1.LabelTopologyZone, MaxSkew: 1, Soft: true, Selector: own}}
	case 2:
		s.Spread = zoneAndHostSpread(own, false)
	case 3:
		s.PodTerms = []PodTerm{{Anti: true, TopologyKey: v1.LabelHostname, Selector: own}}
	case 4:
		s.PodTerms = []PodTerm{{Anti: true, Weight: 100, TopologyKey: v1.LabelHostname, Selector: own}}
	case 5:
		s.NodeSelector = Labels{{poolLabel, oneOf(g, pools...).name}}
	case 6:
		s.PreferredNodes = []NodeTerm{{Weight: 50, Labels: SelectorOf(Labels{{poolLabel, oneOf(g, pools...).name}}).Requirements}}
	}
	return s
}

func zoneAndHostSpread(own *Selector, softZone bool) []Spread {
	return []Spread{
		{TopologyKey: v1.LabelTopologyZone, MaxSkew: 1, Soft: softZone, Selector: own},
		{TopologyKey: v1.LabelHostname, MaxSkew: 1, Soft: true, Selector: own},
	}
}

// An app is a Deployment and its current ReplicaSet.
type app struct {
	template               Shape
	deployment, replicaSet Controller
	shape                  ShapeID
}

// deploy creates a Deployment, its Service and its first ReplicaSet, but no pods.
func (g *generator) deploy(template Shape, replicas int) *app {
	name := template.Labels.Get("app")
	a := &app{template: template, deployment: g.addController("Deployment", name, &template, replicas)}
	setRow(g, ServiceSet, &g.Services, Service{g.object(template.Namespace, name), template.Labels})
	g.revise(a, replicas)
	return a
}

// revise gives an app a new ReplicaSet.
func (g *generator) revise(a *app, replicas int) {
	shape, hash := a.template, fmt.Sprintf("%08x", g.rand.Uint32())
	shape.Labels, shape.Owner = shape.Labels.With("pod-template-hash", hash), a.deployment.asOwner()
	a.replicaSet = g.addController("ReplicaSet", a.deployment.Name+"-"+hash, &shape, replicas)
	a.shape = g.addShape(shape, a.replicaSet.asOwner())
}

// addController creates a controller that selects the template's labels and has its owner.
func (g *generator) addController(kind, name string, template *Shape, replicas int) Controller {
	c := Controller{Object: g.object(template.Namespace, name), Kind: kind, Owner: template.Owner, Selector: SelectorOf(template.Labels), Replicas: int32(replicas)}
	setRow(g, ControllerSet, &g.Controllers, c)
	return c
}

func (g *generator) addShape(shape Shape, owner Owner) ShapeID {
	shape.Owner = owner
	g.Shapes = append(g.Shapes, shape)
	return ShapeID(len(g.Shapes) - 1)
}

func (g *generator) addBudget(a *app) {
	setRow(g, BudgetSet, &g.Budgets, Budget{
		Object: g.object(a.deployment.Namespace, a.deployment.Name), Selector: a.deployment.Selector,
		MaxUnavailable: "25%", Allowed: (a.deployment.Replicas + 3) / 4,
	})
}

// prioritized puts a template in the priority class of that value, which it creates if needed.
func (g *generator) prioritized(s Shape, value int32) Shape {
	s.Priority, s.PriorityClass = value, fmt.Sprint("priority-", value)
	if !slices.ContainsFunc(g.PriorityClasses, func(c PriorityClass) bool { return c.Value == value }) {
		setRow(g, PriorityClassSet, &g.PriorityClasses, PriorityClass{Object: g.object("", s.PriorityClass), Value: value})
	}
	return s
}

func (c *Controller) asOwner() Owner { return Owner{Kind: c.Kind, Name: c.Name, UID: c.UID} }
