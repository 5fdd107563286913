package diff

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay"
	"github.com/schedlens/schedlens/replay/still"
)

// ErrNotStill is wrapped by the errors that say why a still cluster cannot show a diff.
var ErrNotStill = errors.New("a still cluster cannot show it")

// Reproduce finds the smallest cluster that shows the direct diff behind the one at a position.
func (r *Run) Reproduce(ctx context.Context, position int32) (*still.Reproduction, error) {
	diffs, errDiffs := r.LoadDiffs()
	c, errTrace := r.comparison()
	if err := errors.Join(errDiffs, errTrace); err != nil {
		return nil, err
	}
	root := &diffs[diffs[position].Root]
	reproduction, err := c.reproduce(ctx, root)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("the direct diff is that of %s, and %w: %w", root.PodName(), ErrNotStill, err)
	}
	return reproduction, err
}

func (c *comparison) reproduce(ctx context.Context, root *Diff) (*still.Reproduction, error) {
	switch {
	case root.Setting == WhatIfSetting:
		return nil, errors.New("the what-if gives the sides different clusters, and the policies do not disagree; share the run itself")
	case strings.HasPrefix(root.Setting, "autoscaler"):
		return nil, errors.New("it is the autoscaler's, which acts over time; share the run itself")
	}
	found, err := c.stage(ctx, root.UID)
	if err == nil && found.dispute != nil && found.dispute.Kind == replay.AsVictim {
		found, err = c.stage(ctx, found.preemptor)
	}
	switch {
	case err != nil:
		return nil, err
	case found.scene != nil:
		return found.scene.Shrink(ctx, still.Disagreement{Sides: found.sides, Setting: found.dispute.Setting})
	case found.dispute != nil && found.dispute.Kind == replay.ByAdmission:
		return nil, errors.New("only one policy lets the pod into the scheduler's queue, whatever the cluster")
	case c.Mode == Shadow:
		return nil, fmt.Errorf("in a simulation the policies agree about this pod; pick one from a run with --mode %s", Simulate)
	}
	return nil, errors.New("the policies differ in when they try pods, and agree at each of this pod's attempts")
}

// A staging is the last attempt at a pod on which the policies disagree.
type staging struct {
	// scene is nil if there was none.
	scene *still.Scene
	sides [2]still.Side
	// dispute is the pod's, or nil, and preemptor the UID of the pod that it was a victim of.
	dispute   *replay.Dispute
	preemptor string
}

func (c *comparison) stage(ctx context.Context, uid string) (found staging, err error) {
	options, _ := c.options(Candidate, true, c.Seed)
	options.Watch = &replay.Watch{UID: uid, OnDecision: func(s *replay.Simulation, p *scheduler.Pod, own, rival *replay.Table) {
		if still.Differ(rival, own) {
			found.scene = still.Capture(s, p, rival)
			found.sides = [2]still.Side{{Policy: c.Policies.Baseline, Decision: rival}, {Policy: c.Policies.Candidate, Decision: own}}
		}
	}}
	result, err := replay.Simulate(ctx, c.script, options)
	if err != nil {
		return found, err
	}
	v := &view{Result: result, trace: options.Trace}
	for id, d := range result.Disputes {
		if record, _ := v.record(id); record.UID == uid {
			if found.dispute = &d; d.Kind == replay.AsVictim {
				preemptor, _ := v.record(d.Other)
				found.preemptor = preemptor.UID
			}
		}
	}
	if found.dispute == nil {
		found.scene = nil
	}
	return found, nil
}
