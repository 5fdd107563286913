package main

import (
	"errors"

	"github.com/spf13/cobra"
)

// commands holds each subcommand's constructor. A command's file adds its own.
var commands []func() *cobra.Command

// newRoot builds the command tree. It calls started once the command line has been accepted,
// which tells wrong usage from a failure.
func newRoot(started func()) *cobra.Command {
	root := &cobra.Command{
		Use:           "schedlens",
		Short:         "Replay a Kubernetes audit log under two scheduler policies and see what changes",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			// Cobra checks these only after this hook.
			if err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups()); err != nil {
				return err
			}
			started()
			return nil
		},
	}
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}
