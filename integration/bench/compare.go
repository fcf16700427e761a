package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
)

// contest is a workload with its goals, which are multiples of the peer's rate. Zero is no goal.
type contest struct {
	name               string
	size               trial.Size
	coreGoal, liveGoal float64
	// asks is how many single asks are timed after it.
	asks int
}

var (
	fill    = contest{name: "fill", size: trial.Size{File: "fill"}, coreGoal: 60, liveGoal: 40}
	tenants = contest{name: "tenants", size: trial.Size{File: "tenants"}, coreGoal: 100, liveGoal: 60, asks: 2000}
	reclaim = contest{name: "reclaim", size: trial.Size{File: "reclaim"}, coreGoal: 14_000, liveGoal: 7500}
	tenth   = contest{name: "reclaim-tenth", size: trial.Size{File: "reclaim", Over: 10}}
	// tenfold is judged against tenants, so the peer does not run it.
	tenfold = contest{name: "tenants-tenfold", size: trial.Size{File: "tenants", Times: 10}}
)

// outcome has each system's runs of one contest.
type outcome struct {
	contest
	runs map[string][]trial.Result
}

func compareCommand(flags *flag.FlagSet) func(context.Context, *workshop) error {
	workloads := addListFlag(flags, "workloads", fill.name, tenants.name, reclaim.name)
	systems := addListFlag(flags, "systems", systemPeer, systemCore, systemLive)
	withTenth := flags.Bool("tenth", false, "also run reclaim at a tenth of its size")
	withTenfold := flags.Bool("tenfold", false, "also run tenants at ten times its size, without the peer")
	runs := flags.Int("runs", 3, "runs of each, of which the median counts")
	limit := flags.Duration("cap", 20*time.Second, "longest that the peer is timed in a run")
	asJSON := flags.Bool("json", false, "print only the rates, as JSON")
	return func(ctx context.Context, shop *workshop) error {
		if *runs < 1 || *limit <= 0 {
			return errors.New("-runs and -cap must be above zero")
		}
		contests := slices.DeleteFunc([]contest{fill, tenants, reclaim}, func(c contest) bool { return !slices.Contains(*workloads, c.name) })
		if *withTenth {
			contests = append(contests, tenth)
		}
		if *withTenfold {
			contests = append(contests, tenfold)
		}
		var outcomes []outcome
		for _, c := range contests {
			if shop.smoke {
				c.size.Over, c.asks, *runs = smokeOver, min(c.asks, 20), 1
			}
			o, err := c.hold(ctx, *systems, *runs, job{Size: c.size, Options: trial.Options{Asks: c.asks, Cap: *limit}, Setup: shop.Setup})
			if err != nil {
				return err
			}
			outcomes = append(outcomes, o)
		}
		if *asJSON {
			return printJSON(os.Stdout, outcomes)
		}
		fmt.Printf("%s; median of %d\n\n", machine(), *runs)
		printTables(os.Stdout, outcomes)
		return nil
	}
}

// hold has the systems take turns, so that a drift in the machine's speed affects them alike.
func (c contest) hold(ctx context.Context, systems []string, runs int, j job) (outcome, error) {
	o := outcome{c, map[string][]trial.Result{}}
	for range runs {
		for _, j.System = range systems {
			if j.System == systemPeer && c.name == tenfold.name {
				continue
			}
			result, err := j.inNewProcess(ctx)
			if err != nil {
				return o, fmt.Errorf("%s on %s: %w", c.name, j.System, err)
			}
			fmt.Fprintf(os.Stderr, "%s on %s: %d containers in %s\n", c.name, j.System, result.Started, trial.Millis(result.Elapsed))
			o.runs[j.System] = append(o.runs[j.System], result)
		}
	}
	return o, nil
}
