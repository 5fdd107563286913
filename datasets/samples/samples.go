// Package samples bundles audit logs of real control planes, so that schedlens can be tried
// without a cluster. They are unedited copies of captures in test/captures.
package samples

import "embed"

// FS holds the logs, each named after its capture, and a made-up snapshot.
//
//go:embed *.log.zst *.yaml
var FS embed.FS
