package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/heddle-sched/heddle/agent"
	"github.com/heddle-sched/heddle/agent/runtime/process"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/resource"
)

// rootStateDir is where root keeps tasks' folders, since their accounts cannot enter root's home.
const rootStateDir = "/var/lib/heddle"

// machineFlags describe an agent that runs programs on this machine.
type machineFlags struct {
	flags   *pflag.FlagSet
	options process.Options
}

func newMachineFlags(dirFlag, dirDefault string) *machineFlags {
	m := &machineFlags{flags: pflag.NewFlagSet("", pflag.ContinueOnError)}
	m.flags.StringSliceVar(&m.options.Trust, "trust", nil, "the `users` whose programs to run: as this account or, by root, each as its own")
	m.flags.StringVar(&m.options.Dir, dirFlag, "", "`directory` for the tasks' folders and logs (default "+dirDefault+")")
	m.flags.DurationVar(&m.options.Keep, "keep", process.DefaultKeep, "how long to keep the folders and logs of ended tasks")
	m.flags.Var(bytesFlag(&m.options.LogBytes), "log-limit", "the most for the logs of ended tasks together (default 1Gi)")
	m.flags.Var(bytesFlag(&m.options.FolderBytes), "folder-limit", "the most for a running task's folder, and for those of ended tasks together (default 50Gi)")
	return m
}

func bytesFlag(target *int64) parsed {
	return parsed{"size", func(text string) (err error) {
		if *target, err = resource.ParseTyped("disk", text); err == nil && *target == 0 {
			return errors.New("must be above zero")
		}
		return err
	}}
}

// anyGiven returns the name of one of the flags that was given, if any was.
func (m *machineFlags) anyGiven() (name string) {
	m.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}

// run offers the machine as the node, whose empty fields it fills in.
func (m *machineFlags) run(ctx context.Context, options agent.Options, node agent.Node) (err error) {
	if err := checkAgentCredentials(cmp.Or(options.Credentials, os.Getenv(credentials.Env))); err != nil {
		return badInput(err)
	}
	if m.options.Keep <= 0 {
		return badInputf("--keep must be above zero")
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	machine, err := process.Inspect(ctx, node.Resources.Values(), options.Log)
	if err != nil {
		return badInput(err)
	}
	node.Name, node.Host, node.Resources = cmp.Or(node.Name, host), cmp.Or(node.Host, host), resource.Of(machine.Resources)
	if m.options.Dir == "" {
		if m.options.Dir, err = defaultAgentDir(); err != nil {
			return badInput(err)
		}
	}
	m.options.GPUs, m.options.Log = machine.GPUs, options.Log
	programs, err := process.New(m.options)
	if errors.Is(err, process.ErrTrustsNobody) {
		err = fmt.Errorf("%w: name them with --trust", err)
	}
	if err != nil {
		return badInput(err)
	}
	options.Log.Info("running programs", "for", programs.Users(), "resources", node.Resources.Brief(), "dir", m.options.Dir)
	options.Nodes, options.Runtime, options.Users = []agent.Node{node}, programs, programs.Users()
	return errors.Join(runAgent(ctx, options), programs.Close())
}

func defaultAgentDir() (string, error) {
	if os.Geteuid() == 0 {
		return filepath.Join(rootStateDir, "agent"), nil
	}
	dir, err := defaultUpDir()
	return filepath.Join(dir, "agent"), err
}

// checkAgentCredentials insists on a file, with which the agent talks only to a scheduler that proves who it is.
func checkAgentCredentials(path string) error {
	if path == "" {
		return errors.New("programs run only for a scheduler that has credentials, since anybody can submit to one without.\n" +
			"Give --credentials (see 'heddle credentials init'), or let 'heddle up' set up this machine")
	}
	info, err := os.Stat(path)
	if err == nil && info.Mode()&0o044 != 0 {
		return fmt.Errorf("programs could read the agent's credentials: run chmod 600 %s", path)
	}
	return err
}
