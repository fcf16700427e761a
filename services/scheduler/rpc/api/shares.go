package api

import (
	"context"
	"runtime"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

const (
	// MaxWatchers bounds the watches and the Allocate calls that are waiting for news. One tenant may have half.
	MaxWatchers = 10_000
	// maxDryRuns bounds one tenant's dry runs, those that wait included.
	maxDryRuns = 1024
	// maxLogReads likewise bounds its calls for logs.
	maxLogReads, logReadsAtOnce = 1024, 8
)

// shares is what the handlers divide among tenants, apart from the writer. Work off the
// writer takes turns because Go shares the processors equally among goroutines: a thousand
// that were all busy would leave the writer and the agents' streams a thousandth each.
type shares struct {
	watchers *tenant.Quota
	// A dry run takes a processor and a copy of the cluster. A list may read a whole table.
	dryRuns, lists, conversions *tenant.Turns
	// logReads keeps one tenant's calls from filling the line at an agent.
	logReads *tenant.Turns
}

func newShares() shares {
	processors := runtime.GOMAXPROCS(0)
	converters, listers := max(1, processors/4), max(2, processors/2)
	return shares{
		watchers:    tenant.NewQuota(MaxWatchers),
		dryRuns:     &tenant.Turns{What: "dry runs", Each: 1, All: 2, Waiting: maxDryRuns},
		lists:       &tenant.Turns{What: "lists", Each: listers, All: 2 * listers, Waiting: writer.MaxQueuedCalls},
		logReads:    &tenant.Turns{What: "reads of logs", Each: logReadsAtOnce, Waiting: maxLogReads},
		conversions: &tenant.Turns{What: "watches", Each: converters, All: converters, Waiting: MaxWatchers},
	}
}

// addWatcher takes a place for the tenant of ctx, which remove gives back.
func (s *shares) addWatcher(ctx context.Context) (remove func(), err error) {
	caller := tenant.Of(ctx)
	if had, ok := s.watchers.Take(caller, 1); !ok {
		return nil, status.Errorf(codes.ResourceExhausted,
			"%s has %d watchers, and may have no more than are free of the limit of %d", caller, had, MaxWatchers)
	}
	return func() { s.watchers.Return(caller, 1) }, nil
}

// listTurn waits for a turn to build a large reply.
func (s *shares) listTurn(ctx context.Context) (done func(), err error) {
	done, err = s.lists.Take(ctx)
	return done, rpcerror.From(err)
}

// convertInTurn converts events for a watcher. No turn is held during a Send.
func (s *shares) convertInTurn(ctx context.Context, events []model.Event) ([]*heddlev1.Event, error) {
	if len(events) == 0 {
		return nil, nil
	}
	done, err := s.conversions.Take(ctx)
	if err != nil {
		return nil, rpcerror.From(err)
	}
	defer done()
	return wire.Events(events), nil
}
