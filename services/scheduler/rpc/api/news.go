package api

import (
	"context"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/term/feed"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

const (
	eventsPerMessage = 2048
	watchPace        = 20 * time.Millisecond
)

// news is an application's figures, and what has happened to it since a cursor, at one instant.
type news struct {
	app model.AppStatus
	// snapshot is set if the cursor was stale. There are then running containers instead of events.
	snapshot bool
	running  []*model.Container
	events   []model.Event
	next     feed.Position
	more     bool
}

// news belongs to the writer's goroutine.
func (t *Term) news(c *core.Core, app model.AppStatus, cursor string) news {
	n := news{app: app}
	at, ok := t.Feed.Position(cursor)
	if ok {
		n.events, n.next, n.more, ok = t.Feed.AppSince(app.ID, at, eventsPerMessage)
	}
	if !ok {
		n.snapshot, n.running, n.next = true, c.Containers(app.ID), t.Feed.End()
	}
	if !isOver(app) {
		t.Feed.Follow(app.App)
	}
	return n
}

// all returns the events, or the snapshot as events.
func (n news) all() []model.Event {
	events := n.events
	for _, c := range n.running {
		events = append(events, adopted(c))
	}
	return events
}

func adopted(c *model.Container) model.Event {
	return model.Event{At: c.Started, Type: model.EventAdopt, Container: c}
}

// await returns when changed is closed or the time is up. It fails if the call or the term ends first.
func (t *Term) await(ctx context.Context, changed <-chan struct{}, timeUp <-chan time.Time) error {
	select {
	case <-changed:
	case <-timeUp:
	case <-ctx.Done():
		return rpcerror.From(ctx.Err())
	case <-t.Writer.Stopped():
		return rpcerror.From(writer.ErrStopped)
	}
	return nil
}

// pause rests a watcher that has caught up, so that it takes many events at once
// and the writer seldom has to wake it.
func (t *Term) pause(ctx context.Context) error { return t.await(ctx, nil, time.After(watchPace)) }
