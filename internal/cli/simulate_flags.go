package cli

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
	"github.com/heddle-sched/heddle/services/simulator/setup"
)

// simulationFlags are what simulate, compare and size have in common.
type simulationFlags struct {
	setup.Options
	queueBy *choice
	until   time.Duration
	output  output
	report  string
}

func addSimulationFlags(cmd *cobra.Command) *simulationFlags {
	f := &simulationFlags{output: addOutputFlag(cmd)}
	f.queueBy = addChoiceFlag(cmd, "queue-by", "", "", "what sorts a trace's jobs into queues", setup.Groupings...)
	flags := cmd.Flags()
	flags.StringVar(&f.Trace, "trace", "", "replay the jobs of this `file`")
	flags.StringSliceVar(&f.Columns, "columns", nil, "the `names` of the columns of a trace that has no header, or ours=its for each that it names otherwise")
	flags.StringVar(&f.Nodes, "nodes", "", "take the nodes from this `file`: YAML, SLS JSON or openb CSV")
	flags.StringToStringVar(&f.Map, "map", nil, "send a trace's user, group, queue or QoS class, or * for the rest, to a queue: `name=queue`")
	flags.Float64Var(&f.ScaleLoad, "scale-load", 1, "make applications arrive this many `times` as fast")
	flags.Float64Var(&f.ScaleCluster, "scale-cluster", 1, "use this many `times` as many nodes, in the same mix")
	flags.DurationVar(&f.until, "until", 0, "stop at this virtual `time`, in place of the scenario's")
	flags.StringVar(&f.report, "report", "", "write a report with plots to this HTML `file`")
	return f
}

func (f *simulationFlags) load(cmd *cobra.Command, args []string) (*setup.Workload, error) {
	if len(args) > 0 {
		f.Scenario = args[0]
	}
	if cmd.Flags().Changed("until") {
		f.Until = &f.until
	}
	f.QueueBy = f.queueBy.value
	workload, err := setup.Load(f.Options)
	return workload, badInput(err)
}

// configFlags name one configuration to simulate under.
type configFlags struct{ config, yarnSite string }

func addConfigFlags(cmd *cobra.Command) *configFlags {
	f := &configFlags{}
	cmd.Flags().StringVar(&f.config, "config", "", "configuration `file` to use in place of the scenario's: YAML, or either YARN XML")
	cmd.Flags().StringVar(&f.yarnSite, "yarn-site", "", "yarn-site.xml `file` that goes with --config")
	return f
}

func (f configFlags) paths() []string { return []string{f.config, f.yarnSite} }

// load returns a function that puts a workload under the configuration or, if none is named, under its own.
func (f configFlags) load() (func(*setup.Workload) (*scenario.Scenario, error), error) {
	file, summary := &configfile.File{}, ""
	if f.config != "" {
		var err error
		if file, err = configfile.Load(f.config, f.yarnSite); err != nil {
			return nil, badInput(err)
		}
		summary = file.Summary()
	} else if f.yarnSite != "" {
		return nil, errSiteWithoutConfig
	}
	return func(workload *setup.Workload) (*scenario.Scenario, error) {
		s, err := workload.Under(file.Config)
		if err == nil && summary != "" {
			s.Notes = append(s.Notes, summary)
		}
		return s, badInput(err)
	}, nil
}

// checkOutputs refuses to write over an input or another output, or where there is no directory.
// The outputs are the report, and the file of one other flag.
func (f *simulationFlags) checkOutputs(configs []string, flag, file string) error {
	if file != "" && filepath.Clean(file) == filepath.Clean(f.report) {
		return badInputf("%s and --report name the same file", flag)
	}
	for _, output := range []string{f.report, file} {
		if _, err := os.Stat(filepath.Dir(output)); err != nil {
			return badInputf("cannot write %s: %w", output, err)
		}
		existing, err := os.Stat(output)
		if err == nil && existing.IsDir() {
			return badInputf("cannot write %s: it is a directory", output)
		}
		for _, input := range append([]string{f.Scenario, f.Trace, f.Nodes}, configs...) {
			if info, err := os.Stat(input); err == nil && info.Mode().IsRegular() && os.SameFile(info, existing) {
				return badInputf("%s is an input, and would be overwritten", output)
			}
		}
	}
	return nil
}

// show prints a result, and writes its page if one was asked for.
func (f *simulationFlags) show(cmd *cobra.Command, result interface{ Print(io.Writer) }, writePage func(io.Writer) error) error {
	if !f.output.isJSON() {
		result.Print(cmd.OutOrStdout())
	} else if err := printJSON(cmd.OutOrStdout(), result); err != nil {
		return err
	}
	if f.report == "" {
		return nil
	}
	return writeResultFile(f.report, writePage)
}

// title names the workload without its directories, which a report's readers need not see.
func (f *simulationFlags) title(config string) string {
	files := slices.DeleteFunc([]string{f.Scenario, f.Trace}, func(path string) bool { return path == "" })
	title := strings.Join(report.All(files, filepath.Base), " with ")
	if config != "" {
		title += " under " + filepath.Base(config)
	}
	return title
}

// writeResultFile gives write the file, or nil if the path is empty.
func writeResultFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return write(nil)
	}
	file, err := os.Create(path)
	if err != nil {
		return badInput(err)
	}
	buffer := bufio.NewWriter(file)
	// What was written is kept even if write fails: the events show why a run went wrong.
	return cmp.Or(write(buffer), buffer.Flush(), file.Close())
}
