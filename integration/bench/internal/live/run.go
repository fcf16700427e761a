package live

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Run times a workload on a new cluster, from the first submission until the agents have confirmed the last start.
func (s Setup) Run(ctx context.Context, w *trial.Workload, o trial.Options) (result trial.Result, err error) {
	c, err := s.Start(ctx, w)
	if err != nil {
		return result, err
	}
	defer c.Stop()
	if _, err := c.Launch(ctx, w.Before...); err != nil {
		return result, err
	}
	result.Started = trial.Containers(w.Timed...)
	if result.Elapsed, err = c.Launch(ctx, w.Timed...); err != nil {
		return result, err
	}
	usage, err := c.Usage()
	if err != nil {
		return result, err
	}
	result.Memory = usage.Resident

	if err := c.Verify(ctx, w); err != nil || o.Asks == 0 {
		return result, err
	}
	if result.Ask, err = c.timeAsks(ctx, w.Asker(), o.Asks); err != nil {
		return result, err
	}
	result.NoOp, err = c.timeNoOps(ctx, o.Asks)
	return result, err
}

// Verify checks both the scheduler's list of containers and the agents' own counts against the workload.
func (c *Cluster) Verify(ctx context.Context, w *trial.Workload) error {
	var running []trial.Placement
	for container, err := range c.Containers(ctx, &heddlev1.ListContainersRequest{PageSize: 5000}) {
		if err != nil {
			return err
		}
		running = append(running, trial.Placement{App: container.GetApplication(), Node: container.GetNode()})
	}
	if err := w.Verify(running); err != nil {
		return err
	}
	tally, err := c.Tally(0)
	if err == nil && (tally.Running != len(running) || tally.Exited != w.Preempted) {
		return fmt.Errorf("on the agents %d containers run and %d have exited, not %d and %d", tally.Running, tally.Exited, len(running), w.Preempted)
	}
	return err
}

// Asker is an open application that changes its one request.
type Asker struct {
	api    heddlev1.SchedulerServiceClient
	app    model.AppSpec
	cursor string
}

// NewAsker submits the application.
func (c *Cluster) NewAsker(ctx context.Context, app model.AppSpec) (*Asker, error) {
	return &Asker{api: c.API(), app: app}, c.SubmitAll(ctx, app)
}

// Ask sets the total wanted, and returns when that is durable.
func (a *Asker) Ask(ctx context.Context, total int) error {
	ask := &heddlev1.Ask{Request: &heddlev1.Request{Name: a.app.Requests[0].Name, Count: int32(total)}}
	reply, err := a.api.Allocate(ctx, &heddlev1.AllocateRequest{Name: a.app.Name, Cursor: a.cursor, Asks: []*heddlev1.Ask{ask}})
	a.cursor = reply.GetCursor()
	return err
}

// TimeStart returns the time from the beginning of act until an agent starts one more container.
// The two processes read the same clock.
func (c *Cluster) TimeStart(act func() error) (time.Duration, error) {
	before, err := c.Tally(0)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := act(); err != nil {
		return 0, err
	}
	after, err := c.Tally(before.Started + 1)
	return after.LastStart.Sub(began), err
}

func (c *Cluster) timeAsks(ctx context.Context, app model.AppSpec, count int) (time.Duration, error) {
	asker, err := c.NewAsker(ctx, app)
	if err != nil {
		return 0, err
	}
	runtime.GC()
	times := make([]time.Duration, count)
	for i := range times {
		if times[i], err = c.TimeStart(func() error { return asker.Ask(ctx, i+1) }); err != nil {
			return 0, err
		}
	}
	return trial.Percentile(times, 99), nil
}

func (c *Cluster) timeNoOps(ctx context.Context, count int) (time.Duration, error) {
	conn, err := Dial(c.agents.noOp)
	if err != nil {
		return 0, err
	}
	defer func() { _ = conn.Close() }()
	api := heddlev1.NewSchedulerServiceClient(conn)
	times, err := trial.Time(1+count, func(int) error {
		_, err := api.Allocate(ctx, &heddlev1.AllocateRequest{})
		return err
	})
	if err != nil {
		return 0, err
	}
	return trial.Percentile(times[1:], 99), nil // the first call connects
}
