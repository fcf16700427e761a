package promises

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/coretest"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// P13: the same input gives the same decisions, whatever is read meanwhile.

func describe(events []model.Event) (lines []string) {
	for _, e := range events {
		switch c := e.Container; {
		case c != nil:
			lines = append(lines, fmt.Sprint(time.Duration(e.At), e.Type, " ", c.ID, " ", c.AppName, c.Task, " ", c.Node, c.Devices, c.Plan, time.Duration(c.ProtectedUntil).Round(time.Second), c.Warning, e.Outcome))
		case e.App != nil:
			lines = append(lines, fmt.Sprint(time.Duration(e.At), e.App.Spec.Name, " ", e.App.State))
		}
	}
	return lines
}

func requireSame(t *testing.T, want, got []model.Event) {
	t.Helper()
	a, b := append(describe(want), "the end"), append(describe(got), "the end")
	for i := range min(len(a), len(b)) {
		require.Equal(t, a[i], b[i], "event %d", i)
	}
}

// readAll asks all that may be asked, and makes every kind of dry run.
func readAll(w, other *coretest.World) {
	w.Queues()
	w.Cluster()
	w.ChangedStandings()
	for _, n := range w.Nodes() {
		w.NodeStatus(n.Name)
		_, _ = w.Preempt(core.Preemption{Node: n.Name, DryRun: true})
	}
	for _, app := range w.LiveApps() {
		w.Headroom(app.ID)
		_, _ = w.Explain(app.ID)
		_, _ = w.Preempt(core.Preemption{For: app.Spec.Name, Count: 2, DryRun: true})
	}
	if rehearsal := w.Rehearsal(); len(w.Events)%16 == 0 {
		_, _ = rehearsal.Submit(other.RandomApp())
		_, _ = rehearsal.Configure(coretest.Parse(w.T, other.RandomConfig()))
	}
}

func TestReadsAndDryRunsChangeNoEvent(t *testing.T) {
	coretest.EachSeed(t, 12, func(t *testing.T, seed uint64) {
		quiet, read, other := coretest.NewWorld(t, seed), coretest.NewWorld(t, seed), coretest.NewWorld(t, seed+2)
		stride := []int{math.MaxInt, math.MaxInt, 3}[seed%3]
		quiet.Stride, read.Stride = stride, stride
		read.Flushed = func(out model.Output) {
			if len(out.Orders) > 0 {
				read.Queues()
			}
		}
		quiet.Play(70, nil)
		read.Play(70, func() { readAll(read, other) })
		requireSame(t, quiet.Events, read.Events)
	})
}

func TestTimersThatAreCancelledLeaveTheOrderOfTheRest(t *testing.T) {
	run := func() []model.Event {
		d := cluster(t, "{}", "cpu=64")
		for i := range 8 {
			submit(d, model.AppSpec{Name: fmt.Sprint("mortal", i), Lifetime: time.Minute}, 1, "cpu=1")
		}
		failing := submit(d, model.AppSpec{Name: "failing"}, 12, "cpu=1")
		for _, row := range d.Containers(failing) {
			d.Exit(row, model.OutcomeFailed)
		}
		require.NoError(t, d.Kill(failing, ""))
		d.Wait(time.Minute)
		require.Empty(t, d.LiveApps())
		return d.Events
	}
	first := run()
	for range 30 {
		requireSame(t, first, run())
	}
}

func TestANewResourceNameChangesNoDecision(t *testing.T) {
	check := func(t *testing.T, seed uint64) {
		run := func(resources string) []model.Event {
			w := coretest.NewWorld(t, seed)
			w.Play(40, nil)
			w.Step()
			own := w.Nodes()
			if len(own) > 0 {
				resources = own[0].Resources.String() + resources
				w.Report(model.NodeSpec{Name: "aside", Pool: "aside", Resources: coretest.Size(resources)})
			}
			require.NoError(t, w.Configure(w.Config())) // so that both look at everything again at this moment
			w.Wait(10 * time.Minute)
			return w.Events
		}
		requireSame(t, run(""), run(",fpga=1"))
	}
	coretest.EachSeed(t, 64, check)
	// Worlds in which a decision turns on something that is easily left out of the rows.
	for name, seed := range map[string]uint64{
		"entitlements before a plan starts": 71107, "labels that only the mix names": 71600, "kept room that a review makes again": 72092,
		"a victim that has left": 72386, "the order of a gang's parts": 76729, "the order of queues": 73970,
		"leases that end together": 78342, "a leaf that was once fair": 83096,
		"a size known to find no room": 114211, "a size known to find no room, whose first unit has a plan": 100196,
	} {
		t.Run(name, func(t *testing.T) { check(t, seed) })
	}
}

func TestADryRunSaysWhatTheRealCallDoes(t *testing.T) {
	starts, victims := 0, 0
	enough := coretest.EachSeed(t, 20, func(t *testing.T, seed uint64) {
		w := coretest.NewWorld(t, seed)
		for range 4 {
			w.Play(12, nil)
			w.Wait(2 * time.Minute) // a forecast takes every delay to be over
			starts += checkSubmission(t, w)
			for _, app := range w.LiveApps()[:min(len(w.LiveApps()), 3)] {
				victims += checkPreemption(t, w, core.Preemption{For: app.Spec.Name, Count: 2})
				victims += checkPreemption(t, w, core.Preemption{App: app.Spec.Name, Count: 1})
			}
		}
	})
	if enough {
		assert.Greater(t, min(starts, victims), 20)
	}
}

func checkSubmission(t *testing.T, w *coretest.World) (starts int) {
	spec, cfg := w.RandomApp(), *w.Config()
	cfg.Preemption.Delay, cfg.Preemption.MinRuntime = 0, 0
	require.NoError(t, w.Configure(&cfg))
	w.Wait(2 * time.Minute)
	forecast, refusal := w.Rehearsal().Submit(spec)
	before := look(w.WholeSnapshot(), w.Now)
	row, err := w.Submit(spec)
	if require.Equal(t, refusal, err); err != nil {
		return 0
	}
	w.Activate(row.ID)
	for w.Schedule(math.MaxInt) {
	}
	places := func(rows []*model.Container) (places []string) {
		for _, c := range rows {
			places = append(places, fmt.Sprint(c.Request, c.Task, " ", c.Node, c.Devices))
		}
		return places
	}
	require.Equal(t, places(forecast.Starts), places(w.Containers(row.ID)), "%+v, in\n%s", spec, before)
	w.Step()
	return len(forecast.Starts)
}

func checkPreemption(t *testing.T, w *coretest.World, p core.Preemption) (victims int) {
	done := func(dryRun bool) (ids []model.ContainerID, err error) {
		p.DryRun = dryRun
		rows, err := w.Preempt(p)
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
		return slices.Clip(ids), err
	}
	said, refusal := done(true)
	did, err := done(false)
	require.Equal(t, refusal, err)
	require.Equal(t, said, did)
	w.Step()
	return len(did)
}
