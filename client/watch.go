package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// WatchEvents yields batches of the cluster's events until the context ends. A
// nil request starts from now, with no filter.
//
// The first batch comes within the client's timeout. From then on the watch
// outlasts any outage, and resumes where it was. If that is no longer possible,
// a batch has Snapshot set: forget what was known, and start again from it.
func (c *Client) WatchEvents(ctx context.Context, first *heddlev1.WatchEventsRequest) iter.Seq2[*heddlev1.WatchEventsResponse, error] {
	return watch(ctx, c.conn, first, heddlev1.SchedulerServiceClient.WatchEvents,
		func(next *heddlev1.WatchEventsRequest, got *heddlev1.WatchEventsResponse) {
			// Without a cursor this is part of a snapshot, which can only be started again.
			next.Cursor, next.Snapshot = got.GetCursor(), got.GetCursor() == ""
		})
}

// Watch yields the application's figures and events, starting with a snapshot,
// until it has ended and its last container has left. It resumes as WatchEvents does.
func (a App) Watch(ctx context.Context) iter.Seq2[*heddlev1.WatchApplicationResponse, error] {
	return a.watch(ctx, false)
}

// Progress is Watch without the events, which costs far less for a large application.
func (a App) Progress(ctx context.Context) iter.Seq2[*heddlev1.Application, error] {
	return func(yield func(*heddlev1.Application, error) bool) {
		a.watch(ctx, true)(func(got *heddlev1.WatchApplicationResponse, err error) bool {
			return yield(got.GetApplication(), err)
		})
	}
}

func (a App) watch(ctx context.Context, statusOnly bool) iter.Seq2[*heddlev1.WatchApplicationResponse, error] {
	first := &heddlev1.WatchApplicationRequest{Id: a.ID, Name: a.Name, StatusOnly: statusOnly}
	return watch(ctx, a.client.conn, first, heddlev1.SchedulerServiceClient.WatchApplication,
		func(next *heddlev1.WatchApplicationRequest, got *heddlev1.WatchApplicationResponse) {
			next.Id, next.Cursor = cmp.Or(next.GetId(), got.GetApplication().GetId()), got.GetCursor()
		})
}

// watch yields a stream's messages across reconnections. After each, resume
// changes the request into the one that would continue from there.
func watch[Request proto.Message, Message any](
	ctx context.Context, c *conn, first Request,
	open func(heddlev1.SchedulerServiceClient, context.Context, Request, ...grpc.CallOption) (grpc.ServerStreamingClient[Message], error),
	resume func(Request, *Message),
) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		// A deadline would end the whole stream, so the wait for the first message has a timer.
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		unanswered := time.AfterFunc(c.timeout, func() { cancel(context.DeadlineExceeded) })
		defer unanswered.Stop()

		request, heard := copyOf(first), false
		attempt := func(ctx context.Context, to *grpc.ClientConn, _ string) error {
			stream, err := open(heddlev1.NewSchedulerServiceClient(to), ctx, request)
			for err == nil {
				var message *Message
				if message, err = stream.Recv(); err != nil {
					break
				}
				unanswered.Stop()
				c.reached.Store(true)
				heard = true
				resume(request, message)
				if !yield(message, nil) {
					return nil
				}
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		// Each break after a message starts a new series of attempts, with short pauses again.
		for {
			heard = false
			err := c.retry(ctx, attempt, func(error) bool { return !heard })
			if err == nil {
				return
			}
			if heard && errors.Is(err, context.DeadlineExceeded) {
				// The scheduler was there all along: it is only the caller's time that is up.
				err = &failure{context.DeadlineExceeded.Error(), status.FromContextError(context.DeadlineExceeded), []error{context.DeadlineExceeded}}
			}
			if !heard || !passing(err) {
				yield(nil, err)
				return
			}
			c.log.Warn("lost the scheduler; reconnecting", "error", status.Convert(err).Message())
			pacer := c.group.Pacer()
			pacer.Wait(ctx, err)
		}
	}
}
