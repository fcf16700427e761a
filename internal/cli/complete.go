package cli

import (
	"context"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	completionTimeout = 2 * time.Second
	maxCompletions    = 1000
)

var (
	completeApps = completion(func(ctx context.Context, c *client.Client, typed string) iter.Seq2[*heddlev1.Application, error] {
		return c.Applications(ctx, &heddlev1.ListApplicationsRequest{Search: typed, NewestFirst: true})
	}, (*heddlev1.Application).GetName)

	completeQueues = completion(func(ctx context.Context, c *client.Client, _ string) iter.Seq2[*heddlev1.Queue, error] {
		return c.Queues(ctx, nil)
	}, (*heddlev1.Queue).GetPath)

	completeNodes = completion(func(ctx context.Context, c *client.Client, typed string) iter.Seq2[*heddlev1.Node, error] {
		return c.Nodes(ctx, &heddlev1.ListNodesRequest{Search: typed})
	}, (*heddlev1.Node).GetName)
)

// completion offers the shell the names of what the scheduler lists.
func completion[M any](list func(context.Context, *client.Client, string) iter.Seq2[M, error], nameOf func(M) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		c, err := dial(cmd, completionTimeout)
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		defer func() { _ = c.Close() }()
		var names []string
		for item, err := range list(cmd.Context(), c, typed) {
			if err != nil || len(names) == maxCompletions {
				break
			}
			if name := nameOf(item); strings.HasPrefix(name, typed) {
				names = append(names, terminal.Line(name))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

// addNameFlag adds a flag whose value is the name of an application, a queue or a node.
func addNameFlag(cmd *cobra.Command, value *string, name, usage string, complete cobra.CompletionFunc) {
	cmd.Flags().StringVar(value, name, "", usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

// addCompletionCommand adds cobra's command, which keeps the output that root has at this time.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, err := root.Find([]string{"completion"})
	cobra.CheckErr(err)
	cmd.Short = "Print a script that lets a shell complete commands and names"
	cmd.Example = "  source <(heddle completion bash)"
	cmd.RunE = showHelp
}
