// Bench measures Heddle. Run it from the repository's root:
//
//	go -C integration/bench run .         Heddle beside Apache YuniKorn's core
//	go -C integration/bench run . ghz     the API under ghz, beside a no-op server
//	go -C integration/bench run . wide    restarts, reloads, watchers, readers and idling
//
// Each takes -h. The method is in docs/performance.md. This is a module of its
// own so that the peer is never a dependency of Heddle.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/heddle-sched/heddle/integration/bench/internal/live"
	"github.com/heddle-sched/heddle/internal/credentials"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	// The clusters here have no credentials, whatever the user's shell is set up for.
	if err := os.Unsetenv(credentials.Env); err != nil {
		return err
	}
	mode := "compare"
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		mode, args = args[0], args[1:]
	}
	flags := flag.NewFlagSet("bench "+mode, flag.ExitOnError)
	var command func(context.Context, *workshop) error
	switch mode {
	case "compare":
		command = compareCommand(flags)
	case "ghz":
		command = ghzCommand(flags)
	case "wide":
		command = wideCommand(flags)
	case jobCommand:
		return doJob(ctx, os.Stdin, os.Stdout)
	case live.AgentsCommand:
		return live.HostAgents(os.Stdin, os.Stdout)
	default:
		return fmt.Errorf("unknown mode %q: use compare, ghz or wide", mode)
	}
	shop := newWorkshop(flags)
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unexpected %q: the mode comes before the flags", flags.Arg(0))
	}
	if err := shop.open(ctx); err != nil {
		return err
	}
	defer shop.close()
	return command(ctx, shop)
}
