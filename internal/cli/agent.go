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
		Short: "Host simulated nodes, or run programs on this machine",
		Long: `Host simulated nodes until it is stopped. Their containers are fake: they hold
room for a time and run no program. With --runtime process, offer this machine as
one node that runs real programs. The agent waits for a scheduler that is not up yet.`,
		Example: `  heddle agent --name n --nodes 4
  heddle agent --name big --resources cpu=64,memory=512Gi,gpu=8 --label zone=a --pool training
  heddle agent --runtime process --trust alice --credentials secrets/agent.json`,
	}
	node := agent.Node{Labels: map[string]string{}}
	flags := cmd.Flags()
	flags.StringVar(&node.Name, "name", "", "the node's `name`; several are NAME-0, NAME-1... (default: the host's, for fake nodes with the process id)")
	count := flags.Int("nodes", 1, "number of nodes")
	flags.Var(resourcesFlag(&node.Resources), "resources", "what each node has (default "+defaultNodeResources+", or for programs what the machine has)")
	flags.Var(labelsFlag(func(key, value string) { node.Labels[key] = value }), "label", "a label of each node; may be repeated")
	flags.StringVar(&node.Pool, "pool", "", "`name` of the nodes' pool (default \"default\")")
	kind := addChoiceFlag(cmd, "runtime", "", "fake", "what runs the containers", "fake", "process")
	machine := newMachineFlags("dir", "~/.heddle/agent, or for root "+rootStateDir+"/agent")
	machine.flags.StringVar(&node.Host, "host", "", "the `name` or address at which a gang's members reach this machine (default: the host's name)")
	flags.AddFlagSet(machine.flags)
	addSchedulerFlags(cmd)
	return withServer(cmd, func(ctx context.Context, log *slog.Logger) error {
		options := agent.Options{Log: log}
		options.Schedulers, options.Credentials = schedulerFlags(cmd)
		if kind.value == "process" {
			if *count != 1 {
				return badInputf("--runtime process offers this machine as one node: leave out --nodes")
			}
			return machine.run(ctx, options, node)
		}
		if name := machine.anyGiven(); name != "" {
			return badInputf("--%s is for --runtime process", name)
		}
		if node.Name == "" {
			host, err := os.Hostname()
			if err != nil {
				return fmt.Errorf("%w; name the node with --name", err)
			}
			// Two agents with one name would take the node from each other.
			node.Name = fmt.Sprintf("%s-%d", host, os.Getpid())
		}
		if node.Resources == nil {
			node.Resources = must(resource.ParseList(defaultNodeResources))
		}
		options.Nodes = node.Copies(*count)
		return runAgent(ctx, options)
	})
}

func runAgent(ctx context.Context, options agent.Options) error {
	err := agent.Run(ctx, options)
	if errors.Is(err, agent.ErrOptions) {
		return badInput(err)
	}
	return err
}
