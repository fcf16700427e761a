// Package coretest drives a core through seeded random worlds, for tests. It
// uses only what any driver may use.
package coretest

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Driver runs a core with a journal, and agents that obey every order: a stopped
// container exits at once, a warned one at its deadline, and any at its time limit.
type Driver struct {
	*core.Core
	T      testing.TB
	Now    model.Time
	Events []model.Event
	// Stride is the budget of each Schedule.
	Stride int
	// Flushed, if set, sees each output, and Rested each moment at which nothing more happens without time or an input.
	Flushed func(model.Output)
	Rested  func()

	running map[model.ContainerID]*model.Container // as the agents know them
	journal []model.Durable
	epoch   uint64
	// work counts the calls of Schedule and the events at one instant.
	work    int
	instant model.Time
}

// mostWork bounds the decisions of one Schedule, and the work of one instant. It is
// far above what a world needs, and low enough to stop a livelock before memory runs out.
const mostWork = 100_000

// NewDriver starts an empty cluster with a configuration in YAML.
func NewDriver(t testing.TB, yaml string) *Driver {
	cfg := Parse(t, yaml)
	return &Driver{
		Core: core.New(cfg, core.Options{Epoch: 1}, 1), T: t, Now: 1, Stride: math.MaxInt,
		running: map[model.ContainerID]*model.Container{}, journal: []model.Durable{{Config: cfg}}, epoch: 1,
	}
}

// Parse reads a configuration that must be valid.
func Parse(t testing.TB, yaml string) *config.Config {
	cfg, err := config.Parse("test.yaml", []byte(yaml))
	require.NoError(t, err, yaml)
	return cfg
}

// Size reads resources that must be valid, such as "cpu=1,gpu=500m".
func Size(text string) resource.List {
	list, err := resource.ParseList(text)
	if err != nil {
		panic(err)
	}
	return list
}

// Schedule is the core's, but fails the test if there is no end to the work. It never
// resumes a call that mostWork has cut short, since that could change the events.
func (d *Driver) Schedule(budget int) (more bool) {
	d.spend(1)
	if more = d.Core.Schedule(min(budget, mostWork)); more && budget > mostWork {
		d.T.Fatalf("livelock: one Schedule has not come to rest after %d decisions", mostWork)
	}
	return more
}

func (d *Driver) spend(work int) {
	if d.instant != d.Now {
		d.instant, d.work = d.Now, 0
	}
	if d.work += work; d.work > mostWork {
		d.T.Fatalf("livelock: time has stood still for %d events and calls of Schedule", mostWork)
	}
}

// Collect hands the core's output to the agents and the journal, and reports whether there was an order.
func (d *Driver) Collect() bool {
	out := d.Flush()
	d.spend(len(out.Events))
	for _, order := range out.Orders {
		if id := order.Container.ID; order.Type == model.OrderLaunch || d.running[id] != nil {
			d.running[id] = order.Container
		}
	}
	if !out.Durable.Empty() {
		d.journal = append(d.journal, out.Durable)
	}
	if d.Events = append(d.Events, out.Events...); d.Flushed != nil {
		d.Flushed(out)
	}
	d.Launch(out.Withheld)
	return len(out.Orders)+len(out.Withheld) > 0
}

// Step schedules until nothing more happens at this instant.
func (d *Driver) Step() {
	d.Collect()
	for rounds, busy := 0, true; busy; rounds++ {
		if rounds > 20_000 {
			d.T.Fatal("the instant does not end")
		}
		d.obey()
		more := d.Schedule(d.Stride)
		busy = d.Collect() || more
	}
	if d.Rested != nil {
		d.Rested()
	}
}

func (d *Driver) obey() {
	for again := true; again; {
		again = false
		for _, row := range d.Running() {
			if at, outcome := d.fate(d.running[row.ID]); at <= d.Now {
				d.Exit(row, outcome)
				again = true
			}
		}
	}
}

// fate returns when and how an agent ends a container by itself.
func (d *Driver) fate(row *model.Container) (at model.Time, outcome model.Outcome) {
	at = math.MaxInt64
	if row.TimeLimit > 0 {
		at, outcome = row.Started.Add(row.TimeLimit), model.OutcomeTimedOut
	}
	switch {
	case row.Stopping:
		return d.Now, model.OutcomeKilled
	case row.Warning != nil && row.Warning.Deadline < at:
		return row.Warning.Deadline, model.OutcomePreempted
	}
	return at, outcome
}

// Running returns the containers that the agents run, by id.
func (d *Driver) Running() (rows []*model.Container) {
	for _, id := range slices.Sorted(maps.Keys(d.running)) {
		rows = append(rows, d.running[id])
	}
	return rows
}

// End ends a container on its node, and returns the exit that its agent has yet to report.
func (d *Driver) End(row *model.Container, outcome model.Outcome) core.Exit {
	delete(d.running, row.ID)
	return core.Exit{ID: row.ID, App: row.App, Request: row.Request, Task: row.Task, Outcome: outcome}
}

// Exit ends a container and reports that.
func (d *Driver) Exit(row *model.Container, outcome model.Outcome) {
	d.Exited(row.Node, d.End(row, outcome))
	d.Collect()
}

// Wait lets time pass, and stops at every timer and deadline.
func (d *Driver) Wait(span time.Duration) {
	d.Step()
	for until := d.Now.Add(span); d.Now < until; d.Step() {
		next := until
		if at, ok := d.NextWake(); ok {
			next = min(next, at)
		}
		for _, row := range d.running {
			at, _ := d.fate(row)
			next = min(next, at)
		}
		d.Now = max(d.Now, next)
		d.Advance(d.Now)
	}
}

// Rehearsal returns what a dry run would start from now.
func (d *Driver) Rehearsal() core.Rehearsal {
	return core.Rehearsal{Snapshot: d.WholeSnapshot(), Now: d.Now}
}

// Nodes returns the roster, by name.
func (d *Driver) Nodes() []*model.Node { return slices.Collect(d.Snapshot().Read().Nodes("")) }

// LiveApps returns the applications that have not ended, oldest first.
func (d *Driver) LiveApps() []*model.App {
	return slices.DeleteFunc(slices.Collect(d.Snapshot().Read().Apps(0)), func(a *model.App) bool { return a.State.Ended() })
}

// Report has a node's agent send its inventory.
func (d *Driver) Report(spec model.NodeSpec, exits ...core.Exit) {
	var inventory []core.Reported
	for _, row := range d.Running() {
		if row.Node == spec.Name {
			inventory = append(inventory, core.Reported{
				ID: row.ID, App: row.App, Request: row.Request, Task: row.Task,
				Resources: row.Resources, Started: row.Started, Devices: row.Devices, Warning: row.Warning,
			})
		}
	}
	require.NoError(d.T, d.ReportNode(spec, inventory, exits))
	d.Collect()
}

// ReportAll has every node report.
func (d *Driver) ReportAll() {
	for _, n := range d.Nodes() {
		d.Report(n.NodeSpec)
	}
}

// Lose takes a node away with all that runs on it.
func (d *Driver) Lose(node string) {
	maps.DeleteFunc(d.running, func(_ model.ContainerID, row *model.Container) bool { return row.Node == node })
	require.NoError(d.T, d.RemoveNode(node))
	d.Collect()
}

// Restart replaces the core with one restored from the journal. The agents run on.
func (d *Driver) Restart() {
	d.Collect()
	var whole model.Durable
	for _, next := range d.journal {
		if next.Config != nil {
			whole.Config = next.Config
		}
		whole.Apps = apply(whole.Apps, next.RemovedApps, next.Apps, func(row *model.App) model.AppID { return row.ID })
		whole.Queues = apply(whole.Queues, next.RemovedQueues, next.Queues, func(row *model.Queue) string { return row.Path })
		whole.Nodes = apply(whole.Nodes, next.RemovedNodes, next.Nodes, func(row *model.Node) string { return row.Name })
		whole.Histories = apply(whole.Histories, next.RemovedHistories, next.Histories, func(row *model.History) model.HistoryKey { return row.HistoryKey })
		whole.Usage = apply(whole.Usage, next.RemovedUsage, next.Usage, func(row *model.Usage) model.UsageKey { return row.UsageKey })
		whole.UsageUntil = max(whole.UsageUntil, next.UsageUntil)
	}
	d.epoch++
	restored, err := core.Restore(whole, core.Options{Epoch: d.epoch, RecoveryTimeout: 30 * time.Second}, d.Now)
	require.NoError(d.T, err)
	d.Core, d.journal = restored, []model.Durable{whole}
}

func apply[Key comparable, Row any](table []Row, removed []Key, written []Row, key func(Row) Key) []Row {
	return append(slices.DeleteFunc(table, func(old Row) bool {
		return slices.Contains(removed, key(old)) || slices.ContainsFunc(written, func(row Row) bool { return key(row) == key(old) })
	}), written...)
}
