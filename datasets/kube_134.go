//go:build k8s134

package datasets

import (
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// k8s.io/api v0.34 lacks the fields that kube_recent.go sets, and that scheduler ignores them.

func declareFeatures(*v1.Node, []string) {}

func requireDriver(*storagev1.CSIDriver) {}

func reportPodLevel(*v1.Pod, Allocation) {}
