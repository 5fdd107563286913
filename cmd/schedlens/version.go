package main

import "runtime/debug"

// release is set by the linker in release archives.
var release string

// version returns the release, or else the module version that the go command recorded.
func version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok {
		return info.Main.Version
	}
	return release
}
