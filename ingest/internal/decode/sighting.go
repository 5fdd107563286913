package decode

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest/internal/record"
	"github.com/schedlens/schedlens/ingest/internal/scan"
)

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
	p := partsOf(v)
	resource := followed(resourceOfKind(c.apiVersion, c.kind), p.name)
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
	resource := followed(resourceOfKind(object.Get("apiVersion").Text(), p.kind.Text()), p.name)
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
	case resource == record.Untracked:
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
