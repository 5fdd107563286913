package autoscale

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay"
)

// An Outfitter runs DaemonSets on the nodes of a simulation that the record does not speak for.
type Outfitter struct {
	history   *History
	s         *replay.Simulation
	probe     *scheduler.Sketch
	installed map[string]bool // by UID
}

// Outfitter returns one for a simulation, whether or not that has an autoscaler.
func (h *History) Outfitter(s *replay.Simulation) Outfitter {
	return Outfitter{h, s, s.Scheduler.Sketch(0), map[string]bool{}}
}

// Furnish gives a node a pod of each DaemonSet that wants one there and has none.
func (o Outfitter) Furnish(node *scheduler.Node) {
	for _, d := range o.history.daemons {
		origin := o.history.podAt(d, o.s.Now())
		if origin != datasets.None && !slices.ContainsFunc(node.Pods, d.owns) && o.probe.Wants(&o.history.trace.Pods[origin], node) {
			o.install(origin, d.owner.Name, node)
		}
	}
}

func (d *daemon) owns(pod *scheduler.Pod) bool { return pod.Template.Shape.Owner == d.owner }

// install gives a node a pod like a recorded one. Two simulations give it the same UID.
func (o Outfitter) install(origin datasets.PodID, name string, node *scheduler.Node) {
	record := o.history.trace.Pods[origin]
	record.UID, record.Name, record.Pin = record.UID+"~"+node.Name, name+"-"+node.Name, node.ID
	if !o.installed[record.UID] {
		o.installed[record.UID] = true
		o.s.Install(&record, origin)
	}
}

// Follow has the DaemonSets that come and go within the window do so on the nodes that pass a test.
func (o Outfitter) Follow(unrecorded func(*scheduler.Node) bool) {
	onEach := func(at datasets.Time, act func(*scheduler.Node)) {
		if at <= o.s.Now() {
			return
		}
		o.s.At(at, func() {
			for _, node := range slices.Collect(o.s.Cluster.Nodes()) {
				if unrecorded(node) {
					act(node)
				}
			}
		})
	}
	for _, d := range o.history.daemons {
		onEach(d.since, o.Furnish)
		onEach(d.until, func(node *scheduler.Node) {
			if own := slices.IndexFunc(node.Pods, d.owns); own >= 0 {
				o.s.DeletePod(node.Pods[own])
			}
		})
	}
}
