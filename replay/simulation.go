package replay

import (
	"context"
	"math"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// Options say how to run one side of a comparison.
type Options struct {
	Policy *policies.Policy
	// Other is the policy of the other side, or nil. A pod that either has a profile for is
	// decided afresh on both, so a profile that one of them lacks strands its pods.
	Other *policies.Policy
	Seed  uint64
	// FollowRecord settles each tie in favour of the recorded node, which keeps a run close to
	// history. It never overrides a better score.
	FollowRecord bool
	// Rivalry, if set, puts every decision to another policy too and keeps the disagreements.
	Rivalry *Rivalry
	// Trace, if set, stands in for the script's. Its pods may have other shapes, and it may have more
	// shapes, controllers and CSI nodes.
	Trace     *datasets.Trace
	Processes []Process
	Watch     *Watch
	// Journal has the result keep one.
	Journal bool
	// Progress, if set, is told now and then what share of the trace is done.
	Progress func(share float64)
}

// A Process acts on the cluster beside the scheduler, as an autoscaler or a what-if does.
type Process interface {
	// Start is called as the window opens, after the state that it opens on has been built.
	Start(s *Simulation)
	// Replays reports whether a recorded change within the window should happen. A process
	// withholds those that it decides afresh.
	Replays(s *Simulation, change *datasets.Change) bool
}

// An Amender edits nodes and pods on their way into the cluster, whoever sends them.
type Amender interface {
	// AmendNode returns state, or a changed copy. The ID is None for a node that is only imagined.
	// Amending its own result changes nothing more.
	AmendNode(id datasets.NodeID, state *datasets.NodeState) *datasets.NodeState
	// AmendPod may change the record's shape. Only an amender that has its own copy of the
	// trace's pods may do so.
	AmendPod(id datasets.PodID, record *datasets.Pod)
}

// A Simulation is one policy's own cluster in virtual time. Processes may read Cluster and ask
// Scheduler, and change things only through the methods here, or undo what they tried.
type Simulation struct {
	Script    *Script
	Trace     *datasets.Trace
	Cluster   *scheduler.Cluster
	Scheduler *scheduler.Scheduler

	options Options
	now     datasets.Time
	opened  bool
	timers  timers
	// revision advances whenever a pod or a node changes.
	revision int64
	// idleAt is when the scheduler is done with its last decision.
	idleAt datasets.Time

	pods     []*pod // by PodID; nil when it does not exist
	queue    queue
	pool     pool
	replicas replicas
	steps    steps
	stays    []int // by NodeID: its position in result.Nodes
	rival    *rival
	diarist  *diarist
	// amender, if set, edits nodes and pods on their way into the cluster.
	amender Amender
	// onFailure, if set, hears of each attempt that marks a pod unschedulable.
	onFailure func(*scheduler.Pod)
	result    Result
}

const never = datasets.Time(math.MaxInt64)

// Simulate runs a script to its end. It fails only if ctx ends.
func Simulate(ctx context.Context, script *Script, options Options) (*Result, error) {
	s := &Simulation{Script: script, Trace: script.Trace, options: options, replicas: newReplicas()}
	if options.Trace != nil {
		s.Trace = options.Trace
	}
	s.Cluster = newCluster(s.Trace)
	s.Scheduler = scheduler.New(s.Cluster, options.Policy, &scheduler.Nominations{})
	s.rival, s.diarist = newRival(s), newDiarist(s)
	s.pods = make([]*pod, len(s.Trace.Pods))
	s.stays = make([]int, len(s.Trace.Nodes))
	s.result.Outcomes = make([]Outcome, len(s.Trace.Pods))
	for i := range s.result.Outcomes {
		s.result.Outcomes[i] = absent
	}
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	s.settle()
	s.result.Journal = s.diarist.finish()
	result := s.result // so that the rest can be collected
	return &result, nil
}

func newCluster(trace *datasets.Trace) *scheduler.Cluster {
	c := scheduler.NewCluster(trace)
	c.DeriveBudgets()
	return c
}

func openWindow(c *scheduler.Cluster) {
	c.DeriveVolumes()
	c.HeartbeatAll()
}

var absent = Outcome{Node: datasets.None, Cause: datasets.None, Replaces: datasets.None}

// run takes whichever is next of a recorded change, a timer and a decision, in that order at equal times.
func (s *Simulation) run(ctx context.Context) error {
	changes, next := s.Trace.Changes, 0
	for step := 0; !s.options.Watch.satisfied(); step++ {
		if step%4096 == 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			if s.options.Progress != nil {
				s.options.Progress(float64(next) / float64(len(changes)+1))
			}
		}
		changeAt, timerAt := never, s.timers.next()
		if next < len(changes) {
			changeAt = changes[next].At
		}
		if !s.opened && (changeAt == never || !s.Script.precedesWindow(changeAt)) && timerAt > s.Trace.Start {
			s.open()
			continue
		}
		if changeAt == never && s.outOfTime(timerAt) {
			timerAt = never
		}
		switch decisionAt := s.nextDecision(); min(changeAt, timerAt, decisionAt) {
		case never:
			return nil
		case changeAt:
			s.now = max(s.now, changeAt)
			s.replay(next, &changes[next])
			next++
		case timerAt:
			s.now = max(s.now, timerAt)
			s.fire(s.timers.pop())
		default:
			s.now = decisionAt
			s.decide(s.popNext())
		}
	}
	return nil
}

// outOfTime reports whether a timer falls after the end: that of the log or, for a snapshot, when
// all that is left is periodic work with nothing to do.
func (s *Simulation) outOfTime(at datasets.Time) bool {
	return s.pastTheEnd(at) || !s.Trace.Logged && s.opened && s.timers.allIdle(s.revision) && s.queue.empty()
}

func (s *Simulation) pastTheEnd(at datasets.Time) bool {
	return at > s.Trace.End && (s.Trace.Logged || at > s.Trace.End.Add(longestSettling))
}

func (s *Simulation) open() {
	s.now, s.opened = max(s.now, s.Trace.Start), true
	openWindow(s.Cluster)
	s.diarist.note(entry{deed: opened, node: datasets.None, ref: datasets.None})
	s.resumeExpulsions()
	s.Every(sweepInterval, s.sweep)
	for _, process := range s.options.Processes {
		process.Start(s)
	}
}

// replay carries out a recorded change, unless the old policy caused it.
func (s *Simulation) replay(position int, change *datasets.Change) {
	if s.opened {
		for _, process := range s.options.Processes {
			if !process.Replays(s, change) {
				return
			}
		}
	}
	switch {
	case change.Pod != datasets.None:
		s.replayPod(change)
	case change.Kind == datasets.NodeSet:
		s.setNode(change.Node, &s.Trace.NodeStates[change.Ref], change.Ref)
	case change.Kind == datasets.NodeRemoved:
		s.RemoveNode(change.Node, s.Script.collected[position])
	default:
		s.replayObject(change)
	}
	if change.Kind == datasets.NodeSet || change.Kind == datasets.PodEvicted || change.Kind == datasets.PodEvictionRefused {
		if d := s.Script.drains[position]; d != nil {
			s.startDrain(d)
		}
	}
}

// Apply carries out a change to the cluster alone: no pod is woken, stopped or lost for it.
func (s *Simulation) Apply(change *datasets.Change) {
	s.Cluster.Apply(change)
	s.diarist.note(changeEntry(change))
}

func (s *Simulation) replayObject(change *datasets.Change) {
	s.Apply(change)
	switch change.Kind {
	case datasets.ControllerSet:
		s.retireReplicas(&s.Trace.Controllers[change.Ref])
		s.steps.noteController(&s.Trace.Controllers[change.Ref])
	case datasets.VolumeSet, datasets.ClaimSet, datasets.StorageClassSet, datasets.CSINodeSet, datasets.CSIDriverSet, datasets.CapacitySet:
		s.storageChanged()
	}
}

// Now is the virtual time.
func (s *Simulation) Now() datasets.Time { return s.now }

// Seed is the seed of this run's luck.
func (s *Simulation) Seed() uint64 { return s.options.Seed }

// Revision advances whenever a pod or a node changes, so a process can tell that nothing has.
func (s *Simulation) Revision() int64 { return s.revision }

// Outcome returns what has become of a pod so far.
func (s *Simulation) Outcome(id datasets.PodID) Outcome { return s.result.Outcomes[id] }

func (s *Simulation) outcome(p *pod) *Outcome { return &s.result.Outcomes[p.ID] }
