package replay

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
)

// A Question asks a journal about one pod.
type Question struct {
	UID string
	// Policy and Seed are those of the simulation.
	Policy *policies.Policy
	Seed   uint64
	// Rival, if set, is the policy that the simulation also put its decisions to.
	Rival *policies.Policy
	// OnDecision, which needs Rival, is shown each attempt at the pod that is worked out again.
	OnDecision func(at Moment, own, rival *Table)
}

// A Moment is the cluster as an attempt at a pod finds it.
type Moment struct {
	Now   datasets.Time
	Pod   *scheduler.Pod
	Trace *datasets.Trace
	// Pods is by PodID, and nil for those that do not exist.
	Pods        []*scheduler.Pod
	Cluster     *scheduler.Cluster
	Nominations *scheduler.Nominations
}

// An Answer is what a journal has of one pod. It is empty if the simulation had no such pod.
type Answer struct {
	Story
	// Rival is the rival's table for Story.Decision.
	Rival *Table
	// Disputed says that the policies disagreed about the pod by more than timing. The rest is of the last
	// time, as in a Dispute, but that Other is a UID.
	Disputed       bool
	Kind           DisputeKind
	Setting, Other string
}

var errJournal = errors.New("the run's journal does not fit its trace; replay it again")

// Recall answers a question. The trace need not have its changes.
func (j *Journal) Recall(ctx context.Context, trace *datasets.Trace, q Question) (Answer, error) {
	b, err := j.open(trace)
	if err != nil {
		return Answer{}, err
	}
	id := b.find(q.UID)
	if id == datasets.None {
		return Answer{}, nil
	}
	s, err := b.survey(id)
	if err != nil {
		return Answer{}, err
	}
	r := &recollection{book: b, Question: q, survey: s, playback: newPlayback(b)}
	err = r.run(ctx)
	return r.answer, err
}

// A recollection is a question being answered.
type recollection struct {
	*book
	Question
	*survey
	*playback
	// own and rival are made late, so that the playback has no caches to keep up.
	own, rival *scheduler.Scheduler
	attempts   int
	answer     Answer
	// latest is the last attempt that was looked into.
	latest scheduler.Explanation
}

func (r *recollection) run(ctx context.Context) error {
	var e entry
	for t, step := r.entries, 0; step < r.length && t.read(&e); step++ {
		if step%65536 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if e.snapshot {
			r.cluster.Snapshot()
		}
		switch {
		case e.deed >= applied:
			if !r.playOther(&e) {
				return errJournal
			}
		case !r.needed[e.pod]:
			r.skip(&e)
		case !r.possible(&e):
			return errJournal
		case e.deed == disputed:
			if e.pod == r.subject {
				r.dispute(&e)
			}
		default:
			if e.pod == r.subject {
				r.tell(&e, r.pods[e.pod])
			}
			r.playPod(&e, r.scheduler)
		}
	}
	return nil
}

func (r *recollection) scheduler() *scheduler.Scheduler {
	if r.own == nil {
		r.own = scheduler.New(r.cluster, r.Policy, &r.nominations)
	}
	return r.own
}

// tell adds a line to the timeline for an entry that is about to be played.
func (r *recollection) tell(e *entry, p *scheduler.Pod) {
	add := func(kind, text string) { r.answer.Add(e.at, kind, text) }
	node := r.trace.NodeName(e.node)
	switch loss := Loss(e.detail >> 1); {
	case e.deed == attempted:
		r.attempt(e, p)
	case e.deed == created && int(e.pod) >= len(r.trace.Pods):
		add("created", "by the simulation; it is not in the record")
	case e.deed == created:
		add("created", "by its owner, as in the record")
	case e.deed == edited:
		add("edited", "edited")
	case e.deed == remarked:
		add(r.remarks[e.ref].Kind, r.remarks[e.ref].Text)
	case e.deed == nominated && e.node == datasets.None:
		add("cleared", "nomination cleared")
	case e.deed == nominated:
		add("nominated", "nominated to "+node)
	case e.deed == placed && e.detail != 0:
		add("bound", "on "+node+", as recorded")
	case e.deed == placed:
		add("bound", "bound to "+node)
	case e.deed == gone && p.Node != nil:
		add("gone", "its room on "+p.Node.Name+" is free")
	case e.deed == gone:
		add("gone", "gone without ever having a node")
	case e.deed != stopping || p.Terminating:
	case e.ref != datasets.None:
		by := r.record(datasets.PodID(e.ref))
		add("stopping", fmt.Sprintf("preempted by %s/%s", by.Namespace, by.Name))
	case loss != NotLost:
		add("stopping", fmt.Sprintf("%s from %s", loss, p.Node.Name))
	default:
		add("stopping", "deleted")
	}
}

func (r *recollection) attempt(e *entry, p *scheduler.Pod) {
	turn := scheduler.Turn{Now: e.at, Seed: r.Seed, Prefer: e.node, SearchFrom: e.node}
	looked, last := r.lookedInto[r.attempts], r.attempts == len(r.lookedInto)-1
	r.attempts++
	x := &r.latest
	if looked {
		r.scheduler().ExplainInto(x, p, turn)
	}
	if !looked || x.Node == datasets.None {
		r.answer.Add(e.at, "failed", x.Message)
	}
	if looked && x.Nominate != datasets.None {
		r.answer.Add(e.at, "preempts", fmt.Sprintf("preempts %s on %s", strings.Join(podNames(x.Victims), ", "), r.trace.NodeName(x.Nominate)))
	}
	if !last && (!looked || r.OnDecision == nil) {
		return
	}
	if r.answer.Decision = tableOf(x, e.at); r.Rival == nil {
		return
	}
	if r.rival == nil {
		r.rival = scheduler.New(r.cluster, r.Rival, &r.rivalNominations)
	}
	if r.answer.Rival = Tabulate(r.rival, p, turn); r.OnDecision != nil {
		r.OnDecision(Moment{e.at, p, r.trace, r.pods, r.cluster, &r.nominations}, r.answer.Decision, r.answer.Rival)
	}
}

func (r *recollection) dispute(e *entry) {
	a := &r.answer
	a.Disputed, a.Kind, a.Setting, a.Other = true, DisputeKind(e.detail), r.remarks[e.ref].Text, ""
	if e.node != datasets.None {
		a.Other = r.record(datasets.PodID(e.node)).UID
	}
}
