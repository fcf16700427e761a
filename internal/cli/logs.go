package cli

import (
	"io"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/terminal"
)

func newLogsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs APP",
		Short: "Print what an application's programs wrote",
		Long: `Print what each attempt at each task wrote, the oldest first, also after it has
ended. Standard error names the attempts. On a terminal, control characters are
shown and not obeyed; a pipe or a file gets the exact bytes.`,
		Example: `  heddle logs train
  heddle logs train --task 0 --follow`,
		Args:              takes(1, 1),
		ValidArgsFunction: completeApps,
	}
	var options client.LogOptions
	task := cmd.Flags().Int32("task", 0, "only the task with this `number`, from 0")
	cmd.Flags().StringVar(&options.Request, "request", "", "only the request with this `name`")
	cmd.Flags().BoolVarP(&options.Follow, "follow", "f", false, "go on until the application has ended")
	return withClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		if cmd.Flags().Changed("task") {
			options.Task = task
		}
		out, notes, latest := cmd.OutOrStdout(), cmd.ErrOrStderr(), ""
		if terminal.Is(out) {
			out = terminal.Escaping(out)
		}
		for piece, err := range c.App(args[0]).Logs(cmd.Context(), options) {
			if err != nil {
				return err
			}
			announce(notes, piece, piece.Log.Container != latest)
			if _, err := out.Write(piece.Data); err != nil {
				return err
			}
			latest = piece.Log.Container
		}
		if latest == "" {
			terminal.Say(notes, "No output of %s is kept: nothing has been written, or it has been cleaned up.", args[0])
		}
		return nil
	})
}

func announce(notes io.Writer, piece client.Output, isAnother bool) {
	if log := piece.Log; isAnother {
		terminal.Say(notes, "==> task %d of %s, attempt %d, on %s <==", log.Task, log.Request, log.Attempt, log.Node)
	}
	if piece.Dropped > 0 {
		terminal.Say(notes, "==> %s are no longer kept <==", humanize.IBytes(uint64(piece.Dropped)))
	}
}
