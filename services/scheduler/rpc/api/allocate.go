package api

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

// MaxWait bounds how long Allocate waits for news.
const MaxWait = time.Minute

// Allocate implements the RPC.
func (s *Service) Allocate(ctx context.Context, request *heddlev1.AllocateRequest) (*heddlev1.AllocateResponse, error) {
	t, target, err := s.beginApp(ctx, request)
	if err != nil {
		return nil, err
	}
	change, err := parseAllocation(request)
	if err != nil {
		return nil, rpcerror.Invalid(err)
	}
	wait := min(request.GetWait().AsDuration(), MaxWait)
	if wait > 0 {
		remove, err := s.addWatcher(ctx)
		if err != nil {
			return nil, err
		}
		defer remove()
	}

	var (
		found    news
		headroom resource.List
		changed  <-chan struct{}
	)
	look := func(c *core.Core) error {
		app, err := target.own(c)
		if err != nil {
			return err
		}
		found, headroom = t.news(c, app, request.GetCursor()), c.Headroom(app.ID)
		if wait > 0 && !found.snapshot && len(found.events) == 0 && !app.State.Ended() {
			changed = t.Feed.AppChanged(app.ID)
		}
		return nil
	}
	if work := len(change.asks) + len(change.release) + len(change.verdicts); work == 0 {
		// A renewal needs nothing of the journal, so it goes with the reads, which are served while that fails.
		err = t.Writer.Read(ctx, costLookup, func(c *core.Core) error {
			err := look(c)
			if err == nil {
				c.Renew(found.app.ID)
			}
			return err
		})
	} else {
		err = t.Writer.Write(ctx, writer.Command{Cost: costLookup + work, View: look, Apply: func(c *core.Core) error { return change.apply(c, target) }})
	}
	if err != nil {
		return nil, rpcerror.From(err)
	}

	if changed != nil {
		if lease := found.app.Spec.Lease; lease > 0 { // so that the next call comes in time
			wait = min(wait, lease/3)
		}
		if err := t.await(ctx, changed, time.After(wait)); err != nil {
			return nil, err
		}
		wait = 0
		// If the writer is too busy, the first look still makes a true answer.
		if err := t.Writer.Read(ctx, costLookup, look); err != nil && !errors.Is(err, tenant.ErrOverloaded) {
			return nil, rpcerror.From(err)
		}
	}
	response := grants(found, target.isUser(found.app.App))
	response.Cursor, response.Headroom = t.Feed.Cursor(found.next), headroom.Strings()
	return response, nil
}

// allocation is what a call of Allocate changes.
type allocation struct {
	asks     []core.Ask
	release  []model.ContainerID
	verdicts []core.Judgement
}

func parseAllocation(request *heddlev1.AllocateRequest) (a allocation, err error) {
	if a.asks, err = wire.ParseAsks(request.GetAsks()); err != nil {
		return a, err
	}
	if a.release, err = wire.ParseContainerIDs(request.GetRelease()); err != nil {
		return a, fmt.Errorf("release: %w", err)
	}
	a.verdicts, err = wire.ParseVerdicts(request)
	return a, err
}

func (a *allocation) apply(c *core.Core, to *target) error {
	app, err := to.own(c)
	if err != nil {
		return err
	}
	if err := to.confineAsks(app.App, a.asks); err != nil {
		return err
	}
	return c.Allocate(app.ID, a.asks, a.release, a.verdicts...)
}

// grants sorts the news into the reply's lists. Since those have no order between
// them, a container that was both warned and reprieved is in the one that came last.
func grants(n news, private bool) *heddlev1.AllocateResponse {
	response := &heddlev1.AllocateResponse{Snapshot: n.snapshot, More: n.more, Application: wire.AppStatus(n.app)}
	events := n.all()
	lastWord := map[model.ContainerID]int{}
	for i, e := range events {
		if isWarning(e) || e.Type == model.EventReprieve {
			lastWord[e.Container.ID] = i
		}
	}
	convert := wire.Converter{Private: private}
	for i, e := range events {
		switch {
		case e.Type == model.EventAllocate || e.Type == model.EventAdopt:
			response.Granted = append(response.Granted, convert.Subject(e))
		case e.Type == model.EventRelease:
			response.Exited = append(response.Exited, convert.Subject(e))
		case e.Type == model.EventReprieve && lastWord[e.Container.ID] == i:
			response.Reprieved = append(response.Reprieved, e.Container.ID.String())
		}
		if isWarning(e) && lastWord[e.Container.ID] == i {
			response.Warned = append(response.Warned, convert.Subject(e))
		}
	}
	return response
}

func isWarning(e model.Event) bool {
	return e.Type == model.EventPreempt || e.Type == model.EventAdopt && e.Container.Warning != nil
}
