package core

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func after(name string, names ...string) model.AppSpec {
	return model.AppSpec{Name: name, DependsOn: names, Requests: tasks(1, "cpu=1")}
}

func (r *rig) finishAll(id model.AppID) {
	for _, row := range r.Containers(id) {
		r.exit(row, model.OutcomeFinished)
	}
	r.step()
}

func TestAnApplicationWaitsForAllItsDependenciesAcrossARestart(t *testing.T) {
	r := newRig(t, "queues: [{name: default}]")
	r.opts.KeepEnded = 1
	r.addNodes("n", 1, "cpu=8")
	a, b := r.submit(after("a")), r.submit(after("b"))
	spec := after("join", "a", "b", "a")
	spec.Requests[0].After = time.Minute
	join := r.submit(spec)
	require.Equal(t, model.CauseDependency, r.status(join).WaitingFor)
	require.Contains(t, r.explain(join), "It waits for a, b to finish.")

	r.finishAll(a)
	r.finishAll(r.submit(after("pushes-a-out")))
	_, err := r.Submit(after("late", "a"))
	require.ErrorIs(t, err, model.ErrNotFound)
	r.submit(after("a")) // another application, though it has the name
	r.restart()
	r.reportAll()
	r.wait(time.Hour)
	require.Contains(t, r.explain(join), "It waits for b to finish.")
	require.Zero(t, r.status(join).Requests[0].Waited)

	r.finishAll(b)
	require.Equal(t, model.CauseAfter, r.status(join).WaitingFor)
	r.wait(time.Minute)
	require.Equal(t, 1, r.status(join).Running)
	require.Equal(t, 1, r.status(r.submit(after("at-once", "b"))).Running)
}

func TestAFailureRunsDownALongChain(t *testing.T) {
	r := newRig(t, "queues: [{name: default}]")
	first := r.submit(after("job-0"))
	const length = 5000
	for i := 1; i < length; i++ {
		row, err := r.Submit(after(fmt.Sprint("job-", i), fmt.Sprint("job-", i-1)))
		require.NoError(t, err)
		r.Activate(row.ID)
	}
	require.NoError(t, r.Kill(first, ""))
	r.step()
	require.Equal(t, length-1, r.Cluster().FailedApps)
	require.Equal(t, "it depends on job-0, which was killed", r.status(first+1).Message)
	require.Equal(t, "it depends on job-1, which failed", r.status(r.submit(after("late", "job-1"))).Message)

	forecast, err := r.rehearsal().Submit(after("dry", "job-1"))
	require.NoError(t, err)
	require.Equal(t, []string{"It would fail at once: it depends on job-1, which failed."}, forecast.Notes)
}

func TestADormantDependentFailsOnlyOnceItIsDurable(t *testing.T) {
	r := newRig(t, "queues: [{name: default}]")
	first := r.submit(after("first"))
	kept, err := r.Submit(after("kept", "first"))
	require.NoError(t, err)
	unwritten, err := r.Submit(after("unwritten", "first"))
	require.NoError(t, err)
	require.NoError(t, r.Kill(first, ""))
	r.Activate(kept.ID)
	r.Discard(unwritten.ID)
	r.step()
	require.Equal(t, model.AppFailed, r.status(kept.ID).State)
	_, err = r.App("unwritten")
	require.ErrorIs(t, err, model.ErrNotFound)
}

func TestDependenciesThatCannotBeMet(t *testing.T) {
	r := newRig(t, "queues: [{name: default}]")
	_, err := r.Submit(after("self", "self"))
	require.ErrorIs(t, err, model.ErrNotFound)
	_, err = r.Submit(after("many", make([]string, model.MaxDependencies+1)...))
	require.ErrorIs(t, err, model.ErrInvalid)

	unwritten, err := r.Submit(after("unwritten"))
	require.NoError(t, err)
	orphan, err := r.Submit(after("orphan", "unwritten"))
	require.NoError(t, err)
	r.Discard(unwritten.ID)
	r.restart() // before the orphan is activated
	r.step()
	require.Equal(t, model.AppFailed, r.status(orphan.ID).State)
}
