package scheduler

import (
	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
)

// storage is the volumes, claims and drivers that the volume plugins read. They are not modelled yet.
type storage struct{}

func (c *Cluster) applyToStorage(*datasets.Change) {}

func (c *Cluster) countVolumes(*Pod, int32) {}

func (a *attempt) testVolumes(policies.Plugin) {}

func (a *attempt) scoresVolumes() bool { return false }

func (a *attempt) scoreVolumes([]slot, []int64) {}

// DeriveVolumes makes the cluster ignore the recorded binding of claims that waited for their
// first consumer: that followed from the recorded placement. BindVolumes decides it afresh.
func (c *Cluster) DeriveVolumes() {}

// BindVolumes gives a pod's waiting claims their volumes on the node that it is about to be
// placed on, and reports whether there were any.
func (s *Scheduler) BindVolumes(*Pod, datasets.NodeID) bool { return false }
