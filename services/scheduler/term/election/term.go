package election

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

// closeTimeout bounds each wait for etcd while a term is closed.
const closeTimeout = 2 * time.Second

var (
	errClosed = errors.New("the term was closed")
	errLapsed = errors.New("the lease was not renewed in time")
)

// Term is one spell as leader. Done, Held and Close are safe for concurrent use.
type Term struct {
	// Journal commits in the background until the term ends.
	Journal *journal.Journal
	// State is the journal as the term found it, with the term's own epoch.
	// Start takes its rows.
	State journal.State
	// Admit returns journal.ErrFull while the journal is too full for new applications.
	Admit func() error

	log *slog.Logger
	ctx context.Context
	end context.CancelCauseFunc
	// heldUntil is nil for a term that has no lease.
	heldUntil atomic.Pointer[time.Time]
	workers   sync.WaitGroup
	resign    func()
	closing   sync.Once
}

func newTerm(log *slog.Logger) *Term {
	t := &Term{Admit: func() error { return nil }, log: log, resign: func() {}}
	t.ctx, t.end = context.WithCancelCause(context.Background())
	return t
}

// open loads the journal, or closes the term.
func (t *Term) open(ctx context.Context, backend journal.Backend) (err error) {
	stopWatching := context.AfterFunc(ctx, func() { t.end(ctx.Err()) })
	t.Journal, t.State, err = journal.Open(t.ctx, backend)
	stopWatching()
	if err != nil {
		t.Close()
		return err
	}
	t.workers.Go(func() { t.end(t.Journal.Run(t.ctx, t.log)) })
	return nil
}

// Done is closed when another scheduler may be about to lead, or on Close.
func (t *Term) Done() <-chan struct{} { return t.ctx.Done() }

// Err says why the term has ended, or is nil.
func (t *Term) Err() error { return context.Cause(t.ctx) }

// Held reports whether no other scheduler can be leading. Unlike Done it reads
// the clock, and so is right in a process that has just woken from a pause.
func (t *Term) Held() bool {
	if until := t.heldUntil.Load(); until != nil && time.Until(*until) <= 0 {
		t.end(errLapsed)
	}
	return t.ctx.Err() == nil
}

// Close writes what is pending, if it still can, and lets another scheduler lead.
func (t *Term) Close() {
	t.closing.Do(func() {
		t.end(errClosed)
		t.workers.Wait()
		if t.Journal != nil && errors.Is(t.Err(), errClosed) {
			ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
			defer cancel()
			if err := t.Journal.Commit(ctx); err != nil {
				t.log.Warn("changes that had not been acknowledged were not written", "error", err)
			}
		}
		t.resign()
	})
}
