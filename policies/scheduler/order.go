package scheduler

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
)

// A nodeOrder lists nodes as the scheduler searches them: one from each zone in turn, and in
// order of arrival within a zone.
type nodeOrder struct {
	zones    []zoneNodes
	slots    []slot
	position []int32 // by slot
	stale    bool
}

type zoneNodes struct {
	zone  zoneKey
	slots []slot
}

type zoneKey struct{ region, zone string }

func zoneOf(labels datasets.Labels) zoneKey {
	return zoneKey{
		region: cmp.Or(labels.Get(v1.LabelFailureDomainBetaRegion), labels.Get(v1.LabelTopologyRegion)),
		zone:   cmp.Or(labels.Get(v1.LabelFailureDomainBetaZone), labels.Get(v1.LabelTopologyZone)),
	}
}

// place moves a node from its old zone to its new one. Either state may be nil.
func (o *nodeOrder) place(n slot, old, state *datasets.NodeState) {
	if old != nil && state != nil && zoneOf(old.Labels) == zoneOf(state.Labels) {
		return
	}
	o.stale = true
	if old != nil {
		at := o.find(zoneOf(old.Labels))
		if o.zones[at].slots = without(o.zones[at].slots, n); len(o.zones[at].slots) == 0 {
			o.zones = slices.Delete(o.zones, at, at+1)
		}
	}
	if state != nil {
		at := o.find(zoneOf(state.Labels))
		o.zones[at].slots = append(o.zones[at].slots, n)
		o.position = extend(o.position, int(n)+1)
	}
}

func (o *nodeOrder) find(zone zoneKey) int {
	for at := range o.zones {
		if o.zones[at].zone == zone {
			return at
		}
	}
	o.zones = append(o.zones, zoneNodes{zone: zone})
	return len(o.zones) - 1
}

func (o *nodeOrder) list() []slot {
	if !o.stale {
		return o.slots
	}
	o.slots, o.stale = o.slots[:0], false
	for round, more := 0, true; more; round++ {
		more = false
		for _, z := range o.zones {
			if round < len(z.slots) {
				o.position[z.slots[round]] = int32(len(o.slots))
				o.slots, more = append(o.slots, z.slots[round]), true
			}
		}
	}
	return o.slots
}
