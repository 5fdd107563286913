package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// podInterval keeps arrivals within the scheduler's default of 50 requests a second.
	podInterval = 25 * time.Millisecond
	// quiet is how long no pod may change before a run ends. Pods that wait for room freed
	// by preemption can be in backoff for up to 10 seconds.
	quiet, quietAfterPreemption = 2 * time.Second, 11 * time.Second
)

// play creates the objects and stands in for the kubelets until the scheduler has done all it can.
func play(ctx context.Context, admin, kubelet *client, objects []*unstructured.Unstructured) (counts, error) {
	var made counts
	var placedByHand int
	for _, object := range objects {
		switch object.GetKind() {
		case "Node":
			made.Nodes++
		case "Pod":
			made.Pods++
			if node, _, _ := unstructured.NestedString(object.Object, "spec", "nodeName"); node != "" {
				placedByHand++
			}
		}
	}
	fleet := &kubelets{client: kubelet, bound: map[types.UID]bool{}, patience: quiet}
	group, ctx := errgroup.WithContext(ctx)
	created := make(chan struct{})
	group.Go(func() error {
		defer close(created)
		return createAll(ctx, admin, objects)
	})
	group.Go(func() error {
		return poll(ctx, func() (bool, error) {
			select {
			case <-created:
			default:
				fleet.changed = time.Now()
			}
			err := fleet.sync(ctx)
			return time.Since(fleet.changed) > fleet.patience, err
		})
	})
	err := group.Wait()
	made.Bound = len(fleet.bound) - placedByHand
	return made, err
}

func createAll(ctx context.Context, admin *client, objects []*unstructured.Unstructured) error {
	assigned := map[types.UID]types.UID{}
	for _, object := range objects {
		owners := object.GetOwnerReferences()
		for i, owner := range owners {
			if uid, known := assigned[owner.UID]; known {
				owners[i].UID = uid
			}
		}
		object.SetOwnerReferences(owners)
		planned := object.GetUID()
		object.SetUID("")
		uid, err := create(ctx, admin, object)
		if err != nil {
			return fmt.Errorf("create %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		assigned[planned] = uid
		if object.GetKind() == "Pod" {
			time.Sleep(podInterval)
		}
	}
	return nil
}

// create returns the UID that the object was given.
func create(ctx context.Context, admin *client, object *unstructured.Unstructured) (types.UID, error) {
	collection, err := admin.collection(ctx, object)
	if err != nil {
		return "", err
	}
	var stored metav1.PartialObjectMetadata
	err = admin.do(ctx, http.MethodPost, collection, object, &stored)
	if refused(err, http.StatusConflict) && object.GetKind() == "Namespace" {
		return "", nil
	}
	// A create drops these kinds' status, which a controller would write and the scheduler reads.
	if err == nil && slices.Contains([]string{"PodDisruptionBudget", "PersistentVolume", "PersistentVolumeClaim"}, object.GetKind()) && object.Object["status"] != nil {
		err = admin.do(ctx, http.MethodPatch, path.Join(collection, stored.Name, "status"), object, nil)
	}
	return stored.UID, err
}

func refused(err error, code int) bool {
	answer, ok := errors.AsType[refusal](err)
	return ok && answer.code == code
}

// kubelets act for every node.
type kubelets struct {
	*client
	bound    map[types.UID]bool
	versions string // of every pod, at the last look
	changed  time.Time
	patience time.Duration
}

func (k *kubelets) sync(ctx context.Context) error {
	var pods v1.PodList
	if err := k.get(ctx, "/api/v1/pods", &pods); err != nil {
		return err
	}
	var versions []byte
	for _, pod := range pods.Items {
		versions = append(versions, pod.ResourceVersion...)
		if pod.Spec.NodeName == "" {
			continue
		}
		k.bound[pod.UID] = true
		if err := k.tend(ctx, &pod); err != nil && !refused(err, http.StatusNotFound) {
			return err
		}
	}
	if string(versions) != k.versions {
		k.versions, k.changed = string(versions), time.Now()
	}
	return nil
}

func (k *kubelets) tend(ctx context.Context, pod *v1.Pod) error {
	at := path.Join("/api/v1/namespaces", pod.Namespace, "pods", pod.Name)
	switch {
	case pod.DeletionTimestamp != nil:
		k.patience = quietAfterPreemption
		return k.do(ctx, http.MethodDelete, at, metav1.NewDeleteOptions(0), nil)
	case pod.Status.StartTime == nil:
		running := struct {
			Status v1.PodStatus `json:"status"`
		}{v1.PodStatus{Phase: v1.PodRunning, StartTime: new(metav1.Now())}}
		return k.do(ctx, http.MethodPatch, at+"/status", running, nil)
	}
	return nil
}
