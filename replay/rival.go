package replay

import (
	"slices"
	"strings"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// The settings that act in this package, by their names in the table.
const (
	nominationSetting       = "nomination"
	clearsWithoutPreempting = "clears-without-post-filter"
	pendingSetting          = "prefilter-pending"
	initialBackoff          = "initial-backoff"
	maxBackoff              = "max-backoff"
	flushes                 = "flush-after"
	hintsEvents             = "queueing-hints"
	popsFromBackoff         = "pop-from-backoff"
	errorsSkipPool          = "errors-skip-pool"
	errorsCountedApart      = "errors-counted-apart"
	spreadWakes             = "spread-wakes-on-pods"
	nominationRemovalWakes  = "nomination-removal-wakes"
)

// ActsOverTime reports whether a setting changes decisions only through the state that earlier ones
// leave behind, such as nominations or nodes.
func ActsOverTime(setting string) bool {
	return setting == nominationSetting || setting == clearsWithoutPreempting || setting == pendingSetting || isAutoscalers(setting)
}

func isAutoscalers(setting string) bool { return strings.HasPrefix(setting, "autoscaler") }

// A Rivalry is a policy's differences from a rival, prepared for flipping one at a time.
type Rivalry struct {
	rival    *policies.Policy
	suspects []suspect
	differs  map[string]bool
}

// A suspect is a difference that can change a decision, with the policy in which it is undone.
type suspect struct {
	policies.Difference
	undone *policies.Policy
}

// NewRivalry prepares to explain where own parts from rival, given their differences.
func NewRivalry(own, rival *policies.Policy, differences []policies.Difference) *Rivalry {
	r := &Rivalry{rival: rival, differs: map[string]bool{}}
	for _, d := range differences {
		r.differs[d.Setting] = true
		if d.Modelled && d.Effect == policies.AffectsDecisions && !isAutoscalers(d.Setting) {
			r.suspects = append(r.suspects, suspect{d, own.Taking(d.Setting, rival)})
		}
	}
	return r
}

// A Referee puts the decisions of one scheduler to a rival on the same cluster.
type Referee struct {
	*Rivalry
	cluster    *scheduler.Cluster
	own, other *scheduler.Scheduler
	// order lists the suspects, the latest found guilty first, and flipped has their schedulers.
	order   []int
	flipped []*scheduler.Scheduler
}

// Referee returns one for a scheduler. The rival reads nominations, which may be the scheduler's own.
func (r *Rivalry) Referee(cluster *scheduler.Cluster, own *scheduler.Scheduler, nominations *scheduler.Nominations) *Referee {
	referee := &Referee{Rivalry: r, cluster: cluster, own: own, other: scheduler.New(cluster, r.rival, nominations)}
	referee.flipped = make([]*scheduler.Scheduler, len(r.suspects))
	for i := range r.suspects {
		referee.order = append(referee.order, i)
	}
	return referee
}

// Ask returns the rival's decision on the attempt that the own scheduler has just made and, if the
// two differ, the dispute.
func (r *Referee) Ask(p *scheduler.Pod, turn scheduler.Turn, ours *scheduler.Decision) (theirs scheduler.Decision, d Dispute, differ bool) {
	if len(r.suspects) == 0 {
		return *ours, d, false
	}
	if theirs = r.other.Schedule(p, turn); ours.SameAction(&theirs) {
		return theirs, d, false
	}
	d = describe(p, r.own, r.other, ours, &theirs)
	d.At = turn.Now
	d.Setting = r.blame(d.Plugin, func(flipped *scheduler.Scheduler) (restores, matters bool) {
		decision := flipped.Schedule(p, turn)
		return decision.SameAction(&theirs), !decision.SameAction(ours)
	})
	return theirs, d, true
}

// AskAdmission returns the dispute, if only one of the policies lets a pod into its queue.
func (r *Referee) AskAdmission(p *scheduler.Pod, now datasets.Time) (d Dispute, differ bool) {
	queues := func(s *scheduler.Scheduler) bool { return s.Admits(p) && s.Handles(p) && !s.Gated(p) }
	ours := queues(r.own)
	if len(r.suspects) == 0 || ours == queues(r.other) {
		return d, false
	}
	setting := r.blame("", func(flipped *scheduler.Scheduler) (restores, matters bool) { return queues(flipped) != ours, false })
	return nodeless(ByAdmission, setting, now), true
}

// blame undoes one difference at a time, starting with those of a plugin. It returns the first that
// restores the rival's answer, or else the first that changes the answer at all.
func (r *Referee) blame(plugin string, try func(*scheduler.Scheduler) (restores, matters bool)) string {
	if len(r.suspects) == 1 {
		return r.suspects[0].Setting
	}
	partly := ""
	for _, ofPlugin := range []bool{true, false} {
		for at, i := range r.order {
			if (r.suspects[i].Plugin == plugin) != ofPlugin {
				continue
			}
			restores, matters := try(r.flip(i))
			if restores {
				copy(r.order[1:], r.order[:at])
				r.order[0] = i
				return r.suspects[i].Setting
			}
			if matters && partly == "" {
				partly = r.suspects[i].Setting
			}
		}
	}
	return partly
}

func (r *Referee) flip(i int) *scheduler.Scheduler {
	if r.flipped[i] == nil {
		nominations := r.own.Nominations()
		if ActsOverTime(r.suspects[i].Setting) {
			nominations = r.other.Nominations()
		}
		r.flipped[i] = scheduler.New(r.cluster, r.suspects[i].undone, nominations)
	}
	return r.flipped[i]
}

// A rival is a Referee within a simulation. Its table has the nominations that were really made,
// for as long as its own policy would have kept them. A nil rival does nothing.
type rival struct {
	*Referee
	s *Simulation
}

func newRival(s *Simulation) *rival {
	if s.options.Rivalry == nil {
		return nil
	}
	s.result.Disputes, s.result.Exercised = map[datasets.PodID]Dispute{}, map[string]int64{}
	return &rival{s.options.Rivalry.Referee(s.Cluster, s.Scheduler, &scheduler.Nominations{}), s}
}

func (r *rival) nominate(p *pod, node datasets.NodeID) {
	if r != nil {
		r.other.Nominations().Set(p.Pod, node)
	}
}

func (r *rival) ask(p *pod, turn scheduler.Turn, ours *scheduler.Decision) {
	if r == nil {
		return
	}
	result := &r.s.result
	theirs, d, differ := r.Ask(p.Pod, turn, ours)
	if differ {
		result.Disputes[p.ID] = d
		result.Exercised[d.Setting]++
		r.disputeVictims(p, d, ours, &theirs)
		r.disputeVictims(p, d, &theirs, ours)
	}
	if ours.Error != theirs.Error {
		r.noteTiming(p, pendingSetting)
	}
	switch {
	case ours.Nominate != datasets.None:
		for _, displaced := range r.other.Displaced(p.Pod, ours.Nominate) {
			r.other.Nominations().Set(displaced, datasets.None)
		}
		r.nominate(p, ours.Nominate)
	case ours.Node == datasets.None && ours.Clears != theirs.Clears && !differ:
		if r.s.nominatedTo(p) != datasets.None && r.other.Nominations().Of(p.Pod) != datasets.None {
			r.noteTiming(p, nominationSetting, clearsWithoutPreempting)
		}
		fallthrough
	case ours.Node == datasets.None:
		if theirs.Clears {
			r.nominate(p, datasets.None)
		}
	}
}

// disputeVictims marks the pods that one decision preempts and the other does not.
func (r *rival) disputeVictims(preemptor *pod, d Dispute, one, other *scheduler.Decision) {
	d.Kind, d.Other = AsVictim, preemptor.ID
	for _, victim := range one.Victims {
		if !slices.Contains(other.Victims, victim) {
			r.s.result.Disputes[victim.ID] = d
		}
	}
}

func (r *rival) askAdmission(p *pod) {
	if r == nil {
		return
	}
	if d, differ := r.AskAdmission(p.Pod, r.s.now); differ {
		r.s.result.Disputes[p.ID] = d
		r.s.result.Exercised[d.Setting]++
	}
}

// noteTiming counts a moment at which these settings decide when a pod is tried, if they differ.
func (r *rival) noteTiming(p *pod, settings ...string) {
	if r == nil {
		return
	}
	for _, setting := range settings {
		if !r.differs[setting] {
			continue
		}
		r.s.result.Exercised[setting]++
		if d, known := r.s.result.Disputes[p.ID]; !known || d.Kind == ByTiming {
			r.s.result.Disputes[p.ID] = nodeless(ByTiming, setting, r.s.now)
		}
	}
}
