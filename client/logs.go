package client

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/wrapperspb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// followPause is the least time between two looks for new output.
const followPause = 250 * time.Millisecond

// LogOptions choose among an application's logs. The zero value is all of them, as they are now.
type LogOptions struct {
	// Request is a request's name.
	Request string
	Task    *int32
	// Follow goes on until the application has ended and its last container has left.
	Follow bool
}

// Output is a piece of a log.
type Output struct {
	Log  *heddlev1.Log
	Data []byte
	// Dropped counts the bytes just before Data that are no longer kept.
	Dropped int64
}

// Logs yields what the application's tasks wrote, the oldest attempt first. If some node
// does not answer, it yields the rest and then an error that matches ErrConflict.
func (a App) Logs(ctx context.Context, options LogOptions) iter.Seq2[Output, error] {
	return func(yield func(Output, error) bool) {
		reader := &logReader{app: a, options: options, yield: yield, offsets: map[string]int64{}}
		if err := reader.run(ctx); err != nil && !errors.Is(err, errEnough) {
			yield(Output{}, err)
		}
	}
}

var errEnough = errors.New("the caller has left the loop")

type logReader struct {
	app     App
	options LogOptions
	yield   func(Output, error) bool
	// offsets has how much of each container's log has been yielded.
	offsets map[string]int64
}

func (r *logReader) run(ctx context.Context) error {
	for {
		began := time.Now()
		// An exit is reported after the output, so a look that follows the end misses nothing.
		app, err := r.app.Get(ctx)
		if err != nil {
			return err
		}
		r.app.ID = app.GetId()
		silent, err := r.catchUp(ctx)
		if err != nil {
			return err
		}
		if last := !r.options.Follow || app.GetState().Ended() && app.GetRunning() == 0; last && len(silent) > 0 {
			slices.Sort(silent)
			return &failure{"some output may be missing: no answer from " + strings.Join(slices.Compact(silent), ", "), nil, []error{ErrConflict}}
		} else if last {
			return nil
		}
		select {
		case <-time.After(max(followPause, min(time.Since(began), time.Second))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// catchUp yields what is new, and returns the nodes that did not answer.
func (r *logReader) catchUp(ctx context.Context) (silent []string, err error) {
	request := &heddlev1.ListLogsRequest{Id: r.app.ID, Request: r.options.Request}
	if r.options.Task != nil {
		request.Task = wrapperspb.Int32(*r.options.Task)
	}
	for log, err := range pages(ctx, request, r.app.client.api.ListLogs, func(page *heddlev1.ListLogsResponse) []*heddlev1.Log {
		silent = append(silent, page.GetSilentNodes()...)
		return page.GetLogs()
	}) {
		if err != nil {
			return nil, err
		}
		if slices.Contains(silent, log.GetNode()) {
			continue
		}
		switch err := r.read(ctx, log); {
		case errors.Is(err, ErrConflict):
			silent = append(silent, log.GetNode())
		case err != nil && !errors.Is(err, ErrNotFound): // it may have been removed since it was listed
			return nil, err
		}
	}
	return silent, nil
}

func (r *logReader) read(ctx context.Context, log *heddlev1.Log) error {
	for id := log.GetContainer(); r.offsets[id] < log.GetSize(); {
		piece, err := r.app.client.api.ReadLog(ctx, &heddlev1.ReadLogRequest{Id: r.app.ID, Container: id, Node: log.GetNode(), Offset: r.offsets[id]})
		if err != nil || len(piece.GetData()) == 0 {
			return err
		}
		if !r.yield(Output{log, piece.GetData(), piece.GetOffset() - r.offsets[id]}, nil) {
			return errEnough
		}
		r.offsets[id] = piece.GetOffset() + int64(len(piece.GetData()))
	}
	return nil
}
