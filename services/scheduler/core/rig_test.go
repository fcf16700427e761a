package core

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// rig drives a core with agents that obey every order: a stopped container
// exits at once, and a warned one at its deadline.
type rig struct {
	*Core
	t       testing.TB
	running map[model.ContainerID]*model.Container // as the agents know them
	events  []model.Event
	journal journal
	// stride is the budget of each Schedule, and observe sees what each did.
	stride  int
	observe func(events []model.Event)
}

// journal is a Durable that changes are applied to.
type journal struct {
	config     *config.Config
	apps       map[model.AppID]*model.App
	queues     map[string]*model.Queue
	nodes      map[string]*model.Node
	histories  map[model.HistoryKey]*model.History
	usage      map[model.UsageKey]*model.Usage
	usageUntil model.Time
}

func newRig(t testing.TB, yaml string) *rig {
	cfg := parse(t, yaml)
	r := &rig{Core: New(cfg, Options{}, 0), t: t, running: map[model.ContainerID]*model.Container{}, stride: math.MaxInt}
	r.journal = journal{cfg, map[model.AppID]*model.App{}, map[string]*model.Queue{}, map[string]*model.Node{}, map[model.HistoryKey]*model.History{}, map[model.UsageKey]*model.Usage{}, 0}
	return r
}

func parse(t testing.TB, yaml string) *config.Config {
	cfg, err := config.Parse("test.yaml", []byte(yaml))
	require.NoError(t, err, yaml)
	return cfg
}

func size(text string) resource.List {
	list, err := resource.ParseList(text)
	if err != nil {
		panic(err)
	}
	return list
}

func tasks(count int, resources string) []model.Request {
	return []model.Request{{Count: count, Resources: size(resources)}}
}

func (r *rig) addNodes(prefix string, count int, resources string) {
	for i := range count {
		require.NoError(r.t, r.ReportNode(model.NodeSpec{Name: fmt.Sprintf("%s-%d", prefix, i), Resources: size(resources)}, nil, nil))
	}
}

// submit submits, activates and schedules.
func (r *rig) submit(spec model.AppSpec) model.AppID {
	r.t.Helper()
	row, err := r.Submit(spec)
	require.NoError(r.t, err)
	r.Activate(row.ID)
	r.step()
	return row.ID
}

func (r *rig) run(name, queue string, count int, resources string) model.AppID {
	r.t.Helper()
	return r.submit(model.AppSpec{Name: name, Queue: queue, Requests: tasks(count, resources)})
}

// step schedules until nothing more happens at this instant.
func (r *rig) step() {
	r.t.Helper()
	for rounds := 0; ; rounds++ {
		require.Less(r.t, rounds, 100_000, "the instant does not end")
		r.collect()
		exited := r.obey()
		more := r.Schedule(r.stride)
		acted := r.collect()
		if rounds == 0 || exited || acted {
			require.NoError(r.t, r.Check())
		}
		if !more && !exited && !acted {
			return
		}
	}
}

// collect hands the core's output to the agents and the journal, and reports whether there was an order.
func (r *rig) collect() bool {
	out := r.Flush()
	for _, order := range out.Orders {
		if id := order.Container.ID; order.Type == model.OrderLaunch || r.running[id] != nil {
			r.running[id] = order.Container
		}
	}
	for _, event := range out.Events {
		if event.Type == model.EventRelease && event.Outcome == model.OutcomeNodeLost {
			delete(r.running, event.Container.ID)
		}
	}
	r.journal.apply(out.Durable)
	r.events = append(r.events, out.Events...)
	if r.observe != nil {
		r.observe(out.Events)
	}
	r.Launch(out.Withheld)
	return len(out.Orders)+len(out.Withheld) > 0
}

func (r *rig) obey() (exited bool) {
	for _, row := range r.containersByID() {
		switch {
		case row.Stopping:
			r.exit(row, model.OutcomeKilled)
		case row.Warning != nil && row.Warning.Deadline <= r.state.Now:
			r.exit(row, model.OutcomePreempted)
		default:
			continue
		}
		exited = true
	}
	r.collect()
	return exited
}

func (r *rig) containersByID() []*model.Container {
	var rows []*model.Container
	for _, id := range slices.Sorted(maps.Keys(r.running)) {
		rows = append(rows, r.running[id])
	}
	return rows
}

func exitOf(row *model.Container, outcome model.Outcome) Exit {
	return Exit{ID: row.ID, App: row.App, Request: row.Request, Task: row.Task, Outcome: outcome}
}

func (r *rig) exit(row *model.Container, outcome model.Outcome) {
	delete(r.running, row.ID)
	r.Exited(row.Node, exitOf(row, outcome))
}

// wait lets time pass, stopping at every timer and deadline.
func (r *rig) wait(d time.Duration) {
	r.t.Helper()
	r.step()
	for until := r.state.Now.Add(d); r.state.Now < until; r.step() {
		next := until
		if at, ok := r.NextWake(); ok {
			next = min(next, at)
		}
		for _, row := range r.running {
			if row.Warning != nil {
				next = min(next, row.Warning.Deadline)
			}
		}
		r.Advance(next)
	}
}

func (r *rig) rehearsal() Rehearsal { return Rehearsal{Snapshot: r.WholeSnapshot(), Now: r.state.Now} }

func (r *rig) status(id model.AppID) model.AppStatus {
	status, found := r.AppStatus(id)
	require.True(r.t, found)
	return status
}

func (r *rig) explain(id model.AppID) string {
	explanation, err := r.Explain(id)
	require.NoError(r.t, err)
	return explanation.Lines[0]
}

// count returns how many events of a type there have been.
func (r *rig) count(kind model.EventType) (n int) {
	for _, event := range r.events {
		if event.Type == kind {
			n++
		}
	}
	return n
}

// victims returns the warnings so far, as "app:reason" with a count.
func (r *rig) victims() map[string]int {
	victims := map[string]int{}
	for _, event := range r.events {
		if event.Type == model.EventPreempt {
			victims[event.Container.AppName+":"+string(event.Container.Warning.Reason)]++
		}
	}
	return victims
}

// nodesOf returns how many of an application's containers each node has.
func (r *rig) nodesOf(id model.AppID) map[string]int {
	nodes := map[string]int{}
	for _, row := range r.Containers(id) {
		nodes[row.Node]++
	}
	return nodes
}

// restart replaces the core with one restored from the journal. The agents run on.
func (r *rig) restart() {
	r.collect()
	j := r.journal
	state := model.Durable{
		Config: j.config, Apps: slices.Collect(maps.Values(j.apps)),
		Queues: slices.Collect(maps.Values(j.queues)), Nodes: slices.Collect(maps.Values(j.nodes)),
		Histories: slices.Collect(maps.Values(j.histories)), Usage: slices.Collect(maps.Values(j.usage)), UsageUntil: j.usageUntil,
	}
	restored, err := Restore(state, Options{Epoch: r.opts.Epoch + 1, RecoveryTimeout: 30 * time.Second}, r.state.Now)
	require.NoError(r.t, err)
	r.Core = restored
}

// report has a node's agent send its inventory.
func (r *rig) report(spec model.NodeSpec, exits ...Exit) {
	var inventory []Reported
	for _, row := range r.containersByID() {
		if row.Node == spec.Name {
			inventory = append(inventory, Reported{ID: row.ID, App: row.App, Request: row.Request, Task: row.Task, Resources: row.Resources, Started: row.Started, Devices: row.Devices, Warning: row.Warning})
		}
	}
	require.NoError(r.t, r.ReportNode(spec, inventory, exits))
}

func (r *rig) reportAll() {
	for _, name := range slices.Sorted(maps.Keys(r.journal.nodes)) {
		r.report(r.journal.nodes[name].NodeSpec)
	}
}

func (j *journal) apply(d model.Durable) {
	if d.Config != nil {
		j.config = d.Config
	}
	applyRows(j.apps, d.RemovedApps, d.Apps, func(row *model.App) model.AppID { return row.ID })
	applyRows(j.queues, d.RemovedQueues, d.Queues, func(row *model.Queue) string { return row.Path })
	applyRows(j.histories, d.RemovedHistories, d.Histories, func(row *model.History) model.HistoryKey { return row.HistoryKey })
	applyRows(j.usage, d.RemovedUsage, d.Usage, func(row *model.Usage) model.UsageKey { return row.UsageKey })
	j.usageUntil = max(j.usageUntil, d.UsageUntil)
	applyRows(j.nodes, d.RemovedNodes, d.Nodes, func(row *model.Node) string { return row.Name })
}

func applyRows[Key comparable, Row any](table map[Key]Row, removed []Key, written []Row, key func(Row) Key) {
	for _, k := range removed {
		delete(table, k)
	}
	for _, row := range written {
		table[key(row)] = row
	}
}
