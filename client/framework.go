package client

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	// pollWait is how long one Allocate call waits for news.
	pollWait = 10 * time.Second
	// defaultRequest is the scheduler's name for a request that has none.
	defaultRequest = "tasks"
)

// Framework drives an open application: it asks for containers, hears what
// becomes of them and releases them. It keeps the cursor of the Allocate loop,
// and turns the snapshot that follows a change of leader back into news.
type Framework struct {
	App

	mu     sync.Mutex
	cursor string
	ledger ledger
}

// Update is news of an application's containers. Handle its lists in order: a
// container may be in several.
type Update struct {
	Granted []*heddlev1.Container
	// Warned are killed at their warning's deadline, unless they are released or reprieved first.
	Warned    []*heddlev1.Container
	Reprieved []*heddlev1.Container
	// Exited each have an outcome, unless it was lost with a leader. Application has the true counts.
	Exited      []*heddlev1.Container
	Application *heddlev1.Application
	// Headroom is how much more the application could get before a limit binds.
	Headroom map[string]string
}

// isNewsAfter also looks at the counts, since a task may start and finish unseen between two leaders.
func (u *Update) isNewsAfter(told *heddlev1.Application) bool {
	return len(u.Granted)+len(u.Warned)+len(u.Reprieved)+len(u.Exited) > 0 || u.Application.GetFinished() != told.GetFinished()
}

// Framework takes charge of an application that was submitted as Open. A
// framework that has restarted hears of its running containers as granted.
func (a App) Framework(ctx context.Context) (*Framework, error) {
	app, err := a.Get(ctx)
	if err != nil {
		return nil, err
	}
	return &Framework{App: App{app.GetId(), app.GetName(), a.client}, ledger: newLedger(app)}, nil
}

// Ask sets how many containers of each request are wanted: those that are running
// as far as Updates has told, plus those still to start. A new name adds a
// request; for a known one, Name and Count are enough. A task that finishes
// lowers the total by one, and one that ends in any other way is asked for again.
func (f *Framework) Ask(ctx context.Context, requests ...*heddlev1.Request) error {
	call := f.request()
	f.mu.Lock()
	for _, r := range requests {
		seen := f.ledger.finished[cmp.Or(r.GetName(), defaultRequest)]
		call.Asks = append(call.Asks, &heddlev1.Ask{Request: r, SeenFinished: wrapperspb.Int32(seen)})
	}
	f.mu.Unlock()
	// The news in the reply is left for Updates, whose cursor has not moved.
	_, err := f.client.api.Allocate(ctx, call)
	return err
}

// Release stops containers. They are replaced unless Ask has lowered the total first.
func (f *Framework) Release(ctx context.Context, containers ...*heddlev1.Container) error {
	return f.release(ctx, plainly, containers)
}

// Succeed stops containers whose tasks are done. Each counts as finished, and so lowers the total.
func (f *Framework) Succeed(ctx context.Context, containers ...*heddlev1.Container) error {
	return f.release(ctx, asSucceeded, containers)
}

// Fail stops containers whose tasks have failed. Each uses up a retry, and is replaced after a pause.
func (f *Framework) Fail(ctx context.Context, containers ...*heddlev1.Container) error {
	return f.release(ctx, asFailed, containers)
}

// Renew renews the application's lease. Every other call does too, and so does
// Updates while it waits, so only a loop whose body is slow needs it.
func (f *Framework) Renew(ctx context.Context) error { return f.Ask(ctx) }

func (f *Framework) release(ctx context.Context, how manner, containers []*heddlev1.Container) error {
	call, ids := f.request(), make([]string, len(containers))
	for i, c := range containers {
		ids[i] = c.GetId()
	}
	releases{how: ids}.putIn(call)
	if _, err := f.client.api.Allocate(ctx, call); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ledger.markReleased(how, ids)
	return nil
}

// Containers returns those that are running as far as Updates has told, oldest first.
func (f *Framework) Containers() []*heddlev1.Container {
	f.mu.Lock()
	defer f.mu.Unlock()
	return oldestFirst(maps.Values(f.ledger.running))
}

// Updates yields the present state and then each piece of news, until the
// application has ended. It outlasts any outage. Run one such loop at a time; Ask
// and Release may be called inside it or beside it.
func (f *Framework) Updates(ctx context.Context) iter.Seq2[*Update, error] {
	return func(yield func(*Update, error) bool) {
		// told is the application as it was last yielded.
		var told *heddlev1.Application
		for {
			call := f.request()
			if told != nil {
				call.Wait = durationpb.New(pollWait)
			}
			f.ledger.repeat.putIn(call)

			reply, err := f.client.api.Allocate(ctx, call)
			if outage(ctx, err) {
				f.client.conn.log.Warn("lost the scheduler; reconnecting", "error", err)
				continue
			}
			if err != nil {
				yield(nil, err)
				return
			}
			f.mu.Lock()
			f.cursor = reply.GetCursor()
			update := f.ledger.apply(reply)
			f.mu.Unlock()

			ended := update.Application.GetState().Ended() && !reply.GetMore()
			if told != nil && !ended && !update.isNewsAfter(told) {
				continue
			}
			if !yield(update, nil) || ended {
				return
			}
			told = update.Application
		}
	}
}

func (f *Framework) request() *heddlev1.AllocateRequest {
	f.mu.Lock()
	defer f.mu.Unlock()
	return &heddlev1.AllocateRequest{Id: f.ID, Cursor: f.cursor}
}

// outage reports whether a call ran out of the client's time, and not the caller's.
func outage(ctx context.Context, err error) bool {
	_, bounded := ctx.Deadline()
	return !bounded && ctx.Err() == nil && errors.Is(err, context.DeadlineExceeded)
}

func oldestFirst(containers iter.Seq[*heddlev1.Container]) []*heddlev1.Container {
	return slices.SortedFunc(containers, func(a, b *heddlev1.Container) int {
		return cmp.Or(a.GetStartTime().AsTime().Compare(b.GetStartTime().AsTime()),
			cmp.Compare(len(a.GetId()), len(b.GetId())), strings.Compare(a.GetId(), b.GetId()))
	})
}
