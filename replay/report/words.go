package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/schedlens/schedlens/replay/diff"
)

// agree returns one if n is 1, and many if not.
func agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func identical(run *diff.Run) bool { return len(run.Settings) == 0 && run.Summary.WhatIf == "" }

// result says in a sentence or two how much differs.
func result(run *diff.Run) string {
	var text string
	switch {
	case run.Diffs > 0:
		text = fmt.Sprintf("%s %s differently: %s directly, %s as knock-ons.", diff.Count(run.Diffs, "pod"), agree(run.Diffs, "fares", "fare"),
			diff.Number(run.Direct), diff.Number(run.Diffs-run.Direct))
		if run.Retimed > 0 {
			text += fmt.Sprintf(" For %s more only the wait differs.", diff.Number(run.Retimed))
		}
	case run.Retimed > 0:
		text = fmt.Sprintf("Every pod gets the same node, but the wait differs for %s.", diff.Count(run.Retimed, "pod"))
	case len(run.Findings) > 0:
		text = fmt.Sprintf("Every pod fares the same, but there %s %s.", agree(len(run.Findings), "is", "are"), diff.Count(len(run.Findings), "other finding"))
	case !run.Trust.Enough() && identical(run):
		return "Nothing differs because the two policies are identical. There is not enough evidence that they are the cluster's."
	case !run.Trust.Enough():
		return "The replay found nothing, but there is not enough evidence to conclude that nothing changes."
	case identical(run):
		return "No differences: the two policies are identical."
	case slices.ContainsFunc(run.Totals, func(t diff.Total) bool { return t.Changed }):
		return "Every pod fares the same at this seed, but totals change at the further seeds."
	default:
		return fmt.Sprintf("No differences in %s.", diff.Count(run.Decisions.Candidate, "decision"))
	}
	if !run.Trust.Enough() {
		text += " There is not enough evidence to rely on that."
	}
	return text
}

// candidateName includes the what-if, which is part of what is being judged.
func candidateName(s *diff.Summary) string {
	if s.WhatIf == "" {
		return s.Policies.Candidate
	}
	return s.Policies.Candidate + " with what-if " + s.WhatIf
}

// window returns a form such as "2h10m from 2026-03-10 10:00 UTC".
func window(t *diff.TraceFacts) string {
	if t.Start == 0 {
		return "no recorded time"
	}
	start := t.Start.UTC().Format("2006-01-02 15:04 MST")
	if !t.Logged {
		return "a snapshot of " + start
	}
	return span(t.End.Sub(t.Start)) + " from " + start
}

// span writes a long time to two units, such as "6d23h".
func span(d time.Duration) string {
	switch hours := int(d.Hours()); {
	case hours >= 48:
		return fmt.Sprintf("%dd%dh", hours/24, hours%24)
	case hours >= 1:
		return fmt.Sprintf("%dh%dm", hours, int(d.Minutes())%60)
	}
	return diff.Seconds(d.Seconds())
}

// subject names what a finding is about, which need not have a namespace.
func subject(f *diff.Finding) string {
	if f.Namespace == "" {
		return strings.TrimSpace(f.Kind + " " + f.Name)
	}
	return f.Workload.String()
}

// cause says why a finding's example differs.
func cause(f *diff.Finding) string {
	if f.Example != nil && f.Example.Steps > 0 {
		return "knock-on of " + f.Example.RootPod + ": " + f.Cause
	}
	return f.Cause
}

// byHarm counts findings by their harm, as in "2 delayed, 14 moved". They must be sorted.
func byHarm(findings []diff.Finding) string {
	var parts []string
	for len(findings) > 0 {
		count := 1
		for count < len(findings) && findings[count].Harm == findings[0].Harm {
			count++
		}
		parts, findings = append(parts, diff.Number(count)+" "+findings[0].Harm.String()), findings[count:]
	}
	return strings.Join(parts, ", ")
}

// noise returns the range of a total's paired differences, or "" if there is none.
func noise(t *diff.Total) string {
	if len(t.Paired) == 0 || t.Change() == "none" {
		return ""
	}
	low, high := t.Unit.Signed(slices.Min(t.Paired)), t.Unit.Signed(slices.Max(t.Paired))
	if low == high {
		return "always " + low
	}
	return low + " to " + high
}

// typical returns the values that a total's change is the difference of: the means, given enough seeds.
func typical(t *diff.Total) (baseline, candidate string) {
	values := t.Pair
	if len(t.Paired) >= diff.FewestSeeds {
		values = t.Mean
	}
	return t.Unit.Format(values.Baseline), t.Unit.Format(values.Candidate)
}

func firstOf[T any](items []T, most int) []T { return items[:min(most, len(items))] }

// some lists the first few names of total, and says how many more there are.
func some(names []string, total int) string {
	text := strings.Join(names, ", ")
	if more := total - len(names); more > 0 {
		text += " and " + diff.Number(more) + " more"
	}
	return text
}
