package compare

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay/diff"
	"github.com/schedlens/schedlens/replay/run"
	"github.com/schedlens/schedlens/replay/shadow"
	"github.com/schedlens/schedlens/replay/world"
)

// How many further seeds a comparison makes when it may choose.
const (
	// cheapReplay is the work up to which the usual seeds cost too little to save.
	cheapReplay = 60_000
	// firstSeeds are made of a larger trace. If they and the shown pair have no harm in sight, that is all.
	firstSeeds = 2
	// mostAutoSeeds bounds the doubling of seeds while a harm is undecided.
	mostAutoSeeds = 40
	// spareWork is the most that one side spends on what would not otherwise hold up a verdict.
	spareWork = 6_000_000
)

// work estimates what one replay costs, in about microseconds. It goes by counts, as the time that it
// really took would make results depend on the machine.
func (j *job) work() int {
	trace := j.Script.Trace
	attempts, preempted := len(trace.Pods), 0
	if j.weighing != nil {
		attempts, preempted = int(j.shown.Candidate.Attempts), int(j.weighing.Totals.Named(diff.TotalPreempted).Candidate)
	}
	return 1 + 2*len(trace.Changes) + attempts*(3+len(trace.Nodes)/600) + preempted*len(trace.Nodes)/100
}

func (j *job) seedsAtFirst() int {
	if j.AutoSeeds && j.work() > cheapReplay {
		return min(j.Seeds, firstSeeds)
	}
	return j.Seeds
}

// seedsNext returns how many seeds there should be, given what those so far have shown.
func (j *job) seedsNext() int {
	made := len(j.seeds)
	next := j.Seeds
	if made >= next {
		next = 2 * made
	}
	if j.AutoSeeds && diff.FewestSeeds <= made && made < min(j.Seeds, diff.DefaultSeeds) { // some were left out below, and what these confirm could be luck
		return min(max(made, j.weighing.Clearing), next)
	}
	costly := next*j.work() > spareWork
	if !j.AutoSeeds || next > mostAutoSeeds || j.weighing.Need == diff.Settled || costly && (j.weighing.Need == diff.Promising || j.weighing.Fails()) {
		return made
	}
	// Where the usual seeds would not be doubled for a mere promise, those that could change nothing are left out.
	if clearing := j.weighing.Clearing; made < clearing && 2*next*j.work() > spareWork {
		return min(clearing, next)
	}
	return next
}

// replayAll makes the first pair, the check of fidelity and the further seeds, side by side, and weighs them.
func (j *job) replayAll(ctx context.Context, progress func(float64)) error {
	meter := newMeter(2*(1+j.seedsAtFirst()), progress)
	first := j.firstTasks(meter)
	// A snapshot's baseline may turn out to be certain, and need no seeds of its own. A large log's may turn
	// out not to be the cluster's, and then no seed could change the verdict.
	bindings, _ := shadow.Count(j.Script.Trace)
	if costly := j.AutoSeeds && j.work() > cheapReplay; !j.Script.Trace.Logged || costly && bindings > 0 {
		if err := inParallel(ctx, first); err != nil {
			return err
		}
		first, j.certain = nil, !j.Script.Trace.Logged && j.shown.Baseline.measurement.Certain
		if costly && j.fidelity.Checked > 0 && !j.fidelity.Enough() {
			j.Seeds, j.AutoSeeds = 0, false
		}
	}
	j.spare = make(chan []world.Outcome, runtime.GOMAXPROCS(0))
	defer func() { j.spare = nil }()
	for wanted := j.seedsAtFirst(); j.weighing == nil || wanted > len(j.seeds); wanted = j.seedsNext() {
		if j.weighing != nil {
			meter.grow(2 * (wanted - len(j.seeds)))
		}
		tasks := first
		for position := len(j.seeds); position < wanted; position++ {
			j.seeds, tasks = append(j.seeds, nil), append(tasks, j.seedTasks(position, meter)...)
		}
		if err := inParallel(ctx, tasks); err != nil {
			return err
		}
		if j.trial == nil {
			j.trial = diff.NewTrial(j.shown.Baseline.measurement, j.shown.Candidate.measurement)
		}
		first, j.weighing = nil, diff.Weigh(j.trial, j.seeds, j.WhatIf != nil)
	}
	return nil
}

// firstTasks make the pair that is shown, and hold the baseline against the record.
func (j *job) firstTasks(meter *meter) (tasks []task) {
	if j.Mode == run.Shadow {
		tasks = append(tasks, j.shadow)
	} else {
		for _, side := range []diff.Side{diff.Candidate, diff.Baseline} { // the candidate also asks the baseline, and takes longer
			tasks = append(tasks, func(ctx context.Context) (err error) {
				*j.shown.Of(side), err = j.replay(ctx, side, j.first, j.Seed, meter.part())
				return err
			})
		}
	}
	return append(tasks, func(ctx context.Context) (err error) {
		j.recorded()
		j.fidelity, err = j.baseline.verify(ctx, j.Script)
		return err
	})
}

// seedTasks measure both sides at one further seed. The last to finish pairs them, which lets go of the candidate's waits.
func (j *job) seedTasks(position int, meter *meter) (tasks []task) {
	var pair diff.Pair[*diff.Measurement]
	var done atomic.Int32
	for _, side := range diff.Sides {
		tasks = append(tasks, func(ctx context.Context) (err error) {
			*pair.Of(side), err = j.measure(ctx, side, position, meter.part())
			if err == nil && done.Add(1) == 2 {
				j.seeds[position], pair = diff.NewTrial(pair.Baseline, pair.Candidate), diff.Pair[*diff.Measurement]{}
			}
			return err
		})
	}
	return tasks
}

// measure returns one side at the further seed with that position.
func (j *job) measure(ctx context.Context, side diff.Side, position int, progress func(float64)) (*diff.Measurement, error) {
	if side == diff.Baseline && j.certain {
		progress(1)
		return j.shown.Baseline.measurement, nil
	}
	r, err := j.replay(ctx, side, measured, scheduler.Mix(j.Seed, uint64(position)), progress)
	if err != nil {
		return nil, err
	}
	return r.measurement, nil
}

type task = func(context.Context) error

// inParallel starts tasks in order, one on each core, and starts no more once one has failed or ctx has ended.
func inParallel(ctx context.Context, tasks []task) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, do := range tasks {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx)
		})
	}
	return group.Wait()
}
