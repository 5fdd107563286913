package datasets

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
)

// Zone returns the node's zone, or "" if no label names one.
func (n *NodeState) Zone() string {
	return cmp.Or(n.Labels.Get(v1.LabelTopologyZone), n.Labels.Get(v1.LabelFailureDomainBetaZone))
}
