package report

import (
	"slices"
	"strings"
)

// longestShared is how much two policies' names may repeat each other before it hides what differs.
const longestShared = 30

// Abridge returns two policies' names with "..." for a long run of files and settings that both
// have after their release.
func Abridge(baseline, candidate string) (briefBaseline, briefCandidate string) {
	from, to := strings.Split(baseline, ","), strings.Split(candidate, ",")
	end := 1
	for end < min(len(from), len(to)) && from[end] == to[end] {
		end++
	}
	// A word without "=" may be the rest of a setting's list, which must keep its name.
	midList := func(items []string) bool { return end < len(items) && !strings.Contains(items[end], "=") }
	for end > 1 && (midList(from) || midList(to)) {
		end--
	}
	if len(strings.Join(from[1:end], ",")) <= longestShared {
		return baseline, candidate
	}
	return strings.Join(slices.Replace(from, 1, end, "..."), ","), strings.Join(slices.Replace(to, 1, end, "..."), ",")
}
