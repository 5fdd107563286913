package shadow

import (
	"time"

	"github.com/schedlens/schedlens/datasets"
)

// A write reaches the scheduler's cache some time after it commits, and a decision reaches the API
// server some time after it is made. Both delays follow the server's load, which the log shows as
// the time that requests took. The constants were fitted to real schedulers' own logs.
const (
	// leastLag is the two delays together on an idle control plane.
	leastLag = 4 * time.Millisecond
	// A pod that waited for its first attempt met a backlog, which adds a share of that wait.
	backlogShare, mostBacklogLag = 0.2, 30 * time.Millisecond
	// retryShare is how much of the load a retry lags by. The change that woke the pod came first.
	retryShare = 0.5
	// neighbours is how many changes on either side help to date a commit.
	neighbours = 32
)

// findHorizons estimates, for each decision, the latest commit that the scheduler had heard of.
func findHorizons(changes []datasets.Change, decisions []decision) {
	var load time.Duration
	for i := range decisions {
		d := &decisions[i]
		load = (load + took(&changes[d.write])) / 2
		if d.arrival == datasets.None {
			d.horizon = d.at.Add(-time.Duration(retryShare * float64(load)))
			continue
		}
		arrival := &changes[d.arrival]
		arrived := arrival.At.Add(took(arrival) / 2)
		backlog := min(time.Duration(backlogShare*float64(max(0, d.at.Sub(arrived)))), mostBacklogLag)
		d.horizon = max(arrival.At, d.at.Add(-leastLag-load-took(arrival)/3-backlog))
	}
}

func took(change *datasets.Change) time.Duration {
	return time.Duration(change.Took) * time.Microsecond
}

// saw reports whether a change that was requested before a decision had reached the scheduler.
func (w *walk) saw(d *decision, position int) bool {
	changes := w.trace.Changes
	change, write := &changes[position], &changes[d.write]
	switch {
	case change.At.Add(took(change)) <= d.horizon, change.Inferred, change.Pod == write.Pod:
		return true
	case change.Pod != datasets.None && needsNoWatch(change):
		return true
	case d.arrival == datasets.None && write.Kind == datasets.PodBound && w.nodeAltered(change) == write.Node:
		return true // something made room there since the pod last failed
	case d.arrival != datasets.None && change.Pod != datasets.None && change.Version != 0 && change.Version < changes[d.arrival].Version:
		return true // one watch delivers all pods in order, and it had delivered this one
	}
	return change.At <= d.horizon && committed(changes, position) <= d.horizon
}

// needsNoWatch reports whether a change to a pod is the scheduler's own doing, or tells it nothing
// that bears on other pods.
func needsNoWatch(change *datasets.Change) bool {
	return change.Actor == datasets.Scheduler && !change.Kind.Stops() && change.Kind != datasets.PodGone ||
		change.Kind == datasets.PodCreated && change.Node == datasets.None
}

// nodeAltered returns the node that a change edits or frees room on, or None.
func (w *walk) nodeAltered(change *datasets.Change) datasets.NodeID {
	switch {
	case change.Kind == datasets.NodeSet, change.Kind == datasets.NodeRemoved:
		return change.Node
	case freesRoom(change) && w.script.Lives[change.Pod].Freed == change.At:
		return w.script.Lives[change.Pod].Node
	}
	return datasets.None
}

func freesRoom(change *datasets.Change) bool {
	return change.Kind == datasets.PodFinished || change.Kind == datasets.PodGone
}

// committed estimates when a change was stored: halfway through its request, as narrowed by the
// requests around it, whose resource versions give the order of their commits.
func committed(changes []datasets.Change, position int) datasets.Time {
	change := &changes[position]
	earliest, latest := change.At, change.At.Add(took(change))
	if change.Version != 0 {
		for i := max(0, position-neighbours); i < min(len(changes), position+neighbours); i++ {
			if other := &changes[i]; other.Version > change.Version {
				latest = min(latest, other.At.Add(took(other)))
			} else if other.Version != 0 {
				earliest = max(earliest, other.At)
			}
		}
	}
	return earliest + (latest-earliest)/2
}
