package compare

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/schedlens/schedlens/datasets/text"
	"github.com/schedlens/schedlens/replay/attribute"
	"github.com/schedlens/schedlens/replay/controllers"
	"github.com/schedlens/schedlens/replay/diff"
	"github.com/schedlens/schedlens/replay/run"
	"github.com/schedlens/schedlens/replay/verdict"
)

// assemble turns the finished replays into a run.
func (j *job) assemble(ctx context.Context) (*run.Run, error) {
	trace, replays := j.Script.Trace, diff.Both(j.shown.Baseline.Replay, j.shown.Candidate.Replay)
	r := &run.Run{Request: j.Request, Effects: j.weighing.Effects, Summary: run.Summary{
		Mode: j.Mode, Seed: j.Seed, Seeds: len(j.seeds), Totals: j.weighing.Totals, WaitCurve: j.trial.WaitCurve,
		Trust:     run.Trust{Certain: j.trial.Certain, AskedAgain: j.shown.Candidate.askedAgain},
		Policies:  diff.Both(j.Policies.Baseline.String(), j.Policies.Candidate.String()),
		Decisions: diff.Both(replays.Baseline.Attempts, replays.Candidate.Attempts),
		Trace:     run.TraceFacts{Meta: trace.Meta, Pods: len(trace.Pods) - j.Script.StandIns(), Nodes: len(trace.Nodes), StandIns: j.Script.StandIns()},
	}}
	if j.WhatIf != nil {
		r.WhatIf, r.Case = j.WhatIf.Name, j.WhatIf.Case
	}
	for _, d := range j.differences {
		r.Settings = append(r.Settings, run.SettingUse{Difference: d, Exercised: replays.Candidate.Exercised[d.Setting]})
	}
	if recorded := j.recorded(); recorded != nil && j.fidelity.Bindings > 0 {
		r.Totals.Record(recorded.measurement, j.shown.Candidate.measurement)
	}
	if j.first == explained {
		j.addDiffs(r, replays)
	}
	j.addNotes(r)
	j.pricing.conclude(r, diff.Both(j.shown.Baseline.bill, j.shown.Candidate.bill), j.recordedNodes)
	for _, influence := range j.influences {
		influence.conclude(r)
	}
	replays.Candidate.Disagreements = attribute.ByPod{} // the replays outlive the job, and these are its largest part
	if len(j.diffs) > manyPods {
		runtime.GC() // a collection in the midst of listing them would let the heap grow from its fullest
	}
	r.Effects = diff.MarkDirect(r.Effects, r.Findings)
	if j.first == explained {
		if err := blameSettings(ctx, j, r); err != nil {
			return nil, err
		}
	}
	r.Findings = diff.Rank(diff.Settle(r.Findings, r.Effects, r.Seeds), j.diffs)
	blameFindings(r)
	verdict.WeighEvidence(r, verdict.Evidence{Script: j.Script, Fidelity: j.fidelity, Replays: replays})
	return r, nil
}

// manyPods is the size of a trace whose diffs can take some hundreds of megabytes.
const manyPods = 1_000_000

func (j *job) addDiffs(r *run.Run, replays diff.Pair[*diff.Replay]) {
	if len(j.Script.Trace.Pods) > manyPods {
		debug.FreeOSMemory() // the replays leave it in pieces that are too small for the lists of diffs
	}
	var background sync.WaitGroup
	background.Go(func() { r.Timeline = diff.Timeline(replays) })
	j.contrast = &diff.Contrast{Trace: j.Script.Trace, Workloads: j.workloads(), Replays: replays, Harms: diff.Harms(r.Effects), Differences: j.differences, WhatIf: j.WhatIf != nil}
	for _, influence := range j.influences {
		j.contrast.Blamers = append(j.contrast.Blamers, influence)
	}
	j.diffs, r.Findings = j.contrast.Diffs()
	for i := range j.diffs {
		if j.diffs[i].Retimed {
			r.Retimed++
			continue
		}
		r.Diffs++
		if j.diffs[i].Direct {
			r.Direct++
		}
	}
	background.Wait()
	r.Keep(j.Script.Trace, replays, j.diffs, slices.Concat(j.shown.Baseline.loops, j.shown.Candidate.loops))
}

func (j *job) addNotes(r *run.Run) {
	if len(j.differences) == 0 && j.WhatIf == nil {
		r.Notes = append(r.Notes, "The two policies are identical.")
	}
	for _, side := range diff.Sides {
		for _, note := range (*j.Policies.Of(side)).Notes() {
			r.Notes = append(r.Notes, fmt.Sprintf("The %s: %s", side, note))
		}
	}
	if j.Mode == run.Simulate && r.Seeds < diff.FewestSeeds && r.Diffs > 0 && !r.Trust.Certain {
		r.Notes = append(r.Notes, fmt.Sprintf("With fewer than %d further seeds, changes in the totals (marked ?) cannot be told from luck.", diff.FewestSeeds))
		if j.AutoSeeds {
			why := "No harm was in sight"
			if j.weighing.Fails() {
				why = "A harm was certain"
			}
			r.Notes[len(r.Notes)-1] += fmt.Sprintf(" %s after %d; --seeds %d makes them all.", why, r.Seeds, j.Seeds)
		}
	}
	if note := j.strandedHandMade(); note != "" {
		r.Notes = append(r.Notes, note)
	}
	outOfStep := func(v *replayed) (count int) {
		for id := range v.Outcomes {
			if v.Outcomes[id].OutOfStep {
				count++
			}
		}
		return count
	}
	if early := outOfStep(j.shown.Candidate); early > outOfStep(j.shown.Baseline) {
		r.Notes = append(r.Notes, fmt.Sprintf("Under the candidate, %s of a rollout, StatefulSet or Job kept the recorded time although an earlier pod "+
			"was still pending. A real controller would have waited, so the delay is understated.", text.Count(early, "step")))
	}
	if at := slices.IndexFunc(j.shown.Candidate.Controllers.Jobs, func(job controllers.JobRun) bool { return job.RunTimeUnknown }); at >= 0 {
		job := &j.shown.Candidate.Controllers.Jobs[at]
		r.Notes = append(r.Notes, fmt.Sprintf("A Job whose pods never ran in the record has no known run time, so under the candidate it runs to the "+
			"end of the window. %s is one; the table jobs has them all.", text.Printable(j.workloads().All[job.Workload].String())))
	}
	if !j.Policies.Candidate.Autoscaler.On {
		if t := r.Total(diff.TotalScaledDown); t.Baseline+t.Candidate > 0 {
			r.Notes = append(r.Notes, "The recorded scale-downs chose their nodes for the recorded placements, so the evictions they cause say nothing "+
				"about the candidate. Use autoscaler=on to decide them afresh.")
		}
	}
}
