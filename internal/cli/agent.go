package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/agent"
	"github.com/heddle-sched/heddle/internal/resource"
)

const defaultNodeResources = "cpu=16,memory=64Gi,gpu=4"

func newAgentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Host simulated nodes",
		Long: `Host simulated nodes until it is stopped. Their containers are fake: they hold
room for a time and run no program. The agent waits for a scheduler that is not up yet.`,
		Example: `  heddle agent --name n --nodes 4
  heddle agent --name big --resources cpu=64,memory=512Gi,gpu=8 --label zone=a --pool training`,
	}
	node := agent.Node{Resources: must(resource.ParseList(defaultNodeResources)), Labels: map[string]string{}}
	flags := cmd.Flags()
	flags.StringVar(&node.Name, "name", "", "the node's `name`; several are NAME-0, NAME-1... (default: host name and process id)")
	count := flags.Int("nodes", 1, "number of nodes")
	flags.Var(resourcesFlag(&node.Resources), "resources", "what each node has (default "+defaultNodeResources+")")
	flags.Var(labelsFlag(func(key, value string) { node.Labels[key] = value }), "label", "a label of each node; may be repeated")
	flags.StringVar(&node.Pool, "pool", "", "`name` of the nodes' pool (default \"default\")")
	addSchedulerFlags(cmd)
	return withServer(cmd, func(ctx context.Context, log *slog.Logger) error {
		if node.Name == "" {
			host, err := os.Hostname()
			if err != nil {
				return fmt.Errorf("%w; name the node with --name", err)
			}
			// Two agents with one name would take the node from each other.
			node.Name = fmt.Sprintf("%s-%d", host, os.Getpid())
		}
		options := agent.Options{Nodes: node.Copies(*count), Log: log}
		options.Schedulers, options.Credentials = schedulerFlags(cmd)
		err := agent.Run(ctx, options)
		if errors.Is(err, agent.ErrOptions) {
			return badInput(err)
		}
		return err
	})
}
