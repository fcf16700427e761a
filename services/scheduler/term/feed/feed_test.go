package feed

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// publish adds events of one application. Each one's time is its position.
func publish(f *Feed, app model.AppID, kind model.EventType, count int) {
	container := &model.Container{Origin: &model.Origin{App: app}}
	events := make([]model.Event, count)
	for i := range events {
		events[i] = model.Event{At: model.Time(f.End()) + model.Time(i), Type: kind, Container: container}
	}
	f.Publish(events)
}

func live(id model.AppID) *model.App { return liveOf("ann", id) }

func liveOf(user string, id model.AppID) *model.App {
	return &model.App{ID: id, State: model.AppRunning, Spec: &model.AppSpec{User: user}}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestAReaderSeesEveryEventOrIsToldOfTheGap(t *testing.T) {
	f, random := New(1), rand.New(rand.NewPCG(1, 2))
	var at Position
	gaps := 0
	for range 400 {
		publish(f, 1, model.EventAllocate, random.IntN(5000))
		events, _, ok := f.Since(at)
		if !ok {
			require.Greater(t, int(f.End()-at), Kept)
			at, gaps = f.End(), gaps+1
		}
		for _, e := range events {
			if Position(e.At) != at {
				t.Fatalf("got event %d at position %d", e.At, at)
			}
			at++
		}
		require.LessOrEqual(t, len(f.all.blocks)*blockSize, Kept+blockSize)
	}
	require.Positive(t, gaps)
}

func TestOnlyThisFeedsCursorsAreRead(t *testing.T) {
	f := New(3)
	at, ok := f.Position(f.Cursor(7))
	require.True(t, ok)
	require.EqualValues(t, 7, at)
	_, _, ok = f.Since(at)
	require.False(t, ok, "a position in the future")

	for _, cursor := range []string{"", "7", New(3).Cursor(0), New(2).Cursor(0), f.Cursor(7) + "x"} {
		_, ok := f.Position(cursor)
		require.False(t, ok, cursor)
	}
}

func TestWaitersAreWokenByTheirOwnEvents(t *testing.T) {
	f := New(1)
	_, cluster, _ := f.Since(0)
	app := f.AppChanged(2)
	publish(f, 1, model.EventAllocate, 1)
	require.True(t, isClosed(cluster))
	require.False(t, isClosed(app))
	publish(f, 2, model.EventAllocate, 1)
	require.True(t, isClosed(app))
}

func TestADiscardedSubmissionLeavesNothing(t *testing.T) {
	c, f := core.New(config.Default(), core.Options{Epoch: 1}, 0), New(1)
	app, err := c.Submit(model.AppSpec{Name: "a", Open: true})
	require.NoError(t, err)
	f.Follow(app)
	changed := f.AppChanged(app.ID)

	c.Discard(app.ID)
	out := c.Flush()
	f.Publish(out.Events)
	f.Forget(out.Durable.RemovedApps)
	require.True(t, isClosed(changed))
	require.Empty(t, f.apps.logs)
	require.Empty(t, f.apps.waiters)
}

func TestAnApplicationsCursorOutlastsOthersEvents(t *testing.T) {
	f := New(1)
	f.Follow(live(2))
	publish(f, 2, model.EventAllocate, 3)
	publish(f, 1, model.EventAllocate, 2*Kept)

	events, next, more, ok := f.AppSince(2, 0, 2)
	require.True(t, ok && more)
	require.Len(t, events, 2)
	events, next, more, ok = f.AppSince(2, next, 2)
	require.True(t, ok && !more)
	require.Len(t, events, 1)
	require.EqualValues(t, 2, events[0].At)
	require.Equal(t, f.End(), next)

	f.Follow(live(1))
	_, _, _, ok = f.AppSince(1, 0, 2)
	require.False(t, ok, "events from before it was followed")
}

func TestAUsersFollowedApplicationsShareOneBound(t *testing.T) {
	f := New(1)
	for id := range model.AppID(3) {
		f.Follow(live(id + 1))
	}
	publish(f, 1, model.EventAllocate, 1)
	f.Publish([]model.Event{{Type: model.EventApp, App: &model.App{ID: 2, State: model.AppFinished, Spec: &model.AppSpec{}}}})
	publish(f, 3, model.EventAllocate, Kept)

	require.Len(t, f.apps.users["ann"].order, Kept)
	require.NotContains(t, f.apps.logs, model.AppID(2), "an ended application is forgotten with its last event")
	for _, id := range []model.AppID{1, 2} {
		_, _, _, ok := f.AppSince(id, 0, 10)
		require.False(t, ok)
	}
	events, _, _, ok := f.AppSince(1, 1, 10)
	require.True(t, ok, "a cursor past the dropped event")
	require.Empty(t, events)
}

func TestPreemptionsOutlastABurstOfStarts(t *testing.T) {
	f := New(1)
	publish(f, 1, model.EventPreempt, 2)
	publish(f, 1, model.EventAllocate, 2*Kept)
	latest, end := f.Latest(true)
	events := slices.Collect(latest)
	require.Len(t, events, 2)
	require.EqualValues(t, 1, events[0].At)
	require.Equal(t, f.End(), end)
}

func TestOneUserCannotStaleAnothersCursorAndAllShareABound(t *testing.T) {
	f := New(1)
	for id, user := range []string{"quiet", "a", "b"} {
		f.Follow(liveOf(user, model.AppID(id+1)))
	}
	fresh := func(id model.AppID, at Position) bool {
		_, _, _, ok := f.AppSince(id, at, 1)
		return ok
	}
	publish(f, 1, model.EventAllocate, 1)
	publish(f, 2, model.EventAllocate, 3*Kept)
	require.True(t, fresh(1, 0))

	before := f.End()
	publish(f, 3, model.EventAllocate, Kept)
	require.LessOrEqual(t, f.apps.bytes, 2*keptBytes)
	require.False(t, fresh(1, 0), "the oldest of all go first")
	require.NotContains(t, f.apps.users, "quiet")
	require.True(t, fresh(3, before))
}

func TestLargeEventsAreKeptByTheirBytes(t *testing.T) {
	f := New(1)
	app := liveOf("ann", 1)
	app.Message = strings.Repeat("x", 10*eventBytes)
	f.Follow(app)
	f.Publish(slices.Repeat([]model.Event{{Type: model.EventApp, App: app}}, Kept/5))
	require.InDelta(t, Kept/10, int(f.all.end-f.all.start), 2*blockSize)
	require.InDelta(t, Kept/10, len(f.apps.logs[1].entries), blockSize)
}

func TestAnEventKeepsNoSpecOrPayloadAndReadsTheSame(t *testing.T) {
	large := model.Request{Payload: make([]byte, 1<<19)}
	app := liveOf("ann", 1)
	app.Spec.Master, app.Spec.Requests = &large, []model.Request{large, large}
	app.Progress = []model.Progress{{Finished: model.IndexSet{{From: 2, To: 5}}}, {Finished: model.IndexSet{{From: 0, To: 1}}}}
	published := []model.Event{
		{Type: model.EventApp, App: app},
		{Type: model.EventAllocate, Container: &model.Container{ID: 1, Origin: &model.Origin{App: 1, Payload: large.Payload}}},
	}
	f := New(1)
	f.Publish(published)
	kept, _, _ := f.Since(0)
	require.Less(t, kept[0].App.Spec.Bytes(), eventBytes)
	require.Empty(t, kept[1].Container.Payload)
	require.NotEmpty(t, published[1].Container.Payload)
	require.Equal(t, wire.Events(published), wire.Events(kept))
}
