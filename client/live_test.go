package client_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	"github.com/heddle-sched/heddle/internal/testkit/schedulertest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/auth"
)

func workers(count int32) *heddlev1.Request {
	return &heddlev1.Request{Count: count, Resources: map[string]string{"cpu": "1"}}
}

func spec(name string, requests ...*heddlev1.Request) *heddlev1.ApplicationSpec {
	return &heddlev1.ApplicationSpec{Name: name, Requests: requests}
}

// must returns a function that fails the test on an error: must(call())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}

func awaitRunning(t *testing.T, app client.App, count int32) {
	for status, err := range app.Progress(t.Context()) {
		require.NoError(t, err)
		if status.GetRunning() == count {
			return
		}
	}
	t.Fatal("the application ended")
}

func TestEveryCallOnARealScheduler(t *testing.T) {
	clustertest.Start(t)
	c, ctx := connect(t, client.Options{}), t.Context()

	const yaml = "preemption: {grace: 1h}\nqueues: [{name: default}, {name: ml}]"
	must(c.DryApplyConfig(ctx, yaml))(t)
	assert.NotContains(t, must(c.Config(ctx))(t), "name: ml")
	_, version, err := c.VersionedConfig(ctx)
	require.NoError(t, err)
	require.NoError(t, c.ApplyConfig(ctx, "queues: [{name: other}]"))
	_, err = c.ReplaceConfig(ctx, version, yaml)
	assert.ErrorIs(t, err, client.ErrConflict)
	_, version, err = c.VersionedConfig(ctx)
	require.NoError(t, err)
	assert.NotEqual(t, version, must(c.ReplaceConfig(ctx, version, yaml))(t))
	assert.Contains(t, must(c.Config(ctx))(t), "name: ml")
	assert.Len(t, must(client.Collect(c.Queues(ctx, &heddlev1.ListQueuesRequest{PageSize: 1})))(t), 3)

	assert.EqualValues(t, 8, must(c.DrySubmit(ctx, spec("big", workers(10))))(t).GetForecast().GetStartCount())
	app := must(c.Submit(ctx, spec("big", workers(10))))(t)
	_, err = c.Submit(ctx, spec("big", workers(1)))
	assert.ErrorIs(t, err, client.ErrExists)
	awaitRunning(t, app, 8)
	assert.EqualValues(t, 2, must(c.AppByID(app.ID).Get(ctx))(t).GetPending())
	assert.EqualValues(t, 10, must(app.Spec(ctx))(t).GetRequests()[0].GetCount())
	assert.EqualValues(t, 2, must(app.Explain(ctx))(t).GetWaits()[0].GetWaiting())
	assert.Len(t, must(client.Collect(c.Applications(ctx, nil)))(t), 1)
	assert.EqualValues(t, 8, must(c.Cluster(ctx))(t).GetRunning())
	assert.EqualValues(t, 8, must(c.Queue(ctx, "root.default"))(t).GetRunning())

	containers := must(client.Collect(c.Containers(ctx, &heddlev1.ListContainersRequest{PageSize: 3})))(t)
	require.Len(t, containers, 8)
	must(c.Preempt(ctx, &heddlev1.PreemptRequest{Containers: []string{containers[0].GetId()}}))(t)
	assert.NotNil(t, must(c.Container(ctx, containers[0].GetId()))(t).GetWarning())
	warnings := &heddlev1.EventFilter{Types: []heddlev1.EventType{heddlev1.EventType_EVENT_TYPE_PREEMPT}}
	assert.Len(t, must(c.Events(ctx, warnings, 0))(t).GetEvents(), 1)

	assert.Len(t, must(client.Collect(c.Nodes(ctx, nil)))(t), 2)
	must(c.Drain(ctx, "n-1", false))(t)
	assert.True(t, must(c.Node(ctx, "n-1"))(t).GetDraining())
	assert.False(t, must(c.Undrain(ctx, "n-1"))(t).GetDraining())

	must(c.App("big").Kill(ctx, "enough"))(t)
	_, err = app.Wait(ctx)
	assert.ErrorIs(t, err, client.ErrKilled)
	batches := must(client.Collect(app.Watch(ctx)))(t)
	assert.Zero(t, batches[len(batches)-1].GetApplication().GetRunning())
}

func TestFrameworkAndAgentOutlastARestart(t *testing.T) {
	server := clustertest.Start(t)
	c, ctx := connect(t, client.Options{}), t.Context()
	app := must(c.Submit(ctx, &heddlev1.ApplicationSpec{Open: true}))(t)
	f := must(app.Framework(ctx))(t)
	require.NoError(t, f.Ask(ctx, workers(2)))
	next := news(t, f)
	for len(f.Containers()) < 2 {
		next()
	}
	// A launch that has not reached the agent would be lost with the scheduler.
	for must(c.Cluster(ctx))(t).GetConfirmedStarts() < 2 {
		continue
	}
	waited := make(chan error)
	go func() {
		_, err := app.Wait(ctx)
		waited <- err
	}()

	server.Stop()
	schedulertest.Start(t, server.Options)
	require.NoError(t, f.Ask(ctx, workers(3)))
	assert.Regexp(t, `^news: granted=c2-\d+$`, next(), "only the third container is news")
	assert.Len(t, f.Containers(), 3)

	must(f.Finish(ctx, ""))(t)
	require.NoError(t, <-waited)
}

func TestARestartedFrameworkTakesUpItsContainersAndShrinks(t *testing.T) {
	clustertest.Start(t)
	c, ctx := connect(t, client.Options{}), t.Context()
	app := must(c.Submit(ctx, &heddlev1.ApplicationSpec{Name: "elastic", Open: true}))(t)
	require.NoError(t, must(app.Framework(ctx))(t).Ask(ctx, workers(3)))
	awaitRunning(t, app, 3)

	f := must(c.App("elastic").Framework(ctx))(t)
	next := news(t, f)
	assert.Regexp(t, `^news:( granted=\S+){3}$`, next())
	chosen := f.Containers()[1]
	require.NoError(t, f.Ask(ctx, &heddlev1.Request{Count: 2}))
	require.NoError(t, f.Release(ctx, chosen))
	assert.Equal(t, "news: exited="+chosen.GetId(), next())
	status := must(app.Get(ctx))(t)
	assert.Equal(t, []int32{2, 0}, []int32{status.GetRunning(), status.GetPending()})
}

func TestTasksOfADepartedAgentRunElsewhere(t *testing.T) {
	server := schedulertest.Start(t, scheduler.Options{})
	options := clustertest.Agent(server.Addr())
	leave := clustertest.Join(t, options)
	c, ctx := connect(t, client.Options{Addresses: options.Schedulers}), t.Context()
	app := must(c.Submit(ctx, spec("etl", workers(3))))(t)
	awaitRunning(t, app, 3)

	leave()
	assert.Zero(t, must(c.Cluster(ctx))(t).GetNodes())
	assert.EqualValues(t, 3, must(app.Get(ctx))(t).GetPending())
	clustertest.Join(t, options)
	awaitRunning(t, app, 3)
}

func TestCredentials(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "credentials")
	require.NoError(t, credentials.Init(dir, nil, "alice"))
	bobsFile := must(credentials.Add(dir, credentials.Identity{Name: "bob", Role: credentials.RoleUser}, credentials.Certificate))(t)
	server := schedulertest.Start(t, scheduler.Options{Auth: auth.Options{Credentials: filepath.Join(dir, "scheduler")}})
	agent := clustertest.Agent(server.Addr())
	agent.Credentials = credentials.ClientPath(dir, "agent")
	clustertest.Join(t, agent)

	alice := must(credentials.ReadClient(credentials.ClientPath(dir, "alice")))(t)
	bob := must(credentials.ReadClient(bobsFile))(t)
	task := workers(1)
	task.Fake = &heddlev1.FakeContainer{Duration: durationpb.New(0)}
	for _, tc := range []struct {
		user    string
		options client.Options
	}{
		{"alice", client.Options{Credentials: credentials.ClientPath(dir, "alice")}},
		{"alice", client.Options{TLS: must(alice.TLS())(t), Token: alice.Token}},
		{"bob", client.Options{Credentials: bobsFile}},
		{"bob", client.Options{TLS: must(bob.TLS())(t)}},
	} {
		tc.options.Addresses = agent.Schedulers
		app := must(connect(t, tc.options).Submit(t.Context(), spec("", task)))(t)
		assert.Equal(t, tc.user, must(app.Wait(t.Context()))(t).GetUser())
	}
	must(connect(t, client.Options{Addresses: agent.Schedulers, Credentials: bobsFile}).Submit(t.Context(), spec("bobs", task)))(t)
	_, err := connect(t, client.Options{Addresses: agent.Schedulers, Credentials: credentials.ClientPath(dir, "alice")}).App("bobs").Spec(t.Context())
	assert.ErrorIs(t, err, client.ErrDenied)
	_, err = connect(t, client.Options{Addresses: agent.Schedulers, TLS: must(alice.TLS())(t)}).Cluster(t.Context())
	assert.ErrorIs(t, err, client.ErrUnauthenticated)
}

func TestLabelsDependenciesAndUpdates(t *testing.T) {
	clustertest.Start(t)
	c, ctx := connect(t, client.Options{}), t.Context()
	require.NoError(t, c.ApplyConfig(ctx, "queues: [{name: default}, {name: ml}]"))
	labels := map[string]string{"team": "vision"}
	first := must(c.Submit(ctx, &heddlev1.ApplicationSpec{Name: "first", Open: true, Labels: labels}))(t)
	second := must(c.Submit(ctx, &heddlev1.ApplicationSpec{DependsOn: []string{"first"}, AtMostOnce: true, Requests: []*heddlev1.Request{workers(2)}}))(t)
	listed := must(client.Collect(c.Applications(ctx, &heddlev1.ListApplicationsRequest{Labels: labels})))(t)
	require.Len(t, listed, 1)
	assert.Equal(t, labels, listed[0].GetLabels())
	assert.Equal(t, "dependency", heddlev1.Word(must(second.Get(ctx))(t).GetWaitingFor()))

	must(second.Update(ctx, &heddlev1.UpdateApplicationRequest{Held: wrapperspb.Bool(true)}))(t)
	must(first.Finish(ctx, ""))(t)
	assert.Equal(t, "held", heddlev1.Word(must(second.Get(ctx))(t).GetWaitingFor()))
	must(second.Update(ctx, &heddlev1.UpdateApplicationRequest{Held: wrapperspb.Bool(false)}))(t)
	for must(c.Cluster(ctx))(t).GetConfirmedStarts() < 2 {
		continue
	}
	moved := must(second.Update(ctx, &heddlev1.UpdateApplicationRequest{Queue: "root.ml", Priority: wrapperspb.Int32(-2)}))(t)
	assert.EqualValues(t, -2, moved.GetPriority())
	assert.EqualValues(t, 2, must(c.Queue(ctx, "root.ml"))(t).GetRunning())
}

func TestAFrameworkJudgesItsTasks(t *testing.T) {
	clustertest.Start(t)
	c, ctx := connect(t, client.Options{}), t.Context()
	app := must(c.Submit(ctx, &heddlev1.ApplicationSpec{Open: true, MaxRetries: wrapperspb.Int32(0), Requests: []*heddlev1.Request{workers(2)}}))(t)
	awaitRunning(t, app, 2)
	f := must(app.Framework(ctx))(t)
	next := news(t, f)
	next()
	containers := f.Containers()
	require.NoError(t, f.Succeed(ctx, containers[0]))
	require.NoError(t, f.Renew(ctx))
	require.NoError(t, f.Fail(ctx, containers[1]))
	final, err := app.Wait(ctx)
	assert.ErrorContains(t, err, "failed once")
	assert.EqualValues(t, 1, final.GetFinished())
}

func TestADeadFrameworksLeaseRunsOut(t *testing.T) {
	clustertest.Start(t)
	c, ctx := connect(t, client.Options{}), t.Context()
	app := must(c.Submit(ctx, &heddlev1.ApplicationSpec{Open: true, Lease: durationpb.New(time.Second), Requests: []*heddlev1.Request{workers(2)}}))(t)
	_, err := app.Wait(ctx)
	assert.ErrorContains(t, err, "did not renew its lease")
}
