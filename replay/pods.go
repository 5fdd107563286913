package replay

import (
	"math"
	"slices"
	"time"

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
		if p = s.current(life.first); p != nil {
			s.Reshape(p.Pod, datasets.ShapeID(change.Ref))
		}
	case kind == datasets.PodNominated:
		if p != nil && p.Node == nil && (change.Actor != datasets.Scheduler || !s.opened) {
			s.setNomination(p, change.Node)
			s.rival.nominate(p, change.Node)
		}
	case kind == datasets.PodStarted:
		s.steps.expect(s, p)
	case kind.Stops() && life.Loss != NotLost && life.next == datasets.None:
		s.noteUnreplaced(change.Pod)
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
	s.options.Watch.note(s, p, "created")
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

// Reshape edits a pod.
func (s *Simulation) Reshape(target *scheduler.Pod, shape datasets.ShapeID) {
	p := s.pods[target.ID]
	old, took, place, wasGated := p.Template, s.Scheduler.Requests(p.Pod), p.place, s.Scheduler.Gated(p.Pod)
	s.leaveQueue(p)
	s.Cluster.Reshape(p.Pod, shape)
	s.revision++
	s.options.Watch.note(s, p, "edited")
	switch {
	case p.Node != nil:
		s.podEdited(p, old, took)
	case place == active:
		s.queue.activate(p)
	case place != outside:
		s.requeue(p)
	case wasGated && p.managed:
		s.submit(p)
	}
}

func (s *Simulation) bindAsRecorded(p *pod) { s.bind(p, p.life.Node, Fixed) }

func (s *Simulation) bind(p *pod, node datasets.NodeID, fate Fate) {
	outcome := s.outcome(p)
	outcome.Fate, outcome.Node, outcome.Bound = fate, node, s.now
	if fate == Bound {
		outcome.Bound = s.idleAt
	}
	nominated := s.nominatedTo(p)
	s.Scheduler.Nominations().Set(p.Pod, datasets.None)
	s.rival.nominate(p, datasets.None)
	s.Cluster.Place(p.Pod, node)
	s.revision++
	s.steps.done(p)
	s.options.Watch.note(s, p, "bound")

	d := s.durations(p)
	if d.start == 0 || !s.opened && p.life.Started == 0 {
		s.start(p)
	} else {
		s.podAt(s.now.Add(d.start), p, (*Simulation).start)
	}
	if d.run >= 0 {
		s.podAt(s.now.Add(d.run), p, (*Simulation).complete)
	}
	s.checkTaints(p)
	s.podArrived(p.Template)
	if nominated != datasets.None && nominated != node && s.options.Policy.Rules.NominationRemovalWakes {
		s.roomFreed(s.Cluster.Node(nominated), p.Template, p.Priority())
	}
}

// durations returns how long a pod takes to start, to run and to stop. Its run is that of its
// replica's last recorded pod. A Job's pod that the record never let finish takes after its peers.
func (s *Simulation) durations(p *pod) durations {
	origin := s.origin(p.ID)
	typical := s.Script.typical[s.Script.Trace.Pods[origin].Shape]
	own := durations{-1, -1, -1}
	if p.life != nil {
		own = p.life.durations()
	}
	d := own.or(typical)
	if int(p.replica) < len(s.Script.Lives) {
		last := s.Script.last(p.replica)
		if d.run = last.durations().run; d.run >= 0 || last.Bound != 0 && last.Loss == NotLost {
			return d
		}
	}
	if d.run = -1; p.Template.Shape.Owner.Kind == job {
		d.run = typical.run
	}
	return d
}

func (s *Simulation) start(p *pod) {
	s.Cluster.Start(p.Pod, s.now)
	s.revision++
}

func (s *Simulation) complete(p *pod) {
	if !p.Terminating {
		s.replicas.end(p.replica)
		s.remove(p)
	}
}

// stop asks a pod to stop. It takes as long as the recorded stop did, if one is given.
func (s *Simulation) stop(p *pod, recorded *Life, preempted bool) {
	if p.Terminating {
		return
	}
	s.outcome(p).Stopped = s.now
	if p.Node == nil {
		s.remove(p)
		return
	}
	s.Cluster.Terminate(p.Pod, preempted)
	s.revision++
	s.options.Watch.note(s, p, "stopping")
	if delay := s.stopDelay(p, recorded); delay > 0 {
		s.podAt(s.now.Add(delay), p, (*Simulation).remove)
	} else {
		s.remove(p)
	}
}

func (s *Simulation) stopDelay(p *pod, recorded *Life) time.Duration {
	grace := time.Duration(p.Template.Shape.GraceSeconds) * time.Second
	switch {
	case p.Node.State == nil: // no kubelet to wait for
		return 0
	case recorded == nil || recorded.Bound == 0:
	case recorded.Stopped == 0:
		return 0
	case recorded.Freed != 0:
		return recorded.Freed.Sub(recorded.Stopped)
	case s.Trace.Logged: // it outlasted the log
		return max(grace, s.Trace.End.Sub(recorded.Stopped)+time.Second)
	default:
		return grace
	}
	if typical := s.Script.typical[s.Script.Trace.Pods[s.origin(p.ID)].Shape].stop; typical >= 0 {
		return min(typical, grace)
	}
	return grace
}

// remove frees a pod's room, or takes it out of the queue.
func (s *Simulation) remove(p *pod) {
	node, outcome := p.Node, s.outcome(p)
	if outcome.Ended = s.now; node == nil {
		outcome.Fate = s.unboundFate(p)
		s.leaveQueue(p)
		s.setNomination(p, datasets.None)
		s.rival.nominate(p, datasets.None)
		s.steps.done(p)
	} else {
		outcome.Ended = max(s.now, outcome.Bound)
	}
	s.options.Watch.note(s, p, "gone")
	s.Cluster.Remove(p.Pod)
	s.pods[p.ID] = nil
	s.revision++
	if node == nil {
		s.afterTurn(p)
		return
	}
	s.roomFreed(node, p.Template, math.MaxInt32)
	if outcome.Loss != NotLost && replacesWhenGone(p.Template.Shape.Owner.Kind) {
		s.replaceLater(p)
	}
}

func (s *Simulation) unboundFate(p *pod) Fate {
	switch {
	case !p.managed:
		return Foreign
	case p.Pin != datasets.None && s.Cluster.Node(p.Pin).State == nil:
		return LeftOut
	case s.Scheduler.Gated(p.Pod):
		return Gated
	}
	return Pending
}
