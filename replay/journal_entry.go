package replay

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/schedlens/schedlens/datasets"
)

// An entry is one thing that a simulation did to its cluster.
type entry struct {
	at   datasets.Time
	pod  datasets.PodID  // for the deeds before applied
	node datasets.NodeID // or None
	ref  int32           // or None
	// detail is explained with each deed that has one.
	detail uint16
	deed   deed
	// snapshot says that some scheduler looked at the cluster since the entry before.
	snapshot bool
}

type deed uint8

// The deeds. Changing them, or how they are written, needs a new number in journalHeader.
const (
	created     deed = iota // with the shape ref
	reshaped                // to the shape ref
	edited                  // the same, and worth a line in the pod's timeline
	resubmitted             // taken off its node, and given the shape ref
	// attempted has the recorded node that ties go to. Its detail is 1 if it neither bound nor preempted.
	attempted
	volumesBound
	placed // the detail is 1 if it was not the policy's choice
	started
	// stopping has the preemptor in ref. The detail is twice the Loss, plus 1 if the scheduler stopped it.
	stopping
	gone
	nominated
	rivalNominated
	remarked // ref is among the remarks
	// disputed has the DisputeKind as its detail, its Setting as the remark ref, and its Other in place of a node.
	disputed
	applied // a datasets.Change, whose other fields are in the detail
	opened
)

// journalHeader starts the entries. It has what the numbers in them stand for.
var journalHeader = fmt.Sprintln("schedlens journal 1", datasets.ChangeKind(0).Names(), datasets.Actor(0).Names(), Loss(0).Names(), AsVictim, ByAdmission)

func flag(set bool) uint16 {
	if set {
		return 1
	}
	return 0
}

func changeEntry(c *datasets.Change) entry {
	return entry{deed: applied, node: c.Node, ref: c.Ref, detail: uint16(c.Kind)<<8 | uint16(c.Actor)<<1 | flag(c.Inferred)}
}

func (e *entry) change() datasets.Change {
	return datasets.Change{
		At: e.at, Pod: datasets.None, Node: e.node, Ref: e.ref,
		Kind: datasets.ChangeKind(e.detail >> 8), Actor: datasets.Actor(e.detail >> 1 & 0x7f), Inferred: e.detail&1 != 0,
	}
}

// A tape holds a week's twenty million entries in about seven bytes each. Each has a head of 16 bits,
// and then four numbers without their leading zero bytes: the time since the entry before, the pod, the
// node, and ref with detail. Unlike varints, these are read without a branch, in a third of the time.
type tape struct {
	bytes []byte
	// at is the time of the latest entry, and newest the pod created last, which others are counted from.
	at     datasets.Time
	newest datasets.PodID
}

// The head has the deed, the snapshot and the numbers' lengths at these bits. The node's is in pairs of bytes.
const snapshotBit, timeBits, podBits, nodeBits, refBits = 4, 5, 8, 11, 13

// leader is the blank end of a tape, which is longer than any entry.
const leader = 32

func (t *tape) write(e *entry) {
	t.bytes = slices.Grow(t.bytes, leader)
	b, at := t.bytes[len(t.bytes):][:leader], 2
	put := func(number uint64, unit int) uint16 {
		binary.LittleEndian.PutUint64(b[at:], number)
		length := (bits.Len64(number) + 8*unit - 1) / (8 * unit)
		at += length * unit
		return uint16(length)
	}
	var step int32
	if e.deed < applied {
		step = int32(e.pod - t.newest)
	}
	head := uint16(e.deed) | flag(e.snapshot)<<snapshotBit
	head |= put(uint64(e.at-t.at), 1) << timeBits
	head |= put(uint64(uint32(step<<1^step>>31)), 1) << podBits
	head |= put(uint64(e.node+1), 2) << nodeBits
	head |= put(uint64(e.detail)<<32|uint64(e.ref+1), 1) << refBits
	binary.LittleEndian.PutUint16(b, head)
	if t.bytes, t.at = t.bytes[:len(t.bytes)+at], e.at; e.deed == created {
		t.newest = e.pod
	}
}

// sealed returns what was written, ready to be read.
func (t *tape) sealed() []byte { return append(t.bytes, make([]byte, leader)...) }

// read takes the next entry off the tape, or returns false at its end.
func (t *tape) read(e *entry) bool {
	if len(t.bytes) <= leader {
		return false
	}
	b, at := t.bytes[:leader], uint(2)
	take := func(length uint) uint64 {
		number := binary.LittleEndian.Uint64(b[at:]) & (1<<(8*length) - 1)
		at += length
		return number
	}
	head := uint(binary.LittleEndian.Uint16(b))
	t.at += datasets.Time(take(head >> timeBits & 7))
	step := uint32(take(head >> podBits & 7))
	e.at, e.deed, e.snapshot = t.at, deed(head&0xf), head>>snapshotBit&1 != 0
	e.pod, e.node = t.newest+datasets.PodID(step>>1^-(step&1)), datasets.NodeID(take(head>>nodeBits&3*2))-1
	rest := take(head >> refBits)
	e.detail, e.ref = uint16(rest>>32), int32(rest)-1
	if t.bytes = t.bytes[at:]; e.deed == created {
		t.newest = e.pod
	}
	return true
}
