// Package api has the handlers of SchedulerService. Each checks its request, does
// as little as it can on the writer, and converts the result on its own goroutine.
// They hold no scheduling logic, and are safe for concurrent use.
package api

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/hub"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rules"
	"github.com/heddle-sched/heddle/services/scheduler/store"
	"github.com/heddle-sched/heddle/services/scheduler/term/feed"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

// What commands cost the writer, in rows touched, where that is not known beforehand.
const (
	costLookup = 2
	costSearch = 256
	costWhole  = 4096
)

// Term is what a leader serves from.
type Term struct {
	Writer *writer.Writer
	Feed   *feed.Feed
	Hub    *hub.Hub
	// Admit returns an error while the journal is too full for new applications.
	Admit   func() error
	Started time.Time
}

// Service implements SchedulerService across terms.
type Service struct {
	heddlev1.UnimplementedSchedulerServiceServer
	leading func() (*Term, error)
	version string
	shares
}

// New returns the handlers. Leading returns the present term, or the status that a non-leader answers with.
func New(leading func() (*Term, error), version string) *Service {
	return &Service{leading: leading, version: version, shares: newShares()}
}

// begin is the first step of every handler.
func (s *Service) begin(request proto.Message) (*Term, error) {
	if err := rules.Check(request); err != nil {
		return nil, rpcerror.Invalid(err)
	}
	return s.leading()
}

// read returns what view finds on the writer.
func read[Result any](ctx context.Context, t *Term, cost int, view func(*core.Core) (Result, error)) (Result, error) {
	var result, none Result
	err := t.Writer.Read(ctx, cost, func(c *core.Core) (err error) {
		result, err = view(c)
		return err
	})
	if err != nil {
		return none, rpcerror.From(err)
	}
	return result, nil
}

// write returns what apply returned, once its change is durable.
func write[Result any](ctx context.Context, t *Term, cost int, apply func(*core.Core) (Result, error)) (Result, error) {
	var result, none Result
	err := t.Writer.Write(ctx, writer.Command{Cost: cost, Apply: func(c *core.Core) (err error) {
		result, err = apply(c)
		return err
	}})
	if err != nil {
		return none, rpcerror.From(err)
	}
	return result, nil
}

func (t *Term) snapshot(ctx context.Context) (*store.Snapshot, error) {
	return read(ctx, t, costLookup, func(c *core.Core) (*store.Snapshot, error) { return c.Snapshot(), nil })
}

// longestDryRun keeps a few dry runs from holding every slot.
const longestDryRun = 20 * time.Second

// forecast runs a dry run on a copy of the cluster, away from the writer.
func (s *Service) forecast(ctx context.Context, t *Term, dry func(core.Rehearsal) (core.Forecast, error)) (core.Forecast, error) {
	done, err := s.dryRuns.Take(ctx)
	if err != nil {
		return core.Forecast{}, rpcerror.From(err)
	}
	defer done()
	snapshot, err := read(ctx, t, costLookup, func(c *core.Core) (*store.Snapshot, error) { return c.WholeSnapshot(), nil })
	if err != nil {
		return core.Forecast{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestDryRun)
	defer cancel()
	forecast, err := dry(core.Rehearsal{Snapshot: snapshot, Now: t.Writer.Now(), Stopped: ctx.Err})
	return forecast, rpcerror.From(err)
}
