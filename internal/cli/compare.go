package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
	"github.com/heddle-sched/heddle/services/simulator/page"
	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
	"github.com/heddle-sched/heddle/services/simulator/setup"
)

// maxCompared is as many as a plot has colours for.
const maxCompared = 8

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare [SCENARIO] --config FILE --config FILE...",
		Short: "Run one workload under several configurations, side by side",
		Long: `Simulates one scenario or trace under each configuration, and shows what changes
from the first, and for whom. A single --config is compared with the scenario's
own. The scenario's expectations are not checked.`,
		Example: `  heddle compare examples/scenarios/borrow-and-reclaim.yaml --config examples/scenarios/configs/no-preemption.yaml
  heddle compare --trace jobs.swf --config today.xml --config proposed.xml --report change.html`,
		Args: takes(0, 1),
	}
	flags := addSimulationFlags(cmd)
	configs := cmd.Flags().StringArray("config", nil, "a configuration `file`, YAML or either YARN XML; the first is the baseline")
	yarnSites := cmd.Flags().StringArray("yarn-site", nil, "yarn-site.xml `file`: one for all of YARN's configurations, or one for each of them")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer collectLess()()
		workload, err := flags.load(cmd, args)
		if err != nil {
			return err
		}
		names, scenarios, err := variantsOf(workload, flags.Scenario, *configs, *yarnSites)
		if err != nil {
			return err
		}
		if err := flags.checkOutputs(slices.Concat(*configs, *yarnSites), "", ""); err != nil {
			return err
		}
		progress := newRunProgress(cmd.ErrOrStderr())
		watch := progress.watch("Under "+plural.Of(len(names), "configuration"), scenarios)
		reports, err := results.RunAll(cmd.Context(), names, scenarios, results.Options{History: flags.report != ""}, watch)
		progress.clear()
		if err != nil {
			return err
		}
		c := results.Compare(names, reports)
		return flags.show(cmd, c, func(w io.Writer) error { return page.Comparison(w, flags.title(""), c) })
	}
	return cmd
}

// variantsOf returns the workload under each configuration, and a name for each.
func variantsOf(workload *setup.Workload, scenarioPath string, configs, yarnSites []string) ([]string, []*scenario.Scenario, error) {
	if len(configs) == 1 && workload.HasConfig() {
		configs = []string{"", configs[0]}
	}
	if len(configs) < 2 || len(configs) > maxCompared {
		return nil, nil, badInputf("give --config from 2 to %d times, or once with a scenario that has a configuration of its own", maxCompared)
	}
	imported := slices.DeleteFunc(slices.Clone(configs), func(path string) bool { return !configfile.IsYARN(path) })
	if n := len(imported); len(yarnSites) > 0 && (n == 0 || len(yarnSites) != 1 && len(yarnSites) != n) {
		return nil, nil, badInputf("give --yarn-site once for all of YARN's configurations, or once for each; there are %d", n)
	}
	scenarios := make([]*scenario.Scenario, len(configs))
	for i, path := range configs {
		site := ""
		if slices.Contains(imported, path) && len(yarnSites) > 0 {
			site, yarnSites = yarnSites[0], append(yarnSites[1:len(yarnSites):len(yarnSites)], yarnSites[0])
		}
		under, err := configFlags{path, site}.load()
		if err != nil {
			return nil, nil, err
		}
		if scenarios[i], err = under(workload); err != nil {
			return nil, nil, err
		}
		scenarios[i].Expect = nil
	}
	return shortNames(report.All(configs, func(path string) string { return cmp.Or(path, scenarioPath) })), scenarios, nil
}

// shortNames returns the files' own names if those differ, or else their paths, or else the paths numbered.
func shortNames(paths []string) []string {
	for _, names := range [][]string{report.All(paths, filepath.Base), paths} {
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names) {
			return names
		}
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = fmt.Sprintf("%s (%d)", path, i+1)
	}
	return names
}
