package diff

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay"
)

// An influence acts on the simulations beside the scheduler, as the autoscaler or a what-if does.
type influence interface {
	// enter adds to the options of one simulation; several may be entered at once. Shown is true of
	// the pair whose pods are compared, and false of those that measure noise. The function that it
	// returns is given the result, and returns further totals, the same ones in the same order each time.
	enter(side Side, shown bool, options *replay.Options) func(*replay.Result) []measure
	// blame says why a pod differs, if the influence itself is the reason.
	blame(p *pairing) (blame, bool)
	// conclude adds findings, notes, uses of settings and loops to a run whose totals are known.
	conclude(r *Run)
}

// A blame is the cause of a direct diff.
type blame struct{ setting, plugin, why string }

// A comparison is a request being worked on.
type comparison struct {
	Request
	script      *replay.Script
	differences []policies.Difference
	influences  []influence
	workloads   *replay.Workloads
	shown       Pair[*view]
}

func newComparison(script *replay.Script, request Request) (*comparison, error) {
	return newComparisonOf(script, request, policies.Diff(request.Policies.Baseline, request.Policies.Candidate))
}

func newComparisonOf(script *replay.Script, request Request, differences []policies.Difference) (*comparison, error) {
	c := &comparison{Request: request, script: script, differences: differences}
	for _, find := range []func(*comparison) (influence, error){whatIfOf, autoscalingOf} {
		found, err := find(c)
		if err != nil {
			return nil, err
		}
		if found != nil {
			c.influences = append(c.influences, found)
		}
	}
	return c, nil
}

// Compare replays a trace under both policies. Progress, if not nil, is told now and then, from any
// goroutine but one at a time, what share of the work is done.
func Compare(ctx context.Context, trace *datasets.Trace, request Request, progress func(float64)) (*Run, error) {
	if request.Mode == Shadow {
		request.Seeds = 0 // nothing drifts, so luck has no consequences to measure
		if request.WhatIf != nil {
			return nil, fmt.Errorf("a what-if changes the cluster, which %s mode takes from the record; use --mode %s", Shadow, Simulate)
		}
	}
	c, err := newComparison(replay.NewScript(trace), request)
	if err != nil {
		return nil, err
	}
	run := &Run{Request: request}
	checkTrust := func(ctx context.Context) (err error) {
		run.Trust, err = c.checkTrust(ctx)
		return err
	}
	if err := c.run(ctx, run, progress, checkTrust); err != nil {
		return nil, err
	}
	c.judgeTrust(run)
	return run, nil
}

// run makes all the replays, with some other work if that is not nil, and fills r from them.
func (c *comparison) run(ctx context.Context, r *Run, progress func(float64), other func(context.Context) error) error {
	trials := make([]trial, 1+c.Seeds)
	meter := newMeter(2*len(trials), progress)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	c.startShown(ctx, group, &trials[0], meter)
	group.Go(func() error {
		if c.workloads = replay.GroupPods(c.script.Trace); other == nil {
			return nil
		}
		return other(ctx)
	})
	for i := range c.Seeds {
		for _, side := range Sides {
			group.Go(func() (err error) {
				_, err = c.simulate(ctx, &trials[i+1], side, false, scheduler.Mix(c.Seed, uint64(i)), meter.part())
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	c.fill(r, trials)
	return nil
}

// startShown starts the pair of replays whose pods are compared.
func (c *comparison) startShown(ctx context.Context, group *errgroup.Group, t *trial, meter *meter) {
	if c.Mode == Shadow {
		group.Go(func() error { return c.shadow(ctx, t) })
		return
	}
	for _, side := range []Side{Candidate, Baseline} { // the candidate also asks the baseline, and takes longer
		group.Go(func() (err error) {
			*c.shown.Of(side), err = c.simulate(ctx, t, side, true, c.Seed, meter.part())
			return err
		})
	}
}

func (c *comparison) rivalry() *replay.Rivalry {
	return replay.NewRivalry(c.Policies.Candidate, c.Policies.Baseline, c.differences)
}

// options returns how to simulate one side, and what to call with the result for further totals.
func (c *comparison) options(side Side, shown bool, seed uint64) (replay.Options, []func(*replay.Result) []measure) {
	options := replay.Options{Policy: *c.Policies.Of(side), Other: *c.Policies.Of(1 - side), Seed: seed, FollowRecord: shown, Trace: c.script.Trace}
	if shown && side == Candidate {
		options.Rivalry = c.rivalry()
	}
	var after []func(*replay.Result) []measure
	for _, influence := range c.influences {
		after = append(after, influence.enter(side, shown, &options))
	}
	return options, after
}

func (c *comparison) simulate(ctx context.Context, t *trial, side Side, shown bool, seed uint64, progress func(float64)) (*view, error) {
	options, after := c.options(side, shown, seed)
	options.Progress, options.Journal = progress, shown
	result, err := replay.Simulate(ctx, c.script, options)
	if err != nil {
		return nil, err
	}
	v := newView(options.Trace, options.Policy, result)
	measures := append(v.measure(), v.packing()...)
	for _, more := range after {
		measures = append(measures, more(result)...)
	}
	t.finish(side, v, measures)
	progress(1)
	return v, nil
}

// A meter adds up the progress of parallel parts.
type meter struct {
	sync.Mutex
	parts  int
	done   float64
	report func(float64)
}

func newMeter(parts int, report func(float64)) *meter { return &meter{parts: parts, report: report} }

func (m *meter) part() func(float64) {
	before := 0.0
	return func(share float64) {
		if m.report == nil {
			return
		}
		m.Lock()
		defer m.Unlock()
		m.done, before = m.done+share-before, share
		m.report(m.done / float64(m.parts))
	}
}
