package replay

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
)

// A book is a journal opened on its trace.
type book struct {
	entries tape
	// trace has the additions at the ends of its tables, but for the pods.
	trace     *datasets.Trace
	synthetic []*SyntheticPodRow
	remarks   []Remark
}

func (j *Journal) open(recorded *datasets.Trace) (*book, error) {
	if !j.Legible() {
		return nil, errJournal
	}
	t := *recorded
	b := &book{entries: tape{bytes: j.Entries[len(journalHeader):]}, trace: &t}
	t.Shapes, t.Nodes, t.NodeStates = slices.Clip(t.Shapes), slices.Clip(t.Nodes), slices.Clip(t.NodeStates)
	t.Controllers, t.CSINodes = slices.Clip(t.Controllers), slices.Clip(t.CSINodes)
	for _, a := range j.Additions {
		if a.Pod != nil {
			b.synthetic = append(b.synthetic, a.Pod)
		}
		t.Shapes, t.Nodes, t.NodeStates = appendAny(t.Shapes, a.Shape), appendAny(t.Nodes, a.Node), appendAny(t.NodeStates, a.NodeState)
		t.Controllers, t.CSINodes, b.remarks = appendAny(t.Controllers, a.Controller), appendAny(t.CSINodes, a.CSINode), appendAny(b.remarks, a.Remark)
	}
	if slices.ContainsFunc(b.synthetic, func(p *SyntheticPodRow) bool { return !b.nodeOrNone(p.Pin) }) {
		return nil, errJournal
	}
	return b, nil
}

func appendAny[T any](table []T, row *T) []T {
	if row == nil {
		return table
	}
	return append(table, *row)
}

func (b *book) podCount() int { return len(b.trace.Pods) + len(b.synthetic) }

func (b *book) nodeOrNone(id datasets.NodeID) bool {
	return id >= datasets.None && int(id) < len(b.trace.Nodes)
}

func (b *book) record(id datasets.PodID) *datasets.Pod {
	if extra := int(id) - len(b.trace.Pods); extra >= 0 {
		return &b.synthetic[extra].Pod
	}
	return &b.trace.Pods[id]
}

// find returns the pod with a UID, or None.
func (b *book) find(uid string) datasets.PodID {
	for id := range datasets.PodID(b.podCount()) {
		if b.record(id).UID == uid {
			return id
		}
	}
	return datasets.None
}
