package decode

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest/internal/record"
	"github.com/schedlens/schedlens/ingest/internal/scan"
)

type metadata struct {
	namespace, name, uid                    []byte
	version, created, deleted, grace        scan.Value
	labels, annotations, owners, finalizers scan.Value
}

func metadataOf(v scan.Value) (meta metadata) {
	for m := v.Members(); m.Next(); {
		switch string(m.Key) {
		case "namespace":
			meta.namespace = m.Value.Text()
		case "name":
			meta.name = m.Value.Text()
		case "uid":
			meta.uid = m.Value.Text()
		case "resourceVersion":
			meta.version = m.Value
		case "creationTimestamp":
			meta.created = m.Value
		case "deletionTimestamp":
			meta.deleted = m.Value
		case "deletionGracePeriodSeconds":
			meta.grace = m.Value
		case "labels":
			meta.labels = m.Value
		case "annotations":
			meta.annotations = m.Value
		case "ownerReferences":
			meta.owners = m.Value
		case "finalizers":
			meta.finalizers = m.Value
		}
	}
	return meta
}

// or fills in the namespace, name and UID from other.
func (m metadata) or(other metadata) metadata {
	if len(m.namespace) == 0 {
		m.namespace = other.namespace
	}
	if len(m.name) == 0 {
		m.name = other.name
	}
	if len(m.uid) == 0 {
		m.uid = other.uid
	}
	return m
}

// parts are the top levels of a Kubernetes object.
type parts struct {
	metadata
	whole, kind, spec, status scan.Value
}

func partsOf(v scan.Value) parts {
	p := parts{whole: v}
	for m := v.Members(); m.Next(); {
		switch string(m.Key) {
		case "kind":
			p.kind = m.Value
		case "metadata":
			p.metadata = metadataOf(m.Value)
		case "spec":
			p.spec = m.Value
		case "status":
			p.status = m.Value
		}
	}
	return p
}

func valid(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func (d *Decoder) identity(resource record.Resource, m *metadata) *record.Identity {
	switch {
	case !namespaced(resource):
		m.namespace = nil
	case len(m.namespace) == 0:
		m.namespace = []byte("default")
	}
	d.key = append(d.key[:0], byte(resource))
	for _, part := range [...][]byte{m.namespace, m.name, m.uid, m.created} {
		d.key = append(append(d.key, part...), 0)
	}
	return d.identities.get(d.key, func() *record.Identity {
		name := record.Name{Resource: resource, Namespace: d.intern(m.namespace), Name: d.intern(m.name)}
		return &record.Identity{Name: name, UID: d.intern(m.uid), Created: d.timeOf(m.created)}
	})
}

func (d *Decoder) addNamed(resource record.Resource, m metadata, w *record.Write) {
	w.Identity = d.identity(resource, &m)
	d.add(w)
}

// addObject completes w from an object, or a patch of one, and adds it. If the object is a
// patch's result, request is the patch.
func (d *Decoder) addObject(resource record.Resource, p *parts, request scan.Value, w *record.Write) {
	w.Identity = d.identity(resource, &p.metadata)
	w.Version, _ = p.version.Int()
	w.Terminating = !p.deleted.IsNull()
	w.Held = p.finalizers.Filled() || resource == record.Namespaces && p.spec.Get("finalizers").Filled()
	ok := len(p.name) > 0
	switch {
	case !ok:
	case resource == record.Pods:
		w.Body, ok = d.pod(p, w.Whole())
	case resource == record.Nodes:
		w.Body, ok = d.node(p, request, w)
	case resource == record.ConfigMaps:
		w.Body = autoscalerStatusOf(p.whole.Get("data", "status").Text())
	default:
		w.Body, ok = d.row(resource, p)
	}
	if !ok && w.Origin == record.Snapshot && w.UID == "" {
		d.err = fmt.Errorf("the %s %q has a missing or invalid field; check its name, containers, numbers and quantities", apis[resource].kind, w.Name.Name)
	}
	if !ok {
		d.skip(record.Malformed)
		return
	}
	if w.Origin >= record.UntimedWatch {
		w.At = d.latestMention(p, w)
	}
	d.add(w)
}

func (d *Decoder) latestMention(p *parts, w *record.Write) datasets.Time {
	latest := w.Created
	for each := p.status.Get("conditions").Elements(); each.Next(); {
		latest = max(latest, d.timeOf(each.Value.Get("lastTransitionTime")), d.timeOf(each.Value.Get("lastHeartbeatTime")))
	}
	if pod, ok := w.Body.(*record.PodState); ok {
		latest = max(latest, pod.Started, pod.Finished, pod.Stopped)
	}
	return latest
}

// snapshot reads an object that stands alone or in a list.
func (d *Decoder) snapshot(v scan.Value, e *envelope, c context) {
	if e.kind != nil {
		c.kind, c.apiVersion = e.kind.Text(), e.apiVersion.Text()
	}
	resource, p := resourceOfKind(c.apiVersion, c.kind), partsOf(v)
	if resource == record.ConfigMaps && string(p.name) != autoscalerStatusName {
		resource = record.Untracked
	}
	if p.name == nil {
		p.name = d.generatedName(e.metadata)
	}
	switch {
	case resource == record.Untracked || resource == record.Events || c.wrapped:
		d.skip(record.OtherResource)
	case !jsontext.Value(v).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)):
		d.skip(record.Unreadable) // people edit snapshots, and a lost comma could hide a container
	case d.admit(c):
		if len(p.uid) == 0 && misspelled(resource, v) {
			d.skip(record.UnknownField)
		}
		d.addObject(resource, &p, nil, &record.Write{
			Agent: record.Nobody, Verb: record.Update, Origin: record.Snapshot, Detail: record.After, Grace: datasets.None,
		})
	}
}

// watchEvent reads one event of a watch stream, or a record of kube-scheduler-simulator.
func (d *Decoder) watchEvent(e *envelope, c context) {
	object := e.object
	if !object.IsObject() {
		object = e.resource
	}
	w := &record.Write{
		Agent: record.Nobody, At: max(c.at, d.timeOf(e.time)), Origin: record.Watch, Detail: record.After, Touched: record.Unknown, Grace: datasets.None,
	}
	if w.At == 0 {
		w.Origin = record.UntimedWatch
	}
	p := partsOf(object)
	resource := resourceOfKind(object.Get("apiVersion").Text(), p.kind.Text())
	switch string(bytes.ToUpper(e.change.Text())) {
	case "ADDED", "ADD":
		w.Verb = record.Create
	case "MODIFIED", "UPDATE":
		w.Verb = record.Update
	case "DELETED", "DELETE":
		w.Verb = record.Delete
	default:
		resource = record.Untracked
	}
	switch {
	case resource == record.Untracked || resource == record.ConfigMaps && string(p.name) != autoscalerStatusName:
		d.skip(record.OtherResource)
	case !d.admit(c):
	case resource == record.Events:
		d.event(object)
	case w.Verb == record.Delete && len(p.uid) == 0 && w.At != 0:
		w.Detail = record.Partial
		d.addNamed(resource, p.metadata, w)
	default:
		d.addObject(resource, &p, nil, w)
	}
}

// generatedName stands in for the name that the API server would give a hand-made object.
func (d *Decoder) generatedName(meta scan.Value) []byte {
	prefix := meta.Get("generateName").Text()
	if len(prefix) == 0 {
		return nil
	}
	return fmt.Appendf(nil, "%s%d-%d", prefix, d.where.File, d.sequence)
}
