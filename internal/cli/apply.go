package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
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
	replaces := cmd.Flags().String("replaces", "", "fail unless this `version`, from heddle config get, is still in force")
	out := addOutputFlag(cmd)
	return withClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		cfg, err := readConfig(cmd, args[0], *yarnSite)
		if err != nil {
			return err
		}
		if *replaces == "" && cmd.Flags().Changed("replaces") {
			return badInput(errors.New("--replaces is empty: give the version that heddle config get shows"))
		}
		reply, err := c.API().ApplyConfig(cmd.Context(), &heddlev1.ApplyConfigRequest{
			Yaml: string(config.Marshal(cfg)), DryRun: *dryRun, ReplacesVersion: *replaces,
		})
		if err != nil {
			return err
		}
		if *dryRun {
			return show(cmd.OutOrStdout(), out, "forecast", report.ForecastOf(nil, reply.Forecast), report.PrintForecast)
		}
		return show(cmd.OutOrStdout(), out, "applied", args[0], func(w io.Writer, file string) { terminal.Say(w, "Applied %s.", file) })
	})
}

type versionedConfig struct {
	YAML    string `json:"yaml"`
	Version string `json:"version"`
}

func newConfigGetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get",
		Short: "Print the configuration in force, as YAML",
		Long:  "Print the configuration in force. Its version, for config apply --replaces, goes to standard error.",
		Example: `  heddle config get > queues.yaml
  heddle config get --output json`,
		Args: cobra.NoArgs,
	}
	out := addOutputFlag(cmd)
	return withClient(cmd, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		yaml, version, err := c.VersionedConfig(cmd.Context())
		if err != nil {
			return err
		}
		if out.isJSON() {
			return show(cmd.OutOrStdout(), out, "config", versionedConfig{yaml, version}, nil)
		}
		terminal.Say(cmd.ErrOrStderr(), "This is version %s.", version)
		_, err = fmt.Fprint(cmd.OutOrStdout(), yaml)
		return err
	})
}
