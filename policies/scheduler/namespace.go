package scheduler

import (
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/schedlens/schedlens/datasets"
)

// namespaces have the labels, Services and controllers that decisions read.
type namespaces struct{ known map[string]*namespace }

type namespace struct {
	labels      datasets.Labels
	services    services
	controllers map[controllerName]*datasets.Controller
	// selectorEpoch advances when the default spreading of its pods may have changed.
	selectorEpoch int
}

type controllerName struct{ kind, name string }

// namespace returns what is known of a namespace, which is at least its name label.
func (x *namespaces) namespace(name string) *namespace {
	ns := x.known[name]
	if ns == nil {
		ns = &namespace{
			labels:      datasets.Labels{{Key: v1.LabelMetadataName, Value: name}},
			controllers: map[controllerName]*datasets.Controller{},
		}
		x.known[name] = ns
	}
	return ns
}

// setLabels reports whether they changed.
func (x *namespaces) setLabels(object *datasets.Namespace) bool {
	ns := x.namespace(object.Name)
	if object.Deleted || slices.Equal(ns.labels, object.Labels) {
		return false
	}
	ns.labels = object.Labels
	return true
}

// setController reports whether the replicas that a budget expects may have changed.
func (x *namespaces) setController(controller *datasets.Controller) (rescaled bool) {
	ns, name := x.namespace(controller.Namespace), controllerName{controller.Kind, controller.Name}
	// A controller's selector cannot be edited, so only its coming and going matter.
	old := ns.controllers[name]
	replaced := old == nil || old.UID != controller.UID || old.Deleted != controller.Deleted
	if replaced && (datasets.Owner{Kind: controller.Kind}).Spreads() {
		ns.selectorEpoch++
	}
	ns.controllers[name] = controller
	return replaced || old.Replicas != controller.Replicas || old.Owner != controller.Owner || (old.Spec == nil) != (controller.Spec == nil)
}

func (x *namespaces) setService(service *datasets.Service) {
	if ns := x.namespace(service.Namespace); ns.services.set(service) {
		ns.selectorEpoch++
	}
}

// controllerOf returns the latest version of a shape's controller, or nil if none has been seen.
func (x *namespaces) controllerOf(shape *datasets.Shape) *datasets.Controller {
	return x.namespace(shape.Namespace).controllers[controllerName{shape.Owner.Kind, shape.Owner.Name}]
}

// defaultSelector returns the pods that a template spreads away from when it has no constraints
// of its own: those that its Services and its controller all select.
func (x *namespaces) defaultSelector(t *Template) *datasets.Selector {
	var merged datasets.Labels
	for selector := range x.namespace(t.Shape.Namespace).services.selecting(t.Labels) {
		for _, l := range selector {
			merged = merged.With(l.Key, l.Value)
		}
	}
	selector := datasets.SelectorOf(merged)
	if t.Shape.Owner.Spreads() {
		if own := x.controllerSelector(t.Shape); own != nil {
			selector.Requirements = append(selector.Requirements, own.Requirements...)
		}
	}
	return selector
}

// controllerSelector returns the selector of a shape's controller. A log that starts mid-life
// may never show that controller, and then the labels that all its pods carry stand in.
func (x *namespaces) controllerSelector(shape *datasets.Shape) *datasets.Selector {
	if controller := x.controllerOf(shape); controller != nil {
		return controller.Selector
	}
	return datasets.SelectorOf(slices.DeleteFunc(slices.Clone(shape.Labels), func(l datasets.Label) bool {
		return l.Key == "controller-revision-hash"
	}))
}

func hasAll(labels, wanted datasets.Labels) bool {
	for _, l := range wanted {
		if !slices.Contains(labels, l) {
			return false
		}
	}
	return true
}

// scaledBy returns the controller whose replicas count for the pods of a shape, or nil if it is not
// known. That is a ReplicaSet's Deployment, unless the trace is too old to have followed its scale.
func (x *namespaces) scaledBy(shape *datasets.Shape) *datasets.Controller {
	controller := x.controllerOf(shape)
	if controller == nil || controller.Deleted {
		return nil
	}
	if owner := controller.Owner; owner.Kind == "Deployment" {
		if above := x.namespace(shape.Namespace).controllers[controllerName{owner.Kind, owner.Name}]; above != nil && above.Spec != nil {
			return above
		}
	}
	return controller
}
