package results

import (
	"context"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// RunAll is Run for several scenarios, side by side. The observers must be safe for concurrent use.
// An error begins with the name of its run.
func RunAll(ctx context.Context, names []string, scenarios []*scenario.Scenario, opts Options, observers ...simulator.Observer) ([]*Report, error) {
	reports := make([]*Report, len(scenarios))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range scenarios {
		group.Go(func() (err error) {
			if reports[i], err = Run(ctx, s, opts, observers...); err != nil {
				return fmt.Errorf("with %s: %w", names[i], err)
			}
			return nil
		})
	}
	return reports, group.Wait()
}
