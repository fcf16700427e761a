package election

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/heddle-sched/heddle/internal/testkit/etcdtest"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/journal/bolt"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func onEtcd(advertise string, urls ...string) Options {
	return Options{Advertise: advertise, Etcd: EtcdOptions{Endpoints: urls}, Log: slog.New(slog.DiscardHandler)}
}

func enter(t *testing.T, options Options) Candidate {
	candidate, err := New(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, candidate.Close()) })
	return candidate
}

func lead(t *testing.T, candidate Candidate) *Term {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	term, err := candidate.Campaign(ctx)
	require.NoError(t, err)
	t.Cleanup(term.Close)
	return term
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, time.Minute, 5*time.Millisecond)
}

func withNode(name string) model.Durable {
	return model.Durable{Config: config.Default(), Nodes: []*model.Node{{NodeSpec: model.NodeSpec{Name: name}, State: model.NodeAwaited}}}
}

func write(t *testing.T, term *Term, d model.Durable) {
	seq := term.Journal.Append(d)
	eventually(t, func() bool { durable, _ := term.Journal.Progress(); return durable >= seq })
}

func TestADirectoryHasOneSchedulerAndKeepsWhatWasPendingAtTheEnd(t *testing.T) {
	options := Options{DataDir: t.TempDir()}
	candidate := enter(t, options)
	_, err := New(options)
	require.ErrorIs(t, err, journal.ErrInUse)
	require.ErrorContains(t, err, options.DataDir)

	first := lead(t, candidate)
	require.True(t, first.Held())
	first.Journal.Append(withNode("n"))
	first.Close()
	require.False(t, first.Held())
	require.Equal(t, journal.State{Durable: withNode("n"), Cluster: first.State.Cluster, Epoch: 2}, lead(t, candidate).State)
}

func TestADamagedDirectoryIsRefusedAtOnce(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, bolt.FileName), nil, 0o600))
	_, err := New(Options{DataDir: dir})
	require.ErrorIs(t, err, journal.ErrDamaged)
	require.ErrorContains(t, err, "heddle restore")
}

func TestALeaderThatIsCutOffStopsBeforeItsSuccessorStarts(t *testing.T) {
	t.Parallel()
	member := etcdtest.Start(t)
	link := etcdtest.NewLink(t, member)
	a, b := enter(t, onEtcd("a", link.URL)), enter(t, onEtcd("b", member.URL))
	old := lead(t, a)
	write(t, old, withNode("acknowledged"))
	eventually(t, func() bool { return b.Leader() == "a" })

	link.Cut()
	late := old.Journal.Append(withNode("late"))
	next := lead(t, b)
	require.ErrorIs(t, old.Err(), errLapsed)
	require.Equal(t, journal.State{Durable: withNode("acknowledged"), Cluster: old.State.Cluster, Epoch: 2}, next.State)

	link.Mend()
	old.Close()
	require.ErrorIs(t, old.Journal.Commit(t.Context()), journal.ErrDeposed)
	durable, _ := old.Journal.Progress()
	require.Less(t, durable, late)
	next.Close()
	require.Equal(t, withNode("acknowledged"), lead(t, a).State.Durable)
}

func TestATermOutlastsItsFirstLeaseAndASilentMember(t *testing.T) {
	t.Parallel()
	member := etcdtest.Start(t)
	link := etcdtest.NewLink(t, member)
	candidate := enter(t, onEtcd("a", link.URL, member.URL)).(*elected)
	term := lead(t, candidate)
	link.Cut()
	first := *term.heldUntil.Load()
	eventually(t, func() bool { return term.heldUntil.Load().After(first.Add(holdFor)) || !term.Held() })
	require.NoError(t, term.Err())
	require.Equal(t, []string{member.URL}, candidate.client.Endpoints())
	write(t, term, withNode("n"))
	link.Mend()
	eventually(t, func() bool { return len(candidate.client.Endpoints()) == 2 })
}

func TestATermEndsWhenItsKeyIsDeleted(t *testing.T) {
	t.Parallel()
	member := etcdtest.Start(t)
	options := onEtcd("a", member.URL)
	term := lead(t, enter(t, options))

	waiting, cancel := context.WithTimeout(t.Context(), 2*pollEvery)
	defer cancel()
	_, err := enter(t, onEtcd("b", member.URL)).Campaign(waiting)
	require.ErrorIs(t, err, context.DeadlineExceeded, "a second leader")
	neighbour := onEtcd("c", member.URL)
	neighbour.Etcd.Prefix = DefaultPrefix + "/gpu"
	require.NotEqual(t, term.State.Cluster, lead(t, enter(t, neighbour)).State.Cluster)

	_, err = etcdtest.Client(t, member.URL).Delete(t.Context(), options.Etcd.electionPrefix(), clientv3.WithPrefix())
	require.NoError(t, err)
	<-term.Done()
	require.ErrorIs(t, term.Err(), journal.ErrDeposed)
}

func TestLeadershipIsConfirmedOnlyByAQuorum(t *testing.T) {
	t.Parallel()
	members := etcdtest.StartCluster(t, 2)
	client := etcdtest.Client(t, members[0].URL)
	put, err := client.Put(t.Context(), "leader", "")
	require.NoError(t, err)
	fence := stillHas("leader", put.Header.Revision)
	require.NoError(t, confirm(t.Context(), client, fence))

	require.NoError(t, members[1].Cmd.Process.Kill())
	_ = members[1].Cmd.Wait()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	require.Error(t, confirm(ctx, client, fence))
}

func TestAPausedLeaderKnowsByTheClockAlone(t *testing.T) {
	term := newTerm(slog.Default())
	term.heldUntil.Store(new(time.Now()))
	require.False(t, term.Held())
	<-term.Done()
}

func TestEtcdOverTLS(t *testing.T) {
	t.Parallel()
	options := secureEtcd(t)("heddle")
	write(t, lead(t, enter(t, options)), withNode("n"))

	options.Etcd.Endpoints = []string{strings.Replace(options.Etcd.Endpoints[0], "https", "http", 1)}
	_, err := New(options)
	require.ErrorContains(t, err, "use https://")
}

func TestABackupMovesALiveJournalToEtcdAndBack(t *testing.T) {
	t.Parallel()
	from := Options{DataDir: t.TempDir()}
	term := lead(t, enter(t, from))
	write(t, term, withNode("n"))
	for _, to := range []Options{onEtcd("a", etcdtest.Start(t).URL), {DataDir: t.TempDir()}} {
		file, _, err := Backup(t.Context(), from, t.TempDir())
		require.NoError(t, err)
		records, _, err := journal.ReadBackup(file, time.Now())
		require.NoError(t, err)
		require.ErrorIs(t, Restore(t.Context(), from, records), journal.ErrInUse)
		require.NoError(t, Restore(t.Context(), to, records))
		require.ErrorIs(t, Restore(t.Context(), to, records), journal.ErrNotEmpty)

		restored := lead(t, enter(t, to))
		require.Equal(t, withNode("n"), restored.State.Durable)
		require.Equal(t, term.State.Cluster, restored.State.Cluster)
		require.Greater(t, restored.State.Epoch, term.State.Epoch+1000)
		from, term = to, restored
	}
}
