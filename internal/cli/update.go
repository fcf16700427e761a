package cli

import (
	"io"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func newUpdateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "update APP",
		Short: "Change an application's priority or queue, or hold and release it",
		Long: `Change an application that has not ended, under the same rights and limits as a
submission. Its containers run on: in another queue they count there, and must fit
under its limits. A held application starts no more of them until it is released.`,
		Example: `  heddle update etl --priority 5
  heddle update etl --queue root.ml
  heddle update etl --hold`,
		Args:              takes(1, 1),
		ValidArgsFunction: completeApps,
	}
	change := &heddlev1.UpdateApplicationRequest{}
	cmd.Flags().Var(priorityFlag(&change.Priority), "priority", "higher goes first")
	addNameFlag(cmd, &change.Queue, "queue", "move it to the queue at this `path`", completeQueues)
	hold := cmd.Flags().Bool("hold", false, "start no more of its containers")
	release := cmd.Flags().Bool("release", false, "end a hold")
	cmd.MarkFlagsMutuallyExclusive("hold", "release")
	cmd.MarkFlagsOneRequired("priority", "queue", "hold", "release")
	out := addOutputFlag(cmd)
	return withClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		if *hold || *release {
			change.Held = wrapperspb.Bool(*hold)
		}
		app, err := c.App(args[0]).Update(cmd.Context(), change)
		if err != nil {
			return err
		}
		return show(cmd.OutOrStdout(), out, "app", report.AppOf(app), func(w io.Writer, app report.App) {
			held := ""
			if app.Held {
				held = ", and is held"
			}
			terminal.Say(w, "%s is in %s with priority %d%s.", app.Name, app.Queue, app.Priority, held)
		})
	})
}
