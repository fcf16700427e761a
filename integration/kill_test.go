package integration

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/testkit/etcdtest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

var rounds = flag.Int("rounds", 6, "rounds of kill -9 in TestKillsUnderLoad; on etcd, where each waits out a lease, a third as many")

const (
	// The grace outlasts the test, so that a kill is certain to fall inside it.
	killQueues = `
preemption: {delay: 0s, grace: 1h}
queues: [{name: load}, {name: borrower}, {name: owner, guarantee: {gpu: 2}}]
`
	tasksPerApp = 20
	maxLoadApps = 50_000
)

func oneRequest(name, queue, resource string, count int32) *heddlev1.ApplicationSpec {
	return &heddlev1.ApplicationSpec{Name: name, Queue: queue, Requests: []*heddlev1.Request{{Count: count, Resources: map[string]string{resource: "1"}}}}
}

func submit(t *testing.T, c *client.Client, spec *heddlev1.ApplicationSpec) {
	t.Helper()
	_, err := c.Submit(t.Context(), spec)
	require.NoError(t, err)
}

func TestKillsUnderLoad(t *testing.T) {
	t.Parallel()
	flags := []string{"--config", harness.File(t, "queues.yaml", killQueues), "--keep-ended", fmt.Sprint(2 * maxLoadApps)}
	t.Run("bbolt", func(t *testing.T) {
		t.Parallel()
		killUnderLoad(t, *rounds, harness.Serve(t, flags...))
	})
	t.Run("etcd", func(t *testing.T) {
		t.Parallel()
		flags := append([]string{"--etcd", etcdtest.Start(t).URL}, flags...)
		killUnderLoad(t, max(2, *rounds/3), harness.Serve(t, flags...), harness.Serve(t, flags...))
	})
}

func killUnderLoad(t *testing.T, rounds int, schedulers ...*harness.Scheduler) {
	addr := addressesOf(schedulers)
	c := harness.Client(t, addr)
	steady := witness(t, addr, "--name steady --resources gpu=4")
	agents := []*harness.Process{witness(t, addr, "--name a --nodes 4 --resources cpu=8"), witness(t, addr, "--name b --nodes 4 --resources cpu=8")}
	awaitNodes(t, c, 9)
	submit(t, c, oneRequest("borrower", "root.borrower", "gpu", 4))
	awaitLogged(t, steady, "container started", 4)
	borrowed := heldBy(t, c, "borrower")

	l := startLoad(t, c)
	killLeader := func() { leaderOf(t, schedulers).Restart() }
	random := rand.New(rand.NewPCG(1, 2))
	for round := range rounds {
		l.awaitProgress(t, 1+random.Int64N(20))
		switch {
		case round == 0:
			killInAGracePeriod(t, c, steady, killLeader)
		case round%3 == 1:
			agents[random.IntN(2)].Restart()
		case round%6 == 5:
			agents[random.IntN(2)].Restart()
			killLeader()
		default:
			killLeader()
		}
	}
	l.awaitProgress(t, 10)
	l.stop()

	killLeader() // What is checked has then come from the journal.
	awaitNodes(t, c, 9)
	assert.Equal(t, borrowed, heldBy(t, c, "borrower"), "containers on the agent that was never killed")
	_, err := c.App("borrower").Kill(t.Context(), "")
	require.NoError(t, err)
	awaitIdle(t, c)
	awaitLogged(t, steady, "container started", 4)
	log := agents[0].Log() + agents[1].Log()
	assert.NotContains(t, log, "container refused", "a node was overfilled")
	finished := l.check(t, c)
	assert.GreaterOrEqual(t, strings.Count(log, "container finished"), finished, "tasks count as finished that never did")
	t.Logf("%d rounds, %d applications, %d tasks finished, %d started", rounds, l.submitted.Load(), finished, strings.Count(log, "container started"))
}

func killInAGracePeriod(t *testing.T, c *client.Client, agent *harness.Process, kill func()) {
	const warned = heddlev1.ContainerState_CONTAINER_STATE_WARNED
	gang := oneRequest("owner", "root.owner", "gpu", 2)
	gang.Requests[0].Gang = true
	submit(t, c, gang)
	awaitLogged(t, agent, "containers warned", 1)
	victims := heldBy(t, c, "borrower", warned)
	require.Len(t, victims, 2)

	kill()
	harness.Eventually(t, func(check *assert.CollectT) {
		app, err := c.App("owner").Get(t.Context())
		require.NoError(check, err)
		assert.Equal(check, heddlev1.WaitCause_WAIT_CAUSE_PREEMPTION, app.WaitingFor)
	})
	assert.Equal(t, victims, heldBy(t, c, "borrower", warned), "the new leader chose other victims")
	_, err := c.App("owner").Kill(t.Context(), "")
	require.NoError(t, err)
	harness.Eventually(t, func(check *assert.CollectT) { assert.Empty(check, heldBy(t, c, "borrower", warned)) })
}

func awaitIdle(t *testing.T, c *client.Client) {
	t.Helper()
	harness.Eventually(t, func(check *assert.CollectT) {
		for queue, err := range c.Queues(t.Context(), nil) {
			require.NoError(check, err)
			assert.Zero(check, queue.Running+queue.Pending+queue.RunningApplications+queue.WaitingApplications, queue.Path)
			assert.Empty(check, queue.Used, queue.Path)
		}
		for node, err := range c.Nodes(t.Context(), nil) {
			require.NoError(check, err)
			assert.Empty(check, node.Used, node.Name)
		}
	})
}

// load submits short applications, kills some, and notes what was acknowledged.
type load struct {
	submitted, ended atomic.Int64
	stopping         atomic.Bool
	workers          sync.WaitGroup
	// acknowledged has, by name, each application's id and the state that it must end in.
	acknowledged sync.Map
}

type promise struct {
	id    string
	state heddlev1.ApplicationState
}

func startLoad(t *testing.T, c *client.Client) *load {
	l := &load{}
	for range 8 {
		l.workers.Go(func() {
			for !l.stopping.Load() && l.submitted.Load() < maxLoadApps {
				if !assert.NoError(t, l.runOne(t.Context(), c, l.submitted.Add(1))) {
					return
				}
			}
		})
	}
	t.Cleanup(l.stop)
	return l
}

func (l *load) runOne(ctx context.Context, c *client.Client, number int64) error {
	ctx, cancel := context.WithTimeout(ctx, harness.Patience)
	defer cancel()
	spec := oneRequest(fmt.Sprint("load-", number), "root.load", "cpu", tasksPerApp)
	spec.Requests[0].Fake = &heddlev1.FakeContainer{Duration: durationpb.New(time.Duration(5+number%40) * time.Millisecond)}
	app, err := c.Submit(ctx, spec)
	if err != nil {
		return err
	}
	var ended *heddlev1.Application
	if number%5 == 0 {
		ended, err = app.Kill(ctx, "")
	} else {
		ended, err = app.Wait(ctx)
	}
	l.acknowledged.Store(spec.Name, promise{app.ID, ended.GetState()})
	l.ended.Add(1)
	return err
}

func (l *load) awaitProgress(t *testing.T, apps int64) {
	t.Helper()
	target := l.ended.Load() + apps
	require.Eventually(t, func() bool { return l.ended.Load() >= target }, harness.Patience, time.Millisecond, "the load has stalled")
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.workers.Wait()
}

// check compares the cluster with what was acknowledged, and returns the number of finished tasks.
func (l *load) check(t *testing.T, c *client.Client) (finished int) {
	apps, err := client.Collect(c.Applications(t.Context(), &heddlev1.ListApplicationsRequest{Queue: "root.load"}))
	require.NoError(t, err)
	require.EqualValues(t, l.submitted.Load(), len(apps), "each was submitted once")
	for _, app := range apps {
		promised, _ := l.acknowledged.Load(app.Name)
		assert.Equal(t, promised, promise{app.Id, app.State}, app.Name)
		if app.State == heddlev1.ApplicationState_APPLICATION_STATE_FINISHED {
			assert.EqualValues(t, tasksPerApp, app.Finished, app.Name)
		}
		finished += int(app.Finished)
	}
	return finished
}
