package replay

import (
	"bytes"

	"github.com/schedlens/schedlens/datasets"
)

// A Journal is all that one simulation did to its cluster, in order. Recall rebuilds the cluster at
// any decision from it, without the queue, the processes or any other decision.
type Journal struct {
	Entries []byte
	// Additions are what the entries refer to and the trace lacks.
	Additions []Addition
}

// An Addition has one of its fields set. Those of a kind continue the trace's table of that kind.
type Addition struct {
	Pod        *SyntheticPodRow     `parquet:"pod"`
	Shape      *datasets.Shape      `parquet:"shape"`
	Node       *datasets.Node       `parquet:"node"`
	NodeState  *datasets.NodeState  `parquet:"node_state"`
	Controller *datasets.Controller `parquet:"controller"`
	CSINode    *datasets.CSINode    `parquet:"csi_node"`
	Remark     *Remark              `parquet:"remark"`
}

// A SyntheticPodRow is a pod that is not in the record.
type SyntheticPodRow struct {
	datasets.Pod
	Luck uint64 `parquet:"luck"`
}

// A Remark is a line that a process added to a pod's timeline or, without a kind, a setting's name.
type Remark struct {
	Kind string `parquet:"kind,dict"`
	Text string `parquet:"text,dict"`
}

// Legible reports whether the entries are written as this version writes them. Any journal can be
// made again by simulating, so no other form is read.
func (j *Journal) Legible() bool { return bytes.HasPrefix(j.Entries, []byte(journalHeader)) }

// A diarist keeps a simulation's journal. A nil one does nothing.
type diarist struct {
	s *Simulation
	tape
	additions []Addition
	states    int32
	remarks   map[Remark]int32
	snapshots int64
}

func newDiarist(s *Simulation) *diarist {
	if !s.options.Journal {
		return nil
	}
	const bytesPerChange = 8
	entries := append(make([]byte, 0, len(journalHeader)+bytesPerChange*len(s.Trace.Changes)), journalHeader...)
	return &diarist{s: s, tape: tape{bytes: entries}, states: int32(len(s.Trace.NodeStates)), remarks: map[Remark]int32{}}
}

// note must follow its deed before any scheduler is asked anything.
func (d *diarist) note(e entry) {
	if d == nil {
		return
	}
	snapshots := d.s.Cluster.Snapshots()
	e.at, e.snapshot, d.snapshots = d.s.now, snapshots != d.snapshots, snapshots
	d.write(&e)
}

func (d *diarist) notePod(what deed, p *pod) { d.noteNode(what, p, datasets.None) }

func (d *diarist) noteNode(what deed, p *pod, node datasets.NodeID) {
	d.note(entry{deed: what, pod: p.ID, node: node, ref: datasets.None})
}

func (d *diarist) noteShape(what deed, p *pod) {
	d.note(entry{deed: what, pod: p.ID, node: datasets.None, ref: int32(p.Template.ShapeID)})
}

// noteState follows a node being given a state, which may be the trace's at ref.
func (d *diarist) noteState(id datasets.NodeID, state *datasets.NodeState, ref int32) {
	if d != nil && (ref == datasets.None || state != &d.s.Trace.NodeStates[ref]) {
		ref = d.states
		d.states++
		d.add(Addition{NodeState: state})
	}
	d.note(changeEntry(&datasets.Change{Kind: datasets.NodeSet, Node: id, Ref: ref}))
}

func (d *diarist) noteRemark(id datasets.PodID, remark Remark) {
	if d != nil {
		d.note(entry{deed: remarked, pod: id, node: datasets.None, ref: d.refOf(remark)})
	}
}

func (d *diarist) noteDispute(id datasets.PodID, dispute *Dispute) {
	if d != nil {
		d.note(entry{deed: disputed, pod: id, node: datasets.NodeID(dispute.Other), ref: d.refOf(Remark{Text: dispute.Setting}), detail: uint16(dispute.Kind)})
	}
}

func (d *diarist) refOf(remark Remark) int32 {
	ref, known := d.remarks[remark]
	if !known {
		ref = int32(len(d.remarks))
		d.remarks[remark] = ref
		d.add(Addition{Remark: new(remark)})
	}
	return ref
}

func (d *diarist) add(a Addition) {
	if d != nil {
		d.additions = append(d.additions, a)
	}
}

// finish adds the rows by which the simulation's trace is longer than the script's.
func (d *diarist) finish() *Journal {
	if d == nil {
		return nil
	}
	own, recorded := d.s.Trace, d.s.Script.Trace
	for i := len(recorded.Shapes); i < len(own.Shapes); i++ {
		d.add(Addition{Shape: &own.Shapes[i]})
	}
	for i := len(recorded.Controllers); i < len(own.Controllers); i++ {
		d.add(Addition{Controller: &own.Controllers[i]})
	}
	for i := len(recorded.CSINodes); i < len(own.CSINodes); i++ {
		d.add(Addition{CSINode: &own.CSINodes[i]})
	}
	return &Journal{d.sealed(), d.additions}
}
