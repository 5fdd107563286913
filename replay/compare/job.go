package compare

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/replay"
	"github.com/schedlens/schedlens/replay/attribute"
	"github.com/schedlens/schedlens/replay/diff"
	"github.com/schedlens/schedlens/replay/provision/nodepool"
	"github.com/schedlens/schedlens/replay/run"
	"github.com/schedlens/schedlens/replay/shadow"
	"github.com/schedlens/schedlens/replay/world"
)

// detail is how much a replay follows and keeps.
type detail uint8

const (
	// measured replays settle ties by luck, and keep their measurement alone.
	measured detail = iota
	// shown replays settle ties as the record did, and keep their pods and nodes.
	shown
	// explained replays are shown, and keep a journal and the causes of their decisions too.
	explained
)

// An influence acts on the replays beside the scheduler, as a provisioner or a what-if does.
type influence interface {
	// enter adds to the options of one replay; several may be entered at once. The function that it
	// returns is given the result before it is measured. A baseline's replay may have been made for another
	// candidate, so all that is wanted of one must be put in the result.
	enter(side diff.Side, level detail, options *replay.Options) func(*replayed)
	// borrowed describes whatever the baseline's replays take from the candidate.
	borrowed() string
	diff.Blamer
	// conclude adds findings, notes, doubts and uses of settings to a run whose totals are known.
	conclude(r *run.Run)
}

// influences find what acts on a job's replays. Each returns nil if it has no part in that job.
var influences = []func(*job) (influence, error){whatIfOf, scalingOf, frozenKarpenterOf}

// replayed is one side at one seed.
type replayed struct {
	// Replay is nil once a measured replay has been measured.
	*diff.Replay
	measurement *diff.Measurement
	loops       []run.LoopRow
	bill        bill
	askedAgain  int
}

// A job is one request being worked on.
type job struct {
	*Comparison
	run.Request
	baseline    *baseline
	differences []policies.Difference
	influences  []influence
	// periods are empty unless the sides follow an upgrade. earlier has the baseline of each setting that differs only before it.
	periods diff.Pair[policies.Periods]
	earlier map[string]*policies.Policy
	// nodePools is nil unless the trace shows Karpenter.
	nodePools *nodepool.Record
	pricing   pricing
	// first is the detail of the pair at the request's own seed.
	first detail

	fidelity *shadow.Fidelity
	shown    diff.Pair[*replayed]
	// certain says that the baseline is the same at every seed.
	certain bool
	// trial is that of the shown pair, and weighing what it and the further seeds come to.
	trial    *diff.Trial
	seeds    []*diff.Trial
	weighing *diff.Weighing
	// spare has the outcomes of the replays that have been measured, for the next. It is nil but while seeds are made.
	spare chan []world.Outcome
	// contrast and diffs are nil unless the first pair is explained.
	contrast *diff.Contrast
	diffs    []diff.Diff
}

func (c *Comparison) newJob(request run.Request, differences []policies.Difference, first detail) (*job, error) {
	if request.Mode == run.Shadow {
		request.Seeds, request.AutoSeeds = 0, false // nothing drifts, so luck has no consequences to measure
		if request.WhatIf != nil {
			return nil, fmt.Errorf("a what-if changes the cluster, which %s mode takes from the record; use --mode %s", run.Shadow, run.Simulate)
		}
	}
	j := &job{Comparison: c, Request: request, baseline: c.baselineOf(request.Policies.Baseline), differences: differences, first: first}
	j.followUpgrades()
	j.nodePools, j.pricing = c.readKarpenter(), pricingOf(c.Script.Trace, &request)
	for _, find := range influences {
		found, err := find(j)
		if err != nil {
			return nil, err
		}
		if found != nil {
			j.influences = append(j.influences, found)
		}
	}
	return j, nil
}

// shadow makes the first pair by asking both policies at each recorded decision.
func (j *job) shadow(ctx context.Context) error {
	baseline, candidate, err := shadow.Compare(ctx, j.Script, j.attribution(), j.periods.Baseline, j.periods.Candidate, j.Seed)
	if err != nil {
		return err
	}
	for side, result := range []*replay.Result{diff.Baseline: baseline, diff.Candidate: candidate} {
		v := diff.NewReplay(j.Script.Trace, j.workloads(), *j.Policies.Of(diff.Side(side)), result)
		v.Shadowed = true
		r := &replayed{Replay: v}
		if diff.Side(side) == diff.Candidate {
			j.proveFaults(r)
		}
		r.measurement = r.Measure()
		*j.shown.Of(diff.Side(side)) = r
	}
	return nil
}

func (j *job) attribution() *attribute.Contrast {
	return attribute.NewContrast(j.Policies.Candidate, j.Policies.Baseline, j.differences)
}

// replay returns one side at one seed. The baseline's is simulated only if no other job has done so.
func (j *job) replay(ctx context.Context, side diff.Side, level detail, seed uint64, progress func(float64)) (*replayed, error) {
	defer progress(1)
	simulate := func() (*replayed, error) { return j.simulate(ctx, side, level, seed, progress) }
	if side == diff.Candidate {
		return simulate()
	}
	borrowed := []string{strconv.FormatBool(j.WhatIf != nil), strconv.Itoa(len(j.periods.Baseline))} // a what-if has both sides probed
	for i := range j.Policies.Candidate.Profiles {
		borrowed = append(borrowed, j.Policies.Candidate.Profiles[i].SchedulerName)
	}
	for _, influence := range j.influences {
		borrowed = append(borrowed, influence.borrowed())
	}
	return j.baseline.replay(replayKey{seed, level, strings.Join(borrowed, " ")}).get(simulate)
}

// options returns how to simulate one side, and what to call with the result.
func (j *job) options(side diff.Side, level detail, seed uint64) (replay.Options, []func(*replayed)) {
	options := replay.Options{
		Policy: *j.Policies.Of(side), Other: *j.Policies.Of(1 - side), Seed: seed, Trace: j.Script.Trace,
		FollowRecord: level >= shown, Journal: level == explained,
		Periods: *j.periods.Of(side), OtherPeriods: *j.periods.Of(1 - side),
	}
	if level == explained && side == diff.Candidate {
		options.Contrast = j.attribution()
	}
	var finishes []func(*replayed)
	for _, influence := range j.influences {
		finishes = append(finishes, influence.enter(side, level, &options))
	}
	finishes = append(finishes, j.probe(side, level, &options))
	return options, finishes
}

func (j *job) simulate(ctx context.Context, side diff.Side, level detail, seed uint64, progress func(float64)) (*replayed, error) {
	options, finishes := j.options(side, level, seed)
	options.Progress = progress
	select {
	case options.Spare = <-j.spare:
	default:
	}
	result, err := replay.Simulate(ctx, j.Script, options)
	if err != nil {
		return nil, err
	}
	j.nodePools.Backdate(result.Nodes)
	r := &replayed{Replay: diff.NewReplay(result.Trace, j.workloads(), options.Policy, result)}
	for _, finish := range finishes {
		finish(r)
	}
	j.pricing.price(side, r)
	r.measurement = r.Measure()
	if level == measured {
		select {
		case j.spare <- result.Outcomes:
		default:
		}
		r.Replay, result.Outcomes = nil, nil
	}
	return r, nil
}
