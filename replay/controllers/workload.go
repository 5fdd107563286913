package controllers

import (
	"cmp"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

// A controller is the part of a workload that depends on its kind.
type controller interface {
	// sync creates and deletes what it may now, and reports whether it waits for any pod to be ready.
	sync() (waiting bool)
	// These follow a member: its pod is created, gets a node, stops counting on it and is asked to
	// stop, and then it is no member any more.
	joined(*member)
	bound(*member)
	unbound(*member)
	left(*member)
	dropped(*member)
	// changed follows any change in whether it is planned, available or leaving.
	changed(*member)
}

// A workload is one controller, with its spec and its pods. Until it is started it only keeps count.
type workload struct {
	*Workloads
	plan *script.Controller
	kind controller
	row  *datasets.Controller

	// revisions begins with those of the plan. current is that of the spec.
	revisions []*revision
	current   *revision
	// pods are its members, in no order, and vacancies those that were lost and await a replacement.
	pods, vacancies []*member
	counts          counts
	serial          int32
	pace            pace
	// rollout is the position of the one under way in the report, or None.
	rollout int

	started, deleted bool
	// edited says that a what-if has changed it. held is then the replicas that it set, and applied
	// says that it set the whole spec.
	edited, applied bool
	held            *int32
	// due says that a sync is on its way, and waiting that the next pod to be ready calls for one.
	due, waiting bool
	syncNow      func()
}

func newWorkload(ws *Workloads, plan *script.Controller) *workload {
	wl := &workload{Workloads: ws, plan: plan, rollout: datasets.None, pace: pace{w: ws.w, edits: plan.Edits}}
	for _, recorded := range plan.Revisions {
		wl.revisions = append(wl.revisions, recordedRevision(ws.w, recorded))
	}
	switch plan.Kind {
	case script.Deployment:
		wl.kind = &deployment{replicaSet: replicaSet{workload: wl}}
	case script.StatefulSet:
		wl.kind = &statefulSet{workload: wl}
	case script.DaemonSet:
		wl.kind = newDaemonSet(wl)
	case script.Job:
		wl.kind = &job{replicaSet: replicaSet{workload: wl}, run: datasets.None}
	default:
		wl.kind = &replicaSet{workload: wl}
	}
	wl.syncNow = func() {
		wl.due = false
		if !wl.deleted {
			wl.waiting = wl.kind.sync()
		}
	}
	return wl
}

func (wl *workload) name() script.Workload {
	return script.Workload{Namespace: wl.plan.Namespace, Kind: wl.plan.Kind, Name: wl.plan.Name}
}

// group returns the workload that its pods are reported under, which for a Job may be a CronJob.
func (wl *workload) group() script.WorkloadID { return wl.w.Script.Workloads().Of[wl.plan.Origin] }

// modellable reports whether its controller can be. Forced overlooks that the record does not follow from its spec.
func (wl *workload) modellable(forced bool) bool {
	reason, origin, trace := wl.plan.AsRecorded, wl.plan.Origin, wl.w.Trace
	return (reason == "" || forced && reason == script.UnexplainedPods) && origin != datasets.None &&
		wl.manager.options.Manages(&trace.Shapes[trace.Pods[origin].Shape])
}

// start hands a workload, which may be nil, over to its controller if it is time and that is modellable.
func (wl *workload) start(forced bool) {
	if wl == nil || wl.started || wl.row == nil || wl.deleted || !wl.w.Clock.Opened() || !wl.modellable(forced) {
		return
	}
	wl.started = true
	for _, m := range wl.pods {
		m.revision.replicas = m.revision.counts.active
		m.checkAvailable()
	}
	wl.follow(nil)
	if wl.current.counts.active < wl.counts.active {
		wl.beginRollout()
	}
	wl.resync()
}

// resync has the controller look at its pods again, once whatever else happens in this instant has.
func (wl *workload) resync() {
	if wl.started && !wl.due {
		wl.due = true
		wl.w.Clock.After(0, wl.syncNow)
	}
}

// replayRow follows a recorded write. What a what-if has set stays.
func (wl *workload) replayRow(row *datasets.Controller) {
	switch {
	case row.Deleted:
		if j, isJob := wl.kind.(*job); !isJob || !j.outlivesDeletion() {
			wl.delete()
		}
	case wl.applied:
		wl.write(*wl.row)
	case wl.held != nil && (row.Owner.Kind == "" || row.Kind != script.ReplicaSet || row.Replicas > 0): // an owner may retire its set
		wl.write(*row)
	default:
		wl.setRow(row)
	}
}

// write is setRow for a spec that is not the record's, which budgets must see too.
func (wl *workload) write(row datasets.Controller) {
	if wl.held != nil {
		row.Replicas = *wl.held
	}
	wl.w.Objects.Add(&row)
	wl.setRow(&row)
}

func (wl *workload) setRow(row *datasets.Controller) {
	old := wl.row
	wl.row = row
	if old == nil || wl.deleted {
		wl.named[wl.name()], wl.deleted = wl, false
	}
	if !wl.started {
		wl.start(false)
		return
	}
	wl.follow(old.Spec)
	if wl.manager.counter != nil {
		wl.manager.counter.note(wl.group())
	}
	wl.resync()
}

// follow makes the revision of the spec the current one. Only an edit to the template of a controller
// that rolls makes a new one.
func (wl *workload) follow(old *datasets.WorkloadSpec) {
	spec := wl.row.Spec
	if old != nil && old.Revision == spec.Revision {
		return
	}
	for _, r := range slices.Backward(wl.revisions) {
		if r.number == spec.Revision || !rolls(wl.plan.Kind) && (!wl.applied || old == nil) {
			wl.moveTo(r)
			return
		}
	}
	shapes := wl.w.Trace.Shapes
	shape := shapes[wl.w.Trace.Pods[wl.plan.Origin].Shape]
	if wl.current != nil {
		shape = *wl.current.shape()
	}
	if spec.Template != datasets.None && old != nil && old.Template != datasets.None {
		shape = admitted(shapes[spec.Template], &shapes[old.Template], &shape)
	} else if spec.Template != datasets.None {
		shape = admitted(shapes[spec.Template], &shapes[spec.Template], &shape)
	}
	wl.moveTo(wl.addRevision(spec.Revision, shape))
}

func (wl *workload) moveTo(r *revision) {
	old := wl.current
	if r == old {
		return
	}
	if old != nil && rolls(wl.plan.Kind) {
		wl.endRollout(true)
		wl.current = r
		wl.beginRollout()
	}
	wl.current = r
	wl.resync()
}

// delete follows the controller's deletion. A pod that the record deletes later goes then, and one
// that the record leaves behind stays.
func (wl *workload) delete() {
	if wl.named[wl.name()] == wl {
		delete(wl.named, wl.name())
	}
	wl.deleted = true
	if !wl.started {
		return
	}
	wl.endRollout(true)
	for _, m := range slices.Clone(wl.pods) {
		life, _ := m.recordedEnd()
		if m.pod == nil || life == nil || life.Loss != script.NotLost || cmp.Or(life.Stopped, life.Freed, world.Never) <= wl.w.Clock.Now() {
			m.dismiss()
		}
	}
}

func (wl *workload) addMember(r *revision, slot int32) *member {
	m := &member{workload: wl, revision: r, slot: slot, recorded: datasets.None, position: int32(len(wl.pods)), serial: wl.serial}
	wl.pods, wl.serial = append(wl.pods, m), wl.serial+1
	m.count(1)
	m.rerank()
	return m
}

// grow has the controller create a pod of a revision: in place of a lost one if any awaits that.
func (wl *workload) grow(r *revision, slot int32) *member {
	m := wl.addMember(r, slot)
	m.expected = true
	at := slices.IndexFunc(wl.vacancies, func(lost *member) bool {
		return lost.slot == slot && (lost.revision == r || wl.plan.Kind != script.Deployment)
	})
	if at >= 0 {
		m.replaces = wl.vacancies[at]
		wl.vacancies = slices.Delete(wl.vacancies, at, at+1)
	}
	m.plan()
	return m
}

// forgetVacancies gives up the lost pods that pass a test, which a scale-down has made needless.
func (wl *workload) forgetVacancies(needless func(*member) bool) {
	wl.vacancies = slices.DeleteFunc(wl.vacancies, func(lost *member) bool {
		forget := needless(lost)
		if forget {
			wl.manager.Replicas.close(lost.pod.Replica)
		}
		return forget
	})
}

func (wl *workload) joined(*member) { wl.resync() }

func (wl *workload) bound(*member) {}

func (wl *workload) unbound(*member) {}

func (wl *workload) changed(*member) {}

func (wl *workload) left(*member) { wl.resync() }

func (wl *workload) dropped(*member) { wl.resync() }
