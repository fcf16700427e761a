package api

import (
	"time"

	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// statusRefresh catches what changes without an event, such as the cause of a wait.
const statusRefresh = time.Second

// WatchApplication implements the RPC.
func (s *Service) WatchApplication(request *heddlev1.WatchApplicationRequest, stream heddlev1.SchedulerService_WatchApplicationServer) error {
	ctx := stream.Context()
	t, target, err := s.beginApp(ctx, request)
	if err != nil {
		return err
	}
	remove, err := s.addWatcher(ctx)
	if err != nil {
		return err
	}
	defer remove()

	var sent *heddlev1.Application
	for cursor := request.GetCursor(); ; {
		var changed <-chan struct{}
		found, err := read(ctx, t, costLookup, func(c *core.Core) (news, error) {
			app, err := target.own(c)
			if err != nil {
				return news{}, err
			}
			if !isOver(app) {
				changed = t.Feed.AppChanged(app.ID)
			}
			if request.GetStatusOnly() {
				return news{app: app, next: t.Feed.End()}, nil
			}
			return t.news(c, app, cursor), nil
		})
		if err != nil {
			return err
		}
		cursor = t.Feed.Cursor(found.next)
		app := wire.AppStatus(found.app)
		if found.snapshot || len(found.events) > 0 || !proto.Equal(app, sent) {
			if err := s.sendNews(stream, found, app, cursor); err != nil {
				return err
			}
			sent = app
		}
		if found.more {
			continue
		}
		if isOver(found.app) {
			return nil
		}
		if err := t.pause(ctx); err != nil {
			return err
		}
		if err := t.await(ctx, changed, time.After(statusRefresh)); err != nil {
			return err
		}
	}
}

// sendNews splits a large snapshot over several messages, of which only the last has the cursor.
func (s *Service) sendNews(stream heddlev1.SchedulerService_WatchApplicationServer, found news, app *heddlev1.Application, cursor string) error {
	events := found.all()
	for first := true; first || len(events) > 0; first = false {
		part := events[:min(len(events), eventsPerMessage)]
		events = events[len(part):]
		converted, err := s.convertInTurn(stream.Context(), part)
		if err != nil {
			return err
		}
		message := &heddlev1.WatchApplicationResponse{Snapshot: first && found.snapshot, Application: app, Events: converted}
		if len(events) == 0 {
			message.Cursor = cursor
		}
		if err := stream.Send(message); err != nil {
			return err
		}
	}
	return nil
}
