package autoscale

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/autoscaler"
)

// A cloud starts machines on request.
type cloud struct {
	instances []*instance
	// named counts the names that each pool has used, by group and template.
	named [][]int
	// madeUp has the IDs of the nodes that are not in the record: one for each pool, round after round,
	// so that two simulations give a pool's nth node the same ID.
	madeUp    []map[autoscaler.Pool]datasets.NodeID
	outfitter Outfitter

	backoffs []time.Duration // by group
	// stalledSince is zero while loops run to their end, and crashes counts those in a row that crashed.
	stalledSince datasets.Time
	crashes      int
}

// An instance is a machine that has been asked for and has not joined.
type instance struct {
	autoscaler.Pool
	// failure is "" for one that is on its way.
	failure policies.FailureKind
	// until is when a lost one times out, or when a groupless one has its group again.
	until   datasets.Time
	noticed bool
}

func newCloud(s *Setup) cloud {
	var c cloud
	for _, g := range s.Groups {
		c.named = append(c.named, make([]int, len(g.Templates)))
	}
	return c
}

func (p *Process) upcoming() []autoscaler.Pool {
	pools := p.state.Upcoming[:0]
	for _, i := range p.instances {
		pools = append(pools, i.Pool)
	}
	return pools
}

func (p *Process) place(order autoscaler.Order) {
	g, now := p.Groups[order.Group], p.s.Now()
	p.result.countScaleUp(order, now)
	p.state.LastScaleUp = now
	failure, until := p.failureAt(g, now)
	if failure == "" && g.Delay > g.Options.ProvisionTime {
		failure = policies.Lost
	}
	if failure == policies.Lost {
		until = now.Add(g.Options.ProvisionTime)
	}
	for range order.Count {
		i := &instance{Pool: order.Pool, failure: failure, until: until}
		if p.instances = append(p.instances, i); failure == "" {
			// A loop that is due at that very instant comes first: no real one sees a node before the scheduler does.
			p.s.After(g.Delay+time.Microsecond, func() { p.arrive(i) })
		}
	}
}

// failureAt returns the failure that the policy injects into a group at a time, and when it ends.
func (s *Setup) failureAt(g *Group, now datasets.Time) (policies.FailureKind, datasets.Time) {
	for _, f := range s.settings.Failures {
		from, until := cmp.Or(f.At, s.trace.Start.Add(f.After)), autoscaler.Never
		if f.For > 0 {
			until = from.Add(f.For)
		}
		if (f.Group == "" || f.Group == g.Name) && from <= now && now < until {
			return f.Kind, until
		}
	}
	return "", 0
}

// arrive has an instance join, ready and with its own pods.
func (p *Process) arrive(i *instance) {
	p.instances = slices.DeleteFunc(p.instances, func(other *instance) bool { return other == i })
	p.result.groups[i.Group].Added++
	g := p.Groups[i.Group]
	for {
		turn := p.named[i.Group][i.Template]
		p.named[i.Group][i.Template]++
		if recorded := g.ordered[i.Template]; turn >= len(recorded) {
			p.arriveMadeUp(i.Pool, turn-len(recorded))
			return
		} else if st := recorded[turn]; p.available(st) {
			p.arriveAs(st)
			return
		}
	}
}

// available reports whether a new node can stand for a recorded one. It cannot if that one has
// already failed or been taken away.
func (p *Process) available(st *stay) bool {
	return p.s.Cluster.Node(st.node).State == nil && (st.left == 0 || st.doomed != 0 || p.s.Now() < st.left)
}

func (p *Process) arriveAs(st *stay) {
	p.here[st.position] = true
	p.s.Provision(st.node, st.state)
	for _, id := range p.followersAt(st, max(p.equipped(st), min(p.s.Now(), cmp.Or(st.doomed, autoscaler.Never)-1))) {
		p.s.InstallRecorded(id)
		if life := &p.script.Lives[id]; life.Completed { // it ended with the recorded machine, and will here
			p.s.After(life.Freed.Sub(life.Bound)+time.Second, func() { p.refurnish(p.s.Cluster.Node(st.node)) })
		}
	}
}

func (p *Process) arriveMadeUp(pool autoscaler.Pool, turn int) {
	for len(p.madeUp) <= turn {
		p.madeUp = append(p.madeUp, p.reserveRound(len(p.madeUp)))
	}
	g, node := p.Groups[pool.Group], p.s.Cluster.Node(p.madeUp[turn][pool])
	p.s.Provision(node.ID, g.Templates[pool.Template].Named(node.Name))
	for _, origin := range g.statics[pool.Template] {
		// A mirror pod's name ends with its node's.
		p.outfitter.install(origin, strings.TrimSuffix(p.trace.Pods[origin].Name, "-"+p.trace.NodeName(p.script.Lives[origin].Node)), node)
	}
	p.outfitter.Furnish(node)
}

func (p *Process) reserveRound(round int) map[autoscaler.Pool]datasets.NodeID {
	ids := map[autoscaler.Pool]datasets.NodeID{}
	for group, g := range p.Groups {
		for at, t := range g.Templates {
			name := g.Name
			if len(g.Templates) > 1 {
				name += "-" + t.State.Zone()
			}
			ids[autoscaler.Pool{Group: group, Template: at}] = p.s.NewNodeID(fmt.Sprintf("%s~%d", name, round+1))
		}
	}
	return ids
}
