package promises

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/coretest"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Cases that random worlds seldom reach.

func cluster(t *testing.T, config string, nodes ...string) *coretest.Driver {
	d := coretest.NewDriver(t, config)
	d.Rested = func() { require.NoError(t, d.Check()) }
	for i, resources := range nodes {
		d.Report(model.NodeSpec{Name: fmt.Sprint("n", i), Resources: coretest.Size(resources)})
	}
	return d
}

func submit(d *coretest.Driver, spec model.AppSpec, count int, resources string) model.AppID {
	if spec.Requests == nil {
		spec.Requests = []model.Request{{}}
	}
	spec.Requests[0].Count, spec.Requests[0].Resources = count, coretest.Size(resources)
	row, err := d.Submit(spec)
	require.NoError(d.T, err)
	d.Activate(row.ID)
	d.Step()
	return row.ID
}

func status(d *coretest.Driver, id model.AppID) model.AppStatus {
	status, _ := d.AppStatus(id)
	return status
}

func TestWhatAnOperatorGaveLasts(t *testing.T) {
	restart := func(d *coretest.Driver) {
		d.Restart()
		d.ReportAll()
	}
	newName := func(d *coretest.Driver) {
		d.Report(model.NodeSpec{Name: "aside", Pool: "aside", Resources: coretest.Size("fpga=1")})
	}
	for name, c := range map[string]struct {
		after  time.Duration
		mishap func(*coretest.Driver)
	}{
		"a restart":                       {time.Minute, restart},
		"a restart during the grace":      {5 * time.Second, restart},
		"a new resource":                  {time.Minute, newName},
		"a new resource during the grace": {5 * time.Second, newName},
	} {
		t.Run(name, func(t *testing.T) {
			d := cluster(t, "{}", "cpu=4")
			urgent := submit(d, model.AppSpec{Name: "urgent", Priority: new(int32(5))}, 4, "cpu=1")
			favoured := submit(d, model.AppSpec{Name: "favoured"}, 4, "cpu=1")
			_, err := d.Preempt(core.Preemption{For: "favoured"})
			require.NoError(t, err)
			d.Wait(c.after)
			c.mishap(d)
			d.Wait(time.Hour)
			submit(d, model.AppSpec{Name: "newcomer"}, 1, "cpu=1")
			d.Wait(time.Hour)
			assert.Equal(t, model.Counts{Running: 4}, status(d, favoured).Counts)
			assert.Equal(t, model.Counts{Pending: 4, Preempted: 4}, status(d, urgent).Counts)

			forecast, err := d.Rehearsal().Configure(d.Config())
			require.NoError(t, err)
			assert.Empty(t, forecast.Victims, "a dry run of the same configuration")
		})
	}
}

func TestAPlanThatHasKilledOutlivesWhatDoesNotTouchIt(t *testing.T) {
	d := cluster(t, "queues: [{name: a}, {name: b, guarantee: 50%}]", "cpu=4", "cpu=1")
	watch(&coretest.World{Driver: d}, newTally())
	borrower := submit(d, model.AppSpec{Name: "borrower", Queue: "a"}, 5, "cpu=1")
	claimant := submit(d, model.AppSpec{Name: "claimant", Queue: "b"}, 1, "cpu=2")
	bystander := submit(d, model.AppSpec{Name: "bystander", Queue: "a"}, 1, "cpu=1")
	d.Wait(d.Config().Preemption.Delay)
	rows := d.Containers(borrower)
	d.Exit(rows[slices.IndexFunc(rows, func(c *model.Container) bool { return c.Warning != nil })], model.OutcomePreempted)

	for _, input := range []func() error{
		func() error { return d.Kill(bystander, "") },
		func() error { return d.Update(claimant, core.Update{Priority: new(int32(5))}) },
		func() error {
			return d.Configure(coretest.Parse(t, "queues: [{name: a}, {name: b, guarantee: 60%, max: 80%}]"))
		},
		func() error { _, err := d.Drain("n1", false); return err },
	} {
		require.NoError(t, input())
		d.Wait(time.Second)
	}
	d.Wait(d.Config().Preemption.Grace)
	assert.Equal(t, model.Counts{Running: 1}, status(d, claimant).Counts)
	assert.Equal(t, 2, status(d, borrower).Counts.Preempted)
}

func TestEvictionInRecoveryIsRefusedAndChangesNothing(t *testing.T) {
	d := cluster(t, "{}", "cpu=2", "cpu=2")
	job := submit(d, model.AppSpec{Name: "job"}, 4, "cpu=1")
	d.Restart()
	d.Report(d.Nodes()[0].NodeSpec)
	_, err := d.Drain("n0", true)
	require.ErrorIs(t, err, model.ErrConflict)
	assert.Equal(t, model.Output{}, d.Flush())

	d.ReportAll()
	d.Wait(time.Minute)
	assert.False(t, d.Nodes()[0].Draining)
	assert.Equal(t, model.Counts{Running: 4}, status(d, job).Counts)
}

func TestWhatHappensWhileNobodyLeadsCountsOnce(t *testing.T) {
	d := cluster(t, "{}", "cpu=2")
	job := submit(d, model.AppSpec{Name: "job"}, 2, "cpu=1")
	rows := d.Running()
	exits := []core.Exit{d.End(rows[0], model.OutcomeFailed), d.End(rows[1], model.OutcomePreempted)}
	for range 3 { // no leader lasts to acknowledge them
		d.Restart()
		d.Report(d.Nodes()[0].NodeSpec, exits...)
		d.Report(d.Nodes()[0].NodeSpec, exits...)
		assert.Equal(t, map[int]int{0: 1}, status(d, job).Progress[0].Failures.Map())
		assert.Equal(t, 1, status(d, job).Counts.Preempted)
	}
}

func TestThriftSparesOnlyCostlyWorkAndOnlyFromFairness(t *testing.T) {
	const equal = "queues: [{name: a}, {name: b}]\n"
	for name, c := range map[string]struct {
		config     string
		age, limit time.Duration
		victims    int
	}{
		"young work":                {equal, 10 * time.Minute, 40 * time.Hour, 2},
		"within the allowance":      {equal, 2 * time.Hour, 40 * time.Hour, 2},
		"past the allowance":        {equal, 24 * time.Hour, 40 * time.Hour, 0},
		"old work that soon ends":   {equal, time.Hour, 70 * time.Minute, 0},
		"without thrift":            {equal + "preemption: {thrift: false}", 24 * time.Hour, 40 * time.Hour, 2},
		"a guarantee, at any price": {"queues: [{name: a}, {name: b, guarantee: 50%}]", 24 * time.Hour, 25 * time.Hour, 2},
	} {
		t.Run(name, func(t *testing.T) {
			d := cluster(t, c.config, "cpu=4")
			d.Rested = nil
			old := submit(d, model.AppSpec{Name: "old", Queue: "a", Requests: []model.Request{{TimeLimit: c.limit}}}, 4, "cpu=1")
			d.Wait(c.age)
			submit(d, model.AppSpec{Name: "new", Queue: "b"}, 2, "cpu=1")
			d.Wait(time.Minute)
			assert.Equal(t, c.victims, status(d, old).Counts.Preempted)
		})
	}
}

func TestALeafAboveOnlyItsGuaranteePaysOnlyWhereThatLosesFarLess(t *testing.T) {
	for payer, c := range map[string]struct{ older, younger time.Duration }{
		"borrower": {5 * time.Hour, 5 * time.Hour},
		"entitled": {100 * time.Hour, time.Minute},
	} {
		t.Run(payer, func(t *testing.T) {
			d := cluster(t, "queues: [{name: a, weight: 0}, {name: b, guarantee: {cpu: 1}}, {name: c, guarantee: {cpu: 1}}]", "cpu=4")
			d.Rested = nil
			apps := map[string]model.AppID{"borrower": submit(d, model.AppSpec{Name: "borrower", Queue: "a"}, 2, "cpu=1")}
			d.Wait(c.older)
			apps["entitled"] = submit(d, model.AppSpec{Name: "entitled", Queue: "b"}, 2, "cpu=1")
			d.Wait(c.younger)
			submit(d, model.AppSpec{Name: "claimant", Queue: "c"}, 1, "cpu=1")
			d.Wait(30 * time.Second)
			assert.Equal(t, 1, status(d, apps[payer]).Counts.Preempted)
		})
	}
}

func TestWhatAPlanStartedIsNoVictimUntilTheNextInput(t *testing.T) {
	d := cluster(t, "queues: [{name: a}, {name: b}]", "cpu=4")
	submit(d, model.AppSpec{Name: "first", Queue: "b"}, 1, "cpu=1")
	submit(d, model.AppSpec{Name: "other", Queue: "a"}, 4, "cpu=1")
	low := submit(d, model.AppSpec{Name: "low", Queue: "b"}, 1, "cpu=1")
	submit(d, model.AppSpec{Name: "high", Queue: "b", Priority: new(int32(5))}, 1, "cpu=2")
	d.Wait(10 * time.Minute)
	assert.Equal(t, model.Counts{Running: 1}, status(d, low).Counts)

	require.NoError(t, d.Configure(d.Config()))
	d.Wait(time.Minute)
	assert.Equal(t, model.Counts{Pending: 1, Preempted: 1}, status(d, low).Counts)
}

func TestAGangWhosePartsFitOnlyApartKeepsNobodyFromBeingAdmitted(t *testing.T) {
	d := cluster(t, "queues: [{name: default, maxRunningApps: 1}]", "cpu=8,gpu=4", "cpu=16")
	gang := submit(d, model.AppSpec{
		Name: "gang", Gang: true, Master: &model.Request{Resources: coretest.Size("cpu=1")},
		Requests: []model.Request{{Name: "small"}, {Name: "large", Count: 1, Resources: coretest.Size("cpu=6,gpu=1")}},
	}, 2, "cpu=2,gpu=1")
	next := submit(d, model.AppSpec{Name: "next"}, 1, "cpu=1")
	d.Wait(time.Minute)
	assert.Equal(t, model.CauseNoMatchingNode, status(d, gang).WaitingFor)
	assert.Equal(t, model.Counts{Running: 1}, status(d, next).Counts)
}

func TestAReprieveGivesBackWhatTheWarningCost(t *testing.T) {
	for _, resources := range []string{"cpu=1", "fpga=1"} { // a new name has all derived again
		d := cluster(t, "queues: [{name: a}, {name: b}]", "cpu=4")
		lost := func() (seconds float64) {
			for h := range d.WholeSnapshot().Read().Histories() {
				seconds += h.Lost
			}
			return seconds
		}
		submit(d, model.AppSpec{Name: "old", Queue: "a"}, 4, "cpu=1")
		submit(d, model.AppSpec{Name: "first", Queue: "b"}, 1, "cpu=1")
		d.Wait(10 * time.Minute)
		before := lost()
		second := submit(d, model.AppSpec{Name: "second", Queue: "b"}, 1, "cpu=1")
		d.Wait(d.Config().Preemption.Delay + d.Config().Preemption.Grace/2)
		require.Greater(t, lost(), before+100)

		d.Report(model.NodeSpec{Name: "aside", Pool: "aside", Resources: coretest.Size(resources)})
		require.NoError(t, d.Kill(second, ""))
		assert.InDelta(t, before, lost(), 0.01, resources)
	}
}

func TestAParentIsEntitledOnlyToTheCPUThatThePoolsGPUsCanUse(t *testing.T) {
	d := cluster(t, "queues: [{name: p, queues: [{name: x}, {name: y}]}, {name: b}]", "cpu=16,gpu=2")
	submit(d, model.AppSpec{Name: "x", Queue: "p.x"}, 2, "cpu=2,gpu=1")
	submit(d, model.AppSpec{Name: "y", Queue: "p.y"}, 2, "cpu=2,gpu=1")
	submit(d, model.AppSpec{Name: "b", Queue: "b"}, 8, "cpu=1")
	parent, err := d.QueueStatus("p")
	require.NoError(t, err)
	assert.Equal(t, coretest.Size("cpu=4,gpu=2"), parent.Pools[0].Entitlement)
}

func TestUsersOfALeafThatHoldsNothingGetRoomKeptWithPreemptionOff(t *testing.T) {
	d := cluster(t, "preemption: {scope: \"off\"}\nqueues: [{name: a}, {name: b}]", "cpu=16")
	limited := func(name, queue string, limit time.Duration) model.AppSpec {
		return model.AppSpec{Name: name, User: name, Queue: queue, Requests: []model.Request{{TimeLimit: limit}}}
	}
	submit(d, limited("stream", "a", time.Hour), 100, "cpu=1")
	submit(d, limited("one", "b", 24*time.Hour), 1, "cpu=4")
	submit(d, limited("other", "b", 24*time.Hour), 1, "cpu=4")
	d.Wait(time.Minute)
	assert.Positive(t, d.Cluster().Holds)
}
