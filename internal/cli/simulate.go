package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/suggest"
	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/page"
	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

func newSimulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "simulate [SCENARIO]",
		Short: "Run a scenario or a trace in virtual time",
		Long: `Runs the scheduler's own code on a scenario or a trace in virtual time, and says
who waited, who was preempted, and why. The same input gives the same bytes.

A trace is YARN's /ws/v1/cluster/apps as JSON, the output of Slurm's sacct, a CSV
of jobs, Standard Workload Format, Hadoop SLS JSON or Alibaba's openb CSV, plain
or gzipped. Nodes and queues that are not given are taken from it.

The exit status is 1 if an expectation of the scenario is not met.`,
		Example: `  heddle simulate examples/scenarios/borrow-and-reclaim.yaml
  heddle simulate --trace examples/scenarios/week.swf --scale-load 1.5 --report week.html`,
		Args: takes(0, 1),
	}
	flags := addSimulationFlags(cmd)
	files := addConfigFlags(cmd)
	events := cmd.Flags().String("events", "", "write every event to this `file`, as JSON Lines")
	explain := cmd.Flags().StringSlice("explain", nil, "also say why this `application` waits at the end, and what it lost")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer collectLess()()
		under, err := files.load()
		if err != nil {
			return err
		}
		workload, err := flags.load(cmd, args)
		if err != nil {
			return err
		}
		s, err := under(workload)
		if err != nil {
			return err
		}
		if err := checkExplained(s, *explain); err != nil {
			return err
		}
		if err := flags.checkOutputs(files.paths(), "--events", *events); err != nil {
			return err
		}
		var r *results.Report
		err = writeResultFile(*events, func(log io.Writer) (err error) {
			progress := newRunProgress(cmd.ErrOrStderr())
			defer progress.clear()
			observers := []simulator.Observer{progress.watch("", []*scenario.Scenario{s})}
			if log != nil {
				observers = append(observers, results.EventLog(log))
			}
			r, err = results.Run(cmd.Context(), s, results.Options{History: flags.report != "", Explain: *explain}, observers...)
			return err
		})
		if err != nil {
			return err
		}
		if err := flags.show(cmd, r, func(w io.Writer) error { return page.Simulation(w, flags.title(files.config), r) }); err != nil {
			return err
		}
		if len(r.Unmet) > 0 {
			return fmt.Errorf("not as expected:\n  %s", strings.Join(r.Unmet, "\n  "))
		}
		return nil
	}
	return cmd
}

func checkExplained(s *scenario.Scenario, asked []string) error {
	if len(asked) == 0 {
		return nil
	}
	names := make([]string, 0, s.Len())
	for app := range s.All() {
		names = append(names, app.Name)
	}
	for _, name := range asked {
		if !slices.Contains(names, name) {
			return badInputf("--explain: no application is named %q%s", name, suggest.Hint(name, names))
		}
	}
	return nil
}
