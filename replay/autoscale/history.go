// Package autoscale runs Cluster Autoscaler inside a simulation. It infers node groups from the
// trace, withholds what the recorded autoscaler did, and plays the cloud for the loops that package
// autoscaler decides: nodes come after a delay, run their DaemonSets, are drained and go.
//
// Karpenter's nodes, and nodes in no group, stay as recorded.
package autoscale

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/autoscaler"
	"github.com/schedlens/schedlens/replay"
)

// longestProvisioning is how long after a request a new node is still taken to answer it.
const longestProvisioning = autoscaler.StartupTime

// A History is what a trace shows of its nodes and its autoscaler. It is read-only.
type History struct {
	trace  *datasets.Trace
	script *replay.Script

	stays   []*stay   // in order of joining
	ofNode  [][]*stay // by NodeID
	stayOf  []int32   // by PodID: for a pod that follows its node, one more than the stay's position
	daemons []*daemon
	// loops are the times at which the autoscaler wrote its status.
	loops     []datasets.Time
	providers []*provider
	// waits are the long spells for which pods that any new node of the right kind would take were unschedulable.
	waits []wait
	// waiting are the pods that the window opens on without a node.
	waiting []datasets.PodID
}

// A stay is one recorded life of a node. A zero time never came.
type stay struct {
	position int
	node     datasets.NodeID
	joined   datasets.Time
	// ready is when it took the form in which it was first used, and state is that form.
	ready datasets.Time
	state *datasets.NodeState
	// doomed is when the autoscaler began to remove it for good.
	doomed, left datasets.Time
	creator      datasets.Actor
	// awaited says that some pod had been unschedulable shortly before it joined.
	awaited bool
	used    bool
	// firstShape is that of the first pod that it took, and firstWaited when that had first failed.
	firstShape  datasets.ShapeID
	firstWaited datasets.Time
	followers   []datasets.PodID
}

type wait struct {
	shape datasets.ShapeID
	span
}

type span struct{ from, to datasets.Time }

// A daemon is a DaemonSet.
type daemon struct {
	owner        datasets.Owner
	since, until datasets.Time
	// versions has the first pod of each shape that it has had.
	versions []datasets.PodID
}

// Read gathers a trace's history.
func Read(script *replay.Script) *History {
	trace := script.Trace
	h := &History{trace: trace, script: script, ofNode: make([][]*stay, len(trace.Nodes)), stayOf: make([]int32, len(trace.Pods))}
	r := reader{History: h, failed: map[datasets.PodID]datasets.Time{}, byOwner: map[datasets.Owner]*daemon{}}
	for i := range trace.Changes {
		r.read(&trace.Changes[i])
	}
	for _, id := range slices.Sorted(maps.Keys(r.failed)) {
		h.noteWait(id, span{r.failed[id], trace.End})
	}
	h.daemons = slices.DeleteFunc(h.daemons, func(d *daemon) bool { return len(d.versions) == 0 })
	h.readEvents()
	return h
}

type reader struct {
	*History
	// failed has the first failure of each pod that is unschedulable now, and cleared is when it was last emptied.
	failed  map[datasets.PodID]datasets.Time
	cleared datasets.Time
	byOwner map[datasets.Owner]*daemon
}

func (h *History) inWindow(at datasets.Time) bool { return h.trace.Logged && at >= h.trace.Start }

func (r *reader) read(c *datasets.Change) {
	switch c.Kind {
	case datasets.NodeSet:
		r.setNode(c, &r.trace.NodeStates[c.Ref])
	case datasets.NodeRemoved:
		if st := r.stayAt(c.Node, c.At); st != nil && st.left == 0 {
			st.left = c.At
		}
	case datasets.PodCreated:
		r.createPod(c)
		// The failures that came before the window are not on record.
		if bound := r.script.Lives[c.Pod].Bound; !r.inWindow(c.At) && (bound == 0 || r.inWindow(bound)) {
			r.waiting = append(r.waiting, c.Pod)
			r.beginWait(c)
		}
	case datasets.PodFailed:
		r.beginWait(c)
	case datasets.PodBound, datasets.PodGone:
		r.endWait(c)
	case datasets.ControllerSet:
		if controller := &r.trace.Controllers[c.Ref]; controller.Kind == "DaemonSet" {
			if d := r.daemon(datasets.Owner{Kind: controller.Kind, Name: controller.Name, UID: controller.UID}, c.At); controller.Deleted {
				d.until = c.At
			}
		}
	case datasets.NodeGroupSet:
		r.readStatus(c.At, &r.trace.NodeGroups[c.Ref])
	case datasets.AutoscalerLooped:
		r.loops = append(r.loops, c.At)
	}
}

// stayAt returns the latest stay of a node that had begun by a time, or nil.
func (h *History) stayAt(node datasets.NodeID, at datasets.Time) *stay {
	for _, st := range slices.Backward(h.staysOf(node)) {
		if st.joined <= at {
			return st
		}
	}
	return nil
}

func (h *History) staysOf(node datasets.NodeID) []*stay {
	if int(node) < len(h.ofNode) {
		return h.ofNode[node]
	}
	return nil
}

func (r *reader) setNode(c *datasets.Change, state *datasets.NodeState) {
	st := r.stayAt(c.Node, c.At)
	if st == nil || st.left != 0 {
		st = &stay{position: len(r.stays), node: c.Node, joined: c.At, creator: c.Actor}
		st.awaited = len(r.failed) > 0 || r.cleared != 0 && c.At.Sub(r.cleared) < longestProvisioning
		r.stays, r.ofNode[c.Node] = append(r.stays, st), append(r.ofNode[c.Node], st)
	}
	if !autoscaler.HasTaint(state, autoscaler.ToBeDeletedTaint) {
		st.doomed = 0
	} else if st.doomed == 0 {
		st.doomed = c.At
	}
	// A node in a cloud is ready before its devices are advertised and its agents' taints are lifted.
	settling := state.Ready && !st.used && c.At.Sub(st.joined) < longestProvisioning
	if st.ready != 0 && !settling && r.inWindow(c.At) {
		return
	}
	fresh := autoscaler.AsNew(state)
	if state.Ready && (st.ready == 0 || !slices.Equal(fresh.Taints, st.state.Taints) || !slices.Equal(fresh.Allocatable, st.state.Allocatable)) {
		st.ready = c.At
	}
	st.state = fresh
}

func (r *reader) createPod(c *datasets.Change) {
	pod := &r.trace.Pods[c.Pod]
	if pod.Shape == datasets.None || !autoscaler.FollowsNode(&r.trace.Shapes[pod.Shape]) {
		return
	}
	if node := max(pod.Pin, r.script.Lives[c.Pod].Node); node != datasets.None {
		if st := r.stayAt(node, c.At); st != nil {
			st.followers, r.stayOf[c.Pod] = append(st.followers, c.Pod), int32(st.position+1)
		}
	}
	if shape := &r.trace.Shapes[pod.Shape]; autoscaler.IsDaemon(shape) {
		// One that the log never shows being written was there all along, perhaps without a node to run on.
		d := r.daemon(shape.Owner, 0)
		if !slices.ContainsFunc(d.versions, func(id datasets.PodID) bool { return r.trace.Pods[id].Shape == pod.Shape }) {
			d.versions = append(d.versions, c.Pod)
		}
	}
}

func (r *reader) daemon(owner datasets.Owner, since datasets.Time) *daemon {
	if r.byOwner[owner] == nil {
		r.byOwner[owner] = &daemon{owner: owner, since: since}
		r.daemons = append(r.daemons, r.byOwner[owner])
	}
	return r.byOwner[owner]
}

func (r *reader) beginWait(c *datasets.Change) {
	if _, known := r.failed[c.Pod]; !known && r.trace.Pods[c.Pod].Pin == datasets.None {
		r.failed[c.Pod] = c.At
	}
}

func (r *reader) endWait(c *datasets.Change) {
	since, waited := r.failed[c.Pod]
	if waited {
		delete(r.failed, c.Pod)
		r.cleared = c.At
		r.noteWait(c.Pod, span{since, c.At})
	}
	if c.Kind == datasets.PodBound && r.stayOf[c.Pod] == 0 {
		if st := r.stayAt(c.Node, c.At); st != nil && !st.used {
			st.used, st.firstShape, st.firstWaited = true, r.trace.Pods[c.Pod].Shape, since
		}
	}
}

func (h *History) noteWait(id datasets.PodID, s span) {
	pod := &h.trace.Pods[id]
	if s.to.Sub(s.from) < patience*assumedInterval || pod.Shape == datasets.None || len(pod.Claims) > 0 {
		return
	}
	if shape := &h.trace.Shapes[pod.Shape]; len(shape.PodTerms)+len(shape.Spread) == 0 {
		h.waits = append(h.waits, wait{pod.Shape, s})
	}
}

// podAt returns a pod of the shape that a DaemonSet has at a time, or None if it does not exist then.
func (h *History) podAt(d *daemon, now datasets.Time) datasets.PodID {
	if now < d.since || d.until != 0 && now >= d.until {
		return datasets.None
	}
	for _, id := range slices.Backward(d.versions[1:]) {
		if h.script.Lives[id].Created <= now {
			return id
		}
	}
	return d.versions[0]
}

// daemonsAt returns a pod of each DaemonSet that exists at a time, from a trace whose pods may be edited.
func (h *History) daemonsAt(now datasets.Time, trace *datasets.Trace) (pods []*datasets.Pod) {
	for _, d := range h.daemons {
		if id := h.podAt(d, now); id != datasets.None {
			pods = append(pods, &trace.Pods[id])
		}
	}
	return pods
}

// followersAt returns the recorded pods that a stay had, as its own, at a time.
func (h *History) followersAt(st *stay, at datasets.Time) []datasets.PodID {
	return slices.DeleteFunc(slices.Clone(st.followers), func(id datasets.PodID) bool {
		life := &h.script.Lives[id]
		return life.Created > at || cmp.Or(life.Stopped, life.Freed, autoscaler.Never) <= at || h.script.Replica(id) != id
	})
}

// interval returns the commonest time between recorded loops, in whole seconds, or 0. Shorter gaps
// are loops that something other than the clock started.
func (h *History) interval() (commonest time.Duration) {
	counts := map[time.Duration]int{}
	for i := 1; i < len(h.loops); i++ {
		if gap := h.loops[i].Sub(h.loops[i-1]).Truncate(time.Second); gap > 0 {
			if counts[gap]++; counts[gap] > counts[commonest] {
				commonest = gap
			}
		}
	}
	return commonest
}
