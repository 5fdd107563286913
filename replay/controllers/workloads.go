package controllers

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/datasets/paged"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

// Workloads runs the controllers whose specs the record shows. It replays what people asked of them,
// and they create and delete pods as the cluster here allows.
type Workloads struct {
	w       *world.World
	manager *Manager
	// all begins with one for each of the script's Controllers, or nil until it is needed.
	all []*workload
	// named has those that exist, by kind, namespace and name.
	named   map[script.Workload]*workload
	members paged.Array[*member] // by PodID
	// creating is the member whose pod is being created.
	creating *member
	cronJobs map[script.Workload]*cronJob
	// daemonSets are those that someone has edited, whose nodes the record does not decide.
	daemonSets []*daemonSet
	// nodeEvents counts the nodes that have come and gone.
	nodeEvents int

	// refused has the members whose pods were not admitted, by namespace. They try again when a pod there goes.
	refused map[string][]*member
	report  *Report
}

func newWorkloads(m *Manager) *Workloads {
	w := m.w
	ws := &Workloads{
		w: w, manager: m, all: make([]*workload, len(w.Script.Controllers)), named: map[script.Workload]*workload{},
		cronJobs: map[script.Workload]*cronJob{}, refused: map[string][]*member{}, report: &m.report,
	}
	w.Events.Opened.On(func(datasets.Time) {
		for _, wl := range ws.all {
			wl.start(false)
		}
	})
	w.Events.Created.On(ws.adopt)
	w.Events.Bound.On(func(b world.Binding) { ws.memberOf(b.Pod.ID).bound() })
	w.Events.Probed.On(func(p world.Probe) { ws.memberOf(p.Pod.ID).probed() })
	w.Events.Stopping.On(func(s world.Stop) { ws.memberOf(s.Pod.ID).stopping() })
	w.Events.Resubmitted.On(func(d world.Departure) { ws.memberOf(d.Pod.ID).resubmitted(d.Pod) })
	w.Events.Removed.On(ws.removed)
	w.Events.NodeRemoved.On(func(world.NodeRemoval) { ws.nodeEvents++ })
	w.Events.NodeSet.On(func(u world.NodeUpdate) {
		if u.Old == nil {
			ws.nodeEvents++
		}
		for _, d := range ws.daemonSets {
			d.nodeChanged(u)
		}
	})
	return ws
}

// at returns the workload of one of the script's controllers.
func (ws *Workloads) at(position int32) *workload {
	if ws.all[position] == nil {
		ws.all[position] = newWorkload(ws, ws.w.Script.Controllers[position])
	}
	return ws.all[position]
}

func (ws *Workloads) memberOf(id datasets.PodID) *member {
	return ws.members.Get(int(id))
}

func (ws *Workloads) setMember(id datasets.PodID, m *member) {
	*ws.members.At(int(id)) = m
}

// running returns the workload whose controller decides when a pod's like are created, or nil.
func (ws *Workloads) running(id datasets.PodID) *workload {
	var wl *workload
	if recorded := ws.w.Script.MemberOf(id); recorded != nil {
		wl = ws.all[recorded.Controller]
	} else if m := ws.memberOf(id); m != nil {
		wl = m.workload
	}
	if wl == nil || !wl.started {
		return nil
	}
	return wl
}

// adopt makes each new pod a member of its workload, whoever created it.
func (ws *Workloads) adopt(p *world.Pod) {
	m := ws.creating
	ws.creating = nil
	if m == nil {
		recorded := ws.w.Script.MemberOf(ws.w.Pods.Origin(p.ID))
		if recorded == nil {
			return
		}
		wl := ws.at(recorded.Controller)
		slot := recorded.Slot
		if p.Pin != datasets.None && wl.plan.Kind == script.DaemonSet {
			slot = int32(p.Pin)
		}
		m = wl.addMember(wl.revisions[recorded.Revision], slot)
	}
	m.pod = p
	m.rerank()
	ws.setMember(p.ID, m)
	m.workload.kind.joined(m)
}

func (ws *Workloads) removed(d world.Departure) {
	if m := ws.memberOf(d.Pod.ID); m != nil {
		ws.setMember(d.Pod.ID, nil)
		m.removed()
	}
	if namespace := d.Template.Shape.Namespace; len(ws.refused[namespace]) > 0 {
		waiting := ws.refused[namespace]
		delete(ws.refused, namespace)
		ws.w.Clock.After(ws.w.Delays.Controller(), func() {
			for _, m := range waiting {
				m.create()
			}
		})
	}
}

// replayRow follows a recorded write to a controller.
func (ws *Workloads) replayRow(ref int32) {
	row := &ws.w.Trace.Controllers[ref]
	if row.Kind == script.CronJob {
		ws.cronJob(row.Namespace, row.Name).spec = row.Spec
	}
	if position := ws.w.Script.ControllerOf(ref); position != datasets.None && (row.Spec != nil || row.Deleted) {
		ws.at(position).replayRow(row)
	}
}

// withholds reports whether a recorded change to a pod is one that its controller decides afresh.
func (ws *Workloads) withholds(change *datasets.Change) bool {
	if change.Kind != datasets.PodCreated && !change.Kind.Stops() {
		return false
	}
	wl := ws.running(change.Pod)
	if wl == nil {
		return false
	}
	recorded := ws.w.Script.MemberOf(change.Pod)
	if d, isDaemonSet := wl.kind.(*daemonSet); isDaemonSet {
		return d.withholds(change, recorded)
	}
	return change.Kind == datasets.PodCreated || recorded.Dismissed && !wl.deleted
}

// takeOver returns a workload that someone is about to edit, or nil if it has to stay as recorded.
func (ws *Workloads) takeOver(name script.Workload) *workload {
	wl := ws.named[name]
	wl.start(!ws.w.Trace.Logged) // a snapshot may catch a controller a pod short
	if wl == nil || !wl.started {
		return nil
	}
	wl.edited = true
	return wl
}

// Live returns a workload's controller as it is now, or nil if its spec is not known.
func (ws *Workloads) Live(name script.Workload) *datasets.Controller {
	if wl := ws.named[name]; wl != nil {
		return wl.row
	}
	return nil
}

// Scale holds a workload at a number of replicas, whatever the record sets later, and also if the
// record has yet to create it. It returns false, and does nothing, if it has to stay as recorded.
func (ws *Workloads) Scale(name script.Workload, replicas int32) bool {
	wl := ws.takeOver(ws.scaledThrough(name))
	held := wl != nil
	if held {
		wl.held = &replicas
		wl.write(*wl.row)
	}
	for position, plan := range ws.w.Script.Controllers {
		if !ws.serves(plan, name) {
			continue
		}
		if later := ws.at(int32(position)); later.row == nil && later.modellable(false) {
			later.held, later.edited, held = &replicas, true, true
		}
	}
	return held
}

// serves reports whether a controller is a workload's own, or a ReplicaSet of one that is not modelled, such as an Argo Rollout.
func (ws *Workloads) serves(plan *script.Controller, name script.Workload) bool {
	if plan.Kind == script.ReplicaSet && plan.Origin != datasets.None {
		workloads := ws.w.Script.Workloads()
		return workloads.All[workloads.Of[plan.Origin]] == name
	}
	return plan.Name == name.Name && plan.Kind == name.Kind && plan.Namespace == name.Namespace
}

// scaledThrough returns the controller that holds a workload's replicas: its own, or else its largest ReplicaSet.
func (ws *Workloads) scaledThrough(name script.Workload) script.Workload {
	through, most := name, int32(-1)
	for _, wl := range ws.all {
		if wl != nil && wl.row != nil && !wl.deleted && wl.row.Replicas >= most && ws.serves(wl.plan, name) {
			through, most = wl.name(), wl.row.Replicas
		}
	}
	return through
}

// Roll gives a Deployment, StatefulSet or DaemonSet a new revision, whose pods are an edit of the
// current one's. The edit must not change what the shape refers to. It returns false, and does nothing,
// if the workload does not exist, has to stay as recorded or would not roll by itself.
func (ws *Workloads) Roll(name script.Workload, edit func(*datasets.Shape)) bool {
	if row := ws.Live(name); !rolls(name.Kind) || row == nil || row.Spec.Paused || row.Spec.Strategy == script.OnDelete {
		return false
	}
	wl := ws.takeOver(name)
	if wl != nil {
		shape := *wl.current.shape()
		edit(&shape)
		wl.moveTo(wl.addRevision(wl.current.number, shape))
	}
	return wl != nil
}

// Apply creates a controller, or replaces the spec of the one of its kind, namespace and name. That
// rolls out if its Revision is another. A Job with another UID is a new one. From then on the record no longer edits it. A new one needs a
// pod of its workload in the trace, which need never be created. It returns false if it has to stay as recorded.
func (ws *Workloads) Apply(row *datasets.Controller) bool {
	name := script.Workload{Namespace: row.Namespace, Kind: row.Kind, Name: row.Name}
	if row.Spec == nil || row.Kind == script.CronJob {
		return false
	}
	if known := ws.named[name]; known == nil || known.plan.Origin == datasets.None || row.Kind == script.Job && row.UID != known.plan.UID {
		workloads := ws.w.Script.Workloads()
		origin := slices.Index(workloads.Of, script.WorkloadID(slices.Index(workloads.All, name)))
		if origin < 0 || ws.w.Trace.Pods[origin].Shape == datasets.None {
			return false
		}
		plan := &script.Controller{Owner: datasets.Owner{Kind: row.Kind, Name: row.Name, UID: row.UID}, Namespace: row.Namespace, Origin: datasets.PodID(origin)}
		wl := newWorkload(ws, plan)
		ws.all, wl.applied, wl.edited = append(ws.all, wl), true, true
		wl.write(*row)
		return wl.started
	}
	wl := ws.takeOver(name)
	if wl != nil {
		next := *row
		next.Object, next.Owner, wl.applied = wl.row.Object, wl.row.Owner, true
		if row.Spec.ReplicasOmitted {
			next.Replicas = wl.row.Replicas
		} else {
			wl.held = nil
		}
		wl.write(next)
	}
	return wl != nil
}

func rolls(kind string) bool {
	return kind == script.Deployment || kind == script.StatefulSet || kind == script.DaemonSet
}
