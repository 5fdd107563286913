package datasets

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Kubernetes converts the volume. One without a driver becomes a hostPath volume, which
// counts against no limit.
func (v *Volume) Kubernetes() *v1.PersistentVolume {
	volume := &v1.PersistentVolume{
		TypeMeta: kubeType("PersistentVolume"), ObjectMeta: terminating(v.kubeMeta(v.Labels, Owner{}), v.Terminating),
		Spec: v1.PersistentVolumeSpec{
			StorageClassName:          v.Class,
			VolumeAttributesClassName: either(v.AttributesClass != "", new(v.AttributesClass), nil),
			Capacity:                  kubeStorage(v.Bytes),
			AccessModes:               kubeAccessModes(v.AccessModes),
			VolumeMode:                kubeVolumeMode(v.Block),
			NodeAffinity:              either(len(v.Nodes) > 0, &v1.VolumeNodeAffinity{Required: kubeNodeSelector(v.Nodes)}, nil),
			ClaimRef:                  either(v.ClaimName != "", &v1.ObjectReference{Namespace: v.ClaimNamespace, Name: v.ClaimName, UID: types.UID(v.ClaimUID)}, nil),
		},
		Status: v1.PersistentVolumeStatus{Phase: v1.PersistentVolumePhase(v.Phase)},
	}
	if v.Driver == "" {
		volume.Spec.HostPath = &v1.HostPathVolumeSource{Path: "/tmp/" + v.Name}
	} else {
		volume.Spec.CSI = &v1.CSIPersistentVolumeSource{Driver: v.Driver, VolumeHandle: v.Name}
	}
	return volume
}

// Kubernetes converts the claim.
func (c *Claim) Kubernetes() *v1.PersistentVolumeClaim {
	claim := &v1.PersistentVolumeClaim{
		TypeMeta: kubeType("PersistentVolumeClaim"), ObjectMeta: terminating(c.kubeMeta(nil, c.Owner), c.Terminating),
		Spec: v1.PersistentVolumeClaimSpec{
			StorageClassName:          new(c.Class),
			VolumeAttributesClassName: either(c.AttributesClass != "", new(c.AttributesClass), nil),
			Resources:                 v1.VolumeResourceRequirements{Requests: kubeStorage(c.Bytes)},
			AccessModes:               kubeAccessModes(c.AccessModes),
			VolumeMode:                kubeVolumeMode(c.Block),
			Selector:                  c.Selector.Kubernetes(),
			VolumeName:                c.Volume,
		},
		Status: v1.PersistentVolumeClaimStatus{Phase: v1.PersistentVolumeClaimPhase(c.Phase)},
	}
	annotate(&claim.ObjectMeta, "pv.kubernetes.io/bind-completed", either(c.BindCompleted, "yes", ""))
	annotate(&claim.ObjectMeta, "volume.kubernetes.io/selected-node", c.SelectedNode)
	return claim
}

// Kubernetes converts the storage class.
func (s *StorageClass) Kubernetes() *storagev1.StorageClass {
	return &storagev1.StorageClass{
		TypeMeta: kubeType("StorageClass"), ObjectMeta: s.kubeMeta(nil, Owner{}),
		Provisioner:       cmp.Or(s.Provisioner, "kubernetes.io/no-provisioner"),
		VolumeBindingMode: new(either(s.WaitForConsumer, storagev1.VolumeBindingWaitForFirstConsumer, storagev1.VolumeBindingImmediate)),
		AllowedTopologies: kubeList(s.Topologies, func(t NodeTerm) v1.TopologySelectorTerm {
			return v1.TopologySelectorTerm{MatchLabelExpressions: kubeList(t.Labels, func(r Requirement) v1.TopologySelectorLabelRequirement {
				return v1.TopologySelectorLabelRequirement{Key: r.Key, Values: r.Values}
			})}
		}),
	}
}

// Kubernetes converts the CSINode.
func (n *CSINode) Kubernetes() *storagev1.CSINode {
	return &storagev1.CSINode{
		TypeMeta: kubeType("CSINode"), ObjectMeta: n.kubeMeta(nil, Owner{}),
		Spec: storagev1.CSINodeSpec{Drivers: kubeList(n.Drivers, func(name string) storagev1.CSINodeDriver {
			limit, limited := n.Limits.Lookup(name)
			return storagev1.CSINodeDriver{Name: name, NodeID: n.Name, Allocatable: either(limited, &storagev1.VolumeNodeResources{Count: new(int32(limit))}, nil)}
		})},
	}
}

// Kubernetes converts the CSIDriver.
func (d *CSIDriver) Kubernetes() *storagev1.CSIDriver {
	driver := &storagev1.CSIDriver{
		TypeMeta: kubeType("CSIDriver"), ObjectMeta: d.kubeMeta(nil, Owner{}),
		Spec: storagev1.CSIDriverSpec{StorageCapacity: new(d.TracksCapacity)},
	}
	if d.RequiredOnNode {
		requireDriver(driver)
	}
	return driver
}

// Kubernetes converts to a CSIStorageCapacity.
func (c *StorageCapacity) Kubernetes() *storagev1.CSIStorageCapacity {
	return &storagev1.CSIStorageCapacity{
		TypeMeta: kubeType("CSIStorageCapacity"), ObjectMeta: c.kubeMeta(nil, Owner{}),
		StorageClassName:  c.Class,
		NodeTopology:      c.Nodes.Kubernetes(),
		Capacity:          Quantity{Amount: c.Bytes}.Kubernetes(),
		MaximumVolumeSize: either(c.MaxVolumeBytes > 0, Quantity{Amount: c.MaxVolumeBytes}.Kubernetes(), nil),
	}
}

func kubeStorage(bytes int64) v1.ResourceList {
	return Resources{{string(v1.ResourceStorage), bytes}}.List()
}

func kubeAccessModes(modes []string) []v1.PersistentVolumeAccessMode {
	return kubeList(modes, func(mode string) v1.PersistentVolumeAccessMode { return v1.PersistentVolumeAccessMode(mode) })
}

func kubeVolumeMode(block bool) *v1.PersistentVolumeMode {
	return new(either(block, v1.PersistentVolumeBlock, v1.PersistentVolumeFilesystem))
}

func terminating(meta metav1.ObjectMeta, is bool) metav1.ObjectMeta {
	meta.DeletionTimestamp = either(is, new(metav1.Unix(1, 0)), nil)
	return meta
}
