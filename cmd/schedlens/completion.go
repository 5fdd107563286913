package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

var completeFolder = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)

// commandLine returns the arguments. kubectl completes a plugin's by running kubectl_complete-NAME with them.
func commandLine() []string {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		return append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...)
	}
	return os.Args[1:]
}

// addCompletion adds cobra's completion command, with our own script for bash.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	command := subcommand(root, "completion")
	command.Short, command.Example = "Print the completion script for a shell", "  source <(schedlens completion bash)"
	requireSubcommand(command)
	subcommand(command, "bash").RunE = printBashCompletion
}

// printBashCompletion keeps the commas of a policy unescaped. Cobra's script escapes them, then no
// longer finds what was typed at the start of the word, and so inserts that a second time.
func printBashCompletion(command *cobra.Command, _ []string) error {
	const trim = `__schedlens_handle_special_char "$cur" :`
	terse, err := command.Flags().GetBool("no-descriptions")
	if err != nil {
		return err
	}
	var script strings.Builder
	if err := command.Root().GenBashCompletionV2(&script, !terse); err != nil {
		return err
	}
	_, err = io.WriteString(command.OutOrStdout(), strings.Replace(script.String(), trim, `COMPREPLY=("${COMPREPLY[@]//\\,/,}"); `+trim, 1))
	return err
}
