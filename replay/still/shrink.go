package still

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/schedlens/schedlens/datasets"
	"github.com/schedlens/schedlens/policies"
	"github.com/schedlens/schedlens/policies/scheduler"
	"github.com/schedlens/schedlens/replay"
)

// The reasons why a still cluster cannot show a disagreement.
var (
	// ErrHistory says that the policies agree once the past is taken away.
	ErrHistory = errors.New("the policies agree on a still copy of the cluster, so the difference comes from what happened before, " +
		"such as a nomination that one of them had cleared, or the order in which pods started")
	// ErrLuck says that a real scheduler would show it only some of the time.
	ErrLuck = errors.New("under one policy it comes down to a tie, or to which nodes are sampled, so a real scheduler would show it only by luck")
)

// A Side is a policy and what it decides for the probe.
type Side struct {
	Policy   *policies.Policy
	Decision *replay.Table
}

// A Disagreement is what a scene must go on showing.
type Disagreement struct {
	Sides [2]Side
	// Setting, unless it is "", is the difference that must remain the reason.
	Setting string
}

// A Reproduction is a scene that has been made as small as it can be, with each side's decision on it.
type Reproduction struct {
	Trace *datasets.Trace
	Sides [2]Side
	// Minimal is false if the search was cut short, so that more might be taken away.
	Minimal bool
}

// mostEffort bounds a search, in pods and nodes simulated. Past it, what is left is kept.
const mostEffort = 30_000_000

// luckTrials is how many seeds, half of them with the pods in reverse order, must give one answer.
const luckTrials = 16

type shrinker struct {
	ctx context.Context
	*Scene
	want [2]Side
	// undone is the second policy with the setting taken back, or nil.
	undone *policies.Policy
	effort int
	err    error
}

// Shrink takes away all that the disagreement does not need. It changes the scene.
func (s *Scene) Shrink(ctx context.Context, d Disagreement) (*Reproduction, error) {
	k := &shrinker{ctx: ctx, Scene: s, want: d.Sides}
	for i := range k.want {
		// Which nodes a sample takes in is luck, so all are scored until there are few.
		var err error
		if k.want[i].Policy, err = policies.Parse("percentage-of-nodes-to-score=100", d.Sides[i].Policy, ""); err != nil {
			return nil, err
		}
	}
	if d.Setting != "" {
		k.undone = k.want[1].Policy.Taking(d.Setting, k.want[0].Policy)
	}
	if !k.start() && (!s.unlabelTerminating() || !k.start()) {
		return nil, cmp.Or(k.err, k.excuse())
	}
	for size := -1; size != k.size(); {
		size = k.size()
		k.reduceAll()
	}
	return k.confirm(d.Sides)
}

// start keeps only the nodes that were chosen, which is nearly always enough, or else all.
func (k *shrinker) start() bool {
	all := k.nodes
	k.nodes = slices.DeleteFunc(slices.Clone(all), func(n node) bool {
		return n.name != k.probe.pin && !slices.ContainsFunc(k.want[:], func(s Side) bool { return n.name == s.Decision.Chosen+s.Decision.PreemptsOn })
	})
	if k.holds() {
		return true
	}
	k.nodes = all
	return k.holds()
}

func (k *shrinker) excuse() error {
	first, second := k.want[0].Decision, k.want[1].Decision
	for _, pair := range [][2]*replay.Table{{first, second}, {second, first}} {
		other := pair[0].Node(pair[1].Chosen)
		if other != nil && other.Feasible && !pair[0].ByNomination && (other.Total == nil || slices.Contains(best(pair[0]), other.Name)) {
			return ErrLuck
		}
	}
	return ErrHistory
}

func (k *shrinker) size() int {
	st := &k.storage
	return len(k.nodes) + len(k.pods) + len(k.images) + len(k.namespaces) + len(k.services) + len(k.budgets) +
		len(st.claims) + len(st.volumes) + len(st.classes) + len(st.nodes) + len(st.drivers) + len(st.capacities)
}

func (k *shrinker) reduceAll() {
	reduce(k, &k.nodes)
	names := map[string]bool{}
	for _, n := range k.nodes {
		names[n.name] = true
	}
	k.pods = slices.DeleteFunc(k.pods, func(p pod) bool { return !names[p.node+p.nominated] })
	st := &k.storage
	reduce(k, &k.budgets)
	reduce(k, &st.claims)
	reduce(k, &st.volumes)
	reduce(k, &st.classes)
	reduce(k, &st.nodes)
	reduce(k, &st.drivers)
	reduce(k, &st.capacities)
	reduce(k, &k.services)
	reduce(k, &k.namespaces)
	reduce(k, &k.images)
	reduce(k, &k.pods)
}

// reduce takes ever smaller runs of items out of one of the scene's lists while the disagreement holds.
func reduce[T any](k *shrinker, list *[]T) {
	for run := len(*list); run > 0; run /= 2 {
		for from := 0; from < len(*list) && k.effort < mostEffort && k.err == nil; {
			whole := *list
			if *list = slices.Concat(whole[:from], whole[min(from+run, len(whole)):]); !k.holds() {
				*list, from = whole, from+run
			}
		}
	}
}

// holds reports whether each policy still does what it did, and the other would not do that.
func (k *shrinker) holds() bool {
	if k.probe.pin != "" && !slices.ContainsFunc(k.nodes, func(n node) bool { return n.name == k.probe.pin }) {
		return false
	}
	script := replay.NewScript(k.trace())
	var tables [2]*replay.Table
	var outcomes [2][]replay.Outcome
	for i, side := range k.want {
		tables[i], outcomes[i] = k.try(script, side.Policy, 0)
		if tables[i] == nil || !agrees(tables[i], side.Decision) {
			return false
		}
	}
	if !Differ(tables[0], tables[1]) || slices.EqualFunc(outcomes[0], outcomes[1], sameFate) ||
		slices.Contains(best(tables[0]), legal(k.want[1].Decision.Chosen)) || slices.Contains(best(tables[1]), legal(k.want[0].Decision.Chosen)) {
		return false
	}
	if k.undone == nil {
		return true
	}
	without, _ := k.try(script, k.undone, 0)
	return without != nil && Differ(without, tables[1])
}

// try returns a policy's first decision about the probe, or nil, and what becomes of every pod.
func (k *shrinker) try(script *replay.Script, policy *policies.Policy, seed uint64) (first *replay.Table, outcomes []replay.Outcome) {
	pods := script.Trace.Pods
	watch := &replay.Watch{UID: pods[len(pods)-1].UID}
	watch.OnDecision = func(*replay.Simulation, *scheduler.Pod, scheduler.Turn) { first = cmp.Or(first, watch.Story.Decision) }
	k.effort += len(script.Trace.Changes)
	result, err := replay.Simulate(k.ctx, script, replay.Options{Policy: policy, Seed: seed, Watch: watch})
	if err != nil {
		k.err = err
		return nil, nil
	}
	return first, result.Outcomes
}

func sameFate(a, b replay.Outcome) bool { return a.Node == b.Node && a.Loss == b.Loss }

// agrees reports whether a decision on a smaller cluster could be the wanted one.
func agrees(t, wanted *replay.Table) bool {
	if wanted.Chosen != "" {
		return slices.Contains(best(t), legal(wanted.Chosen))
	}
	return t.Chosen == "" && t.PreemptsOn == legal(wanted.PreemptsOn)
}

// best returns the nodes that a decision could as well have chosen.
func best(t *replay.Table) (names []string) {
	chosen := t.Node(t.Chosen)
	for _, v := range t.Nodes {
		if v.Name == t.Chosen || chosen != nil && chosen.Total != nil && v.Total != nil && *v.Total == *chosen.Total {
			names = append(names, v.Name)
		}
	}
	return names
}

// Differ reports whether two decisions bind or preempt differently.
func Differ(a, b *replay.Table) bool {
	return a.Chosen != b.Chosen || a.PreemptsOn != b.PreemptsOn || !slices.Equal(slices.Sorted(slices.Values(a.Victims)), slices.Sorted(slices.Values(b.Victims)))
}

// confirm asks the policies as they really are, and requires that luck has no say.
func (k *shrinker) confirm(sides [2]Side) (*Reproduction, error) {
	r := &Reproduction{Trace: k.trace(), Sides: sides, Minimal: k.effort < mostEffort}
	slices.Reverse(k.pods)
	scripts := [...]*replay.Script{replay.NewScript(r.Trace), replay.NewScript(k.trace())}
	// Which of several like pods are the victims matters only if that is all that differs.
	byVictims := sides[0].Decision.Chosen == sides[1].Decision.Chosen && sides[0].Decision.PreemptsOn == sides[1].Decision.PreemptsOn
	for i := range r.Sides {
		side := &r.Sides[i]
		for seed := range uint64(luckTrials) {
			t, _ := k.try(scripts[seed%2], side.Policy, seed)
			if t == nil || len(best(t)) > 1 || !agrees(t, sides[i].Decision) || seed > 0 && byVictims && Differ(t, side.Decision) {
				return nil, cmp.Or(k.err, ErrLuck)
			}
			if seed == 0 {
				side.Decision = t
			}
		}
	}
	return r, nil
}
