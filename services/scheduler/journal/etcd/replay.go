package etcd

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

const (
	// The base sorts before the log.
	baseArea = "base"
	logArea  = "log"

	everything = math.MaxUint64

	keysPerPage = 256
	pageTimeout = 30 * time.Second
)

// group names a base, or a group in the log.
type group struct {
	area          string
	number, after uint64
	parts         int
}

func (g group) String() string { return fmt.Sprintf("/%s/%020d/", g.area, g.number) }

func (g group) key(part int) string { return fmt.Sprintf("%s%06d.%d/%d", g, part, g.parts, g.after) }

func parseKey(key string) (g group, part int, err error) {
	for _, g.area = range []string{baseArea, logArea} {
		if _, err := fmt.Sscanf(key, "/"+g.area+"/%d/%d.%d/%d", &g.number, &part, &g.parts, &g.after); err == nil {
			return g, part, nil
		}
	}
	return group{}, 0, journal.Damaged("key %q is not part of a journal", key)
}

// tally measures a stretch of the log.
type tally struct{ groups, bytes int64 }

func (t *tally) add(bytes int64) { t.groups, t.bytes = t.groups+1, t.bytes+bytes }

// replayed is the outcome of reading a journal's keys in order.
type replayed struct {
	records  journal.Records
	revision int64
	// base is the last group in the base, applied the last in records, and highest the last that has any part.
	base, applied, highest uint64
	baseBytes              int64
	// logged includes the groups that were passed over.
	logged tally

	current group
	parts   int
	packed  []byte
}

// Read returns the records under a prefix, which a leader may be writing.
func Read(ctx context.Context, client *clientv3.Client, prefix string) (journal.Records, error) {
	found, err := replay(ctx, client, prefix, everything)
	if err != nil {
		return nil, err
	}
	return found.records, nil
}

// replay reads the journal up to a group, as it was at one revision.
func replay(ctx context.Context, client *clientv3.Client, prefix string, upTo uint64) (*replayed, error) {
	found := &replayed{records: journal.Records{}}
	from, end := prefix+"/", clientv3.GetPrefixRangeEnd(prefix+"/")
	if upTo != everything {
		end = prefix + group{area: logArea, number: upTo + 1}.String()
	}
	for {
		pageCtx, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := client.Get(pageCtx, from, clientv3.WithRange(end), clientv3.WithRev(found.revision), clientv3.WithLimit(keysPerPage))
		cancel()
		if errors.Is(err, rpctypes.ErrCompacted) {
			return replay(ctx, client, prefix, upTo)
		}
		if err != nil {
			return nil, fmt.Errorf("etcd: %w", err)
		}
		if found.revision == 0 {
			found.revision = page.Header.Revision
		}
		for _, kv := range page.Kvs {
			if err := found.add(string(kv.Key[len(prefix):]), kv.Value); err != nil {
				return nil, err
			}
			from = string(kv.Key) + "\x00"
		}
		if !page.More {
			return found, nil
		}
	}
}

func (r *replayed) add(key string, value []byte) error {
	g, part, err := parseKey(key)
	if err != nil {
		return err
	}
	r.highest = max(r.highest, g.number)
	if g != r.current {
		r.current, r.parts, r.packed = g, 0, nil
		if g.area == logArea {
			r.logged.groups++
		}
	}
	if g.area == logArea {
		r.logged.bytes += int64(len(value))
	}
	if part != r.parts || g.number <= r.applied {
		return nil // A part is missing, or the base has this group in it.
	}
	r.packed = append(r.packed, value...)
	if r.parts++; r.parts < g.parts {
		return nil
	}
	if g.after > r.applied {
		return journal.Damaged("group %d is missing from etcd", g.after)
	}
	changes, err := journal.Unpack(g.String(), r.packed)
	if err != nil {
		return err
	}
	if g.area == baseArea {
		r.records, r.base, r.baseBytes = journal.Records{}, g.number, int64(len(r.packed))
	}
	r.records.Apply(changes)
	r.applied = g.number
	return nil
}
