package replay

import (
	"cmp"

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

// A suspect is a difference that can change a decision.
type suspect struct {
	policies.Difference
	// undone is the own policy without it, and alone the rival with nothing but it.
	undone, alone *policies.Policy
}

// thoroughDisputes is how many disputes are put to every suspect. Later ones stop at the first that
// accounts for them, which keeps a long run fast.
const thoroughDisputes = 64

// NewRivalry prepares to explain where own parts from rival, given their differences.
func NewRivalry(own, rival *policies.Policy, differences []policies.Difference) *Rivalry {
	r := &Rivalry{rival: rival, differs: map[string]bool{}}
	for _, d := range differences {
		r.differs[d.Setting] = true
		if d.Modelled && d.Effect == policies.AffectsDecisions && !isAutoscalers(d.Setting) {
			r.suspects = append(r.suspects, suspect{d, own.Taking(d.Setting, rival), rival.Taking(d.Setting, own)})
		}
	}
	return r
}

// A Referee puts the decisions of one scheduler to a rival on the same cluster.
type Referee struct {
	*Rivalry
	cluster    *scheduler.Cluster
	own, other *scheduler.Scheduler
	// order lists the suspects, the latest found guilty first.
	order []*suspect
	// flipped has the schedulers of the suspects' policies, as far as they were needed.
	flipped  map[*policies.Policy]*scheduler.Scheduler
	disputes int
}

// Referee returns one for a scheduler. The rival reads nominations, which may be the scheduler's own.
func (r *Rivalry) Referee(cluster *scheduler.Cluster, own *scheduler.Scheduler, nominations *scheduler.Nominations) *Referee {
	referee := &Referee{Rivalry: r, cluster: cluster, own: own, other: scheduler.New(cluster, r.rival, nominations)}
	referee.flipped = map[*policies.Policy]*scheduler.Scheduler{}
	for i := range r.suspects {
		referee.order = append(referee.order, &r.suspects[i])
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
	r.blame(&d, func(flipped *scheduler.Scheduler) (asOwn, asRival bool) {
		decision := flipped.Schedule(p, turn)
		return decision.SameAction(ours), decision.SameAction(&theirs)
	})
	return theirs, d, true
}

// AskAdmission returns the dispute, if the policies do not both let a pod into the queue, or keep it out alike.
func (r *Referee) AskAdmission(p *scheduler.Pod, now datasets.Time) (d Dispute, differ bool) {
	if len(r.suspects) == 0 {
		return d, false
	}
	ours, theirs := keptOut(r.own, p), keptOut(r.other, p)
	if ours == theirs {
		return d, false
	}
	d = nodeless(ByAdmission, "", now)
	d.Queued, d.Reason = ours == "", cmp.Or(ours, theirs)
	r.blame(&d, func(flipped *scheduler.Scheduler) (asOwn, asRival bool) {
		answer := keptOut(flipped, p)
		return answer == ours, answer == theirs
	})
	return d, true
}

// keptOut says why a pod does not enter a scheduler's queue, or returns "".
func keptOut(s *scheduler.Scheduler, p *scheduler.Pod) string {
	switch {
	case !s.Admits(p):
		return "rejected by the API server"
	case !s.Handles(p):
		return "left without a scheduler profile"
	case s.Gated(p):
		return "held by its scheduling gates"
	}
	return ""
}

// A retrial puts a disputed question to another scheduler, and says whose answer it gives.
type retrial func(*scheduler.Scheduler) (asOwn, asRival bool)

// blame names a dispute's settings: first one whose undoing restores the rival's answer, then those
// whose undoing changes the answer at all. If there is none, each is enough without the others, and
// shows by changing the rival's answer.
func (r *Referee) blame(d *Dispute, try retrial) {
	if len(r.suspects) == 1 {
		d.Setting = r.suspects[0].Setting
		return
	}
	r.disputes++
	switch d.Setting, d.Also = r.undoEach(d.Plugin, try); {
	case d.Setting != "":
	case len(d.Also) > 0:
		d.Setting, d.Also = d.Also[0], d.Also[1:]
	default:
		d.Also = r.applyEach(d.Plugin, try)
	}
}

// applyEach returns the differences that change the rival's answer on their own, those of a plugin first.
func (r *Referee) applyEach(plugin string, try retrial) []string {
	var ofPlugin, others []string
	for _, s := range r.suspects {
		switch _, asRival := try(r.flip(s.alone, !ActsOverTime(s.Setting))); {
		case asRival:
		case s.Plugin == plugin:
			ofPlugin = append(ofPlugin, s.Setting)
		default:
			others = append(others, s.Setting)
		}
	}
	return append(ofPlugin, others...)
}

// undoEach undoes one difference at a time, starting with those of a plugin.
func (r *Referee) undoEach(plugin string, try retrial) (guilty string, involved []string) {
	for _, ofPlugin := range []bool{true, false} {
		for at, s := range r.order {
			if (s.Plugin == plugin) != ofPlugin {
				continue
			}
			switch asOwn, asRival := try(r.flip(s.undone, ActsOverTime(s.Setting))); {
			case asRival && guilty == "":
				copy(r.order[1:], r.order[:at])
				if r.order[0], guilty = s, s.Setting; r.disputes > thoroughDisputes {
					return guilty, involved
				}
			case !asOwn:
				involved = append(involved, s.Setting)
			}
		}
	}
	return guilty, involved
}

// flip returns the scheduler of a suspect's policy, which reads the rival's nominations or the own.
func (r *Referee) flip(policy *policies.Policy, rivals bool) *scheduler.Scheduler {
	if r.flipped[policy] == nil {
		nominations := r.own.Nominations()
		if rivals {
			nominations = r.other.Nominations()
		}
		r.flipped[policy] = scheduler.New(r.cluster, policy, nominations)
	}
	return r.flipped[policy]
}
