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
	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
	"github.com/heddle-sched/heddle/services/simulator/setup"
)

// simulationFlags are what simulate and compare have in common.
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

// underConfig returns the workload under a configuration file or, with no path, under its own.
func underConfig(workload *setup.Workload, path, yarnSite string) (*scenario.Scenario, error) {
	file := &configfile.File{}
	if path != "" {
		var err error
		if file, err = configfile.Load(path, yarnSite); err != nil {
			return nil, badInput(err)
		}
	}
	s, err := workload.Under(file.Config)
	if err != nil {
		return nil, badInput(err)
	}
	if path != "" && file.Summary() != "" {
		s.Notes = append(s.Notes, file.Summary())
	}
	return s, nil
}

// checkOutputs refuses to write over an input or another output, or where there is no directory.
func (f *simulationFlags) checkOutputs(configs []string, events string) error {
	if events != "" && filepath.Clean(events) == filepath.Clean(f.report) {
		return badInputf("--events and --report name the same file")
	}
	for _, output := range []string{f.report, events} {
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

func (f *simulationFlags) run(cmd *cobra.Command, s *scenario.Scenario, explain []string, observers ...simulator.Observer) (*results.Report, error) {
	progress := newRunProgress(cmd.ErrOrStderr(), s.Len())
	defer progress.clear()
	return results.Run(cmd.Context(), s, results.Options{History: f.report != "", Explain: explain}, append(observers, progress.observe)...)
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
