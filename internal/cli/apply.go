package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

func newConfigApplyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "apply FILE",
		Short: "Replace a running scheduler's configuration",
		Long: `Replace the configuration, at once and whole. FILE is Heddle's YAML or either of
YARN's XML files. One that is refused changes nothing.`,
		Example: `  heddle config apply queues.yaml --dry-run
  heddle config apply capacity-scheduler.xml --yarn-site yarn-site.xml`,
		Args: takes(1, 1),
	}
	yarnSite := addYarnSiteFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "say what it would do to running work, and change nothing")
	out := addOutputFlag(cmd)
	return withClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		cfg, err := readConfig(cmd, args[0], *yarnSite)
		if err != nil {
			return err
		}
		yaml := string(config.Marshal(cfg))
		if *dryRun {
			forecast, err := c.DryApplyConfig(cmd.Context(), yaml)
			if err != nil {
				return err
			}
			return show(cmd.OutOrStdout(), out, "forecast", report.ForecastOf(nil, forecast), report.PrintForecast)
		}
		if err := c.ApplyConfig(cmd.Context(), yaml); err != nil {
			return err
		}
		return show(cmd.OutOrStdout(), out, "applied", args[0], func(w io.Writer, file string) { terminal.Say(w, "Applied %s.", file) })
	})
}

func newConfigGetCommand() *cobra.Command {
	return withClient(&cobra.Command{
		Use:     "get",
		Short:   "Print the configuration in force, as YAML",
		Example: "  heddle config get > queues.yaml",
		Args:    cobra.NoArgs,
	}, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		yaml, err := c.Config(cmd.Context())
		if err == nil {
			_, err = fmt.Fprint(cmd.OutOrStdout(), yaml)
		}
		return err
	})
}
