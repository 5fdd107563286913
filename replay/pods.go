package replay

import (
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// A pod is one that exists in the simulation.
type pod struct {
	*scheduler.Pod
	ticket
	// life is its own record, or nil if it is synthetic.
	life *Life
	// replica is the first pod of its chain of replacements.
	replica datasets.PodID
	// managed says that the policy decides where it goes.
	managed bool
	// expelAt is when a NoExecute taint will have it deleted, or zero.
	expelAt datasets.Time
	// awaitedBy is its controller, while that would be waiting for it to start.
	awaitedBy *datasets.Owner
}

// replayPod carries out a recorded change to a pod, if the workload asked for it.
func (s *Simulation) replayPod(change *datasets.Change) {
	life, p := &s.Script.Lives[change.Pod], s.pods[change.Pod]
	switch kind := change.Kind; {
	case kind == datasets.PodCreated:
		if life.first == change.Pod {
			s.createRecorded(change.Pod)
		}
	case kind == datasets.PodEdited:
		s.replayEdit(change)
	case kind == datasets.PodNominated:
		if p != nil && p.Node == nil && (change.Actor != datasets.Scheduler || !s.opened) {
			s.setNomination(p, change.Node)
			s.rival.nominate(p, change.Node)
		}
	case kind == datasets.PodStarted:
		s.steps.expect(s, p)
	case kind.Stops() && life.Loss != NotLost:
		if life.next == datasets.None {
			s.noteUnreplaced(change.Pod)
		}
		if life.Loss == Orphaned && p != nil && p.Node != nil && p.Node.ID == life.Node {
			s.collect(p) // the trace may never have shown its node
		}
	case life.Loss != NotLost || life.Completed:
	case kind.Stops() && change.At == life.Stopped, life.Stopped == 0 && change.At == life.Freed && kind >= datasets.PodFinished:
		s.endReplica(life.first, life, kind == datasets.PodPreempted)
	}
}

func (s *Simulation) createRecorded(id datasets.PodID) *pod {
	record, life := &s.Trace.Pods[id], &s.Script.Lives[id]
	// A pod that was gone before the window takes no part, and one without a shape cannot.
	if record.Shape == datasets.None || life.Freed != 0 && s.Script.precedesWindow(life.Freed) {
		return nil
	}
	p := s.newPod(id, record)
	p.life, p.replica = life, life.first
	if shape, edited := s.replicas.edited[id]; edited {
		s.Cluster.Reshape(p.Pod, shape)
		s.diarist.noteShape(reshaped, p)
	}
	p.managed = life.Decided && s.manages(p)
	s.steps.check(s, p)
	switch {
	case p.managed && life.lag > 0:
		s.podAt(s.now+datasets.Time(life.lag), p, (*Simulation).arrive)
	case p.managed:
		s.submit(p)
	case life.Bound == life.Created:
		s.bindAsRecorded(p)
	case life.Bound != 0:
		s.podAt(s.now.Add(life.Bound.Sub(life.Created)), p, (*Simulation).bindAsRecorded)
	}
	return s.pods[id]
}

func (s *Simulation) newPod(id datasets.PodID, record *datasets.Pod) *pod {
	if s.amender != nil {
		s.amender.AmendPod(id, record)
	}
	p := &pod{Pod: s.Cluster.NewPod(id, record, record.Shape, s.now), replica: id}
	s.pods[id], p.since = p, s.now
	s.outcome(p).Created = s.now
	s.revision++
	s.diarist.noteShape(created, p)
	return p
}

func (s *Simulation) manages(p *pod) bool {
	other := s.options.Other
	return s.Scheduler.Handles(p.Pod) || other != nil && slices.ContainsFunc(other.Profiles, func(profile policies.Profile) bool {
		return profile.SchedulerName == p.Template.Shape.SchedulerName
	})
}

func (s *Simulation) arrive(p *pod) {
	if p.Node == nil && p.place == outside { // an edit may have let it in already
		p.since = s.now
		s.submit(p)
	}
}

// submit puts a new or ungated pod in the queue, if it is let in.
func (s *Simulation) submit(p *pod) {
	s.rival.askAdmission(p)
	switch {
	case !s.Scheduler.Admits(p.Pod):
		s.remove(p)
		s.outcome(p).Fate = Rejected
	case !s.Scheduler.Handles(p.Pod):
		s.outcome(p).Failures = 1
	case !s.Scheduler.Gated(p.Pod):
		s.queue.activate(p)
	}
}

// CreatePod adds a pod that is not in the record and queues it. Its UID decides its luck, and
// origin is a recorded pod of its workload, whose start and stop it takes after.
func (s *Simulation) CreatePod(record *datasets.Pod, origin datasets.PodID) *scheduler.Pod {
	p := s.newSynthetic(record, origin)
	s.submit(p)
	return p.Pod
}

func (s *Simulation) newSynthetic(record *datasets.Pod, origin datasets.PodID) *pod {
	id := datasets.PodID(len(s.pods))
	s.pods, s.result.Outcomes = append(s.pods, nil), append(s.result.Outcomes, absent)
	s.result.Synthetic = append(s.result.Synthetic, SyntheticPod{record, origin})
	p := s.newPod(id, record)
	p.managed, p.Luck = true, uint64(origin)
	// Only the part after the recorded UID is the same whatever the trace calls things.
	for _, b := range []byte(record.UID[min(len(record.UID), len(s.Trace.Pods[origin].UID)):]) {
		p.Luck = scheduler.Mix(p.Luck, uint64(b))
	}
	s.diarist.add(Addition{Pod: &SyntheticPodRow{*record, p.Luck}})
	return p
}

// origin returns the recorded pod that a pod is, or takes after.
func (s *Simulation) origin(id datasets.PodID) datasets.PodID {
	if extra := int(id) - len(s.Trace.Pods); extra >= 0 {
		return s.result.Synthetic[extra].Origin
	}
	return id
}

// Pod returns the pod with an ID if it exists now, or nil.
func (s *Simulation) Pod(id datasets.PodID) *scheduler.Pod {
	if p := s.pods[id]; p != nil {
		return p.Pod
	}
	return nil
}
