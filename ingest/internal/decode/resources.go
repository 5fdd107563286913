package decode

import (
	"bytes"

	"github.com/schedlens/schedlens/ingest/internal/record"
)

// An api is how Kubernetes names a resource.
type api struct{ group, plural, kind string }

var apis = [...]api{
	record.Pods:                   {"", "pods", "Pod"},
	record.Nodes:                  {"", "nodes", "Node"},
	record.Events:                 {"", "events", "Event"},
	record.Namespaces:             {"", "namespaces", "Namespace"},
	record.Services:               {"", "services", "Service"},
	record.ConfigMaps:             {"", "configmaps", "ConfigMap"},
	record.Volumes:                {"", "persistentvolumes", "PersistentVolume"},
	record.Claims:                 {"", "persistentvolumeclaims", "PersistentVolumeClaim"},
	record.ReplicationControllers: {"", "replicationcontrollers", "ReplicationController"},
	record.Deployments:            {"apps", "deployments", "Deployment"},
	record.ReplicaSets:            {"apps", "replicasets", "ReplicaSet"},
	record.StatefulSets:           {"apps", "statefulsets", "StatefulSet"},
	record.DaemonSets:             {"apps", "daemonsets", "DaemonSet"},
	record.Jobs:                   {"batch", "jobs", "Job"},
	record.CronJobs:               {"batch", "cronjobs", "CronJob"},
	record.Budgets:                {"policy", "poddisruptionbudgets", "PodDisruptionBudget"},
	record.PriorityClasses:        {"scheduling.k8s.io", "priorityclasses", "PriorityClass"},
	record.StorageClasses:         {"storage.k8s.io", "storageclasses", "StorageClass"},
	record.CSINodes:               {"storage.k8s.io", "csinodes", "CSINode"},
	record.CSIDrivers:             {"storage.k8s.io", "csidrivers", "CSIDriver"},
	record.Capacities:             {"storage.k8s.io", "csistoragecapacities", "CSIStorageCapacity"},
}

// byName has each resource under both its plural and its kind.
var byName = func() map[string]record.Resource {
	index := map[string]record.Resource{}
	for resource, names := range apis {
		index[names.plural], index[names.kind] = record.Resource(resource), record.Resource(resource)
	}
	return index
}()

// resourceOf looks up a plural or a kind. Other groups have pods and nodes of their own.
func resourceOf(group, name []byte) record.Resource {
	resource := byName[string(name)]
	if apis[resource].group == string(group) || resource == record.Events && string(group) == "events.k8s.io" {
		return resource
	}
	return record.Untracked
}

// resourceOfKind looks up an object's kind. One written by hand may lack its apiVersion.
func resourceOfKind(apiVersion, kind []byte) record.Resource {
	if len(apiVersion) == 0 {
		return byName[string(kind)]
	}
	return resourceOf(apiVersion[:max(bytes.IndexByte(apiVersion, '/'), 0)], kind)
}

// followed returns the resource of an object with that name, or Untracked if traces leave it out.
func followed(resource record.Resource, name []byte) record.Resource {
	if resource == record.ConfigMaps && string(name) != autoscalerStatusName {
		return record.Untracked
	}
	return resource
}

func namespaced(resource record.Resource) bool {
	switch resource {
	case record.Nodes, record.Namespaces, record.Volumes, record.PriorityClasses, record.StorageClasses, record.CSINodes, record.CSIDrivers:
		return false
	}
	return true
}
