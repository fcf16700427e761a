package cli

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"

	"github.com/oklog/run"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/heddle-sched/heddle/agent"
	"github.com/heddle-sched/heddle/agent/runtime/process"
	"github.com/heddle-sched/heddle/internal/child"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/terminal"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/http/views"
)

// upCommand is a scheduler and an agent in one process.
type upCommand struct {
	cmd                  *cobra.Command
	dir, account, config string
	server               views.Options
	node                 agent.Node
	machine              *machineFlags
}

func newUpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run a scheduler, and an agent that runs programs on this machine",
		Long: `Run a scheduler, and an agent that runs your programs on this machine, until it is
stopped. It makes private credentials, and writes yours to DIR/me.json. With the
default directory, other commands find them and the scheduler unaided.`,
		Example: `  heddle up
  heddle submit --resources gpu=1 --wait -- python train.py`,
	}
	u := &upCommand{cmd: cmd, machine: newMachineFlags("agent-dir", "DIR/agent, or for root one in "+rootStateDir), node: agent.Node{Host: "127.0.0.1"}}
	flags := cmd.Flags()
	flags.StringVar(&u.dir, "dir", "", "`directory` for the credentials and the journal (default ~/.heddle)")
	flags.StringVar(&u.server.Listen, "listen", scheduler.DefaultListen, "`address` for gRPC")
	flags.StringVar(&u.server.HTTP, "http", scheduler.DefaultHTTP, "`address` for web pages, JSON and metrics; \"\" for none")
	flags.StringVar(&u.config, "config", "", "configuration `file` (default: one queue, root.default)")
	flags.StringVar(&u.account, "user", "", "for root: the `account` that your programs run as (default: ask)")
	flags.Var(resourcesFlag(&u.node.Resources), "resources", "what to offer, in place of what the machine has")
	flags.AddFlagSet(u.machine.flags)
	return withServer(cmd, u.run)
}

func (u *upCommand) run(ctx context.Context, log *slog.Logger) (err error) {
	if u.config != "" {
		if u.server.Config, err = readConfig(u.cmd, u.config, ""); err != nil {
			return err
		}
	}
	if err := u.chooseAccount(); err != nil {
		return badInput(err)
	}
	dir, err := openUpDir(u.dir)
	if err != nil {
		return badInput(err)
	}
	defer dir.close()
	if err := dir.admit(u.account); err != nil {
		return badInput(err)
	}
	u.server.Version, u.server.Log = version(), log
	u.server.Auth.Credentials, u.server.Election.DataDir = dir.credentials(), filepath.Join(dir.path, "data")
	server, err := views.New(u.server)
	if err != nil {
		return adviseServer(err)
	}
	if u.machine.options.Dir == "" {
		u.machine.options.Dir = agentDirOf(dir.path)
	}

	// The agent is stopped first, and the scheduler only when it has left.
	var group run.Group
	agentCtx, stopAgent := context.WithCancel(ctx)
	serverCtx, stopServer := context.WithCancel(context.WithoutCancel(ctx))
	group.Add(func() error { return server.Run(serverCtx) }, func(error) {})
	group.Add(func() error {
		defer stopServer()
		if err := dir.publish(server.Addr()); err != nil {
			return err
		}
		announce := sync.OnceFunc(func() { u.announce(server, dir) })
		return u.machine.run(agentCtx, agent.Options{
			Schedulers: []string{server.Addr()}, Credentials: credentials.ClientPath(dir.credentials(), "agent"), Log: log,
			Observe: func(stats agent.Stats) {
				if stats.Joined {
					announce()
				}
			},
		}, u.node)
	}, func(error) { stopAgent() })
	return group.Run()
}

func agentDirOf(dir string) string {
	if os.Geteuid() != 0 {
		return filepath.Join(dir, "agent")
	}
	unique := sha256.Sum256([]byte(dir))
	return filepath.Join(rootStateDir, fmt.Sprintf("up-%x", unique[:4]))
}

// chooseAccount settles whom the caller submits as, and has the agent trust that user.
func (u *upCommand) chooseAccount() error {
	me, err := user.Current()
	switch {
	case err != nil:
		return err
	case os.Geteuid() != 0 && u.account != "" && u.account != me.Username:
		return fmt.Errorf("only root can run programs as another account than %s: leave out --user", me.Username)
	case os.Geteuid() != 0:
		u.account = me.Username
	case u.account == "":
		u.account = u.askForAccount()
	}
	if u.account == "" {
		return errors.New("programs never run as root. Which account should they use? Name it with --user, as in: heddle up --user alice")
	}
	u.machine.options.Trust = append(u.machine.options.Trust, u.account)
	return process.CheckTrust(u.machine.options.Trust)
}

func (u *upCommand) askForAccount() string {
	if in, ok := u.cmd.InOrStdin().(*os.File); !ok || !term.IsTerminal(int(in.Fd())) {
		return ""
	}
	fmt.Fprint(u.cmd.ErrOrStderr(), "Programs never run as root. Which account should they use? ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(u.cmd.InOrStdin()).ReadString('\n') // no answer is an empty one
		answer <- strings.TrimSpace(line)
	}()
	ctx, stop := untilSignal(u.cmd.Context())
	defer stop()
	select {
	case account := <-answer:
		return account
	case <-ctx.Done():
		return ""
	}
}

func (u *upCommand) announce(server *views.Server, dir *upDir) {
	out, addresses := u.cmd.OutOrStdout(), child.Addresses{GRPC: server.Addr()}
	if u.server.HTTP != "" {
		addresses.URL = "https://" + server.HTTPAddr()
	}
	addresses.Announce(out)
	if u.server.HTTP != "" {
		terminal.Say(out, "The pages' password is the token in %s.", dir.me())
	}
	if usual, _ := defaultUpDir(); usual != dir.path {
		terminal.Say(out, "Give other commands --scheduler %s --credentials %s", server.Addr(), dir.me())
	}
	terminal.Say(out, "Programs run as %s. Try: heddle submit --resources cpu=1 --wait -- echo hello", u.account)
}
