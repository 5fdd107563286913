package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/schedlens/schedlens/replay/diff"
)

// explore opens a run in the terminal UI.
func explore(command *cobra.Command, run *diff.Run) error {
	return errors.ErrUnsupported
}
