package decode

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest/internal/record"
	"github.com/schedlens/schedlens/ingest/internal/scan"
)

func isController(resource record.Resource) bool {
	return record.CronJobs <= resource && resource <= record.Jobs
}

// row reads an object other than a pod or a node.
func (d *Decoder) row(resource record.Resource, p *parts) (any, bool) {
	d.pruned = d.pruned[:0]
	d.pruned.keepRow(resource, p)
	text := d.pruned
	d.pruned = append(append(append(d.pruned, byte(resource)), p.owners...), p.deleted...)
	row := d.rows.get(d.pruned, func() any {
		value, err := convertRow(resource, text, d.ownerOf(p.owners), !p.deleted.IsNull())
		if err != nil {
			return nil
		}
		return value
	})
	return row, row != nil
}

// keepRow adds the part of an object that its row is made from.
func (p *pruner) keepRow(resource record.Resource, object *parts) {
	p.open(nil, '{')
	defer p.close('}')
	if isController(resource) || resource == record.Services {
		p.open([]byte("spec"), '{')
		for m := object.spec.Members(); m.Next(); {
			switch string(m.Key) {
			case "selector", "replicas", "parallelism":
				p.keep(m.Key, m.Value)
			}
		}
		p.close('}')
		return
	}
	p.open([]byte("metadata"), '{')
	if resource == record.Namespaces {
		p.keep([]byte("name"), scan.Value(`"`+string(object.name)+`"`))
	}
	p.keep([]byte("labels"), object.labels)
	p.keepAnnotations(object.annotations, v1.BetaStorageClassAnnotation, bindCompleted, selectedNode)
	p.close('}')
	if resource == record.Budgets {
		p.keep([]byte("spec"), object.spec)
		p.open([]byte("status"), '{')
		p.keep([]byte("disruptionsAllowed"), object.status.Get("disruptionsAllowed"))
		p.keep([]byte("disruptedPods"), object.status.Get("disruptedPods"))
		p.close('}')
		return
	}
	for m := object.whole.Members(); m.Next(); {
		if string(m.Key) != "metadata" {
			p.keep(m.Key, m.Value)
		}
	}
}

// from decodes text and converts it to a row.
func from[API, Row any](text []byte, convert func(*API) Row) (*Row, error) {
	var object API
	err := unmarshal(text, &object)
	return new(convert(&object)), err
}

func convertRow(resource record.Resource, text []byte, owner datasets.Owner, terminating bool) (any, error) {
	switch resource {
	case record.Namespaces:
		return from(text, func(n *v1.Namespace) datasets.Namespace {
			return datasets.Namespace{Labels: datasets.LabelsOf(n.Labels).With(v1.LabelMetadataName, n.Name)}
		})
	case record.Services:
		return from(text, func(s *v1.Service) datasets.Service {
			return datasets.Service{Selector: datasets.LabelsOf(s.Spec.Selector)}
		})
	case record.Budgets:
		return from(text, budgetOf)
	case record.PriorityClasses:
		return from(text, func(c *schedulingv1.PriorityClass) datasets.PriorityClass {
			return datasets.PriorityClass{Value: c.Value, NeverPreempts: is(c.PreemptionPolicy, v1.PreemptNever), GlobalDefault: c.GlobalDefault}
		})
	case record.Volumes:
		return from(text, func(v *v1.PersistentVolume) datasets.Volume { return volumeOf(v, terminating) })
	case record.Claims:
		return from(text, func(c *v1.PersistentVolumeClaim) datasets.Claim { return claimOf(c, owner, terminating) })
	case record.StorageClasses:
		return from(text, storageClassOf)
	case record.CSINodes:
		return from(text, csiNodeOf)
	case record.CSIDrivers:
		return from(text, csiDriverOf)
	case record.Capacities:
		return from(text, capacityOf)
	case record.ReplicationControllers:
		return from(text, func(c *v1.ReplicationController) datasets.Controller {
			selector := datasets.SelectorOf(datasets.LabelsOf(c.Spec.Selector))
			return datasets.Controller{Kind: apis[resource].kind, Owner: owner, Selector: selector, Replicas: *cmp.Or(c.Spec.Replicas, new(int32(1)))}
		})
	}
	return from(text, func(c *controller) datasets.Controller {
		replicas := new(int32(1))
		if resource == record.DaemonSets || resource == record.CronJobs {
			replicas = new(int32)
		}
		replicas = cmp.Or(c.Spec.Replicas, c.Spec.Parallelism, replicas)
		return datasets.Controller{Kind: apis[resource].kind, Owner: owner, Selector: selectorOf(c.Spec.Selector), Replicas: *replicas}
	})
}

// A controller has what the workloads of the apps and batch groups have in common.
type controller struct {
	Spec struct {
		Selector    *metav1.LabelSelector `json:"selector"`
		Replicas    *int32                `json:"replicas"`
		Parallelism *int32                `json:"parallelism"`
	} `json:"spec"`
}

func budgetOf(b *policyv1.PodDisruptionBudget) datasets.Budget {
	budget := datasets.Budget{
		Selector: selectorOf(b.Spec.Selector), Allowed: b.Status.DisruptionsAllowed, Disrupted: slices.Sorted(maps.Keys(b.Status.DisruptedPods)),
	}
	if b.Spec.MinAvailable != nil {
		budget.MinAvailable = b.Spec.MinAvailable.String()
	}
	if b.Spec.MaxUnavailable != nil {
		budget.MaxUnavailable = b.Spec.MaxUnavailable.String()
	}
	return budget
}
