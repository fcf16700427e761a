package leader

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Group is the schedulers of one cluster.
type Group struct {
	members []*member
	// current is the presumed leader.
	current atomic.Pointer[member]
	stop    context.CancelFunc
}

type member struct {
	address string
	conn    *grpc.ClientConn

	mu    sync.Mutex
	calls map[*call]struct{}
}

type call struct{ cancel context.CancelCauseFunc }

// Try runs one attempt against the presumed leader, and cancels its context when
// it returns. If the attempt fails as UNAVAILABLE, the next goes to another
// scheduler. An attempt that hangs on a replaced leader is made to fail that way.
func (g *Group) Try(ctx context.Context, attempt func(ctx context.Context, conn *grpc.ClientConn, address string) error) error {
	m := g.current.Load()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer m.track(&call{cancel})()

	err := attempt(ctx, m.conn, m.address)
	if err != nil && errors.Is(context.Cause(ctx), errReplaced) {
		return status.Errorf(codes.Unavailable, "%s has stopped answering, and another scheduler leads", m.address)
	}
	if status.Code(err) == codes.Unavailable {
		g.current.CompareAndSwap(m, g.successor(m, err))
	}
	return err
}

// successor returns the leader that a refusal names, or else the next in turn.
// Only given addresses are ever called, so credentials go nowhere else.
func (g *Group) successor(m *member, refusal error) *member {
	named := Detail[*errdetails.ErrorInfo](refusal).GetMetadata()[heddlev1.LeaderKey]
	for _, other := range g.members {
		if other != m && other.address == named {
			return other
		}
	}
	return g.members[(slices.Index(g.members, m)+1)%len(g.members)]
}

func (m *member) track(c *call) (done func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls[c] = struct{}{}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		delete(m.calls, c)
	}
}

// String lists the addresses.
func (g *Group) String() string {
	addresses := make([]string, len(g.members))
	for i, m := range g.members {
		addresses[i] = m.address
	}
	return strings.Join(addresses, ",")
}

// Close ends all calls and connections.
func (g *Group) Close() error {
	g.stop()
	var errs []error
	for _, m := range g.members {
		errs = append(errs, m.conn.Close())
	}
	return errors.Join(errs...)
}

// Detail returns an error's gRPC detail of the given type, or nil.
func Detail[T any](err error) (found T) {
	for _, detail := range status.Convert(err).Details() {
		if match, ok := detail.(T); ok {
			return match
		}
	}
	return found
}
