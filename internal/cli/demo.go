package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/cli/demo"
	"github.com/heddle-sched/heddle/internal/credentials"
)

func newDemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch queues and users compete for a small cluster",
		Long: `Start a scheduler and three agents as separate processes on free loopback ports,
submit competing applications, and tell what happens. It needs no files and leaves none.`,
		Example: `  heddle demo
  heddle demo --keep`,
		Args: cobra.NoArgs,
	}
	keep := cmd.Flags().Bool("keep", false, "leave the cluster up, with work arriving, until it is stopped")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		binary, err := os.Executable()
		if err != nil {
			return err
		}
		// The demo's cluster has no credentials, whatever the user's own has.
		if err := os.Unsetenv(credentials.Env); err != nil {
			return err
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		err = demo.Run(ctx, demo.Options{Binary: binary, Keep: *keep, Out: cmd.OutOrStdout()})
		switch {
		case *keep:
			return unlessStopped(ctx, err)
		case ctx.Err() != nil:
			return errors.New("the demo was interrupted")
		}
		return err
	}
	return cmd
}
