// Package cli is the heddle command. It parses flags, calls the SDK, the
// scheduler, the agent or the simulator, and prints. It holds no policy.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/terminal"
)

// Run runs the command line and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	result := &checkedWriter{w: stdout}
	if !terminal.Is(stdout) {
		stdout = result
	}
	root.SetOut(stdout)
	root.SetErr(stderr)
	addCompletionCommand(root)
	suggestCorrections(root)
	acceptDays(root)
	started := false
	onStart(root, func() { started = true })

	cmd, err := root.ExecuteContextC(ctx)
	if err = cmp.Or(err, result.err); err == nil {
		return exitDone
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(stderr, "heddle:", terminal.Text(err.Error()))
	}
	if !started && result.err == nil {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return exitBadInput
	}
	return exitStatus(err)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "heddle",
		Short: "Share a cluster among tenants",
		Long: `Heddle shares a cluster among tenants: a tree of queues, limits for users and
application masters, and preemption that gives back what was borrowed.

Exit status: 0 done, 1 failed, 2 bad usage or input.`,
		Example: `  heddle demo
  heddle serve --config queues.yaml`,
		Version:           version(),
		PersistentPreRunE: refuseEmptyFlags,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	addGroup(root, "Run a cluster:", newDemoCommand(), newUpCommand(), newServeCommand(), newAgentCommand())
	addGroup(root, "Run work:", newSubmitCommand(), newExplainCommand(), newLogsCommand(), newUpdateCommand(), newKillCommand())
	addGroup(root, "Look at a cluster:",
		newStatusCommand(), newQueuesCommand(), newAppsCommand(), newContainersCommand(), newNodesCommand(), newEventsCommand(),
		newUsageCommand(), newExportCommand(), newHealthCommand(),
	)
	addGroup(root, "Operate a cluster:",
		newConfigCommand(), newPreemptCommand(), newDrainCommand(), newUndrainCommand(),
		newCredentialsCommand(), newBackupCommand(), newRestoreCommand(),
	)
	addGroup(root, "Try a change first:", newSimulateCommand(), newCompareCommand(), newSizeCommand())
	root.AddCommand(newVersionCommand())
	return root
}

func newConfigCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Check, convert, apply or print a configuration",
		Example: `  heddle config check queues.yaml
  heddle config apply queues.yaml --dry-run`,
		Args: cobra.NoArgs,
		RunE: showHelp,
	}
	cmd.AddCommand(newConfigCheckCommand(), newConfigConvertCommand(), newConfigApplyCommand(), newConfigGetCommand())
	return cmd
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// showHelp makes a parent runnable: otherwise cobra takes a mistyped subcommand for success.
func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// onStart calls started once a command's flags and arguments have been accepted.
func onStart(cmd *cobra.Command, started func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			started()
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		onStart(child, started)
	}
}
