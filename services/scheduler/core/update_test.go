package core

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func (r *rig) update(id model.AppID, u Update) {
	r.t.Helper()
	require.NoError(r.t, r.Update(id, u))
	r.step()
}

func (r *rig) runningIn(path string) int {
	status, err := r.QueueStatus(path)
	require.NoError(r.t, err)
	require.EqualValues(r.t, 1000*status.Running, status.Used.Get("cpu"))
	return status.Running
}

func TestAMoveTakesUsageAlongAndOutlastsARestart(t *testing.T) {
	r := newRig(t, "queues: [{name: a, max: {cpu: 4}}, {name: dyn, template: {max: {cpu: 6}}}]")
	r.addNodes("n", 1, "cpu=16")
	mover, next := r.run("mover", "a", 8, "cpu=1"), r.run("next", "a", 4, "cpu=1")
	r.update(mover, Update{Queue: "root.dyn.x"})
	for range 2 {
		require.Equal(t, []int{4, 6, 10}, []int{r.runningIn("a"), r.runningIn("dyn.x"), r.runningIn("root")})
		require.Equal(t, 4, r.status(next).Running)
		for _, row := range r.Containers(mover) {
			require.Equal(t, "root.dyn.x", row.Queue)
		}
		r.restart()
		r.reportAll()
		r.update(mover, Update{Queue: "root.dyn.x"})
	}
	require.Zero(t, r.count(model.EventRelease))
}

func TestAnUpdateHasTheRightsAndLimitsOfASubmission(t *testing.T) {
	r := newRig(t, `
submit: {users: []}
queues:
  - {name: from, maxPriority: 5, submit: {users: [ann]}}
  - {name: private, submit: {users: [bob]}}
  - name: open
    submit: {users: [ann]}
    queues:
      - {name: free}
      - {name: stopped, stopped: true}
      - {name: humble, maxPriority: 1}
      - {name: brief, maxTimeLimit: 1h}
      - {name: mortal, maxLifetime: 1m}
      - {name: small, max: {cpu: 3}}
      - {name: fine, maxContainer: {cpu: 500m}}
      - {name: capped, guarantee: {cpu: 2}, userLimitFactor: 1}
      - {name: single, maxRunningApps: 1}
      - {name: dyn, template: {max: {cpu: 2}}}
`)
	r.addNodes("n", 1, "cpu=16")
	r.submit(model.AppSpec{User: "ann", Queue: "root.open.single", Requests: tasks(1, "cpu=1")})
	id := r.submit(model.AppSpec{Name: "job", User: "ann", Queue: "from", Priority: new(int32(3)), Requests: tasks(4, "cpu=1")})
	r.wait(time.Minute)
	for want, update := range map[string]Update{
		"above the maxPriority of root.from":                   {Priority: new(int32(6))},
		"user ann may not submit to root.private":              {Queue: "root.private"},
		"user boss may not submit to root.open.free":           {Queue: "root.open.free", By: "boss"},
		"root.open.stopped is stopped":                         {Queue: "root.open.stopped"},
		"above the maxPriority of root.open.humble":            {Queue: "root.open.humble"},
		"runs with no time limit":                              {Queue: "root.open.brief"},
		"older than the lifetime of 1m0s":                      {Queue: "root.open.mortal"},
		"holds 4 cpu, and root.open.small has room for 3 more": {Queue: "root.open.small"},
		"may have at most 0.5":                                 {Queue: "root.open.fine"},
		"user ann in root.open.capped has room for 2 more":     {Queue: "root.open.capped"},
		"its limit of 1 running application":                   {Queue: "root.open.single"},
		"root.open.dyn.x has room for 2 more":                  {Queue: "root.open.dyn.x"},
		"root.nowhere":                                         {Queue: "root.nowhere"},
	} {
		update.Held = new(true)
		require.ErrorContains(t, r.Update(id, update), want)
		require.Equal(t, model.Output{}, r.Flush(), want)
		require.NoError(t, r.Check())
	}
	r.update(id, Update{Queue: "root.open.humble", Priority: new(int32(1)), By: "ann"})

	waiting := r.submit(model.AppSpec{User: "ann", Queue: "from", DependsOn: []string{"job"}, Requests: tasks(1, "cpu=1")})
	r.update(waiting, Update{Queue: "root.open.brief"})
	r.finishAll(id)
	require.Equal(t, time.Hour, r.Containers(waiting)[0].TimeLimit)
	require.ErrorIs(t, r.Update(id, Update{Held: new(true)}), model.ErrConflict)
}

func TestPlacementRulesBindAMove(t *testing.T) {
	r := newRig(t, "placement: [{queue: root.a}]\nqueues: [{name: a}, {name: b}]")
	require.ErrorIs(t, r.Update(r.run("job", "", 1, "cpu=1"), Update{Queue: "root.b"}), model.ErrDenied)
}

func TestAMoveIsNoEscapeFromAWarning(t *testing.T) {
	r := newRig(t, "preemption: {delay: 0s}\nqueues: [{name: a}, {name: b}, {name: owed, guarantee: 100%}]")
	r.addNodes("n", 1, "cpu=4")
	borrower, owed := r.run("borrower", "a", 4, "cpu=1"), r.run("owed", "owed", 4, "cpu=1")
	r.wait(10 * time.Second)
	r.update(borrower, Update{Queue: "b"})
	r.wait(5 * time.Second)
	require.Equal(t, 4, r.status(owed).Running)
	require.Zero(t, r.count(model.EventReprieve))
}

func TestPriorityAndHoldChangeWhoIsNext(t *testing.T) {
	r := newRig(t, "preemption: {scope: \"off\"}\nqueues: [{name: default, maxRunningApps: 1}]")
	r.addNodes("n", 1, "cpu=1")
	first, second, third := r.run("first", "", 2, "cpu=1"), r.run("second", "", 1, "cpu=1"), r.run("third", "", 1, "cpu=1")
	r.update(third, Update{Priority: new(int32(1))})
	r.update(first, Update{Held: new(true)})
	r.restart()
	r.reportAll()
	require.Equal(t, 1, r.status(first).Running)
	r.finishAll(first)
	require.Equal(t, model.CauseHeld, r.status(first).WaitingFor)
	require.Equal(t, 1, r.status(third).Running, "the held one has given up its place")
	r.update(first, Update{Held: new(false)})
	r.finishAll(third)
	require.Equal(t, []int{1, 0}, []int{r.status(first).Running, r.status(second).Running})
}

func TestAHoldReprievesItsVictims(t *testing.T) {
	r := newRig(t, "preemption: {delay: 0s}\nqueues: [{name: a}, {name: owed, guarantee: 100%}]")
	r.addNodes("n", 1, "cpu=4")
	borrower := r.run("borrower", "a", 4, "cpu=1")
	r.update(r.run("owed", "owed", 4, "cpu=1"), Update{Held: new(true)})
	r.wait(time.Hour)
	require.Equal(t, 4, r.count(model.EventReprieve))
	require.Equal(t, model.Counts{Running: 4}, r.status(borrower).Counts)
}

func TestAPriorityWinsVictimsOnlyWhileItLasts(t *testing.T) {
	r := newRig(t, "preemption: {delay: 0s}\nqueues: [{name: default}]")
	r.addNodes("n", 1, "cpu=1")
	first, second := r.run("first", "", 1, "cpu=1"), r.run("second", "", 1, "cpu=1")
	r.update(second, Update{Priority: new(int32(1))})
	require.Equal(t, map[string]int{"first:priority": 1}, r.victims())
	r.update(second, Update{Priority: new(int32(0))})
	r.wait(time.Hour)
	require.Equal(t, model.Counts{Running: 1}, r.status(first).Counts)
}
