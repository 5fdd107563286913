package diff

import (
	"context"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/replay"
)

// A Bisection is the way from one policy to another, a release or a setting at a time.
type Bisection struct {
	Policies Pair[string] `json:"policies"`
	// Pod is NAMESPACE/NAME, if one was followed. Step is then the label of the first step that
	// changes its outcome, Release that too if the step is a release, and Setting the reason.
	// All three are "" if no step does.
	Pod     string `json:"pod,omitempty"`
	Step    string `json:"step"`
	Release string `json:"release"`
	Setting string `json:"setting"`
	// Change is how that step changes the pod.
	Change *Example `json:"change,omitempty"`
	// Cause is the sentence of the direct diff that the change leads back to.
	Cause string `json:"cause,omitempty"`
	// Steps stop at the one that changes the pod, if one was followed.
	Steps []StepResult `json:"steps"`
	Trust Trust        `json:"trust"`
}

// A StepResult is what one step changes, against the step before it.
type StepResult struct {
	Label    string       `json:"label"`
	Diffs    int          `json:"diffs"`
	Direct   int          `json:"direct"`
	Retimed  int          `json:"retimed"`
	Settings []SettingUse `json:"settings"`
	// Worst is its worst finding, if it has any.
	Worst *Finding `json:"worst,omitempty"`
}

// Bisect replays each step between the request's policies against the one before. With a pod it
// stops at the first that changes that pod; without, pod is None. Progress may be nil.
func Bisect(ctx context.Context, script *replay.Script, request Request, pod datasets.PodID, progress func(float64)) (*Bisection, error) {
	trace := script.Trace
	whole, err := newComparison(script, request)
	if err != nil {
		return nil, err
	}
	b := &Bisection{Policies: Pair[string]{request.Policies.Baseline.String(), request.Policies.Candidate.String()}}
	if pod != datasets.None {
		b.Pod = trace.Pods[pod].Namespace + "/" + trace.Pods[pod].Name
	}
	if b.Trust, err = whole.checkTrust(ctx); err != nil {
		return nil, err
	}
	whole.cover(&b.Trust)
	steps := policies.Steps(request.Policies.Baseline, request.Policies.Candidate)
	meter := newMeter(len(steps), progress)
	request.Policies.Candidate, request.Seeds = request.Policies.Baseline, 0
	for _, step := range steps {
		request.Policies = Pair[*policies.Policy]{request.Policies.Candidate, step.Policy}
		run, err := replayStep(ctx, script, request, step.Differences, meter.part())
		if err != nil {
			return nil, err
		}
		if b.add(step, run, trace, pod); b.Step != "" {
			break
		}
	}
	return b, nil
}

func replayStep(ctx context.Context, script *replay.Script, request Request, differences []policies.Difference, progress func(float64)) (*Run, error) {
	run := &Run{}
	if !slices.ContainsFunc(differences, func(d policies.Difference) bool { return d.Modelled && d.Effect != policies.AffectsMessages }) {
		for _, d := range differences {
			run.Settings = append(run.Settings, SettingUse{Difference: d})
		}
		progress(1)
		return run, nil
	}
	c, err := newComparisonOf(script, request, differences)
	if err != nil {
		return nil, err
	}
	return run, c.run(ctx, run, progress, nil)
}

func (b *Bisection) add(step policies.Step, run *Run, trace *datasets.Trace, pod datasets.PodID) {
	result := StepResult{Label: step.Label, Diffs: run.Diffs, Direct: run.Direct, Retimed: run.Retimed, Settings: run.Settings}
	if len(run.Findings) > 0 {
		result.Worst = &run.Findings[0]
	}
	b.Steps = append(b.Steps, result)
	if pod == datasets.None {
		return
	}
	diffs := run.diffs.rows
	at := int32(slices.IndexFunc(diffs, func(d Diff) bool { return d.UID == trace.Pods[pod].UID && !d.Retimed }))
	if at < 0 {
		return
	}
	root := &diffs[diffs[at].Root]
	b.Step, b.Setting, b.Cause, b.Change = step.Label, root.Setting, root.Why, example(diffs, at, int32(len(Chain(diffs, at))-1))
	if !step.Release.IsZero() {
		b.Release = step.Label
	}
}
