package main

import (
	"github.com/spf13/cobra"

	"github.com/schedlens/schedlens/datasets"
)

// explainRun explains a pod of a stored run's trace.
func explainRun(command *cobra.Command, dir, podArg string, output *choice) error {
	trace, err := datasets.Load(command.Context(), dir)
	if err != nil {
		return err
	}
	return explainTrace(command, trace, podArg, "", output)
}
