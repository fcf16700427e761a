package etcd

import (
	"context"
	"errors"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// The log is folded into a new base once it outweighs the old one, which bounds
// both the space and the rewriting, or has so many groups that a new leader
// would be slow to read them.
const (
	foldAboveBytes  = 4 << 20
	foldAboveGroups = 8192
)

func (b *Backend) foldIfDue() {
	due := b.logged.bytes > max(foldAboveBytes, b.baseBytes.Load()) || b.logged.groups > foldAboveGroups
	if !due || !b.folding.CompareAndSwap(false, true) {
		return
	}
	b.logged = tally{}
	upTo, attempted := b.confirmed, b.attempted
	b.folds.Go(func() {
		defer b.folding.Store(false)
		if err := b.fold(b.background, upTo, attempted); err != nil && b.background.Err() == nil {
			b.log.Warn("the journal could not be compacted; it will be tried again", "error", err)
		}
	})
}

// fold runs beside Write. The old base and log go only when the new base is whole.
// The attempts after upTo go with them: they failed, and the next repeats what they held.
func (b *Backend) fold(ctx context.Context, upTo, attempted uint64) error {
	found, err := replay(ctx, b.client, b.prefix, upTo)
	if err != nil {
		return err
	}
	if found.base < upTo {
		size, err := b.put(ctx, group{area: baseArea, number: upTo}, found.records)
		if err != nil {
			return err
		}
		b.baseBytes.Store(size)
	}
	revision, err := b.fenced(ctx, b.deleteBelow(baseArea, upTo), b.deleteBelow(logArea, attempted+1))
	if err != nil {
		return err
	}
	// etcd keeps deleted keys until its history is compacted, which by default it
	// never is. Staying one fold behind spares those who are reading or watching.
	behind := b.compactTo
	b.compactTo = revision
	if err := b.compact(ctx, behind); !errors.Is(err, errNotOurs) {
		return err
	}
	return nil
}

func (b *Backend) deleteBelow(area string, number uint64) clientv3.Op {
	return clientv3.OpDelete(b.prefix+group{area: area}.String(), clientv3.WithRange(b.prefix+group{area: area, number: number}.String()))
}
