package api

import (
	"context"
	"iter"
	"slices"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/scheduler/store"
	"github.com/heddle-sched/heddle/services/scheduler/term/feed"
)

// ListEvents implements the RPC.
func (s *Service) ListEvents(ctx context.Context, request *heddlev1.ListEventsRequest) (*heddlev1.ListEventsResponse, error) {
	done, err := s.listTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	types := request.GetFilter().GetTypes()
	onlyPreemptions := len(types) > 0 && !slices.ContainsFunc(types, func(kind heddlev1.EventType) bool {
		return !feed.IsPreemption(model.EventType(heddlev1.Word(kind)))
	})
	latest, end := t.Feed.Latest(onlyPreemptions)
	page, _ := take(matching(latest, func(e *model.Event) bool { return allows(request.GetFilter(), e) }), request.GetLimit())

	var convert wire.Converter
	events := fit(page, func(e *model.Event) *heddlev1.Event { return convert.Event(*e) })
	slices.Reverse(events)
	return &heddlev1.ListEventsResponse{Events: events, Cursor: t.Feed.Cursor(end)}, nil
}

// WatchEvents implements the RPC.
func (s *Service) WatchEvents(request *heddlev1.WatchEventsRequest, stream heddlev1.SchedulerService_WatchEventsServer) error {
	t, err := s.begin(request)
	if err != nil {
		return err
	}
	remove, err := s.addWatcher(stream.Context())
	if err != nil {
		return err
	}
	defer remove()

	at, known := t.Feed.Position(request.GetCursor())
	if request.GetCursor() == "" {
		at, known = t.Feed.End(), true
	}
	known = known && !request.GetSnapshot()
	// told is the position that the caller last heard of; greeted says whether it has heard at all.
	told, greeted := at, false
	for {
		events, changed, kept := t.Feed.Since(at)
		if !known || !kept {
			if at, err = s.sendSnapshot(t, stream, request.GetFilter()); err != nil {
				return err
			}
			known, told, greeted = true, at, true
			continue
		}
		at += feed.Position(len(events))
		var allowed []model.Event
		for i := range events {
			if allows(request.GetFilter(), &events[i]) {
				allowed = append(allowed, events[i])
			}
		}
		// A caller whose filter lets nothing through still needs a cursor that is fresh enough to resume from.
		if !greeted || len(allowed) > 0 || at-told > feed.Kept/10 {
			if err := s.sendEvents(stream, &heddlev1.WatchEventsResponse{Cursor: t.Feed.Cursor(at)}, allowed); err != nil {
				return err
			}
			told, greeted = at, true
		}
		switch {
		case changed != nil:
			err = t.await(stream.Context(), changed, nil)
		case t.Feed.End()-at < eventsPerMessage:
			err = t.pause(stream.Context())
		}
		if err != nil {
			return err
		}
	}
}

func (s *Service) sendEvents(stream heddlev1.SchedulerService_WatchEventsServer, message *heddlev1.WatchEventsResponse, events []model.Event) (err error) {
	if message.Events, err = s.convertInTurn(stream.Context(), events); err != nil {
		return err
	}
	return stream.Send(message)
}

// sendSnapshot describes the present as events, and returns the position that it was taken at.
func (s *Service) sendSnapshot(t *Term, stream heddlev1.SchedulerService_WatchEventsServer, filter *heddlev1.EventFilter) (feed.Position, error) {
	var at feed.Position
	snapshot, err := read(stream.Context(), t, costLookup, func(c *core.Core) (*store.Snapshot, error) {
		at = t.Feed.End()
		return c.Snapshot(), nil
	})
	if err != nil {
		return 0, err
	}
	next, stop := iter.Pull(matching(describe(snapshot.Read(), t.Writer.Now()), func(e model.Event) bool { return allows(filter, &e) }))
	defer stop()
	for first, more := true, true; more; first = false {
		done, err := s.listTurn(stream.Context())
		if err != nil {
			return 0, err
		}
		var part []model.Event
		for more && len(part) < eventsPerMessage {
			var e model.Event
			if e, more = next(); more {
				part = append(part, e)
			}
		}
		done()
		message := &heddlev1.WatchEventsResponse{Snapshot: first}
		if !more {
			message.Cursor = t.Feed.Cursor(at)
		}
		if err := s.sendEvents(stream, message, part); err != nil {
			return 0, err
		}
	}
	return at, nil
}

func describe(rows store.Reader, now model.Time) iter.Seq[model.Event] {
	return func(yield func(model.Event) bool) {
		for node := range rows.Nodes("") {
			if !yield(model.Event{At: now, Type: model.EventNode, Node: node}) {
				return
			}
		}
		for app := range rows.Apps(0) {
			if !yield(model.Event{At: now, Type: model.EventApp, App: app}) {
				return
			}
		}
		for container := range rows.Containers(0) {
			if !yield(adopted(container)) {
				return
			}
		}
	}
}

func allows(filter *heddlev1.EventFilter, e *model.Event) bool {
	if filter == nil {
		return true
	}
	var app, queue, node string
	switch {
	case e.Container != nil:
		app, queue, node = e.Container.AppName, e.Container.Queue, e.Container.Node
	case e.App != nil:
		app, queue = e.App.Spec.Name, e.App.Queue
	case e.Node != nil:
		node = e.Node.Name
	}
	return is(app, filter.GetApplication()) && is(node, filter.GetNode()) && within(queue, filter.GetQueue()) &&
		among(wire.EventType(e.Type), filter.GetTypes())
}
