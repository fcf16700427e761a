// Package etcd keeps a journal in etcd, as a base and a log of the groups
// committed since. A Backend is for one goroutine at a time.
//
// A key for each record would not do: etcd takes 128 operations and 1.5 MiB in
// a request, and a group must be written whole however large it is. So a group
// is packed into one value and cut into parts, each put by a transaction that
// compares the leader's key. A group that lacks a part was never acknowledged,
// and is passed over.
//
//	PREFIX/base/N/PART.PARTS       all records, as of group N
//	PREFIX/log/N/PART.PARTS/AFTER  the changes since group AFTER
//
// Each attempt has its own N and repeats all that the failed ones held, so an
// attempt that timed out may land at any time, or never.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

const (
	partSize       = 512 << 10
	requestTimeout = 3 * time.Second
)

// Backend is the journal under one prefix, for the length of one leader's term.
type Backend struct {
	client *clientv3.Client
	prefix string
	fence  clientv3.Cmp
	log    *slog.Logger

	// attempted is the last group's number, and confirmed the last that is known to be whole.
	attempted, confirmed uint64
	// logged is what has been written since the last fold began, failed attempts included.
	logged tally
	room   room

	folding         atomic.Bool
	baseBytes       atomic.Int64
	compactTo       int64 // the revision of the last fold, or of Load until there is one
	background      context.Context
	stop            context.CancelFunc
	folds, watchers sync.WaitGroup
}

// New returns a backend that writes only while fence holds. Load comes first.
func New(client *clientv3.Client, prefix string, fence clientv3.Cmp, log *slog.Logger) *Backend {
	b := &Backend{client: client, prefix: prefix, fence: fence, log: log, room: room{members: map[string]usage{}}}
	b.background, b.stop = context.WithCancel(context.Background())
	return b
}

// Load reads the base and the log.
func (b *Backend) Load(ctx context.Context) (journal.Records, error) {
	found, err := replay(ctx, b.client, b.prefix, everything)
	if err != nil {
		return nil, err
	}
	b.attempted, b.confirmed, b.logged = found.highest, found.applied, found.logged
	b.baseBytes.Store(found.baseBytes)
	b.compactTo = found.revision
	return found.records, nil
}

// Write adds a group to the log. It returns journal.ErrDeposed if the fence no longer holds.
func (b *Backend) Write(ctx context.Context, changes journal.Records) error {
	b.attempted++
	size, err := b.put(ctx, group{area: logArea, number: b.attempted, after: b.confirmed}, changes)
	if err == nil {
		b.confirmed = b.attempted
	}
	if size > 0 {
		b.logged.add(size)
		b.foldIfDue()
	}
	return err
}

// Close waits for the work in the background to stop.
func (b *Backend) Close() {
	b.stop()
	b.folds.Wait()
	b.watchers.Wait()
}

// put returns the bytes that etcd may now hold, even if it fails.
func (b *Backend) put(ctx context.Context, g group, records journal.Records) (size int64, err error) {
	packed := records.Pack(g.String())
	if err := b.room.take(int64(len(packed))); err != nil {
		return 0, err
	}
	parts := slices.Collect(slices.Chunk(packed, partSize))
	g.parts = len(parts)
	for i, part := range parts {
		_, err := b.fenced(ctx, clientv3.OpPut(b.prefix+g.key(i), string(part)))
		if !errors.Is(err, journal.ErrFull) && !errors.Is(err, journal.ErrDeposed) {
			size += int64(len(part))
		}
		if err != nil {
			return size, err
		}
	}
	return size, nil
}

// fenced is the only way in which this package changes a key.
func (b *Backend) fenced(ctx context.Context, ops ...clientv3.Op) (revision int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := b.client.Txn(ctx).If(b.fence).Then(ops...).Commit()
	switch {
	case errors.Is(err, rpctypes.ErrNoSpace):
		return 0, fmt.Errorf("%w: %w", journal.ErrFull, err)
	case err != nil:
		return 0, fmt.Errorf("etcd: %w", err)
	case !response.Succeeded:
		return 0, journal.ErrDeposed
	}
	return response.Header.Revision, nil
}
