//go:build unix

package main

import (
	"fmt"
	"os"
)

// weekPods is the size of the larger weeks. 150,000 pods are there from the start, so it creates
// ten times as many as the smaller.
const weekPods = 2_000_000

func (b *bench) history() error {
	fmt.Print("\n| Workload | Pods | Decisions | Diffs | Seconds | Peak MB | `explain DATASET` s | `explain RUN` s |\n|---|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, pods := range []int{335_000, weekPods} {
		for _, workload := range []string{"week", "week-pending", "week-full"} {
			if err := b.week(workload, pods); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) week(workload string, pods int) error {
	dataset, err := b.dataset(workload, pods)
	if err != nil {
		return err
	}
	c, result, err := b.compare(measure, dataset, 0)
	if err != nil {
		return err
	}
	var explained [2]cost
	for i, from := range []string{dataset, b.path("run")} {
		if explained[i], err = typical(b.schedlens, "explain", from, result.pod); err != nil {
			return err
		}
	}
	fmt.Printf("| %s | %d | %d | %d | %.1f | %d | %.1f | %.1f |\n", workload, pods, result.decisions, result.diffs, c.wall.Seconds(), c.peak/1e6,
		explained[0].wall.Seconds(), explained[1].wall.Seconds())
	return os.RemoveAll(b.path("run"))
}
