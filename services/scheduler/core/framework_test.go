package core

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func TestAVerdictCountsOnceAndOutlastsTheLeader(t *testing.T) {
	r := newRig(t, "queues: [{name: default}]")
	r.addNodes("n", 1, "cpu=8")
	id := r.submit(model.AppSpec{Open: true, MaxRetries: new(1), Requests: tasks(2, "cpu=1")})
	rows := r.Containers(id)
	verdicts := []Judgement{{rows[0].ID, model.VerdictSucceeded}, {rows[1].ID, model.VerdictFailed}}
	for range 2 {
		require.NoError(t, r.Allocate(id, nil, nil, verdicts...))
	}
	r.journal.apply(r.Flush().Durable) // and the agent hears nothing
	r.restart()
	r.reportAll()
	require.NoError(t, r.Allocate(id, nil, nil, verdicts...))
	r.step()
	status := r.status(id)
	require.Equal(t, model.Counts{Pending: 1, Finished: 1}, status.Counts)
	require.Equal(t, model.CauseBackoff, status.WaitingFor)
	require.Equal(t, map[int]int{1: 1}, status.Progress[0].Failures.Map())

	r.wait(time.Second)
	require.NoError(t, r.Allocate(id, nil, nil, Judgement{r.Containers(id)[0].ID, model.VerdictFailed}))
	r.step()
	require.Equal(t, "task 1 of tasks failed 2 times", r.status(id).Message)
}

func TestAMemberThatSucceedsLeavesItsGangRunning(t *testing.T) {
	r := newRig(t, "queues: [{name: default}]")
	r.addNodes("n", 1, "cpu=8")
	id := r.submit(model.AppSpec{Open: true, Requests: []model.Request{{Count: 3, Gang: true, Resources: size("cpu=1")}}})
	other := r.submit(model.AppSpec{Open: true, Requests: tasks(1, "cpu=1")})
	rows := r.Containers(id)
	require.NoError(t, r.Allocate(other, nil, nil, Judgement{rows[1].ID, model.VerdictFailed}), "which is not its own")
	require.NoError(t, r.Allocate(id, nil, nil, Judgement{rows[0].ID, model.VerdictSucceeded}))
	r.step()
	require.Equal(t, rows[1:], r.Containers(id))
	require.Equal(t, model.OutcomeFinished, r.events[len(r.events)-1].Outcome)
	require.Equal(t, model.Counts{Running: 2, Finished: 1}, r.status(id).Counts)
}

func TestALeaseRunsOutUnlessItIsRenewed(t *testing.T) {
	r := newRig(t, "queues: [{name: default}]")
	r.addNodes("n", 1, "cpu=8")
	id := r.submit(model.AppSpec{Open: true, Lease: time.Minute, Requests: tasks(2, "cpu=1")})
	r.wait(59 * time.Second)
	require.NoError(t, r.Allocate(id, nil, nil))
	r.wait(59 * time.Second)
	r.restart()
	r.reportAll()
	r.wait(59 * time.Second)
	r.addNodes("g", 1, "gpu=1") // a new resource has everything derived again
	require.Equal(t, 2, r.status(id).Running)
	r.wait(time.Second)
	require.Equal(t, "its framework did not renew its lease of 1m0s", r.status(id).Message)
	require.Zero(t, r.Cluster().Running)

	for _, spec := range []model.AppSpec{{Lease: time.Minute, Requests: tasks(1, "cpu=1")}, {Open: true, Lease: time.Millisecond}} {
		_, err := r.Submit(spec)
		require.ErrorIs(t, err, model.ErrInvalid)
	}
}

func TestALeaseWaitsForTheMaster(t *testing.T) {
	r := newRig(t, "queues: [{name: default}]")
	id := r.submit(model.AppSpec{Open: true, Lease: time.Minute, Master: &model.Request{Resources: size("cpu=1")}})
	r.wait(time.Hour)
	r.addNodes("n", 1, "cpu=8")
	r.wait(59 * time.Second)
	require.Equal(t, model.AppRunning, r.status(id).State)
	r.wait(time.Second)
	require.Equal(t, model.AppFailed, r.status(id).State)
}
