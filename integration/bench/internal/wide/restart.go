package wide

import (
	"context"
	"fmt"
	"time"

	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/internal/sleep"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// streams is restart with an agent, and so a connection, for each node.
func (l Lab) streams(ctx context.Context) (Table, error) {
	l.Agents = len(l.Tenants.Nodes)
	return l.restart(ctx)
}

// restart kills a scheduler that runs tenants, and times the next one's recovery.
func (l Lab) restart(ctx context.Context) (Table, error) {
	c, took, err := l.filled(ctx, l.Tenants)
	if err != nil {
		return nil, err
	}
	defer c.Stop()
	containers := trial.Containers(l.Tenants.Timed...)
	idle, err := load(c, func() error { return sleep.For(ctx, 2*l.Window) })
	if err != nil {
		return nil, err
	}

	began := time.Now()
	if err := c.Restart(ctx); err != nil {
		return nil, err
	}
	if _, err := c.Cluster(ctx); err != nil {
		return nil, err
	}
	answering := time.Since(began)
	if err := c.Await(ctx, func(now *heddlev1.Cluster) bool { return !now.GetRecovering() }); err != nil {
		return nil, err
	}
	recovered := time.Since(began)
	usage, err := c.Usage()
	if err != nil {
		return nil, err
	}
	// This also shows that no container was stopped or started again.
	if err := c.Verify(ctx, l.Tenants); err != nil {
		return nil, fmt.Errorf("after the restart: %w", err)
	}
	return Table{
		{fmt.Sprintf("%s CONTAINERS, %s AGENT STREAMS", count(containers), count(l.Agents)), "FIGURE"},
		{"starts a second", trial.Number(float64(containers) / took.Seconds())},
		{"scheduler's CPU, with only heartbeats", percent(idle)},
		{"from SIGKILL until a new scheduler answers", trial.Millis(answering)},
		{"until every stream is back and every container adopted", trial.Millis(recovered)},
		{"its CPU time by then", trial.Millis(usage.CPU)},
		{"its resident size", trial.MiB(usage.Resident)},
	}, nil
}
