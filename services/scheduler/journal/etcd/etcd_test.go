package etcd

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/heddle-sched/heddle/internal/testkit/etcdtest"
	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

// site is one test's corner of a shared etcd.
type site struct {
	*testing.T
	client *clientv3.Client
	prefix string
}

func (s site) leaderKey() string {
	return strings.TrimSuffix(s.prefix, JournalSuffix) + ElectionSuffix + "/0"
}

// lead deposes the last leader and returns the next one's backend.
func (s site) lead() *Backend {
	put, err := s.client.Put(s.Context(), s.leaderKey(), "")
	require.NoError(s, err)
	fence := clientv3.Compare(clientv3.ModRevision(s.leaderKey()), "=", put.Header.Revision)
	backend := New(s.client, s.prefix, fence, slog.Default())
	s.Cleanup(backend.Close)
	_, err = backend.Load(s.Context())
	require.NoError(s, err)
	return backend
}

func (s site) write(backend *Backend, changes journal.Records) {
	require.NoError(s, backend.Write(s.Context(), changes))
}

func (s site) holds(want journal.Records) {
	s.Helper()
	got, err := Read(s.Context(), s.client, s.prefix)
	require.NoError(s, err)
	require.True(s, maps.EqualFunc(want, got, bytes.Equal), "%d records, and %d were wanted", len(got), len(want))
}

func (s site) keys() []string {
	found, err := s.client.Get(s.Context(), s.prefix+"/", clientv3.WithPrefix(), clientv3.WithKeysOnly())
	require.NoError(s, err)
	var keys []string
	for _, kv := range found.Kvs {
		keys = append(keys, string(kv.Key))
	}
	return keys
}

func (s site) remove(key string) {
	_, err := s.client.Delete(s.Context(), key)
	require.NoError(s, err)
}

// large is past etcd's limits on both the operations and the bytes of a request.
func large() journal.Records {
	records := journal.Records{"large": bytes.Repeat([]byte("x"), 2<<20)}
	for i := range 1000 {
		records[fmt.Sprint("k", i)] = []byte{1}
	}
	return records
}

// unanswered applies each transaction, but reports a timeout to a caller whose context is marked.
type unanswered struct{ clientv3.KV }

// timeOut makes a write that fails once its first part has landed.
func (s site) timeOut(backend *Backend, changes journal.Records) {
	marked := context.WithValue(s.Context(), unanswered{}, true)
	require.ErrorIs(s, backend.Write(marked, changes), context.DeadlineExceeded)
	backend.folds.Wait()
}

func (u unanswered) Txn(ctx context.Context) clientv3.Txn {
	if ctx.Value(unanswered{}) == nil {
		return u.KV.Txn(ctx)
	}
	return unansweredTxn{u.KV.Txn(ctx)}
}

type unansweredTxn struct{ clientv3.Txn }

func (u unansweredTxn) If(cs ...clientv3.Cmp) clientv3.Txn { return unansweredTxn{u.Txn.If(cs...)} }

func (u unansweredTxn) Then(ops ...clientv3.Op) clientv3.Txn {
	return unansweredTxn{u.Txn.Then(ops...)}
}

func (u unansweredTxn) Commit() (*clientv3.TxnResponse, error) {
	_, err := u.Txn.Commit()
	return nil, cmp.Or(err, context.DeadlineExceeded)
}

func TestBackend(t *testing.T) {
	client := etcdtest.Client(t, etcdtest.Start(t).URL)
	client.KV = unanswered{client.KV}
	run := func(name string, test func(site)) {
		t.Run(name, func(t *testing.T) { test(site{t, client, "/" + name + JournalSuffix}) })
	}

	run("a large group is written whole", func(s site) {
		s.write(s.lead(), large())
		s.holds(large())
	})

	run("a crash between parts leaves the state before the group", func(s site) {
		backend := s.lead()
		s.write(backend, journal.Records{"a": {1}})
		s.write(backend, large())
		for keys := s.keys(); len(keys) > 2; keys = keys[:len(keys)-1] {
			s.remove(keys[len(keys)-1])
			s.holds(journal.Records{"a": {1}})
		}
		s.write(s.lead(), journal.Records{"b": {2}})
		s.holds(journal.Records{"a": {1}, "b": {2}})
	})

	run("a crash while folding leaves the state as it was", func(s site) {
		backend := s.lead()
		s.write(backend, large())
		_, err := backend.put(s.Context(), group{area: baseArea, number: 1}, large())
		require.NoError(s, err)
		s.holds(large())
		s.remove(s.keys()[4])
		s.holds(large())
	})

	run("an attempt that lands late changes nothing", func(s site) {
		backend := s.lead()
		s.write(backend, journal.Records{"a": {1}})
		backend.attempted++
		s.write(backend, journal.Records{"a": {3}})
		for range 2 {
			_, err := backend.put(s.Context(), group{area: logArea, number: 2, after: 1}, journal.Records{"a": {2}})
			require.NoError(s, err)
			s.holds(journal.Records{"a": {3}})
			require.NoError(s, backend.fold(s.Context(), 3, 3))
		}
	})

	run("a deposed leader can neither write nor fold", func(s site) {
		old := s.lead()
		s.write(old, journal.Records{"a": {1}})
		s.lead()
		before := s.keys()
		require.ErrorIs(s, old.Write(s.Context(), journal.Records{"a": {2}}), journal.ErrDeposed)
		require.ErrorIs(s, old.fold(s.Context(), 1, 1), journal.ErrDeposed)
		require.Equal(s, before, s.keys())
	})

	run("a missing or altered group is refused", func(s site) {
		backend := s.lead()
		s.write(backend, journal.Records{"a": {1}})
		s.write(backend, journal.Records{"b": {2}})
		_, err := client.Put(s.Context(), s.keys()[0], "something else")
		require.NoError(s, err)
		_, err = backend.Load(s.Context())
		require.ErrorIs(s, err, journal.ErrDamaged)
		s.remove(s.keys()[0])
		_, err = backend.Load(s.Context())
		require.ErrorIs(s, err, journal.ErrDamaged)
	})

	run("a log of many pages is read whole", func(s site) {
		backend, want := s.lead(), journal.Records{}
		for i := range keysPerPage + 10 {
			change := journal.Records{fmt.Sprint(i): {1}, fmt.Sprint(i / 2): nil}
			s.write(backend, change)
			want.Apply(change)
		}
		s.holds(want)
	})

	run("keys and history level off", func(s site) {
		backend := s.lead()
		before, err := client.Get(s.Context(), "any")
		require.NoError(s, err)
		var last journal.Records
		for round := range 40 {
			last = journal.Records{"a": bytes.Repeat([]byte{byte(round)}, 400<<10)}
			s.write(backend, last)
			backend.folds.Wait()
			require.LessOrEqual(s, len(s.keys()), 12)
		}
		s.holds(last)
		_, err = client.Get(s.Context(), "any", clientv3.WithRev(before.Header.Revision))
		require.ErrorIs(s, err, rpctypes.ErrCompacted)
	})

	for name, writesPerTerm := range map[string]int{"one term": 20, "many terms": 1} {
		run("failed writes do not pile up in "+name, func(s site) {
			s.write(s.lead(), journal.Records{"a": {1}})
			var backend *Backend
			for i := range 20 {
				if i%writesPerTerm == 0 {
					backend = s.lead()
				}
				s.timeOut(backend, large())
				require.LessOrEqual(s, len(s.keys()), 2+foldAboveBytes/partSize)
			}
			s.holds(journal.Records{"a": {1}})
			s.write(backend, journal.Records{"b": {2}})
			s.holds(journal.Records{"a": {1}, "b": {2}})
		})
	}

	run("history levels off when each term folds once", func(s site) {
		var written []int64
		for range 2 {
			backend := s.lead()
			s.write(backend, journal.Records{"a": {1}})
			now, err := client.Get(s.Context(), "any")
			require.NoError(s, err)
			written = append(written, now.Header.Revision)
			require.NoError(s, backend.fold(s.Context(), backend.confirmed, backend.attempted))
		}
		_, err := client.Get(s.Context(), "any", clientv3.WithRev(written[0]))
		require.ErrorIs(s, err, rpctypes.ErrCompacted)
		_, err = client.Get(s.Context(), "any", clientv3.WithRev(written[1]))
		require.NoError(s, err, "a reader that began before the last fold")
	})

	for _, key := range []string{"\x00", "/history/@journal.old", "/history/@leaders/0", "\xff"} {
		run("history", func(s site) {
			other, err := client.Put(s.Context(), key, "another program's")
			require.NoError(s, err)
			defer s.remove(key)
			backend := s.lead()
			s.write(backend, journal.Records{"a": {1}})
			require.NoError(s, backend.fold(s.Context(), backend.confirmed, backend.attempted))
			require.Len(s, s.keys(), 1, "the log is folded all the same")
			_, err = client.Get(s.Context(), key, clientv3.WithRev(other.Header.Revision))
			require.NoError(s, err, "the history of %q", key)
		})
	}

	run("a member without metrics is measured by its status", func(s site) {
		meter := newMeter(client, nil)
		meter.web.Transport = http.NewFileTransportFS(fstest.MapFS{})
		found, err := meter.read(s.Context(), client.Endpoints()[0])
		require.NoError(s, err)
		require.Positive(s, found.used)
		require.EqualValues(s, defaultQuota, found.quota)
	})
}

func TestAFullEtcdFailsTheWrite(t *testing.T) {
	s := site{t, etcdtest.Client(t, etcdtest.Start(t, "--quota-backend-bytes", "400000").URL), "/full" + JournalSuffix}
	backend := s.lead()
	s.write(backend, journal.Records{"a": {1}})
	require.ErrorIs(t, backend.Write(t.Context(), large()), journal.ErrFull)
	s.holds(journal.Records{"a": {1}})
}

func TestAloneInAnEtcdThatIsFullOfHistoryTheJournalMakesRoom(t *testing.T) {
	t.Parallel()
	s := site{t, etcdtest.Client(t, etcdtest.Start(t, "--quota-backend-bytes", "8000000").URL), "/small" + JournalSuffix}
	for range 60 {
		_, err := s.client.Put(t.Context(), "/retired"+JournalSuffix+"/key", strings.Repeat("x", 100_000))
		require.NoError(t, err)
	}
	backend := s.lead()
	backend.Watch(nil)
	require.Eventually(t, func() bool {
		_, err := s.client.Get(t.Context(), "any", clientv3.WithRev(2))
		return errors.Is(err, rpctypes.ErrCompacted) && backend.Admit() == nil
	}, time.Minute, 10*time.Millisecond)
}
