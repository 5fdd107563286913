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
}

var errJournal = errors.New("the run's journal does not fit its trace; replay it again")

// Recall tells a pod's story, which is empty if the simulation had no such pod, and gives the rival's
// table for its decision. The trace need not have its changes.
func (j *Journal) Recall(ctx context.Context, trace *datasets.Trace, q Question) (story Story, rival *Table, err error) {
	b, err := j.open(trace)
	if err != nil {
		return story, nil, err
	}
	id := b.find(q.UID)
	if id == datasets.None {
		return story, nil, nil
	}
	s, err := b.survey(id)
	if err != nil {
		return story, nil, err
	}
	r := &recollection{book: b, Question: q, survey: s, playback: newPlayback(b)}
	err = r.run(ctx)
	return r.story, r.rivalTable, err
}

// A recollection is a question being answered.
type recollection struct {
	*book
	Question
	*survey
	*playback
	// own is made late, so that the playback has no caches to keep up.
	own        *scheduler.Scheduler
	attempts   int
	story      Story
	rivalTable *Table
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
		case e.deed >= nodeSet:
			if !r.playOther(&e) {
				return errJournal
			}
		case !r.needed[e.pod]:
			r.skip(&e)
		case !r.possible(&e):
			return errJournal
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
	add := func(kind, text string) { r.story.Add(e.at, kind, text) }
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
		r.story.Add(e.at, "failed", x.Message)
	}
	if looked && x.Nominate != datasets.None {
		r.story.Add(e.at, "preempts", fmt.Sprintf("preempts %s on %s", strings.Join(podNames(x.Victims), ", "), r.trace.NodeName(x.Nominate)))
	}
	if !last {
		return
	}
	if r.story.Decision = tableOf(x, e.at); r.Rival != nil {
		r.rivalTable = Tabulate(scheduler.New(r.cluster, r.Rival, &r.rivalNominations), p, turn)
	}
}
