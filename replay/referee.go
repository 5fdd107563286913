package replay

import (
	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
)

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
