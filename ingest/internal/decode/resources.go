package decode

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/schedlens/schedlens/datasets"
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

func namespaced(resource record.Resource) bool {
	switch resource {
	case record.Nodes, record.Namespaces, record.Volumes, record.PriorityClasses, record.StorageClasses, record.CSINodes, record.CSIDrivers:
		return false
	}
	return true
}

var agentRelease = regexp.MustCompile(`^v?([1-9]\d?\.\d{1,3}\.\d{1,3})`)

// agentOf reads a user agent such as "kube-controller-manager/v1.34.3 (linux/amd64)
// kubernetes/abc/system:serviceaccount:kube-system:job-controller". User names would not do:
// on AKS, several components share one.
func agentOf(text string) *record.Agent {
	program, rest, _ := strings.Cut(text, "/")
	agent := &record.Agent{Deletion: datasets.PodDeleted}
	switch {
	case strings.HasPrefix(program, "kube-scheduler"):
		agent.Actor, agent.Deletion = datasets.Scheduler, datasets.PodPreempted
	case strings.HasPrefix(program, "cluster-autoscaler"):
		agent.Actor = datasets.Autoscaler
	case program == "kubelet" || program == "kubelet.exe":
		agent.Actor = datasets.Kubelet
	}
	if m := agentRelease.FindStringSubmatch(rest); m != nil {
		agent.Release = strings.Clone(m[1])
	}
	// Distributions such as k3s run every component in one program, and only the suffix differs.
	switch rest[strings.LastIndexAny(rest, "/:")+1:] {
	case "scheduler":
		if program == "k3s" || program == "hyperkube" || program == "kubelite" {
			agent.Actor, agent.Deletion = datasets.Scheduler, datasets.PodPreempted
		}
	case "node-controller", "taint-eviction-controller":
		agent.Deletion = datasets.PodExpelled
	case "pod-garbage-collector":
		agent.Deletion = datasets.PodOrphaned
	case "replicaset-controller", "replication-controller", "deployment-controller", "statefulset-controller", "daemon-set-controller",
		"job-controller", "cronjob-controller", "ttl-after-finished-controller", "generic-garbage-collector", "namespace-controller":
		agent.Actor = datasets.Workload
	}
	return agent
}

func (d *Decoder) agent(text []byte) *record.Agent {
	return d.agents.get(text, func() *record.Agent {
		agent := agentOf(string(text))
		d.Pile.Agents[*agent] = true
		return agent
	})
}
