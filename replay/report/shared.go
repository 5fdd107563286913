package report

import "github.com/schedlens/schedlens/replay/diff"

// The terminal UI shares these wordings, so that it cannot disagree with a report.

// Result says in a sentence or two how much differs.
func Result(run *diff.Run) string { return result(run) }

// CandidateName labels the candidate with its what-if.
func CandidateName(s *diff.Summary) string { return candidateName(s) }

// Window says what time a trace covers.
func Window(t *diff.TraceFacts) string { return window(t) }

// Subject names what a finding is about.
func Subject(f *diff.Finding) string { return subject(f) }

// Cause says why a finding's example differs.
func Cause(f *diff.Finding) string { return cause(f) }

// ByHarm counts sorted findings by their harm.
func ByHarm(findings []diff.Finding) string { return byHarm(findings) }

// Noise returns the range of a total's paired differences.
func Noise(t *diff.Total) string { return noise(t) }
