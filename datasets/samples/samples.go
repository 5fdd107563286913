// Package samples bundles audit logs of real control planes, so that schedlens can be tried
// without a cluster. They are unedited copies of captures in test/captures.
package samples

import "embed"

// FS holds the logs, each named after its capture.
//
//go:embed *.log.zst
var FS embed.FS
