package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/internal/leader"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// firstContact is how long a client that has never reached a scheduler keeps
// trying. A wrong address is then likelier than a change of leader.
const firstContact = time.Second

// conn gives the generated client its deadlines, retries and errors.
type conn struct {
	group   *leader.Group
	timeout time.Duration
	log     *slog.Logger
	// reached is set once any scheduler has answered.
	reached atomic.Bool
}

// Invoke makes a unary call.
func (c *conn) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	timeout, repeatable := c.timeout, true
	switch r := request.(type) {
	case *heddlev1.SubmitApplicationRequest:
		if r.GetRequestId() == "" {
			r = copyOf(r)
			r.RequestId, request = rand.Text(), r
		}
	case *heddlev1.PreemptRequest:
		repeatable = r.GetDryRun()
	case *heddlev1.AllocateRequest:
		timeout += r.GetWait().AsDuration()
	}
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var sentTo peer.Peer
	options = append(slices.Clip(options), grpc.Peer(&sentTo))
	return c.retry(ctx, func(ctx context.Context, to *grpc.ClientConn, _ string) error {
		sentTo.Addr = nil
		return to.Invoke(ctx, method, request, reply, options...)
	}, func(err error) bool {
		return repeatable || sentTo.Addr == nil || turnedAway(err)
	})
}

// NewStream refuses, since a stream cannot be resumed without knowing its messages.
func (c *conn) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errRawStream
}

// retry makes attempts until one succeeds, fails for good or is not safe to repeat, or the context ends.
func (c *conn) retry(ctx context.Context, attempt func(context.Context, *grpc.ClientConn, string) error, safe func(error) bool) error {
	began, pacer := time.Now(), c.group.Pacer()
	// telling is the fault to report if time runs out: a scheduler's own words are better than a failure to connect.
	var telling error
	for {
		err := c.group.Try(ctx, attempt)
		if err == nil {
			c.reached.Store(true)
			return nil
		}
		if code := status.Code(err); code == codes.DeadlineExceeded || code == codes.Canceled {
			return c.giveUp(ctx, telling, err)
		}
		answered := reason(err) != "" || !passing(err)
		if answered || slowToGreet(err) {
			c.reached.Store(true)
		}
		if !passing(err) {
			return fromStatus(err)
		}
		if !safe(err) {
			f := fromStatus(err)
			f.message = "the call was cut off, and may have taken effect: " + f.message
			return f
		}
		if answered || reason(telling) == "" {
			telling = err
		}
		if !pacer.Wait(ctx, err) {
			return c.giveUp(ctx, telling, status.FromContextError(ctx.Err()).Err())
		}
		if !c.reached.Load() && pacer.TriedAll() && time.Since(began) >= firstContact {
			return c.giveUp(ctx, nil, telling)
		}
	}
}

// giveUp describes a call that ended with final, after an earlier fault if there was one.
func (c *conn) giveUp(ctx context.Context, earlier, final error) error {
	if cause := context.Cause(ctx); errors.Is(cause, context.DeadlineExceeded) {
		final = status.FromContextError(cause).Err()
	}
	f := fromStatus(final)
	if errors.Is(f, context.Canceled) {
		return f
	}
	if earlier != nil {
		f = fromStatus(earlier)
		f.kinds = append(slices.Clip(f.kinds), context.DeadlineExceeded)
	}
	if reason(earlier) == "" {
		f.message = fmt.Sprintf("no answer from a scheduler at %s: %s", c.group, f.message)
	}
	return f
}

func reason(err error) string { return leader.Detail[*errdetails.ErrorInfo](err).GetReason() }

// slowToGreet reports whether something accepted the connection and then said nothing
// in time, as a very busy scheduler may. gRPC tells this only in words, with TLS and without.
func slowToGreet(err error) bool {
	return strings.Contains(err.Error(), "handshake failed: "+context.DeadlineExceeded.Error()) ||
		strings.Contains(err.Error(), "reading server preface") && strings.Contains(err.Error(), net.ErrClosed.Error())
}

// passing reports whether a later attempt may succeed.
func passing(err error) bool { return status.Code(err) == codes.Unavailable || turnedAway(err) }

// turnedAway reports whether the scheduler refused the call before it did anything.
func turnedAway(err error) bool {
	why := reason(err)
	return why == heddlev1.ReasonNotLeader || why == heddlev1.ReasonOverloaded
}
