package replay

import (
	"slices"
	"strings"

	"github.com/schedlens/schedlens/datasets"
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
	if r != nil && r.other.Nominations().Of(p.Pod) != node {
		r.other.Nominations().Set(p.Pod, node)
		r.s.diarist.noteNode(rivalNominated, p, node)
	}
}

func (r *rival) ask(p *pod, turn scheduler.Turn, ours *scheduler.Decision) {
	if r == nil {
		return
	}
	theirs, d, differ := r.Ask(p.Pod, turn, ours)
	if differ {
		r.keep(p.ID, &d)
		d.Count(r.s.result.Exercised)
		r.disputeVictims(p, d, ours, &theirs)
		r.disputeVictims(p, d, &theirs, ours)
	}
	switch {
	case ours.Nominate != datasets.None:
		for _, displaced := range r.other.Displaced(p.Pod, ours.Nominate) {
			r.nominate(r.s.pods[displaced.ID], datasets.None)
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

func (r *rival) keep(id datasets.PodID, d *Dispute) {
	r.s.result.Disputes[id] = *d
	r.s.diarist.noteDispute(id, d)
}

// disputeVictims marks the pods that one decision preempts and the other does not.
func (r *rival) disputeVictims(preemptor *pod, d Dispute, one, other *scheduler.Decision) {
	d.Kind, d.Other = AsVictim, preemptor.ID
	for _, victim := range one.Victims {
		if !slices.Contains(other.Victims, victim) {
			r.keep(victim.ID, &d)
		}
	}
}

func (r *rival) askAdmission(p *pod) {
	if r == nil {
		return
	}
	if d, differ := r.AskAdmission(p.Pod, r.s.now); differ {
		r.keep(p.ID, &d)
		d.Count(r.s.result.Exercised)
	}
}

func (r *rival) differsIn(setting string) bool { return r != nil && r.differs[setting] }

// noteBackoff follows a pod being woken, whose backoff lasts until expiry.
func (r *rival) noteBackoff(p *pod, expiry datasets.Time) {
	if r == nil {
		return
	}
	if theirs := p.since.Add(p.backoff(&r.rival.Rules)); theirs != expiry && max(theirs, expiry) > r.s.now {
		r.noteTiming(p, initialBackoff, maxBackoff)
		if p.attempts > p.rejections {
			r.noteTiming(p, errorsCountedApart)
		}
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
