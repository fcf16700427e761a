package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
	"github.com/heddle-sched/heddle/services/scheduler/config/lint"
)

var errSiteWithoutConfig = badInputf("--yarn-site needs --config, with capacity-scheduler.xml or fair-scheduler.xml")

func addYarnSiteFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("yarn-site", "", "YARN's yarn-site.xml `file`, for an XML configuration")
}

// withConfigFile makes a command that works on the configuration file that it is given.
func withConfigFile(cmd *cobra.Command, run func(*cobra.Command, *configfile.File) error) *cobra.Command {
	yarnSite := addYarnSiteFlag(cmd)
	cmd.Args = takes(1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := configfile.Load(args[0], *yarnSite)
		if err != nil {
			return badInput(err)
		}
		return run(cmd, file)
	}
	return cmd
}

// readConfig loads a configuration file, and mentions its traps and the YARN settings that it could not apply.
func readConfig(cmd *cobra.Command, path, yarnSite string) (*config.Config, error) {
	file, err := configfile.Load(path, yarnSite)
	if err != nil {
		return nil, badInput(err)
	}
	if summary := file.Summary(); summary != "" {
		terminal.Say(cmd.ErrOrStderr(), "%s", summary)
	}
	if findings := lint.Check(file, nil).Findings; len(findings) > 0 {
		traps := report.All(findings, func(f lint.Finding) string { return f.Trap })
		slices.Sort(traps)
		terminal.Say(cmd.ErrOrStderr(), "%s has %s (%s); heddle config check says what to do.",
			path, plural.Of(len(findings), "trap"), strings.Join(slices.Compact(traps), ", "))
	}
	return file.Config, nil
}
