package scheduler_test

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/api"
	"github.com/heddle-sched/heddle/services/scheduler/term/feed"
)

func kinds(events []*heddlev1.Event) []string {
	return each(events, func(e *heddlev1.Event) string { return heddlev1.Word(e.GetType()) })
}

func receive[M any](t *testing.T, stream grpc.ServerStreamingClient[M]) *M {
	t.Helper()
	message, err := stream.Recv()
	require.NoError(t, err)
	return message
}

func TestAnApplicationsWatchResumesAndEndsWithItsLastContainer(t *testing.T) {
	c := start(t, scheduler.Options{})
	id := c.submit("etl", "", 1).GetId()
	first := receive(t, call(c, c.WatchApplication, `name: "etl"`))
	require.True(t, first.GetSnapshot())
	statuses := call(c, c.WatchApplication, `name: "etl" status_only: true`)
	receive(t, statuses)

	a := c.join("x", 1, nodes(1, "n"))
	launched := a.launched(1)
	call(c, c.KillApplication, `name: "etl" message: "enough"`)
	c.submit("etl", "", 1)

	resumed := call(c, c.WatchApplication, `id: %q cursor: %q`, id, first.GetCursor())
	missed := receive(t, resumed)
	require.False(t, missed.GetSnapshot())
	require.ElementsMatch(t, []string{"allocate", "app", "app"}, kinds(missed.GetEvents()))
	require.Equal(t, "enough", missed.GetApplication().GetMessage())

	a.exit(launched, "KILLED")
	require.Equal(t, []string{"release"}, kinds(receive(t, resumed).GetEvents()))
	_, err := resumed.Recv()
	require.ErrorIs(t, err, io.EOF)

	var last *heddlev1.Application
	for message, err := statuses.Recv(); !errors.Is(err, io.EOF); message, err = statuses.Recv() {
		require.NoError(t, err)
		require.Empty(t, message.GetEvents())
		last = message.GetApplication()
	}
	require.Equal(t, id, last.GetId(), "the watch keeps to its application when the name is used again")
	require.Equal(t, heddlev1.ApplicationState_APPLICATION_STATE_KILLED, last.GetState())
}

func TestEventsAreFilteredListedAndResumed(t *testing.T) {
	c := start(t, configured(t, "queues: [{name: a}, {name: ab}]"))
	a := c.join("x", 1, nodes(3, "n"))
	c.submit("before", "root.a", 1)
	a.launched(1)
	const filter = `filter {queue: "root.a" types: EVENT_TYPE_ALLOCATE}`
	listed := call(c, c.ListEvents, filter)
	require.Len(t, listed.GetEvents(), 1)

	c.submit("elsewhere", "root.ab", 1)
	c.submit("after", "root.a", 1)
	a.launched(2)
	watch := call(c, c.WatchEvents, filter+` cursor: %q`, listed.GetCursor())
	events := receive(t, watch).GetEvents()
	require.Len(t, events, 1)
	require.Equal(t, "after", events[0].GetContainer().GetApplication())

	latest := call(c, c.ListEvents, `filter {types: EVENT_TYPE_ALLOCATE} limit: 2`).GetEvents()
	require.Equal(t, "elsewhere", latest[0].GetContainer().GetApplication())
	require.Equal(t, "after", latest[1].GetContainer().GetApplication())
	require.Empty(t, receive(t, call(c, c.WatchEvents, ``)).GetEvents(), "no cursor means from now")
	require.Equal(t, []string{"node", "app", "app", "app", "adopt", "adopt", "adopt"}, kinds(receive(t, call(c, c.WatchEvents, `snapshot: true`)).GetEvents()))

	c.Stop()
	_, err := watch.Recv()
	requireCode(t, codes.Unavailable, err, "")
}

func TestAWatcherThatStallsHoldsNobodyUpAndGetsASnapshot(t *testing.T) {
	c := start(t, scheduler.Options{})
	// A fixed window keeps gRPC from buffering the events for the watcher.
	slow := dial(t, c.Server, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(1<<16))
	watch := call(slow, slow.WatchEvents, ``)
	receive(t, watch)

	const count = feed.Kept + 20_000
	a := c.join("x", 1, nodes(count, "n"))
	c.submit("burst", "", count)
	a.launched(count)

	message := receive(t, watch)
	for !message.GetSnapshot() {
		message = receive(t, watch)
	}
	described := len(message.GetEvents())
	for message.GetCursor() == "" {
		message = receive(t, watch)
		described += len(message.GetEvents())
	}
	require.Equal(t, 2+count, described, "the node, the application and every container")
}

func TestATenantsWatchersAreLimitedAndTheirPlacesComeBack(t *testing.T) {
	t.Parallel()
	c := start(t, scheduler.Options{})
	c.submit("etl", "", 1)
	ctx, leave := context.WithCancel(c.ctx)
	defer leave()
	watches := make([]heddlev1.SchedulerService_WatchEventsClient, api.MaxWatchers/2)
	for i := range watches {
		var err error
		watches[i], err = c.WatchEvents(ctx, &heddlev1.WatchEventsRequest{})
		require.NoError(t, err)
	}
	for _, watch := range watches {
		receive(t, watch)
	}
	oneMore := func() error { return errorOf(call(c, c.WatchApplication, `name: "etl"`).Recv()) }
	requireCode(t, codes.ResourceExhausted, oneMore(), "has 5000 watchers")
	other := dial(t, c.Server, grpc.WithTransportCredentials(insecure.NewCredentials()))
	receive(t, call(other, other.WatchApplication, `name: "etl"`))
	leave()
	c.until("a watcher is admitted", func() bool { return oneMore() == nil })
}
