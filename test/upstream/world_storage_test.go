package upstream

import (
	"fmt"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
)

const claimsPerNamespace = 10

var (
	drivers = []string{"ebs.csi.aws.com", "lvm.example.com"}
	classes = []string{"fast", "slow", "local"}
)

// addStorage gives some worlds volumes, and returns the names of the claims in each namespace.
func (w *world) addStorage() (claims []string) {
	if w.chance(0.55) {
		return nil
	}
	t := w.trace
	for _, name := range classes {
		live, deleted := object("", name)
		set(w, datasets.StorageClassSet, &t.StorageClasses, w.class(live), w.class(live), datasets.StorageClass{Object: deleted})
		w.addCapacities(name)
	}
	for i, name := range drivers {
		// Upstream reports a missing driver at random if there are two.
		set(w, datasets.CSIDriverSet, &t.CSIDrivers, datasets.CSIDriver{Object: datasets.Object{Name: name}, TracksCapacity: w.chance(0.5), RequiredOnNode: i == 0 && w.chance(0.5)})
	}
	for _, node := range t.Nodes {
		live, deleted := object("", node.Name)
		set(w, datasets.CSINodeSet, &t.CSINodes, w.csiNode(live), w.csiNode(live), datasets.CSINode{Object: deleted})
	}
	for i := range w.rand.IntN(3 * len(t.Nodes)) {
		live, deleted := object("", fmt.Sprint("open-", i))
		set(w, datasets.VolumeSet, &t.Volumes, w.volume(live), datasets.Volume{Object: deleted})
	}
	for i := range claimsPerNamespace {
		claims = append(claims, fmt.Sprint("data-", i))
		for _, namespace := range namespaces[1:] {
			w.addClaim(namespace, claims[i])
		}
	}
	return claims
}

func (w *world) class(identity datasets.Object) datasets.StorageClass {
	return datasets.StorageClass{
		Object: identity, WaitForConsumer: w.chance(0.9),
		Provisioner: pick(w, drivers[0], drivers[1], drivers[1], "kubernetes.io/aws-ebs", "kubernetes.io/no-provisioner"),
		Topologies:  some(w, 0.3, 2, w.zones),
	}
}

func (w *world) zones() datasets.NodeTerm {
	return datasets.NodeTerm{Labels: []datasets.Requirement{{Key: v1.LabelTopologyZone, Operator: "In", Values: w.subset(nodeLabels[v1.LabelTopologyZone]...)}}}
}

func labelled(key, value string) *datasets.Selector {
	return datasets.SelectorOf(datasets.Labels{{Key: key, Value: value}})
}

// addCapacities gives no node two pools of a class, of which upstream would score one at random.
func (w *world) addCapacities(class string) {
	key, values := v1.LabelTopologyZone, nodeLabels[v1.LabelTopologyZone]
	if w.chance(0.5) {
		key, values = v1.LabelHostname, nil
		for _, node := range w.trace.Nodes {
			values = append(values, node.Name)
		}
	}
	for _, value := range values {
		live, deleted := object("storage", class+"-"+value)
		pool := datasets.StorageCapacity{
			Object: live, Class: class, Nodes: labelled(key, value),
			Bytes: pick[int64](w, 0, 6, 20, 100) * gibibyte, MaxVolumeBytes: pick[int64](w, 0, 0, 4, 50) * gibibyte,
		}
		set(w, datasets.CapacitySet, &w.trace.Capacities, pool, datasets.StorageCapacity{Object: deleted})
	}
}

func (w *world) csiNode(identity datasets.Object) datasets.CSINode {
	node := datasets.CSINode{Object: identity}
	for _, driver := range drivers {
		if w.chance(0.85) {
			if node.Drivers = append(node.Drivers, driver); w.chance(0.7) {
				node.Limits = append(node.Limits, datasets.Quantity{Name: driver, Amount: pick[int64](w, 1, 2, 3, 25)})
			}
		}
	}
	return node
}

func (w *world) volume(identity datasets.Object) datasets.Volume {
	v := datasets.Volume{
		Object: identity, Class: pick(w, classes...), Driver: pick(w, "", drivers[0], drivers[1]),
		// Sizes differ, because upstream picks at random among the smallest.
		Bytes:       pick[int64](w, 1, 5, 10, 40)*gibibyte + int64(len(w.trace.Volumes)),
		AccessModes: append(w.subset("ReadWriteMany", "ReadWriteOncePod"), "ReadWriteOnce"),
		Phase:       pick(w, "Available", "Available", "Available", "Available", "Released"),
		Block:       w.chance(0.05), Terminating: w.chance(0.05), AttributesClass: pick(w, "", "", "", "", "", "gold"),
		Labels: w.labels(teamLabels, 0.5),
	}
	switch w.rand.IntN(5) {
	case 0, 1:
		v.Nodes = []datasets.NodeTerm{w.zones(), w.zones()}[:1+w.rand.IntN(2)]
	case 2:
		v.Nodes = []datasets.NodeTerm{{Labels: labelled(v1.LabelHostname, w.anyNodeName()).Requirements}}
	case 3:
		v.Labels = v.Labels.With(pick(w, v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone, v1.LabelTopologyRegion), pick(w, "z0", "z1__z2", "north", "z0__"))
	}
	return v
}

// addClaim adds a claim that is bound in one version and not in another, with its volume.
func (w *world) addClaim(namespace, name string) {
	live, deleted := object(namespace, name)
	unbound := datasets.Claim{
		Object: live, Class: pick(w, classes...), Bytes: pick[int64](w, 1, 3, 5, 10) * gibibyte, Phase: "Pending",
		AccessModes: []string{pick(w, "ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod")},
		Block:       w.chance(0.05), Terminating: w.chance(0.02),
	}
	if w.chance(0.15) {
		unbound.Selector = w.selector(teamLabels)
	}
	if w.chance(0.1) {
		unbound.SelectedNode = w.anyNodeName()
	}
	volumeLive, volumeDeleted := object("", namespace+"-"+name)
	volume := w.volume(volumeLive)
	volume.ClaimNamespace, volume.ClaimName, volume.ClaimUID = namespace, name, pick(w, "", live.UID, "older", "older")
	set(w, datasets.VolumeSet, &w.trace.Volumes, volume, datasets.Volume{Object: volumeDeleted})

	bound := unbound
	bound.Volume, bound.BindCompleted, bound.Phase = volume.Name, w.chance(0.97), "Bound"
	if w.chance(0.02) {
		bound.Phase = "Lost"
	}
	set(w, datasets.ClaimSet, &w.trace.Claims, pick(w, bound, unbound), bound, unbound, datasets.Claim{Object: deleted})
}
