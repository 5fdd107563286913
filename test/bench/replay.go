//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/schedlens/schedlens/replay/diff"
)

// A comparison is what the tables need of a run.
type comparison struct {
	diffs     int
	decisions int64
	// pod is one that differs.
	pod string
}

// compare times a whole replay from 1.34 to 1.36: loading, both sides, causes and the stored run.
func (b *bench) compare(time func(string, ...string) (cost, error), dataset string, percentage int) (c cost, result comparison, err error) {
	c, err = time(b.schedlens, "replay", dataset, "--baseline", fmt.Sprint("1.34.3,percentage-of-nodes-to-score=", percentage),
		"--candidate", "1.36", "--seeds", "0", "--out", b.path("run"))
	if err != nil {
		return c, result, err
	}
	run, err := diff.Open(context.Background(), b.path("run"))
	if err != nil {
		return c, result, err
	}
	if result = (comparison{diffs: run.Diffs, decisions: run.Decisions.Baseline + run.Decisions.Candidate}); len(run.Findings) > 0 {
		// The last finding's last pod is as arbitrary as any, and usually late in the week.
		named := run.Findings[len(run.Findings)-1].Pods
		result.pod = named[len(named)-1]
	}
	return c, result, nil
}

func (b *bench) replay() error {
	peer := b.path("upstream")
	if _, err := measure("go", "build", "-C", "test/upstream", "-modfile", "go.1.34.mod", "-tags", "k8s134", "-o", peer, "./speed"); err != nil {
		return err
	}
	fmt.Print("\n| Workload | Nodes scored | Seconds | Decisions a second | kube-scheduler | Times as fast |\n|---|---|--:|--:|--:|--:|\n")
	for _, row := range []struct {
		workload   string
		percentage int
	}{{"uniform", 100}, {"mixed", 100}, {"spread", 100}, {"anti-affinity", 100}, {"distinct", 100}, {"preemption", 100}, {"mixed", 0}, {"distinct", 0}} {
		if err := b.race(peer, row.workload, row.percentage); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) race(peer, workload string, percentage int) error {
	dataset, err := b.dataset(workload, 0)
	if err != nil {
		return err
	}
	ours, result, err := b.compare(typical, dataset, percentage)
	if err != nil {
		return err
	}
	theirs, err := measure(peer, "-workload", workload, "-seed", fmt.Sprint(*seed), "-percentage", strconv.Itoa(percentage))
	if err != nil {
		return err
	}
	var upstream struct {
		Pods      int     `json:"pods"`
		Decisions float64 `json:"decisionsPerSecond"`
		PodRate   float64 `json:"podsPerSecond"`
	}
	if err := json.Unmarshal(theirs.output, &upstream); err != nil {
		return err
	}
	// The peer has no queue, so it never retries a pod in vain. Our retries are left out of the
	// count, though not out of the time.
	decisions := min(float64(result.decisions), 2*float64(upstream.Pods)*upstream.Decisions/upstream.PodRate)
	rate, scored := decisions/ours.wall.Seconds(), "all"
	if percentage == 0 {
		scored = "default"
	}
	fmt.Printf("| %s | %s | %.2f | %.0f | %.0f | %.0f |\n", workload, scored, ours.wall.Seconds(), rate, upstream.Decisions, rate/upstream.Decisions)
	return nil
}

func (b *bench) history() error {
	fmt.Print("\n| Workload | Pods | Decisions | Diffs | Seconds | Peak MB | `explain DATASET` s | `explain RUN` s |\n|---|--:|--:|--:|--:|--:|--:|--:|\n")
	// 150,000 pods are there from the start, so the larger week creates ten times as many as the smaller.
	for _, pods := range []int{335_000, 2_000_000} {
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
		if explained[i], err = measure(b.schedlens, "explain", from, result.pod); err != nil {
			return err
		}
	}
	fmt.Printf("| %s | %d | %d | %d | %.1f | %d | %.1f | %.1f |\n", workload, pods, result.decisions, result.diffs, c.wall.Seconds(), c.peak/1e6,
		explained[0].wall.Seconds(), explained[1].wall.Seconds())
	return os.RemoveAll(b.path("run"))
}

// commands times each command, with its default flags, on an 800-pod capture.
func (b *bench) commands() error {
	const log, pod = capture, "data/db-0"
	dataset, run := b.path("mixed"), b.path("mixed-run")
	names := strings.NewReplacer(log, "LOG", run, "RUN", dataset, "DATASET", pod, "POD")
	fmt.Print("\n| Command | Milliseconds |\n|---|--:|\n")
	for _, args := range [][]string{
		{"ingest", log, "--out", dataset},
		{"info", log},
		{"verify", log},
		{"explain", log, pod},
		{"replay", log, "--candidate", "1.36"},
		{"replay", dataset, "--candidate", "1.36", "--out", run},
		{"replay", dataset, "--candidate", "1.36", "--mode", "shadow"},
		{"bisect", log, "--candidate", "1.37"},
		{"explain", run, pod},
		{"report", run, "--format", "html"},
		{"export", run, "--table", "outcomes"},
		{"policies", "diff", "1.22", "1.37"},
		{"demo"},
	} {
		c, err := typical(b.schedlens, args...)
		if err != nil {
			return err
		}
		fmt.Printf("| `%s` | %d |\n", names.Replace(strings.Join(args, " ")), c.wall.Milliseconds())
	}
	return nil
}
