package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/schedlens/schedlens/datasets"
)

func TestARunOfTheOrderIsWhatAWalkFinds(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range 300 {
		var order nodeOrder
		var sets arena
		sets.reset(8)
		nodes, share := sets.empty(), r.Float64()
		for _, n := range r.Perm(8 * 64)[:1+r.IntN(8*64)] {
			order.place(slot(n), nil, &datasets.NodeState{Labels: datasets.Labels{{Key: "topology.kubernetes.io/zone", Value: fmt.Sprint(r.IntN(3))}}})
			nodes.put(slot(n), r.Float64() < share)
		}
		list := order.list()
		start, count := r.IntN(len(list)), 1+r.IntN(len(list))
		want := slices.DeleteFunc(slices.Concat(list[start:], list[:start]), func(n slot) bool { return !nodes.has(n) })
		want = want[:min(count, len(want))]
		slices.Sort(want)
		if got := order.run(nodes, start, count, &sets).appendTo(nil); !slices.Equal(got, want) {
			t.Fatalf("%d nodes from %d of %v are %v, want %v", count, start, list, got, want)
		}
	}
}

func TestCouldChooseFindsASearchStartIfThereIsOne(t *testing.T) {
	var slid, none int
	sampling := parse(t, "1.34")
	runChurn(t, func(t *testing.T, c *churn, pod *Pod, turn Turn) {
		if pod.ID%3 != 0 {
			return
		}
		s, nodes := New(c.cluster, sampling, c.nominations), slices.Collect(c.cluster.Nodes())
		for i := range 3 {
			turn.Prefer, turn.SearchFrom = datasets.None, nodes[c.rand.IntN(len(nodes))].ID
			if i%2 == 0 {
				turn.Prefer = s.Schedule(pod, turn).Node
			}
			if turn.Prefer == datasets.None {
				turn.Prefer = turn.SearchFrom
			}
			want := slices.ContainsFunc(nodes, func(start *Node) bool {
				turn.SearchFrom = start.ID
				return s.Schedule(pod, turn).Node == turn.Prefer
			})
			luck, could := s.CouldChoose(pod, turn.Prefer, turn)
			if could != want || could && s.Schedule(pod, luck).Node != turn.Prefer {
				t.Fatalf("pod %d on node %d: CouldChoose says %t with %+v, and trying every start %t", pod.ID, turn.Prefer, could, luck, want)
			}
			if !could {
				none++
			} else if luck.SearchFrom != turn.Prefer {
				slid++
			}
		}
	})
	if slid < 10 || none < 10 {
		t.Errorf("%d nodes needed an earlier start, and %d had none", slid, none)
	}
}

func TestAnEmptierNodeDoesNotRuleOutAPreferredOne(t *testing.T) {
	var names []string
	for i := range 200 { // of which 100 are scored
		names = append(names, fmt.Sprint("n", i))
	}
	s, shape := newScene(names...), sized(100, 0)
	s.pod("n100", sized(400, 0))
	shape.PreferredNodes = []datasets.NodeTerm{{Weight: 1, Labels: []datasets.Requirement{{Key: "kubernetes.io/hostname", Operator: "In", Values: []string{"n100", "n190"}}}}}
	pod := s.pod("", shape)
	s.openAll(t, "1.34")
	if luck, could := s.CouldChoose(s.pods[pod], s.node("n100"), Drawn(0, 1)); !could || luck.SearchFrom != s.node("n90") {
		t.Errorf("CouldChoose says %t from node %d; the last search that stops short of n190 starts at n90", could, luck.SearchFrom)
	}
}
