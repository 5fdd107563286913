package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/schedlens/schedlens/datasets"
)

// commands holds each subcommand's constructor. A command's file adds its own.
var commands []func() *cobra.Command

// newRoot builds the command tree. It calls started once the command line has been accepted,
// which tells wrong usage from a failure.
func newRoot(started func()) *cobra.Command {
	root := &cobra.Command{
		Use:   "schedlens",
		Short: "Replay a Kubernetes audit log under two scheduler policies and see what changes",
		Long: `schedlens reads the audit logs, events and snapshots that a cluster already wrote, replays them
offline under two scheduler or autoscaler policies, and shows which decisions differ, and why.

Exit status: 0 done, 1 error, 2 wrong usage, 3 gate failed, 4 not enough evidence.`,
		Example: `  schedlens demo
  schedlens verify audit.log
  schedlens replay audit.log --candidate 1.36 --out upgrade
  schedlens explore upgrade`,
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
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl schedlens"}
	}
	root.SetFlagErrorFunc(suggestFlag)
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	return root
}

func suggestFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return fmt.Errorf("%w%s", err, datasets.Suggest("--"+cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), names))
}
