package timeline

import (
	"reflect"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest/internal/record"
)

// addRow appends a version of an object to its table. value is one of the object's bodies.
func (b *builder) addRow(value any, object datasets.Object) (datasets.ChangeKind, int32) {
	t := b.trace
	switch row := value.(type) {
	case *datasets.Namespace:
		return datasets.NamespaceSet, appendRow(&t.Namespaces, row, object)
	case *datasets.Service:
		return datasets.ServiceSet, appendRow(&t.Services, row, object)
	case *datasets.Controller:
		ref := appendRow(&t.Controllers, row, object)
		t.Controllers[ref].Kind = row.Kind // which is part of its name
		return datasets.ControllerSet, ref
	case *datasets.Budget:
		return datasets.BudgetSet, appendRow(&t.Budgets, row, object)
	case *datasets.PriorityClass:
		ref := appendRow(&t.PriorityClasses, row, object)
		if !object.Deleted {
			b.shapes.noteClass(t.PriorityClasses[ref])
		}
		return datasets.PriorityClassSet, ref
	case *datasets.Volume:
		return datasets.VolumeSet, appendRow(&t.Volumes, row, object)
	case *datasets.Claim:
		return datasets.ClaimSet, appendRow(&t.Claims, row, object)
	case *datasets.StorageClass:
		return datasets.StorageClassSet, appendRow(&t.StorageClasses, row, object)
	case *datasets.CSINode:
		return datasets.CSINodeSet, appendRow(&t.CSINodes, row, object)
	case *datasets.CSIDriver:
		return datasets.CSIDriverSet, appendRow(&t.CSIDrivers, row, object)
	}
	return datasets.CapacitySet, appendRow(&t.Capacities, value.(*datasets.StorageCapacity), object)
}

// appendRow appends a row, all of whose types embed datasets.Object first.
func appendRow[T any](table *[]T, value *T, object datasets.Object) int32 {
	if object.Deleted {
		value = new(T)
	}
	*table = append(*table, *value)
	*reflect.ValueOf(&(*table)[len(*table)-1]).Elem().Field(0).Addr().Interface().(*datasets.Object) = object
	return int32(len(*table) - 1)
}

func (b *builder) tellRow(l *life) {
	first := l.firstBody()
	if first == nil {
		return
	}
	value := first.Body
	emit := func(c datasets.Change, deleted bool) {
		c.Kind, c.Ref = b.addRow(value, datasets.Object{Namespace: l.Namespace, Name: l.Name.Name, UID: l.uid, Deleted: deleted})
		b.changes = append(b.changes, c)
	}
	if first.Origin != record.Snapshot && first != l.creation {
		value = rewound(first)
	}
	emit(l.arrival(0, b.earliest), false)
	for _, w := range l.logged {
		switch {
		case removes(w) && (w.Verb != record.Sweep || !first.Held):
			emit(logged(0, w), true)
			return
		case w.Whole() && w != l.creation && w.Body != value && !reflect.DeepEqual(w.Body, value):
			value = w.Body
			emit(logged(0, w), false)
		}
	}
	if at, ok := b.replaced(l); ok {
		emit(inferred(0, at), true)
	}
}

// rewound returns an object as it was before the write in which it is first seen, as far as that
// is plain. A claim that is first seen at its deletion was usable until then.
func rewound(w *record.Write) any {
	switch row := w.Body.(type) {
	case *datasets.Claim:
		before := *row
		before.Terminating = row.Terminating && w.Verb < record.Delete
		if w.Agent.Actor == datasets.Scheduler {
			before.SelectedNode = ""
		}
		return &before
	case *datasets.Volume:
		before := *row
		before.Terminating = row.Terminating && w.Verb < record.Delete
		if w.Agent.Actor == datasets.Scheduler {
			before.ClaimNamespace, before.ClaimName, before.ClaimUID = "", "", ""
		}
		return &before
	}
	return w.Body
}

// tellAutoscaler follows the autoscaler's status, which it writes at the end of every loop.
func (b *builder) tellAutoscaler(l *life) {
	setGroups := func(c datasets.Change, w *record.Write) {
		status, ok := w.Body.(*record.AutoscalerStatus)
		for i := 0; ok && i < len(status.Groups); i++ {
			if group := status.Groups[i]; b.groups[group.Name] != group {
				b.groups[group.Name] = group
				c.Ref, c.Actor, b.trace.NodeGroups = int32(len(b.trace.NodeGroups)), datasets.Autoscaler, append(b.trace.NodeGroups, group)
				b.changes = append(b.changes, c)
			}
		}
	}
	if first := l.firstBody(); first != nil {
		setGroups(l.arrival(datasets.NodeGroupSet, b.earliest), first)
	}
	for _, w := range l.logged {
		if w.Verb == record.Update {
			setGroups(logged(datasets.NodeGroupSet, w), w)
			c := logged(datasets.AutoscalerLooped, w)
			c.Actor = datasets.Autoscaler
			b.changes = append(b.changes, c)
		}
	}
}
