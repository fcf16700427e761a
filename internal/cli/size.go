package cli

import (
	"errors"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/simulator/page"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
	"github.com/heddle-sched/heddle/services/simulator/sizing"
)

func newSizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "size [SCENARIO] --wait-p95 DURATION",
		Short: "Find the fewest nodes that keep waits short",
		Long: `Simulates a scenario or a trace on more and fewer nodes, in the same mix, and finds
the fewest on which 95% of the applications wait no longer than the target.

If no number of nodes can, it says which limit binds, and the exit status is 1.`,
		Example: `  heddle size --trace examples/scenarios/week.swf --wait-p95 10m --report size.html
  heddle size --trace apps.json --nodes nodes.yaml --config capacity-scheduler.xml --wait-p95 5m --queue root.adhoc`,
		Args: takes(0, 1),
	}
	flags := addSimulationFlags(cmd)
	files := addConfigFlags(cmd)
	var target time.Duration
	cmd.Flags().DurationVar(&target, "wait-p95", 0, "the longest `time` that 95% of the applications may wait")
	cobra.CheckErr(cmd.MarkFlagRequired("wait-p95"))
	queues := cmd.Flags().StringSlice("queue", nil, "meet the target in this `queue`, and in each other one named, in place of overall")
	guarantees := cmd.Flags().String("guarantees", "", "write the configuration to this `file`, with guarantees in proportion to demand")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defer collectLess()()
		if target < 0 {
			return badInputf("--wait-p95 must not be negative")
		}
		under, err := files.load()
		if err != nil {
			return err
		}
		workload, err := flags.load(cmd, args)
		if err != nil {
			return err
		}
		if err := flags.checkOutputs(files.paths(), "--guarantees", *guarantees); err != nil {
			return err
		}
		progress := newRunProgress(cmd.ErrOrStderr())
		r, err := sizing.Search{
			WaitP95: target, Queues: report.All(*queues, fullPath), Given: workload.Nodes(), Watch: progress.watch,
			On: func(nodes int) (*scenario.Scenario, error) {
				resized, err := workload.On(nodes)
				if err != nil {
					return nil, err
				}
				return under(resized)
			},
		}.Run(cmd.Context())
		progress.clear()
		if errors.Is(err, sizing.ErrNothingToJudge) {
			return badInput(err)
		} else if err != nil {
			return err
		}
		if err := flags.show(cmd, r, func(w io.Writer) error { return page.Size(w, flags.title(files.config), r) }); err != nil {
			return err
		}
		if err := writeSuggestion(*guarantees, r.Suggested); err != nil {
			return err
		}
		if r.Nodes == nil {
			return errReported
		}
		return nil
	}
	return cmd
}

// fullPath adds root to a queue's path if it is left out.
func fullPath(queue string) string {
	if first, _, _ := strings.Cut(queue, "."); first == config.RootName {
		return queue
	}
	return config.RootName + "." + queue
}

func writeSuggestion(path string, cfg *config.Config) error {
	if path == "" {
		return nil
	}
	return writeResultFile(path, func(w io.Writer) error {
		_, err := w.Write(config.Marshal(cfg))
		return err
	})
}
