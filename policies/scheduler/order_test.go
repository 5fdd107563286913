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
