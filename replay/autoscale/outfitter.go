package autoscale

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay"
)

// An Outfitter runs DaemonSets on nodes that someone other than the autoscaler adds to a simulation.
type Outfitter struct{ p *Process }

// Outfitter returns one for a simulation, whether or not that has an autoscaler.
func (h *History) Outfitter(s *replay.Simulation) Outfitter {
	return Outfitter{&Process{Setup: &Setup{History: h}, s: s, cloud: cloud{probe: s.Scheduler.Sketch(0), installed: map[string]bool{}}}}
}

// Furnish gives a node a pod of each DaemonSet that wants one there and has none.
func (o Outfitter) Furnish(node *scheduler.Node) { o.p.furnish(node) }

// Follow has the DaemonSets that come and go within the window do so on the nodes that pass a test.
func (o Outfitter) Follow(unrecorded func(*scheduler.Node) bool) {
	s := o.p.s
	for _, d := range o.p.daemons {
		for _, at := range []datasets.Time{d.since, d.until} {
			if at <= s.Now() {
				continue
			}
			s.At(at, func() {
				for _, node := range slices.Collect(s.Cluster.Nodes()) {
					if !unrecorded(node) {
						continue
					}
					if at == d.since {
						o.Furnish(node)
					} else if own := slices.IndexFunc(node.Pods, d.owns); own >= 0 {
						s.DeletePod(node.Pods[own])
					}
				}
			})
		}
	}
}

// BlankNode returns what a node has when nothing is said of it. The caller must not change it.
func BlankNode() *datasets.NodeState { return blankNode }
