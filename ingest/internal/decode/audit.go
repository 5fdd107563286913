package decode

import (
	"bytes"
	"cmp"
	"math"
	"net/http"
	"net/url"

	"github.com/zeebo/xxh3"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/ingest/internal/record"
	"github.com/schedlens/schedlens/ingest/internal/scan"
)

// An entry has the members of an audit entry.
type entry struct {
	id, stage, verb, uri, agent, ref, result, request, response, received, answered scan.Value
}

// A call is a request to the API server and its answer, however they were logged.
type call struct {
	id, verb, uri                                    []byte
	group, plural, subresource, namespace, name, uid []byte
	agent                                            *record.Agent
	request, response                                scan.Value
	received, answered                               datasets.Time
	code                                             int64
}

// embedded returns the JSON in a table's cell, or nil for a placeholder such as "None".
func embedded(v scan.Value) scan.Value {
	if v.IsString() {
		v = bytes.TrimSpace(v.Text())
		v = v[:max(scan.End(v), 0)]
	}
	if v.IsObject() || v.IsArray() {
		return v
	}
	return nil
}

func (d *Decoder) auditEntry(e *envelope, c context) {
	if !d.admit(c) {
		return
	}
	k := call{id: e.id.Text(), verb: e.verb.Text(), uri: e.uri, agent: d.agent(e.agent.Text()), answered: timeOf(e.answered)}
	if k.received = timeOf(e.received); k.received == 0 {
		k.received = cmp.Or(timeOf(e.time), k.answered)
	}
	switch {
	case e.stage.Is("RequestReceived"), e.stage.Is("ResponseStarted"):
		d.skip(record.EarlyStage)
		return
	case !d.isWrite(&k):
		return
	}
	for m := embedded(e.ref).Members(); m.Next(); {
		switch string(m.Key) {
		case "apiGroup":
			k.group = m.Value.Text()
		case "resource":
			k.plural = m.Value.Text()
		case "subresource":
			k.subresource = m.Value.Text()
		case "namespace":
			k.namespace = m.Value.Text()
		case "name":
			k.name = m.Value.Text()
		case "uid":
			k.uid = m.Value.Text()
		}
	}
	if k.code, _ = embedded(e.result).Get("code").Int(); e.stage.Is("Panic") {
		k.code = http.StatusInternalServerError
	}
	k.request, k.response = embedded(e.request), embedded(e.response)
	d.write(&k)
}

// isWrite notes that the log was running, and counts the call if it only reads.
func (d *Decoder) isWrite(k *call) bool {
	if at := max(k.received, k.answered); at != 0 {
		if tick := int64(at) / record.Tick.Microseconds(); tick != d.lastTick {
			d.Pile.Busy[tick], d.lastTick = true, tick
		}
	}
	switch string(k.verb) {
	case "create", "update", "patch", "delete", "deletecollection":
		d.Pile.Cover(k.received)
		return true
	}
	// A watch is logged when it ends, and may have begun long before the log did.
	d.Pile.Cover(max(k.received, k.answered))
	d.skip(record.ReadOnly)
	return false
}

// verbOf says what a write means, or false if it changes nothing that a trace holds.
func verbOf(resource record.Resource, k *call) (record.Verb, bool) {
	switch string(k.subresource) {
	case "binding":
		return record.Bind, resource == record.Pods
	case "eviction":
		if k.code == http.StatusTooManyRequests {
			return record.RefuseEviction, resource == record.Pods
		}
		return record.Evict, resource == record.Pods
	case "status":
		return record.UpdateStatus, resource != record.Untracked
	case "", "resize", "finalize":
	default:
		return 0, false
	}
	verb := record.Update
	switch {
	case string(k.verb) == "deletecollection":
		verb = record.Sweep
	case string(k.verb) == "delete":
		verb = record.Delete
	case string(k.verb) == "create" || k.code == http.StatusCreated:
		verb = record.Create
	}
	if resource == record.ConfigMaps {
		return verb, string(k.name) == autoscalerStatusName && verb < record.Delete
	}
	return verb, resource != record.Untracked && (resource != record.Events || verb < record.Delete)
}

func (d *Decoder) write(k *call) {
	if string(k.plural) == "bindings" && len(k.group) == 0 { // the older way to bind
		k.plural, k.subresource = []byte("pods"), []byte("binding")
	}
	resource := resourceOf(k.group, k.plural)
	verb, tracked := verbOf(resource, k)
	switch {
	case !tracked:
		d.Pile.Leases = d.Pile.Leases || string(k.plural) == "leases"
		d.skip(record.OtherResource)
	case isDryRun(k, verb):
		d.skip(record.DryRun)
	case k.code >= http.StatusInternalServerError && (resource == record.Pods || resource == record.Nodes):
		d.skip(record.ServerError)
	case k.code >= http.StatusMultipleChoices && verb != record.RefuseEviction, verb == record.RefuseEviction && isThrottled(k):
		d.skip(record.Refused)
	case resource == record.Events:
		d.loggedEvent(k)
	case k.received == 0 || k.code == 0:
		d.skip(record.Malformed)
	default:
		w := &record.Write{
			Agent: k.agent, At: k.received, Took: int32(min(max(k.answered-k.received, 0), math.MaxInt32)),
			Verb: verb, Grace: datasets.None, Touched: record.Unknown,
		}
		if len(k.id) > 0 {
			w.ID = xxh3.Hash(k.id) + uint64(resource)<<8 + uint64(verb) // a client may reuse an ID
		} else {
			w.ID = xxh3.Hash(k.request) ^ uint64(k.received)
		}
		d.readBodies(resource, k, w)
	}
}

// isThrottled tells a 429 from flow control, which comes before the body is read, from a budget's.
func isThrottled(k *call) bool { return k.request == nil && k.response == nil }

func deleteOptions(k *call, verb record.Verb) scan.Value {
	switch verb {
	case record.Delete, record.Sweep:
		return k.request
	case record.Evict, record.RefuseEviction:
		return k.request.Get("deleteOptions")
	}
	return nil
}

func isDryRun(k *call, verb record.Verb) bool {
	return deleteOptions(k, verb).Get("dryRun").Filled() || query(k, "dryRun") != ""
}

func query(k *call, name string) string {
	if i := bytes.IndexByte(k.uri, '?'); i < 0 || !bytes.Contains(k.uri[i:], []byte(name)) {
		return ""
	}
	_, text, _ := bytes.Cut(scan.Value(k.uri).Text(), []byte("?"))
	values, _ := url.ParseQuery(string(text)) // whatever parses is what the server saw too
	return values.Get(name)
}

// readBodies completes w from the most telling body that was logged, and adds it.
func (d *Decoder) readBodies(resource record.Resource, k *call, w *record.Write) {
	options := deleteOptions(k, w.Verb)
	grace := options.Get("gracePeriodSeconds")
	if grace == nil && w.Verb >= record.Evict {
		grace = scan.Value(query(k, "gracePeriodSeconds"))
	}
	if seconds, ok := grace.Int(); ok {
		w.Grace = clampSeconds(seconds)
	}
	named := metadata{namespace: k.namespace, name: k.name, uid: k.uid}
	if uid := options.Get("preconditions", "uid"); uid != nil {
		named.uid = uid.Text()
	}
	response := partsOf(k.response)
	switch {
	case w.Verb == record.Sweep:
		d.sweep(resource, k, w)
	case w.Verb == record.Bind:
		if node := k.request.Get("target", "name").Text(); len(node) > 0 {
			w.Body, w.Detail = &record.PodState{Node: d.intern(node)}, record.Partial
		}
		d.addNamed(resource, metadataOf(k.request.Get("metadata")).or(named), w)
	case k.response != nil && !response.kind.Is("Status") && !response.kind.Is("Table") && !response.kind.Is("PartialObjectMetadata"):
		if response.name == nil {
			w.Detail = record.Stripped
			d.addNamed(resource, named, w)
			return
		}
		w.Detail = record.After
		if string(k.verb) == "patch" && w.Verb != record.Create {
			w.Touched = touched(resource, k.request)
		}
		d.addObject(resource, &response, k.request, w)
	case w.Verb >= record.RefuseEviction:
		w.Detail = record.Partial
		d.addNamed(resource, named, w)
	default:
		d.requestOnly(resource, k, named, w)
	}
}

// requestOnly makes what it can of a create, update or patch whose response was not logged.
func (d *Decoder) requestOnly(resource record.Resource, k *call, named metadata, w *record.Write) {
	body := k.request
	if body.IsArray() {
		body = mergePatchOf(body)
	}
	request := partsOf(body)
	request.metadata = request.or(named)
	request.version = nil // of the object before the write
	switch {
	case k.request == nil || request.name == nil:
		d.addNamed(resource, named, w)
		return
	case string(k.verb) != "patch" || w.Verb == record.Create:
		w.Detail = record.Requested
	case body == nil || resource != record.Pods && resource != record.Nodes:
		d.skip(record.UnappliedPatch)
		return
	default:
		w.Detail, w.Touched = record.Partial, touched(resource, body)
		if resource == record.Pods && w.Touched.Has(record.Labels|record.Spec) {
			d.skip(record.UnappliedPatch)
		}
	}
	d.addObject(resource, &request, nil, w)
}

// sweep reads a deletecollection, whose response lists the objects as they were before it.
func (d *Decoder) sweep(resource record.Resource, k *call, w *record.Write) {
	if items := k.response.Get("items"); items != nil {
		for each := items.Elements(); each.Next(); {
			item, deletion := partsOf(each.Value), *w
			deletion.Verb, deletion.Detail, deletion.ID = record.Delete, record.Before, w.ID^xxh3.Hash(item.name)
			d.addObject(resource, &item, nil, &deletion)
		}
		return
	}
	selector, err := labels.Parse(query(k, "labelSelector"))
	if err != nil || query(k, "fieldSelector") != "" {
		d.skip(record.UnappliedPatch)
		return
	}
	w.Body, w.Detail = selector, record.Partial
	d.addNamed(resource, metadata{namespace: k.namespace}, w)
}

func clampSeconds(seconds int64) int32 { return int32(min(max(seconds, 0), math.MaxInt32)) }
