package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func newEventsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "events",
		Short: "Print the latest events, or follow them",
		Long:  "Print the latest events. With --follow, JSON output has one event on each line.",
		Example: `  heddle events --app etl
  heddle events --follow --type preempt,reprieve`,
		Args: cobra.NoArgs,
	}
	filter := &heddlev1.EventFilter{}
	addNameFlag(cmd, &filter.Application, "app", "only the application with this `name`", completeApps)
	addNameFlag(cmd, &filter.Queue, "queue", queueFilterUsage, completeQueues)
	addNameFlag(cmd, &filter.Node, "node", "only the node with this `name`", completeNodes)
	addWordsFlag(cmd, &filter.Types, "type", "only these types")
	limit := cmd.Flags().Int32P("limit", "n", 500, "how many past events to print, from 1 to 5000")
	follow := cmd.Flags().BoolP("follow", "f", false, "go on printing events as they happen")
	out := addOutputFlag(cmd)
	return withClient(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		if *limit < 1 || *limit > 5000 {
			return badInputf("--limit must be from 1 to 5000")
		}
		past, err := c.Events(cmd.Context(), filter, *limit)
		if err != nil {
			return err
		}
		if !*follow {
			return show(cmd.OutOrStdout(), out, "events", report.All(past.Events, report.EventOf), printEvents)
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		return unlessStopped(ctx, followEvents(ctx, cmd, c, out, filter, past))
	})
}

func followEvents(ctx context.Context, cmd *cobra.Command, c *client.Client, out output, filter *heddlev1.EventFilter, past *heddlev1.ListEventsResponse) error {
	if err := streamEvents(cmd.OutOrStdout(), out, past.Events); err != nil {
		return err
	}
	for batch, err := range c.WatchEvents(ctx, &heddlev1.WatchEventsRequest{Filter: filter, Cursor: past.Cursor}) {
		if err != nil {
			return err
		}
		if batch.Snapshot {
			fmt.Fprintln(cmd.ErrOrStderr(), "Some events were missed. The next ones describe the cluster as it is now.")
		}
		if err := streamEvents(cmd.OutOrStdout(), out, batch.Events); err != nil {
			return err
		}
	}
	return nil
}

func streamEvents(w io.Writer, out output, messages []*heddlev1.Event) error {
	events := report.All(messages, report.EventOf)
	if !out.isJSON() {
		printEvents(w, events)
		return nil
	}
	encoder := json.NewEncoder(w)
	for _, event := range events {
		if err := encoder.Encode(event); err != nil {
			return err
		}
	}
	return nil
}

func printEvents(w io.Writer, events []report.Event) {
	for _, event := range events {
		terminal.Say(w, "%s", event.String())
	}
}
