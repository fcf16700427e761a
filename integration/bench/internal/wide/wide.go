// Package wide measures what a live cluster does beside placing containers:
// restarts, reloads, watchers, readers and idling. Each probe has a cluster of its own.
package wide

import (
	"context"
	"time"

	"github.com/heddle-sched/heddle/integration/bench/internal/live"
	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
)

// Lab is what the probes work with.
type Lab struct {
	live.Setup
	// Tenants has been divided by Over, and the probes divide their own counts by it.
	Tenants *trial.Workload
	Over    int
	// Window is how long a steady state is observed.
	Window time.Duration
}

// Table is a header and then rows.
type Table [][]string

// Probes lists the measurements.
var Probes = []struct {
	Name string
	Run  func(Lab, context.Context) (Table, error)
}{
	{"restart", Lab.restart},
	{"streams", Lab.streams},
	{"readers", Lab.readers},
	{"watchers", Lab.watchers},
	{"backlog", Lab.backlog},
	{"agent", Lab.idleAgent},
}

// filled returns a cluster that runs the workload, and how long that took to start.
func (l Lab) filled(ctx context.Context, w *trial.Workload) (*live.Cluster, time.Duration, error) {
	c, err := l.Start(ctx, w)
	if err != nil {
		return nil, 0, err
	}
	took, err := c.Launch(ctx, w.Timed...)
	if err != nil {
		c.Stop()
		return nil, 0, err
	}
	return c, took, nil
}

// load returns the scheduler's use of the processor while during runs, in cores.
func load(c *live.Cluster, during func() error) (float64, error) {
	before, err := c.Usage()
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := during(); err != nil {
		return 0, err
	}
	after, err := c.Usage()
	return (after.CPU - before.CPU).Seconds() / time.Since(began).Seconds(), err
}

func percent(cores float64) string { return trial.Number(cores*100) + "%" }

func count(n int) string { return trial.Number(float64(n)) }

func millis(times []time.Duration, rank float64) string {
	if len(times) == 0 {
		return "-"
	}
	return trial.Millis(trial.Percentile(times, rank))
}
