package timeline

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
)

// A numbering gives rows new IDs in the order in which they are asked for.
type numbering[T any] struct {
	old, rows []T
	ids       []int32 // by old ID, plus one
}

func numberingOf[T any](table []T) *numbering[T] {
	return &numbering[T]{old: table, rows: slices.Grow([]T(nil), len(table)), ids: make([]int32, len(table))}
}

func (n *numbering[T]) id(old int32) int32 {
	if old == datasets.None {
		return old
	}
	if n.ids[old] == 0 {
		n.rows = append(n.rows, n.old[old])
		n.ids[old] = int32(len(n.rows))
	}
	return n.ids[old] - 1
}

// table returns the rows that were asked for.
func (n *numbering[T]) table() []T {
	if len(n.rows) == 0 {
		return nil
	}
	return n.rows
}

// A renumbering moves one table's rows.
type renumbering struct {
	id     func(int32) int32
	finish func()
}

func renumberingOf[T any](table *[]T) renumbering {
	n := numberingOf(*table)
	return renumbering{n.id, func() { *table = n.table() }}
}

// renumber gives t new tables that hold what its changes refer to, in the order they do. It
// rewrites the changes. With allNodes, nodes that no change mentions come last.
func renumber(t *datasets.Trace, allNodes bool) *datasets.Trace {
	pods, nodes := numberingOf(t.Pods), numberingOf(t.Nodes)
	refs := [...]renumbering{
		datasets.PodEdited: renumberingOf(&t.Shapes), datasets.PodFailed: renumberingOf(&t.Messages),
		datasets.NodeSet: renumberingOf(&t.NodeStates), datasets.NamespaceSet: renumberingOf(&t.Namespaces),
		datasets.ServiceSet: renumberingOf(&t.Services), datasets.ControllerSet: renumberingOf(&t.Controllers),
		datasets.BudgetSet: renumberingOf(&t.Budgets), datasets.PriorityClassSet: renumberingOf(&t.PriorityClasses),
		datasets.VolumeSet: renumberingOf(&t.Volumes), datasets.ClaimSet: renumberingOf(&t.Claims),
		datasets.StorageClassSet: renumberingOf(&t.StorageClasses), datasets.CSINodeSet: renumberingOf(&t.CSINodes),
		datasets.CSIDriverSet: renumberingOf(&t.CSIDrivers), datasets.CapacitySet: renumberingOf(&t.Capacities),
		datasets.NodeGroupSet: renumberingOf(&t.NodeGroups), datasets.AutoscalerLooped: {},
	}
	node := func(id *datasets.NodeID) { *id = datasets.NodeID(nodes.id(int32(*id))) }
	for i := range t.Changes {
		c := &t.Changes[i]
		c.Pod = datasets.PodID(pods.id(int32(c.Pod)))
		if node(&c.Node); c.Kind == datasets.PodCreated {
			pod := &pods.rows[c.Pod]
			pod.Shape = datasets.ShapeID(refs[datasets.PodEdited].id(int32(pod.Shape)))
			node(&pod.Pin)
		}
		if refs[c.Kind].id != nil {
			c.Ref = refs[c.Kind].id(c.Ref)
		}
	}
	for _, r := range refs {
		if r.finish != nil {
			r.finish()
		}
	}
	for i := range t.NodeStates {
		node(&t.NodeStates[i].Node)
	}
	for i := 0; allNodes && i < len(t.Nodes); i++ {
		nodes.id(int32(i))
	}
	t.Pods, t.Nodes = pods.table(), nodes.table()
	return t
}
