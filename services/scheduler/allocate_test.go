package scheduler_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func ids(containers []*heddlev1.Container) []string {
	return each(containers, (*heddlev1.Container).GetId)
}

func TestAFrameworkHearsOfGrantsWarningsAndExits(t *testing.T) {
	c := start(t, configured(t, twoQueues))
	call(c, c.SubmitApplication, `application {name: "fw" queue: "root.a" open: true}`)
	first := call(c, c.Allocate, `name: "fw" asks {request {count: 2 %s}}`, oneCPU)
	require.True(t, first.GetSnapshot())
	require.EqualValues(t, 2, first.GetApplication().GetPending())

	polled := make(chan *heddlev1.AllocateResponse)
	poll := parse[heddlev1.AllocateRequest](t, `name: "fw" cursor: %q wait {seconds: 60}`, first.GetCursor())
	go func() {
		response, _ := c.Allocate(c.ctx, poll)
		polled <- response
	}()
	a := c.join("x", 1, nodes(2, "n"))
	launched := a.launched(2)
	granted := <-polled
	require.Len(t, granted.GetGranted(), 2)
	require.False(t, granted.GetSnapshot())
	require.Equal(t, ids(granted.GetGranted()), ids(call(c, c.Allocate, `%v`, poll).GetGranted()), "a retry gets the same news")

	// One container is warned, reprieved and warned again between two calls.
	c.submit("first", "root.b", 1)
	call(c, c.KillApplication, `name: "first"`)
	c.submit("second", "root.b", 1)
	warned := call(c, c.Allocate, `name: "fw" cursor: %q`, granted.GetCursor())
	require.Len(t, warned.GetWarned(), 1)
	victim := warned.GetWarned()[0]
	require.Equal(t, "second", victim.GetWarning().GetForApplication())
	require.NotContains(t, warned.GetReprieved(), victim.GetId())

	snapshot := call(c, c.Allocate, `name: "fw" cursor: "stale"`)
	require.True(t, snapshot.GetSnapshot())
	require.Equal(t, ids(granted.GetGranted()), ids(snapshot.GetGranted()))
	require.Equal(t, []string{victim.GetId()}, ids(snapshot.GetWarned()))

	call(c, c.Allocate, `name: "fw" asks {request {count: 1}} release: %q`, victim.GetId())
	id, err := model.ParseContainerID(victim.GetId())
	require.NoError(t, err)
	for a.signal().GetStop() == nil {
		continue
	}
	a.exit(only(launched, uint64(id)), "KILLED")
	exited := call(c, c.Allocate, `name: "fw" cursor: %q`, warned.GetCursor())
	require.Equal(t, []string{victim.GetId()}, ids(exited.GetExited()))
	require.Zero(t, exited.GetApplication().GetPending())

	call(c, c.FinishApplication, `name: "fw"`)
	last := call(c, c.Allocate, `name: "fw" cursor: %q wait {seconds: 60}`, exited.GetCursor())
	require.Equal(t, heddlev1.ApplicationState_APPLICATION_STATE_FINISHED, last.GetApplication().GetState())
	_, err = try(c, c.Allocate, `name: "fw" asks {request {count: 5}}`)
	requireCode(t, codes.FailedPrecondition, err, "has ended")
}

func TestLongNewsComesInParts(t *testing.T) {
	c := start(t, scheduler.Options{})
	call(c, c.SubmitApplication, `application {name: "fw" open: true requests {count: 5000 %s}}`, oneCPU)
	response := call(c, c.Allocate, `name: "fw"`)
	c.join("x", 1, nodes(5000, "n")).launched(5000)

	var granted []string
	for calls := 1; calls == 1 || response.GetMore(); calls++ {
		response = call(c, c.Allocate, `name: "fw" cursor: %q`, response.GetCursor())
		require.Less(t, len(response.GetGranted()), 5000)
		granted = append(granted, ids(response.GetGranted())...)
	}
	require.Equal(t, ids(call(c, c.Allocate, `name: "fw"`).GetGranted()), granted)

	quiet := call(c, c.Allocate, `name: "fw" cursor: %q wait {nanos: 1000000}`, response.GetCursor())
	require.Empty(t, quiet.GetGranted(), "a wait that runs out is no error")
}

func TestWaitingForNewsKeepsALease(t *testing.T) {
	t.Parallel()
	c := start(t, scheduler.Options{})
	call(c, c.SubmitApplication, `application {name: "fw" open: true lease {seconds: 3}}`)
	response := call(c, c.Allocate, `name: "fw"`)
	for range 4 { // of a third of the lease each
		response = call(c, c.Allocate, `name: "fw" cursor: %q wait {seconds: 60}`, response.GetCursor())
		require.Empty(t, response.GetApplication().GetMessage())
	}
}
