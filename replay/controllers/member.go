package controllers

import (
	"cmp"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/world"
)

// A member is one of a workload's pods, from when its controller decides to create it until it is gone.
// The methods that follow events do nothing on a nil one.
type member struct {
	workload *workload
	revision *revision
	// pod is nil until it is created. It will be the recorded one unless that is None.
	pod *world.Pod
	// replaces is the lost member that it stands in for, or nil.
	replaces *member
	// refusal says why it has no pod and will get none for now. It still counts, so that nothing is made in its place.
	refusal string
	// readySince is zero while it is not ready. It is available once it has been for as long as its spec asks.
	readySince datasets.Time
	rank
	recorded datasets.PodID
	// slot is as in script.Member.
	slot int32
	// position is its place in the workload's pods, and serial counts those that came before it.
	position, serial int32
	// turn is its place by the record in the latest deletionOrder that has it.
	turn int32
	// expected says that its controller asked for it, and planned that its pod is about to be created.
	expected, planned, available bool
	// leaving says that it is stopping or about to be, and dismissed that this is its controller's wish.
	leaving, dismissed bool
	// stopped says that it has been asked to stop or has finished, and gone that it is no member any more.
	stopped, gone bool
	// displaced says that it is not on its recorded node.
	displaced bool
}

// counts are those of a workload's or a revision's members.
type counts struct {
	// active are those that are not leaving. The rest are among them.
	all, active, available, planned int32
	// version advances when one is added, or has another rank for any reason but its neighbours.
	version int32
}

// rerank follows a member being added, and any change in how far its pod got.
func (m *member) rerank() {
	m.progress = progress(m.pod)
	m.workload.counts.version++
	m.revision.counts.version++
}

// count adds a member to the counts, or with a sign of -1 takes it out.
func (m *member) count(sign int32) {
	for _, c := range [...]*counts{&m.workload.counts, &m.revision.counts} {
		c.all += sign
		if m.leaving {
			continue
		}
		c.active += sign
		if m.available {
			c.available += sign
		}
		if m.planned {
			c.planned += sign
		}
	}
}

// set changes one of the fields that are counted.
func (m *member) set(field *bool, value bool) {
	m.count(-1)
	*field = value
	m.available = m.available && !m.leaving
	m.count(1)
	m.workload.kind.changed(m)
}

// recordedEnd returns the last recorded pod of its replica, or nils if it has none.
func (m *member) recordedEnd() (*script.Life, *script.Member) {
	s := m.workload.w.Script
	if m.pod == nil || int(m.pod.Replica) >= len(s.Lives) {
		return nil, nil
	}
	id := m.pod.Replica
	for s.Lives[id].Next != datasets.None {
		id = s.Lives[id].Next
	}
	if recorded := s.MemberOf(id); recorded != nil {
		return &s.Lives[id], recorded
	}
	return nil, nil
}

// plan picks the recorded pod that a new member will be, if any, and sets the time of its creation.
func (m *member) plan() {
	wl, w := m.workload, m.workload.w
	if lost := m.replaces; lost != nil {
		next, givenUp := wl.manager.Replicas.successor(lost.pod)
		if givenUp {
			m.refusal = "its pods keep being expelled by a taint"
			return
		}
		if recorded := w.Script.MemberOf(max(next, 0)); next != datasets.None && recorded != nil && wl.revisions[recorded.Revision] == m.revision && wl.unused(next) {
			m.recorded = next
		}
	}
	if m.recorded == datasets.None && (m.replaces == nil || m.replaces.revision != m.revision) {
		m.recorded = wl.nextRecorded(m.revision, m.slot)
	}
	var at datasets.Time
	var lag time.Duration
	if m.recorded != datasets.None {
		wl.setMember(m.recorded, m)
		at, lag = w.Script.Lives[m.recorded].Created, w.Script.MemberOf(m.recorded).CreationLag()
	}
	m.set(&m.planned, true)
	w.Clock.At(wl.pace.next(&wl.pace.created, at, lag), m.create)
}

func (m *member) create() {
	wl, w := m.workload, m.workload.w
	if m.leaving {
		return
	}
	m.set(&m.planned, false)
	record, origin := m.record()
	if m.recorded == datasets.None {
		m.refusal = cmp.Or(wl.manager.Claims.provide(record, wl.row.Spec), wl.manager.Admission.Admit(record))
		if m.refusal != "" {
			wl.refused[record.Namespace] = append(wl.refused[record.Namespace], m)
			wl.resync()
			return
		}
	}
	wl.creating = m
	if m.recorded != datasets.None {
		wl.manager.createRecorded(m.recorded)
	} else {
		replica := datasets.PodID(datasets.None)
		if m.continues() {
			replica = m.replaces.pod.Replica
		}
		wl.manager.submit(w.Pods.CreateSynthetic(record, origin, replica))
	}
	if lost := m.replaces; lost != nil && m.pod != nil {
		wl.manager.Replicas.replaced(lost.pod, m.pod)
	}
	m.replaces = nil
}

// continues reports whether a synthetic pod is the next of a lost one's replica.
func (m *member) continues() bool { return m.replaces != nil && m.replaces.revision == m.revision }

// record returns that of the pod to be, and the recorded pod that it takes after.
func (m *member) record() (*datasets.Pod, datasets.PodID) {
	wl := m.workload
	switch {
	case m.recorded != datasets.None:
		return &wl.w.Trace.Pods[m.recorded], m.recorded
	case m.continues():
		return wl.manager.Replicas.copyOf(m.replaces.pod)
	}
	return wl.madeUp(m.revision, m.slot), m.revision.model
}

// dismiss has the controller delete the pod, as the record did if it is about time for that.
func (m *member) dismiss() {
	wl := m.workload
	if m.leaving {
		return
	}
	m.dismissed = true
	m.set(&m.leaving, true)
	if m.pod == nil {
		if m.recorded != datasets.None {
			wl.setMember(m.recorded, nil)
		}
		m.drop()
		return
	}
	var at datasets.Time
	var lag time.Duration
	life, recorded := m.recordedEnd()
	if life != nil && recorded.Dismissed {
		at, lag = life.Stopped, recorded.DeletionLag()
	} else {
		life = nil
	}
	wl.w.Clock.At(wl.pace.next(&wl.pace.deleted, at, lag), func() {
		if m.pod != nil && m.pod.Exists() {
			wl.manager.Replicas.closeFor(m.pod)
			wl.manager.kubelet.stop(m.pod, life, false)
		}
	})
}

func (m *member) bound() {
	if m != nil {
		m.rerank()
		m.workload.kind.bound(m)
	}
}

func (m *member) probed() {
	if m == nil {
		return
	}
	m.rerank()
	m.readySince = 0
	if m.pod.Ready() {
		m.readySince = m.workload.w.Clock.Now()
	}
	m.checkAvailable()
}

// checkAvailable follows a change of readiness, and looks again once minReadySeconds have passed.
func (m *member) checkAvailable() {
	wl := m.workload
	if !wl.started || m.gone {
		return
	}
	from := m.readySince.Add(time.Duration(wl.row.Spec.MinReadySeconds) * time.Second)
	early := m.readySince != 0 && from > wl.w.Clock.Now()
	m.set(&m.available, m.readySince != 0 && !early)
	if early {
		wl.w.Clock.At(from, m.checkAvailable)
	} else if wl.waiting {
		wl.resync()
	}
}

func (m *member) resubmitted(p *world.Pod) {
	if m != nil {
		m.pod = p
		m.workload.kind.unbound(m)
		m.probed()
	}
}

// stopping follows the pod being asked to stop, or going without that.
func (m *member) stopping() {
	if m == nil || m.stopped {
		return
	}
	wl := m.workload
	m.stopped, m.readySince = true, 0
	m.set(&m.leaving, true)
	wl.kind.unbound(m)
	if wl.started && !m.dismissed && wl.w.Pods.Outcome(m.pod.ID).Loss != script.NotLost {
		wl.vacancies = append(wl.vacancies, m)
	}
	wl.kind.left(m)
}

func (m *member) removed() {
	wl := m.workload
	// A pod that goes without having been stopped or bound was rejected. The controller would try
	// again for ever, and one such pod says as much.
	if outcome := wl.w.Pods.Outcome(m.pod.ID); wl.started && outcome.Stopped == 0 && outcome.Bound == 0 {
		m.pod, m.refusal = nil, "the API server rejects its pods"
		m.rerank()
		return
	}
	m.stopping()
	m.drop()
}

func (m *member) drop() {
	wl := m.workload
	last := wl.pods[len(wl.pods)-1]
	wl.pods[m.position], last.position = last, m.position
	wl.pods[len(wl.pods)-1] = nil
	wl.pods, m.gone = wl.pods[:len(wl.pods)-1], true
	m.count(-1)
	wl.kind.dropped(m)
}
