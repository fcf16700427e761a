package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/heddle-sched/heddle/internal/sleep"
	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

// An etcd that reaches its quota grants no lease, so that nobody can lead, and
// stays so until an operator disarms its alarm. Heddle therefore stops short:
// first it takes no new applications, and then it writes nothing.
const (
	admitBelowPercent = 70 // of the quota, in use
	writeBelowPercent = 90 // of the quota, in the file: its free pages may be too scattered to use

	measureEvery = time.Second
)

// room estimates how full etcd is, from each member's last answer and what has
// been written since. It is safe for concurrent use.
type room struct {
	mu      sync.Mutex
	written int64
	// members have their usage as it would be if written were zero.
	members map[string]usage
}

// take counts bytes that are about to be written, unless a member's file has no room for them.
func (r *room) take(bytes int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, member := range r.members {
		if member.passes(member.file+r.written+bytes, writeBelowPercent) {
			return fmt.Errorf("%w: etcd's file has reached %d%% of its quota; compact and defragment it, or raise the quota", journal.ErrFull, writeBelowPercent)
		}
	}
	r.written += bytes
	return nil
}

func (r *room) admit() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, member := range r.members {
		if member.passes(member.used+r.written, admitBelowPercent) {
			return fmt.Errorf("%w: etcd has reached %d%% of its quota; compact its history, or raise the quota", journal.ErrFull, admitBelowPercent)
		}
	}
	return nil
}

// passes is false if the quota is not known, or is negative, which is etcd's way to have none.
func (u usage) passes(bytes, percent int64) bool { return u.quota > 0 && bytes > u.quota/100*percent }

// note records a member's usage, which includes the bytes that were written up to counted. It returns those written by now.
func (r *room) note(endpoint string, found usage, counted int64) (written int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members[endpoint] = usage{found.used - counted, found.file - counted, found.quota}
	return r.written
}

// Admit returns journal.ErrFull if etcd is too full for new applications. Any goroutine may call it.
func (b *Backend) Admit() error { return b.room.admit() }

// Watch measures etcd until Close, and returns once a member has answered. Until then no write is
// held back, so a new leader can always record its epoch. The TLS configuration is the client's, or nil.
func (b *Backend) Watch(security *tls.Config) {
	meter, answered := newMeter(b.client, security), make(chan struct{})
	first := sync.OnceFunc(func() { close(answered) })
	for _, endpoint := range b.client.Endpoints() {
		b.watchers.Go(func() { b.measure(b.background, meter, endpoint, first) })
	}
	b.watchers.Go(func() { b.tend(b.background) })
	<-answered
}

// tend tells the operator what etcd needs, and makes room when it is short.
func (b *Backend) tend(ctx context.Context) {
	// There is no history before the first revision, so this only asks.
	if err := b.compact(ctx, 1); errors.Is(err, errNotOurs) {
		b.log.Warn("etcd needs its own auto-compaction (--auto-compaction-retention), or it will fill", "cause", err)
	}
	for wasFull := false; pause(ctx); {
		full := b.Admit()
		switch {
		case full != nil && !wasFull:
			b.log.Error("new applications are refused", "cause", full)
		case full == nil && wasFull:
			b.log.Info("etcd has room for new applications again")
		}
		if wasFull = full != nil; wasFull {
			b.makeRoom(ctx)
		}
	}
}

func (b *Backend) measure(ctx context.Context, meter meter, endpoint string, measured func()) {
	defer meter.web.CloseIdleConnections()
	// etcd counts a write only some time after it has answered, so a measurement
	// is trusted to include only what was written before the previous one.
	var counted int64
	for warned, more := false, true; more; more = pause(ctx) {
		found, err := meter.read(ctx, endpoint)
		if err != nil && !warned && ctx.Err() == nil {
			b.log.Warn("cannot tell how full a member of etcd is", "member", endpoint, "error", err)
		}
		warned, counted = err != nil, b.room.note(endpoint, found, counted)
		measured()
	}
}

// makeRoom does what it can, and is tried again for as long as etcd is too full.
func (b *Backend) makeRoom(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// The pages of a compaction count as free only after later commits, of which
	// there may be none. A lease that soon ends causes some, and leaves no history.
	if lease, err := b.client.Grant(ctx, 1); err == nil {
		_ = b.compact(ctx, lease.Revision)
	}
}

func pause(ctx context.Context) (live bool) { return sleep.For(ctx, measureEvery) == nil }
