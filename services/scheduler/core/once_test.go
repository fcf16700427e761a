package core

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// onceRig has two nodes of one cpu, and a leader whose launches wait for the journal.
func onceRig(t *testing.T) *rig {
	r := newRig(t, "queues: [{name: default}]")
	r.restart()
	r.addNodes("n", 2, "cpu=1")
	r.step()
	return r
}

func once(count int, gang bool) model.AppSpec {
	return model.AppSpec{Name: "pay", AtMostOnce: true, Gang: gang, Requests: tasks(count, "cpu=1")}
}

func TestNoMishapStartsATaskTwice(t *testing.T) {
	for name, mishap := range map[string]func(*rig, *model.Container){
		"failure":   func(r *rig, c *model.Container) { r.exit(c, model.OutcomeFailed) },
		"lost node": func(r *rig, c *model.Container) { require.NoError(r.t, r.RemoveNode(c.Node)) },
		"preemption": func(r *rig, c *model.Container) {
			_, err := r.Preempt(Preemption{Containers: []model.ContainerID{c.ID}})
			require.NoError(r.t, err)
		},
		"restarted agent": func(r *rig, c *model.Container) {
			delete(r.running, c.ID)
			r.reportAll()
		},
		"lost with the leader": func(r *rig, c *model.Container) {
			delete(r.running, c.ID)
			r.restart()
			r.reportAll()
		},
		"node silent after a restart": func(r *rig, _ *model.Container) { r.restart() },
	} {
		for _, gang := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				r := onceRig(t)
				id := r.submit(once(2, gang))
				mishap(r, r.Containers(id)[0])
				r.wait(5 * time.Minute)
				require.Equal(t, model.AppFailed, r.status(id).State)
				require.Contains(t, r.status(id).Message, "may not run twice")
				require.Equal(t, 2, r.count(model.EventAllocate))
			})
		}
	}
}

func TestALaunchWaitsForTheJournal(t *testing.T) {
	r := onceRig(t)
	row, err := r.Submit(once(3, false))
	require.NoError(t, err)
	r.Activate(row.ID)
	r.collect()
	r.Schedule(100)
	out := r.Flush()
	require.Empty(t, out.Orders)
	require.Len(t, out.Withheld, 2)
	r.reportAll()
	require.Equal(t, 2, r.status(row.ID).Running, "an inventory cannot have them yet")

	r.restart() // with nothing of that written, and so nothing launched
	r.reportAll()
	r.step()
	r.restart()
	r.reportAll()
	r.finishAll(row.ID)
	r.finishAll(row.ID)
	require.Equal(t, model.AppFinished, r.status(row.ID).State)
}

func TestAContainerThatIsStoppedBeforeItsLaunchNeverStarts(t *testing.T) {
	r := onceRig(t)
	row, err := r.Submit(once(2, false))
	require.NoError(t, err)
	r.Activate(row.ID)
	r.Schedule(100)
	require.NoError(t, r.Kill(row.ID, ""))
	r.Launch(r.Flush().Withheld)
	require.Empty(t, r.Flush().Orders)
	require.Zero(t, r.Cluster().Running)
}

func TestAGangThatRunsOnceFinishesDuringRecovery(t *testing.T) {
	r := onceRig(t)
	id := r.submit(once(2, true))
	first := r.Containers(id)[0]
	r.restart()
	r.report(r.journal.nodes[first.Node].NodeSpec)
	r.exit(first, model.OutcomeFinished)
	r.reportAll()
	r.finishAll(id)
	require.Equal(t, model.AppFinished, r.status(id).State)
}

func TestOnlyARefusedContainerIsTriedAgain(t *testing.T) {
	r := onceRig(t)
	spec := once(1, false)
	spec.Master = &model.Request{Resources: size("cpu=1")}
	id := r.submit(spec)
	r.exit(r.Containers(id)[1], model.OutcomeRefused)
	r.wait(time.Second)
	require.Equal(t, 2, r.status(id).Running)
	r.exit(r.Containers(id)[0], model.OutcomeFinished)
	require.Equal(t, "its master ended as finished, and may not run twice", r.status(id).Message)

	for _, spec := range []model.AppSpec{{AtMostOnce: true, Open: true}, {AtMostOnce: true, MaxRetries: new(1), Requests: tasks(1, "cpu=1")}} {
		_, err := r.Submit(spec)
		require.ErrorIs(t, err, model.ErrInvalid)
	}
}
