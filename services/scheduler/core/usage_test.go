package core

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const day = 24 * time.Hour

// journaled returns a rig that keeps usage, on the first of a month.
func journaled(t *testing.T, yaml string) *rig {
	r := newRig(t, yaml)
	r.Core = New(r.Config(), Options{Epoch: 1}, model.TimeOf(time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)))
	return r
}

func cpuOf(w model.Work) float64 {
	for _, a := range w {
		if a.Name == "cpu" {
			return a.Value
		}
	}
	return 0
}

// CPUBy sums the cpu-seconds used and lost by a key.
func (c *Core) CPUBy(key func(*model.Usage) string) (used, lost map[string]float64) {
	used, lost = map[string]float64{}, map[string]float64{}
	snapshot, _ := c.UsageSnapshot()
	for row := range snapshot.Read().Usage(0) {
		used[key(row)] += cpuOf(row.Used)
		lost[key(row)] += cpuOf(row.Lost)
	}
	return used, lost
}

func (r *rig) usedByA() float64 {
	used, _ := r.CPUBy(func(u *model.Usage) string { return u.Queue })
	return used["root.a"]
}

// pass moves the clock on in one step.
func (r *rig) pass(d time.Duration) {
	r.Advance(r.state.Now.Add(d))
	r.step()
}

// outage restarts the core after a time.
func (r *rig) outage(d time.Duration) {
	r.collect()
	r.Core = New(r.Config(), r.opts, r.state.Now.Add(d))
	r.restart()
}

func TestWhatRanWhileNobodyLedIsCountedOnce(t *testing.T) {
	r := journaled(t, "queues: [{name: a}]")
	r.addNodes("n", 2, "cpu=2")
	id := r.run("etl", "root.a", 2, "cpu=2")
	began := r.state.Now
	r.wait(90 * time.Second)
	r.Save()
	r.outage(110 * time.Second)

	done := r.containersByID()[0]
	exit := exitOf(done, model.OutcomeFinished)
	exit.Ran = model.Period{From: began, To: began.Add(150 * time.Second)}
	delete(r.running, done.ID)
	r.report(r.journal.nodes[done.Node].NodeSpec, exit)
	r.report(r.journal.nodes[done.Node].NodeSpec, exit) // its agent has connected again
	r.reportAll()
	r.wait(100 * time.Second)
	assert.InDelta(t, 2*(150+300), r.usedByA(), 1e-6)
	assert.Equal(t, model.Use{Ran: 150 + 300, Exited: 1}, r.status(id).Requests[0].Use)
}

func TestARestartDuringRecoveryLosesNothing(t *testing.T) {
	r := journaled(t, "queues: [{name: a}]")
	r.addNodes("n", 2, "cpu=1")
	id := r.run("etl", "root.a", 2, "cpu=1")
	r.wait(70 * time.Second)
	r.outage(40 * time.Second)
	r.report(r.journal.nodes["n-0"].NodeSpec)
	r.wait(20 * time.Second)
	r.Save()
	r.outage(70 * time.Second)
	r.reportAll()
	assert.InDelta(t, 2*200, r.usedByA(), 1e-6)
	assert.InDelta(t, 2*200, r.status(id).Requests[0].Use.Ran, 1e-6)
}

func TestACrashLosesAtMostAMinuteOfWhatHasGone(t *testing.T) {
	r := journaled(t, "queues: [{name: a}]")
	r.addNodes("n", 1, "cpu=1")
	id := r.run("etl", "root.a", 1, "cpu=1")
	r.wait(10*time.Minute + 59*time.Second)
	r.outage(time.Hour)
	clear(r.running) // the node went down too
	r.reportAll()
	assert.InDelta(t, 600, r.usedByA(), 1e-6)
	assert.InDelta(t, 600, r.status(id).Requests[0].Use.Ran, 1e-6)
}

func TestUsageCountsWhatAContainerHoldsOnceItsRequestIsRoundedUp(t *testing.T) {
	const queues = "preemption: {grace: 10s}\nqueues: [{name: a}, {name: b}]"
	r := journaled(t, "devices: []\n"+queues)
	r.addNodes("n", 1, "cpu=8,gpu=6")
	id := r.run("old", "a", 3, "cpu=1,gpu=1250m")
	var used, lost model.Work
	// after lets time pass, in which the containers hold so much.
	after := func(pass func(time.Duration), d time.Duration, held string) {
		pass(d)
		used.Hold(size(held), d.Seconds())
	}
	requireUsage := func() {
		t.Helper()
		var gotUsed, gotLost model.Work
		snapshot, _ := r.UsageSnapshot()
		for row := range snapshot.Read().Usage(0) {
			gotUsed.Add(row.Used, 1)
			gotLost.Add(row.Lost, 1)
		}
		require.Equal(t, used, gotUsed)
		require.Equal(t, lost, gotLost)
	}
	after(r.wait, 20*time.Second, "cpu=3,gpu=3750m")
	require.NoError(t, r.Configure(parse(t, queues)))
	after(r.wait, 70*time.Second, "cpu=3,gpu=3750m")
	requireUsage()

	after(r.outage, 100*time.Second, "cpu=2,gpu=2500m")
	done := r.containersByID()[2] // half way through the outage
	exit := exitOf(done, model.OutcomeFinished)
	exit.Ran, exit.Held = model.Period{From: done.Started, To: done.Started.Add(140 * time.Second)}, done.Resources
	used.Hold(size("cpu=1,gpu=1250m"), 50)
	delete(r.running, done.ID)
	r.report(r.journal.nodes[done.Node].NodeSpec, exit)
	after(r.wait, 5*time.Second, "cpu=2,gpu=2500m")
	r.update(id, Update{Queue: "root.b"})
	after(r.wait, 5*time.Second, "cpu=2,gpu=2500m")
	requireUsage()

	_, err := r.Preempt(Preemption{Containers: []model.ContainerID{r.containersByID()[0].ID}})
	require.NoError(t, err)
	after(r.wait, 10*time.Second, "cpu=2,gpu=2500m")
	lost.Hold(size("cpu=1,gpu=1250m"), 210)
	after(r.wait, 8*time.Second, "cpu=2,gpu=3250m") // its task has started again, at the new size
	requireUsage()

	r.exit(r.containersByID()[0], model.OutcomeFinished)
	after(r.wait, 4*time.Second, "cpu=1,gpu=2")
	r.exit(r.containersByID()[0], model.OutcomeFinished)
	r.wait(time.Minute)
	requireUsage()
}

func TestOldUsageIsMergedAndThenDropped(t *testing.T) {
	r := journaled(t, "queues: [{name: a}]")
	r.addNodes("n", 1, "cpu=1")
	r.run("service", "root.a", 1, "cpu=1")
	for range 500 * 3 {
		r.pass(8 * time.Hour)
		require.LessOrEqual(t, len(r.journal.usage), 130)
	}
	// It is now 14 July 2026.
	used, _ := r.CPUBy(func(u *model.Usage) string { return u.From.Wall().Format("2006-01") })
	assert.NotContains(t, used, "2025-05")
	assert.InDelta(t, (30 * day).Seconds(), used["2025-06"], 1e-3)
	assert.InDelta(t, (28 * day).Seconds(), used["2026-02"], 1e-3)
	assert.InDelta(t, (13 * day).Seconds(), used["2026-07"], 1e-3)
	lengths, _ := r.CPUBy(func(u *model.Usage) string { return min(u.To.Sub(u.From), 28*day).String() })
	assert.InDelta(t, day.Seconds(), lengths["1h0m0s"], 1e-3)
	assert.InDelta(t, ((30 + 12) * day).Seconds(), lengths["24h0m0s"], 1e-3)

	before := r.usedByA()
	r.restart()
	r.reportAll()
	assert.InDelta(t, before, r.usedByA(), 1e-3)
}

func TestInventedNamesFillNeitherTheJournalNorTheRowsOfOthers(t *testing.T) {
	r := journaled(t, "queues: [{name: a}, {name: b}, {name: home, template: {}}]")
	r.addNodes("n", 1, "cpu=10000")
	submit := func(queue, user string) {
		row, err := r.Submit(model.AppSpec{Queue: queue, User: user, Requests: tasks(1, "cpu=1")})
		require.NoError(t, err)
		r.Activate(row.ID)
	}
	submit("root.b", "ada") // the first to start is the last to be booked
	const more = 50
	for i := range model.MaxUsagePerQueue + more {
		submit("root.a", fmt.Sprint("user", i))
	}
	for i := range model.MaxUsagePerUser + more {
		submit(fmt.Sprint("root.home.q", i), "eve")
	}
	r.step()
	r.pass(time.Minute)
	assert.Len(t, r.journal.usage, 1+(model.MaxUsagePerQueue+1)+(model.MaxUsagePerUser+1))
	used, _ := r.CPUBy(func(u *model.Usage) string { return u.User })
	assert.Equal(t, []float64{60, 60 * more, 60 * (model.MaxUsagePerUser + more)}, []float64{used["ada"], used[""], used["eve"]})
	assert.InDelta(t, 60*(model.MaxUsagePerQueue+more), r.usedByA(), 1e-6)
}
