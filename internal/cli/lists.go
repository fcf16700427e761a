package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/report"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const queueFilterUsage = "only the queue at this `path` and those below it"

func newStatusCommand() *cobra.Command {
	return view[report.Cluster]{
		key: "cluster",
		fetch: func(ctx context.Context, c *client.Client, _ []string) (report.Cluster, error) {
			cluster, err := c.Cluster(ctx)
			if err != nil {
				return report.Cluster{}, err
			}
			return report.ClusterOf(cluster), nil
		},
		print: report.ClusterSummary,
	}.command(&cobra.Command{
		Use:   "status",
		Short: "Sum up the cluster",
		Example: `  heddle status
  heddle status --scheduler 127.0.0.1:7070,127.0.0.1:7080`,
		Args: cobra.NoArgs,
	})
}

func newAppsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apps",
		Short: "List applications",
		Example: `  heddle apps
  heddle apps --queue root.ml --state waiting --watch
  heddle apps --user ada --label team=vision --output json`,
		Args: cobra.NoArgs,
	}
	request := &heddlev1.ListApplicationsRequest{Labels: map[string]string{}}
	addNameFlag(cmd, &request.Queue, "queue", queueFilterUsage, completeQueues)
	cmd.Flags().StringVar(&request.User, "user", "", "only the user with this `name`")
	cmd.Flags().Var(mapFlag(request.Labels), "label", "only those with this label; may be repeated")
	cmd.Flags().StringVar(&request.Search, "search", "", "only those with this `text` in their name, id, user or queue")
	addWordsFlag(cmd, &request.States, "state", "only these states")
	return view[[]report.App]{
		key: "apps",
		fetch: func(ctx context.Context, c *client.Client, _ []string) ([]report.App, error) {
			return gather(c.Applications(ctx, request), report.AppOf)
		},
		print: report.AppTable,
	}.command(cmd)
}

func newQueuesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "queues [PATH]",
		Short: "Show the queue tree, with usage against guarantee and max",
		Example: `  heddle queues --watch
  heddle queues root.ml --users --masters --history`,
		Args:              takes(0, 1),
		ValidArgsFunction: completeQueues,
	}
	users := cmd.Flags().Bool("users", false, "also show each user's usage, limit and cap")
	masters := cmd.Flags().Bool("masters", false, "also show what masters hold and their limits, for each leaf and user")
	history := cmd.Flags().Bool("history", false, "also show the remembered use and the credit of each queue and user")
	return view[[]report.Queue]{
		key: "queues",
		fetch: func(ctx context.Context, c *client.Client, args []string) ([]report.Queue, error) {
			request := &heddlev1.ListQueuesRequest{}
			if len(args) > 0 {
				request.Queue = args[0]
			}
			return gather(c.Queues(ctx, request), report.QueueOf)
		},
		print: func(w io.Writer, queues []report.Queue) {
			report.QueueTree(w, queues)
			if *users {
				fmt.Fprintln(w)
				report.UserTable(w, queues)
			}
			if *masters {
				fmt.Fprintln(w)
				report.MasterTable(w, queues)
			}
			if *history {
				fmt.Fprintln(w)
				report.HistoryTable(w, queues)
			}
		},
	}.command(cmd)
}

func newNodesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "nodes",
		Short: "List nodes",
		Example: `  heddle nodes
  heddle nodes --label zone=a --state ready`,
		Args: cobra.NoArgs,
	}
	request := &heddlev1.ListNodesRequest{Labels: map[string]string{}}
	cmd.Flags().StringVar(&request.Pool, "pool", "", "only the pool with this `name`")
	cmd.Flags().Var(mapFlag(request.Labels), "label", "only those with this label; may be repeated")
	cmd.Flags().StringVar(&request.Search, "search", "", "only those with this `text` in their name")
	addWordsFlag(cmd, &request.States, "state", "only these states")
	return view[[]report.Node]{
		key: "nodes",
		fetch: func(ctx context.Context, c *client.Client, _ []string) ([]report.Node, error) {
			return gather(c.Nodes(ctx, request), report.NodeOf)
		},
		print: report.NodeTable,
	}.command(cmd)
}

func newContainersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "containers",
		Short: "List containers that have not ended",
		Example: `  heddle containers --app etl
  heddle containers --state warned --watch`,
		Args: cobra.NoArgs,
	}
	request := &heddlev1.ListContainersRequest{}
	addNameFlag(cmd, &request.Application, "app", "only the application with this `name`", completeApps)
	addNameFlag(cmd, &request.Queue, "queue", queueFilterUsage, completeQueues)
	addNameFlag(cmd, &request.Node, "node", "only the node with this `name`", completeNodes)
	cmd.Flags().StringVar(&request.User, "user", "", "only the user with this `name`")
	addWordsFlag(cmd, &request.States, "state", "only these states")
	return view[[]report.Container]{
		key: "containers",
		fetch: func(ctx context.Context, c *client.Client, _ []string) ([]report.Container, error) {
			return gather(c.Containers(ctx, request), report.ContainerOf)
		},
		print: report.ContainerTable,
	}.command(cmd)
}

func newExplainCommand() *cobra.Command {
	return view[report.Explanation]{
		key: "explanation",
		fetch: func(ctx context.Context, c *client.Client, args []string) (report.Explanation, error) {
			explanation, err := c.App(args[0]).Explain(ctx)
			if err != nil {
				return report.Explanation{}, err
			}
			return report.ExplanationOf(explanation), nil
		},
		print: report.Explain,
	}.command(&cobra.Command{
		Use:   "explain APP",
		Short: "Say why an application waits, and what it has lost to whom",
		Example: `  heddle explain etl
  heddle explain etl --output json`,
		Args:              takes(1, 1),
		ValidArgsFunction: completeApps,
	})
}
