package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/child"
	"github.com/heddle-sched/heddle/internal/cli/demo"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/http/views"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/auth"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the scheduler",
		Long: `Run the scheduler until it is stopped. With no configuration it has one queue,
root.default. It listens on loopback only, unless it has credentials.`,
		Example: `  heddle serve
  heddle serve --config queues.yaml
  heddle serve --config capacity-scheduler.xml --yarn-site yarn-site.xml
  heddle serve --listen :7070 --credentials credentials/scheduler`,
	}
	options := views.Options{Options: scheduler.Options{Version: version()}}
	flags := cmd.Flags()
	file := flags.String("config", "", "configuration `file`: Heddle's YAML or either of YARN's XML files")
	yarnSite := addYarnSiteFlag(cmd)
	flags.StringVar(&options.Listen, "listen", scheduler.DefaultListen, "`address` for gRPC")
	flags.StringVar(&options.HTTP, "http", scheduler.DefaultHTTP, "`address` for web pages, JSON and metrics; \"\" for none")
	flags.DurationVar(&options.NodeTimeout, "node-timeout", scheduler.DefaultNodeTimeout, "how long a node may be silent before its tasks run elsewhere")
	flags.StringVar(&options.AdvertiseHTTP, "advertise-http", "", "with --etcd, the `URL` to which standbys send YARN's clients while this scheduler leads")
	flags.IntVar(&options.KeepEnded, "keep-ended", scheduler.DefaultKeepEnded, "how many ended applications to remember")
	flags.BoolVar(&options.Profiling, "pprof", false, "serve Go's profiles to operators, under /debug/pprof/")
	yarnAPI := addChoiceFlag(cmd, "yarn-api", "", "capacity", "which of YARN's schedulers /ws/v1/cluster/scheduler answers as", "capacity", "fair")
	temporary := flags.Bool(demo.TemporaryDataFlag, false, "make --data-dir, and remove it at the end")
	cobra.CheckErr(flags.MarkHidden(demo.TemporaryDataFlag))
	options.Election.AddFlags(flags)
	options.Auth.AddFlags(flags)
	return withServer(cmd, func(ctx context.Context, log *slog.Logger) (err error) {
		switch {
		case options.NodeTimeout <= 0 || options.KeepEnded <= 0:
			return badInputf("--node-timeout and --keep-ended must be above zero")
		case *file != "":
			if options.Config, err = readConfig(cmd, *file, *yarnSite); err != nil {
				return err
			}
		case *yarnSite != "":
			return errSiteWithoutConfig
		}
		if *temporary {
			// Mkdir refuses a directory that exists, so nobody's journal is removed.
			if err := os.Mkdir(options.Election.DataDir, 0o700); err != nil {
				return badInput(err)
			}
			defer func() { err = errors.Join(err, os.RemoveAll(options.Election.DataDir)) }()
		}
		options.Log, options.FairScheduler = log, yarnAPI.value == "fair"
		defer collectLess()()
		server, err := views.New(options)
		if err != nil {
			return adviseServer(err)
		}
		addresses := child.Addresses{GRPC: server.Addr()}
		if options.HTTP != "" {
			addresses.URL = "http://" + server.HTTPAddr()
			if options.Auth.Credentials != "" {
				addresses.URL = "https://" + server.HTTPAddr()
			}
		}
		addresses.Announce(cmd.OutOrStdout())
		return server.Run(ctx)
	})
}

func adviseServer(err error) error {
	switch {
	case errors.Is(err, scheduler.ErrOptions), errors.Is(err, auth.ErrExposed), errors.As(err, new(*net.AddrError)):
		return badInput(err)
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%w\nA scheduler may be running already: try 'heddle status', or choose other ports with --listen and --http", err)
	}
	return err
}
