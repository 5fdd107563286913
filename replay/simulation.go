// Package replay runs a trace through a policy in virtual time. What the workload asked for is
// replayed; what the recorded scheduler did about it is decided afresh. Equal traces, policies and
// seeds give identical results.
//
// This package is the event loop and the scheduler's part in it. Package world has the cluster that
// it changes, and every other part subscribes to that world's events. Image pulls, probes and the
// kubelet's own admission are not modelled.
package replay

import (
	"cmp"
	"context"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/replay/attribute"
	"github.com/schedlens/schedlens/replay/controllers"
	"github.com/schedlens/schedlens/replay/journal"
	"github.com/schedlens/schedlens/replay/script"
	"github.com/schedlens/schedlens/replay/story"
	"github.com/schedlens/schedlens/replay/world"
)

// Options say how to run one side of a comparison.
type Options struct {
	Policy *policies.Policy
	// Other is the policy of the other side, or nil. A pod that either has a profile for is
	// decided afresh on both, so a profile that one of them lacks strands its pods.
	Other *policies.Policy
	// Periods, if there are any, stand in for Policy, and OtherPeriods at the same times for the Contrast's other.
	Periods, OtherPeriods policies.Periods
	Seed                  uint64
	// FollowRecord settles each tie in favour of the recorded node, which keeps a run close to
	// history. It never overrides a better score.
	FollowRecord bool
	// Contrast, if set, puts every decision to another policy too and keeps the disagreements.
	Contrast *attribute.Contrast
	// Trace, if set, stands in for the script's. Its pods may have other shapes, and its tables of
	// shapes and objects may be longer.
	Trace     *datasets.Trace
	Processes []Process
	// Observers are called before anything happens, so that they can subscribe to every event.
	Observers []func(Env)
	Watch     *story.Watch
	// Journal has the result keep one.
	Journal bool
	// Spare, if set, is the outcomes of an earlier result that nobody reads any more. Their memory is used again.
	Spare []world.Outcome
	// Progress, if set, is told now and then what share of the trace is done.
	Progress func(share float64)
}

// A Result is what one policy made of a trace.
type Result struct {
	world.History
	// Log is empty unless the options had a Contrast.
	attribute.Log
	// Controllers has the replicas over time only if there is a journal.
	Controllers controllers.Report
	// End is when the simulation ended, which for a snapshot is when nothing more could change.
	End datasets.Time
	// Attempts counts the decisions made, whether or not they found a node.
	Attempts int64
	// Journal is nil unless it was asked for.
	Journal *journal.Journal
}

// longestSettling ends a run from a snapshot in which something never stops retrying.
const longestSettling = 7 * 24 * time.Hour

// A simulation is the event loop.
type simulation struct {
	*world.World
	driver      world.Driver
	options     *Options
	controllers *controllers.Manager
	scheduling  *scheduling
}

// Simulate runs a script to its end. It fails only if ctx ends.
func Simulate(ctx context.Context, s *script.Script, options Options) (*Result, error) {
	w, driver := world.New(s, cmp.Or(options.Trace, s.Trace), options.Policy, options.Seed, options.Spare)
	// Subscribers hear in this order. The journal is first, so that it has each change before its consequences.
	var writer *journal.Writer
	if options.Journal {
		writer = journal.NewWriter(w)
	}
	var second *attribute.Follower
	if options.Contrast != nil {
		second = options.Contrast.Follow(w)
	}
	if writer != nil && second != nil {
		writer.Follow(second)
	}
	if options.Watch != nil {
		options.Watch.Follow(w, second.Scheduler())
	}
	sim := &simulation{World: w, driver: driver, options: &options, scheduling: &scheduling{World: w, options: &options}}
	sim.controllers = controllers.New(w, controllers.Options{Manages: sim.scheduling.manages, Nominated: second.Nominate, Counts: options.Journal})
	sim.scheduling.start(sim.controllers, second.Queue())
	for _, observe := range options.Observers {
		observe(sim.env())
	}
	sim.followPeriods(second)
	if err := sim.run(ctx); err != nil {
		return nil, err
	}

	result := &Result{End: sim.end(), Attempts: sim.scheduling.attempts}
	sim.scheduling.settle()
	result.Controllers = sim.controllers.Finish()
	w.Events.Ended.Emit(result.End)
	result.History, result.Log = driver.History(), second.Log()
	if writer != nil {
		result.Journal = writer.Finish()
	}
	return result, nil
}

// followPeriods restarts the scheduler at the start of each period. The first is already under way.
func (s *simulation) followPeriods(second *attribute.Follower) {
	for i, period := range s.options.Periods {
		restart := func() {
			s.Scheduler.Restart(period.Policy)
			second.Restart(s.options.OtherPeriods.At(period.From, nil))
			s.scheduling.queue.Restart()
		}
		if i == 0 {
			restart()
		} else {
			s.Clock.At(period.From, restart)
		}
	}
}

func (s *simulation) env() Env { return Env{s.World, s.controllers, s.scheduling.queue} }

// run takes whichever is next of a recorded change, a timer and a decision, in that order at equal times.
func (s *simulation) run(ctx context.Context) error {
	changes, next := s.Trace.Changes, 0
	for step := 0; !s.driver.Halted(); step++ {
		if err := ctx.Err(); err != nil { // one step can be a whole loop of an autoscaler
			return err
		}
		if step%4096 == 0 && s.options.Progress != nil {
			s.options.Progress(float64(next) / float64(len(changes)+1))
		}
		changeAt, timerAt := world.Never, s.driver.NextTimer()
		if next < len(changes) {
			changeAt = changes[next].At
		}
		if !s.Clock.Opened() && (changeAt == world.Never || !s.Script.PrecedesWindow(changeAt)) && timerAt > s.Trace.Start {
			s.open()
			continue
		}
		if changeAt == world.Never && s.outOfTime(timerAt) {
			timerAt = world.Never
		}
		at := min(changeAt, timerAt, s.nextDecision())
		if at == world.Never {
			return nil
		}
		s.driver.Advance(at)
		switch at {
		case changeAt:
			s.replay(next, &changes[next])
			next++
		case timerAt:
			s.driver.Fire()
		default:
			s.scheduling.decide()
		}
	}
	return nil
}

// nextDecision returns when the scheduler next tries a pod.
func (s *simulation) nextDecision() datasets.Time {
	due := s.scheduling.queue.Due(s.scheduling.writtenAt)
	if !s.Clock.Opened() || due == world.Never || s.pastTheEnd(due) {
		return world.Never
	}
	return max(due, s.Clock.Now(), s.scheduling.idleAt)
}

// outOfTime reports whether a timer falls after the end: that of the log or, for a snapshot, when
// all that is left is periodic work with nothing to do.
func (s *simulation) outOfTime(at datasets.Time) bool {
	return s.pastTheEnd(at) || !s.Trace.Logged && s.Clock.Opened() && s.driver.Idle() && s.scheduling.queue.Resting()
}

func (s *simulation) pastTheEnd(at datasets.Time) bool {
	return at > s.Trace.End && (s.Trace.Logged || at > s.Trace.End.Add(longestSettling))
}

func (s *simulation) end() datasets.Time {
	if s.Trace.Logged {
		return s.Trace.End
	}
	return max(s.Clock.Now(), s.Trace.End)
}

func (s *simulation) open() {
	s.driver.Open()
	for _, process := range s.options.Processes {
		process.Start(s.env())
	}
}

// replay carries out a recorded change, unless some process decides it afresh.
func (s *simulation) replay(position int, change *datasets.Change) {
	if s.Clock.Opened() {
		for _, process := range s.options.Processes {
			if !process.Replays(change) {
				return
			}
		}
	}
	switch {
	case change.Pod != datasets.None:
	case change.Kind == datasets.NodeSet:
		s.Nodes.SetRecorded(change.Node, change.Ref)
	case change.Kind == datasets.NodeRemoved:
		s.Nodes.Remove(change.Node, s.Script.CollectedAt(position))
	default:
		s.Objects.Apply(change)
	}
	s.controllers.Replay(position, change)
}
