package autoscale

import (
	"slices"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies/autoscaler"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay"
)

// loopTime is how long a loop takes, and so how soon one that starts "at once" follows it.
const loopTime = 250 * time.Millisecond

// Options say how to run one side's autoscaler.
type Options struct {
	// Journal keeps the decisions. Without it only the totals are kept.
	Journal bool
	// FollowRecord settles ties between candidates for removal as the record did, and FollowExpander
	// those between groups to scale up.
	FollowRecord, FollowExpander bool
	// Rivalry, if set, puts each loop to other settings too.
	Rivalry *Rivalry
}

// A Process is the autoscaler, and the cloud behind it, in one simulation.
type Process struct {
	*Setup
	options Options
	s       *replay.Simulation
	brain   *autoscaler.Autoscaler
	pacer   *replay.Pacer
	state   autoscaler.State
	rival   *rival
	journal *journal
	result  Result

	cloud
	// here says, by stay, whether the recorded node's counterpart exists or is still to join.
	here []bool
	// marked holds the candidates for removal, and removals the nodes that are being removed.
	marked   map[datasets.NodeID]bool
	removals []*removal

	// loopedAt is the time of the latest loop, and due that of the next.
	loopedAt, due datasets.Time
	// A loop is idle if the revision is the same, nothing is stale, and it is not yet time to wake.
	revision int64
	stale    bool
	wake     datasets.Time
	settled  bool
}

// NewProcess returns the autoscaler for one simulation.
func (s *Setup) NewProcess(options Options) *Process {
	p := &Process{Setup: s, options: options, here: make([]bool, len(s.roles)), marked: map[datasets.NodeID]bool{}, stale: true}
	for i, role := range s.roles {
		p.here[i] = role != ordered
	}
	p.result.setup, p.result.groups = s, make([]GroupResult, len(s.Groups))
	p.cloud = newCloud(s)
	return p
}

// Start implements replay.Process.
func (p *Process) Start(s *replay.Simulation) {
	p.s, p.state.Interval, p.outfitter = s, p.Interval, p.Outfitter(s)
	if p.options.Journal {
		p.journal = &journal{Process: p, verdicts: map[datasets.PodID]autoscaler.Verdict{}}
	}
	p.boot()
	p.pacer = s.Pace(p.tick)
	p.loopAt(p.firstLoop())
	s.OnUnschedulable(func(pod *scheduler.Pod) {
		if s.Outcome(pod.ID).Failures > 1 {
			return
		}
		if p.stale = true; p.settings.FrequentLoops && p.crashes == 0 {
			p.loopAt(min(p.due, max(s.Now(), p.loopedAt.Add(loopTime))))
		}
	})
	p.adoptNodes()
	p.outfitter.Follow(p.unrecorded)
}

// boot starts an autoscaler that remembers nothing.
func (p *Process) boot() {
	world := autoscaler.World{Cluster: p.s.Cluster, Scheduler: p.s.Scheduler, Seed: p.s.Seed(), Describe: p.describe, Admitted: p.s.Admitted}
	if p.options.FollowExpander {
		world.Favoured = p.recordedPool
	}
	p.brain, p.rival = autoscaler.New(world, p.settings, p.groupsAs(p.Setup)), p.options.Rivalry.start(p, world)
	p.state.LastScaleUp, p.state.LastScaleDown, p.state.LastFailedScaleDown = 0, 0, 0
	p.state.BackoffUntil, p.backoffs = make([]datasets.Time, len(p.Groups)), make([]time.Duration, len(p.Groups))
}

// groupsAs returns the process's groups as another setup has them, then those that only that one has.
func (p *Process) groupsAs(other *Setup) []*autoscaler.Group {
	groups := make([]*autoscaler.Group, len(p.Groups))
	for i, g := range p.Groups {
		groups[i] = &autoscaler.Group{Name: g.Name, Frozen: true, Limits: []autoscaler.Limit{{Min: noLimit}}}
	}
	for _, g := range other.Groups {
		if at := p.position(g.Name); g.Excluded == "" && at >= 0 {
			groups[at] = &g.Group
		} else if g.Excluded == "" {
			groups = append(groups, &g.Group)
		}
	}
	return groups
}

func (p *Process) describe(node *scheduler.Node) autoscaler.Facts {
	facts := autoscaler.Facts{Pool: p.poolOf(node.State), Rank: scheduler.Mix(p.s.Seed(), uint64(node.ID)) | 1<<63}
	if st := p.stayAt(node.ID, p.s.Now()); st != nil {
		if facts.Joined = st.joined; p.options.FollowRecord && st.doomed != 0 {
			facts.Rank = uint64(st.doomed)
		}
	}
	return facts
}

// recordedPool returns the pool of the node that a pod went to in the record.
func (p *Process) recordedPool(pod *scheduler.Pod) autoscaler.Pool {
	if int(pod.ID) < len(p.script.Lives) {
		if life := &p.script.Lives[pod.ID]; life.Node != datasets.None {
			if st := p.stayAt(life.Node, life.Bound); st != nil {
				return p.poolOf(st.state)
			}
		}
	}
	return autoscaler.Pool{Group: datasets.None}
}

// firstLoop is in step with the recorded loops, if there are any.
func (p *Process) firstLoop() datasets.Time {
	now := p.s.Now()
	if at, _ := slices.BinarySearch(p.loops, now); at < len(p.loops) {
		return now.Add(p.loops[at].Sub(now) % p.Interval)
	}
	return now
}

// nextLoop is an interval from now or, if a recorded loop came just after that, then. The interval
// is a sleep between loops, so real ones drift.
func (p *Process) nextLoop() datasets.Time {
	next := p.s.Now().Add(p.Interval)
	if at, _ := slices.BinarySearch(p.loops, next); p.keepsTime && at < len(p.loops) && p.loops[at].Sub(next) < p.Interval/2 {
		return p.loops[at]
	}
	return next
}

func (p *Process) loopAt(at datasets.Time) {
	if at != p.due {
		p.due = at
		p.pacer.At(at)
	}
}

// tick runs a loop, unless it could only repeat the last.
func (p *Process) tick() (busy bool) {
	now := p.s.Now()
	p.result.Loops++
	p.loopedAt = now
	p.loopAt(p.nextLoop())
	if p.stale || p.revision != p.s.Revision() || now >= p.wake {
		p.revision, p.stale = p.s.Revision(), false
		p.result.BusyLoops++
		p.loop()
	}
	return p.stale || !p.settled || len(p.instances) > 0
}

func (p *Process) loop() {
	p.state.Now, p.state.Pending = p.s.Now(), p.pending()
	if !p.tendInstances() {
		p.stale = true
		return
	}
	p.state.Upcoming, p.state.Draining, p.state.Daemons = p.upcoming(), p.draining(), p.daemonsAt(p.state.Now, p.s.Trace)
	plan := p.brain.Decide(&p.state)
	p.wake, p.settled = min(plan.Wake, p.rival.ask(&plan), p.nextTimeout()), plan.Settled
	p.journal.note(&plan)
	p.carryOut(&plan)
}

// pending returns the unschedulable pods. Those that the window opens on count at once, although the
// simulated scheduler has yet to try them.
func (p *Process) pending() []*scheduler.Pod {
	var untried []*scheduler.Pod
	if p.result.Loops == 1 {
		for _, id := range p.waiting {
			if pod := p.s.Pod(id); pod != nil && pod.Node == nil && p.s.Outcome(id).Failures == 0 && p.s.Scheduler.Handles(pod) && !p.s.Scheduler.Gated(pod) {
				untried = append(untried, pod)
			}
		}
	}
	return append(untried, p.s.Unschedulable()...)
}

func (p *Process) carryOut(plan *autoscaler.Plan) {
	for _, order := range plan.Orders {
		p.place(order)
	}
	for _, removal := range plan.Removals {
		p.beginRemoval(removal.Node, removal.Group, removal.Drain)
	}
	for _, node := range plan.Unmark {
		delete(p.marked, node.ID)
		p.retaint(node)
	}
	for _, node := range plan.Mark {
		p.marked[node.ID] = true
		p.retaint(node)
	}
	if len(plan.Orders)+len(plan.Removals) > 0 {
		if p.stale = true; p.settings.FrequentLoops {
			p.loopAt(p.s.Now().Add(loopTime))
		}
	}
}
