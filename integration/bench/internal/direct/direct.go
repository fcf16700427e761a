// Package direct runs a workload on Heddle's core and store in this process. Like
// the peer, it has no gRPC and no disk, and victims leave as soon as they are warned.
package direct

import (
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// budget is the decisions in one step, as in the service.
const budget = 1024

type driver struct {
	*core.Core
	started int
}

// Run times a workload, until the last container's row is committed to the store.
func Run(w *trial.Workload, o trial.Options) (result trial.Result, err error) {
	baseline := trial.LiveHeap()
	d := &driver{Core: core.New(w.Config, core.Options{}, now())}
	for _, node := range w.Nodes {
		if err := d.ReportNode(node, nil, nil); err != nil {
			return result, err
		}
	}
	if err := d.submit(w.Before...); err != nil {
		return result, err
	}
	runtime.GC() // the set-up's garbage is not the workload's

	d.started = 0
	began := time.Now()
	if err := d.submit(w.Timed...); err != nil {
		return result, err
	}
	result = trial.Result{Started: d.started, Elapsed: time.Since(began)}
	result.Memory = trial.LiveHeap() - baseline

	if err := d.verify(w, result.Started); err != nil {
		return result, err
	}
	if o.Asks > 0 {
		result.Ask, err = d.timeAsks(w.Asker(), o.Asks)
	}
	return result, err
}

func now() model.Time { return model.TimeOf(time.Now()) }

func (d *driver) submit(apps ...model.AppSpec) error {
	for _, spec := range apps {
		app, err := d.Submit(spec)
		if err != nil {
			return fmt.Errorf("submit %s: %w", spec.Name, err)
		}
		d.Activate(app.ID)
	}
	d.settle()
	return nil
}

// settle schedules until nothing more happens, and commits the store.
func (d *driver) settle() {
	for more := true; more; {
		d.Advance(now())
		more = d.Schedule(budget)
		for _, order := range d.Flush().Orders {
			switch c := order.Container; order.Type {
			case model.OrderLaunch:
				d.started++
			case model.OrderPreempt:
				d.Exited(c.Node, core.Exit{ID: c.ID, App: c.App, Request: c.Request, Task: c.Task, Outcome: model.OutcomePreempted})
				more = true
			}
		}
	}
	d.Snapshot()
}

func (d *driver) verify(w *trial.Workload, started int) error {
	if want := trial.Containers(w.Timed...); started != want {
		return fmt.Errorf("%d containers were started, not %d", started, want)
	}
	var running []trial.Placement
	for c := range d.Snapshot().Read().Containers(0) {
		running = append(running, trial.Placement{App: c.AppName, Node: c.Node})
	}
	return errors.Join(w.Verify(running), d.Check())
}

func (d *driver) timeAsks(asker model.AppSpec, count int) (time.Duration, error) {
	if err := d.submit(asker); err != nil {
		return 0, err
	}
	app, err := d.App(asker.Name)
	if err != nil {
		return 0, err
	}
	runtime.GC()
	d.started = 0
	times, err := trial.Time(count, func(i int) error {
		if err := d.Allocate(app.ID, []core.Ask{{Request: model.Request{Name: asker.Requests[0].Name, Count: i + 1}}}, nil); err != nil {
			return err
		}
		if d.settle(); d.started != i+1 {
			return fmt.Errorf("%d asks started %d containers", i+1, d.started)
		}
		return nil
	})
	return trial.Percentile(times, 99), err
}
