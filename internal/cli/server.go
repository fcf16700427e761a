package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/child"
)

// withServer makes cmd a command that logs, and runs until it is stopped.
func withServer(cmd *cobra.Command, run func(ctx context.Context, log *slog.Logger) error) *cobra.Command {
	level := addChoiceFlag(cmd, "log-level", "", "info", "least level to log", "debug", "info", "warn", "error")
	format := addChoiceFlag(cmd, "log-format", "", "text", "format of the log", "text", "json")
	isChild := cmd.Flags().Bool(child.Flag, false, "stop when standard input closes")
	cobra.CheckErr(cmd.Flags().MarkHidden(child.Flag))
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var least slog.Level
		if err := least.UnmarshalText([]byte(level.value)); err != nil {
			return err
		}
		options := &slog.HandlerOptions{Level: least}
		var handler slog.Handler = slog.NewTextHandler(cmd.ErrOrStderr(), options)
		if format.value == "json" {
			handler = slog.NewJSONHandler(cmd.ErrOrStderr(), options)
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		if *isChild {
			ctx = child.WithParent(ctx, cmd.InOrStdin())
		}
		return run(ctx, slog.New(handler))
	}
	return cmd
}
