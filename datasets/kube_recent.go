//go:build !k8s134

package datasets

import (
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// These fields are newer than k8s.io/api v0.34, which test/upstream also builds against.

func declareFeatures(node *v1.Node, features []string) { node.Status.DeclaredFeatures = features }

func requireDriver(driver *storagev1.CSIDriver) {
	driver.Spec.PreventPodSchedulingIfMissing = new(true)
}

func reportPodLevel(pod *v1.Pod, a Allocation) {
	pod.Status.Resources, pod.Status.AllocatedResources = a.kubeActual(), a.Allocated.List()
}
