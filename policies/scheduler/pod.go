package scheduler

import (
	"cmp"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/devices"
)

// A Pod is one pod that the scheduler can see: pending, or bound and not yet finished. Only the
// Cluster changes its fields. Those that a walk over a node's pods reads come first.
type Pod struct {
	Template  *Template
	Node      *Node         // nil while pending
	Started   datasets.Time // zero until the kubelet starts it
	placement int64         // how many placements came before this one
	priority  int32
	// Terminating pods still hold their room. Preempted says that the scheduler stopped it.
	Terminating, Preempted bool
	// Readiness counts once it has started.
	Readiness     Readiness
	everNominated bool
	// Expendable settles the order of victims that are equal in priority and start, which upstream leaves to chance: the
	// higher goes first. It may be set before the pod is first placed.
	Expendable   uint16
	templateSlot int32 // its position in Template.placed

	ID datasets.PodID
	// Pin starts as Record.Pin, and may be set before the pod is first scheduled.
	Pin    datasets.NodeID
	Record *datasets.Pod
	claims *devices.Pod // nil unless it uses devices
	// Luck is the pod's share of every tie-break. It starts as its ID, and may be set so that a
	// made-up pod draws the same lots in two simulations.
	Luck    uint64
	Created datasets.Time
	// copied are the labels that it got from its node.
	copied datasets.Labels
}

// Readiness is what a kubelet reports of a pod that it has started.
type Readiness uint8

// A started pod is ready unless it is known not to be.
const (
	Ready Readiness = iota
	Unready
	// StillPending is not ready either, and has yet to leave the phase Pending.
	StillPending
)

// Ready reports whether the pod serves, which is what a budget calls healthy.
func (p *Pod) Ready() bool { return p.Started != 0 && p.Readiness == Ready && !p.Terminating }

// Priority is the pod's priority.
func (p *Pod) Priority() int32 { return p.priority }

// labels returns all of a pod's labels. Its template has only the identity labels that the trace's
// own selectors ask about.
func (p *Pod) labels() datasets.Labels {
	labels := p.Template.Shape.Labels
	for _, l := range p.Record.Labels {
		labels = labels.With(l.Key, l.Value)
	}
	return labels
}

// NewPod adds a pending pod of the given shape.
func (c *Cluster) NewPod(id datasets.PodID, record *datasets.Pod, shape datasets.ShapeID, created datasets.Time) *Pod {
	p := new(Pod)
	c.InitPod(p, id, record, shape, created)
	return p
}

// InitPod is NewPod in memory that the caller has, so that it can keep the pod beside what else it knows of it.
func (c *Cluster) InitPod(p *Pod, id datasets.PodID, record *datasets.Pod, shape datasets.ShapeID, created datasets.Time) {
	p.ID, p.Luck, p.Record, p.Pin, p.Created = id, uint64(id), record, record.Pin, created
	p.Template, p.priority = c.templates.of(shape, record.Labels), c.trace.Shapes[shape].Priority
	c.countPod(p, 1)
	c.claimsOf(p) // they are made from the templates as those are now
}

// Place binds a pending pod to a node, which need not exist.
func (c *Cluster) Place(p *Pod, id datasets.NodeID) {
	node := c.Node(id)
	p.Node, p.placement = node, c.placed
	node.Pods = append(node.Pods, p)
	c.count(p, 1)
	c.placed++
	if c.claimsOf(p) != nil {
		c.devices.Place(p.claims, node.forDevices())
	}
}

// Unplace makes a bound pod pending again, so that a caller can try placements out.
func (c *Cluster) Unplace(p *Pod) {
	c.count(p, -1)
	p.Node.Pods = without(p.Node.Pods, p)
	p.Node = nil
	if p.claims != nil {
		c.devices.Release(p.claims, true)
	}
}

// Start records when the kubelet started a bound pod.
func (c *Cluster) Start(p *Pod, at datasets.Time) {
	c.countPod(p, -1)
	p.Started = at
	c.countPod(p, 1)
	if p.Node != nil && p.Node.State != nil {
		p.Node.unrank()
		c.touch(p.Node)
	}
}

// SetReadiness records whether a pod passes its probes.
func (c *Cluster) SetReadiness(p *Pod, readiness Readiness) {
	c.countPod(p, -1)
	p.Readiness = readiness
	c.countPod(p, 1)
	if p.Node != nil {
		p.Node.Version++
	}
}

// Terminate marks a pod as asked to stop.
func (c *Cluster) Terminate(p *Pod, preempted bool) {
	counted := p.Node != nil && p.Node.slot != noSlot
	c.countPod(p, -1)
	if counted {
		c.tallies.count(p, -1)
	}
	p.Terminating, p.Preempted = true, p.Preempted || preempted
	c.countPod(p, 1)
	if counted {
		c.tallies.count(p, 1)
		c.touch(p.Node)
	}
}

// Reshape gives a pod new labels, tolerations, gates or requests.
func (c *Cluster) Reshape(p *Pod, shape datasets.ShapeID) {
	if p.Node == nil {
		p.copied = nil
	}
	template := c.templates.of(shape, slices.Concat(p.Record.Labels, p.copied))
	if p.Node == nil && (len(template.Shape.ResourceClaims) == 0 || !slices.Equal(template.Shape.ResourceClaims, p.Template.Shape.ResourceClaims)) {
		p.claims = nil
	}
	c.setTemplate(p, template)
	if p.Node == nil && p.everNominated { // the room that it holds may have changed
		c.changes.noteAll()
	}
}

// Remove takes a pod out of the cluster for good.
func (c *Cluster) Remove(p *Pod) {
	if p.Node != nil {
		if p.claims != nil {
			c.devices.Release(p.claims, false)
		}
		c.Unplace(p)
	}
	c.countPod(p, -1)
	if t := p.Template; t.present == 0 && len(t.placed) == 0 {
		t.placed, t.demands = nil, nil
	}
}

// setTemplate takes a pod out of every count, and counts it again under a template.
func (c *Cluster) setTemplate(p *Pod, template *Template) {
	if p.everNominated && p.Template != template {
		c.reshapeEpoch++
	}
	c.countPod(p, -1)
	c.count(p, -1)
	p.Template, p.priority = template, template.Shape.Priority
	c.countPod(p, 1)
	c.count(p, 1)
}

// count adds a pod to everything that is kept per node, or with a sign of -1 takes it out.
func (c *Cluster) count(p *Pod, sign int32) {
	if p.Node == nil || p.Node.slot == noSlot {
		return
	}
	p.Template.list(p, sign)
	for _, u := range c.resources.usages {
		u.count(p, sign)
	}
	c.tallies.count(p, sign)
	c.storage.countUser(p, sign)
	c.priorities.add(p.priority, sign)
	p.Node.unrank()
	c.touch(p.Node)
}

// countPod adds a pod to its template's counts, or with a sign of -1 takes it out.
func (c *Cluster) countPod(p *Pod, sign int32) {
	p.Template.countPod(p, sign)
	if c.budgetEpoch == 0 {
		return
	}
	for b := range p.Budgets() {
		c.allowances.touch(b)
	}
}

// priorityCounts has the number of pods of each priority that has any, lowest first.
type priorityCounts []priorityCount

type priorityCount struct{ priority, pods int32 }

func (counts *priorityCounts) add(priority, sign int32) {
	at, found := slices.BinarySearchFunc(*counts, priority, func(c priorityCount, p int32) int { return cmp.Compare(c.priority, p) })
	if !found {
		*counts = slices.Insert(*counts, at, priorityCount{priority: priority})
	}
	(*counts)[at].pods += sign
	if (*counts)[at].pods == 0 {
		*counts = slices.Delete(*counts, at, at+1)
	}
}

func (counts priorityCounts) anyBelow(priority int32) bool {
	return len(counts) > 0 && counts[0].priority < priority
}
