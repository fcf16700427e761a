package integration

import (
	"context"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/testkit/etcdtest"
)

func addressesOf(schedulers []*harness.Scheduler) string {
	var addresses []string
	for _, s := range schedulers {
		addresses = append(addresses, s.Addr)
	}
	return strings.Join(addresses, ",")
}

func isReady(ctx context.Context, s *harness.Scheduler) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/readyz", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// leaderOf waits until one of the schedulers leads.
func leaderOf(t *testing.T, schedulers []*harness.Scheduler) (leader *harness.Scheduler) {
	t.Helper()
	harness.Eventually(t, func(check *assert.CollectT) {
		for _, s := range schedulers {
			if isReady(t.Context(), s) {
				leader = s
			}
		}
		assert.NotNil(check, leader)
	})
	return leader
}

// leaderAndStandby starts two schedulers, each with its own way to etcd.
func leaderAndStandby(t *testing.T, leaderEtcd, standbyEtcd string) (leader, standby *harness.Scheduler, addr string) {
	leader = leaderOf(t, []*harness.Scheduler{harness.Serve(t, "--etcd", leaderEtcd)})
	standby = harness.Serve(t, "--etcd", standbyEtcd)
	return leader, standby, leader.Addr + "," + standby.Addr
}

func TestAStandbyIsHealthy(t *testing.T) {
	t.Parallel()
	member := etcdtest.Start(t)
	leader, standby, addr := leaderAndStandby(t, member.URL, member.URL)
	assert.Regexp(t, standby.Addr+" +standby", standby.Must("health", "--timeout", harness.Patience.String()))

	standby.Kill()
	result := harness.Run(t, "health", "--scheduler", addr)
	assert.Equal(t, 1, result.Status)
	assert.Regexp(t, leader.Addr+" +leading\n"+standby.Addr+" +unreachable", result.Stdout)
}

func TestAReplacedLeaderStartsNothing(t *testing.T) {
	t.Parallel()
	for _, fault := range []string{"paused", "cut off"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			member := etcdtest.Start(t)
			link := etcdtest.NewLink(t, member)
			old, next, addr := leaderAndStandby(t, link.URL, member.URL)
			agent, c := witness(t, addr, "--name n --resources cpu=8"), harness.Client(t, addr)
			submit(t, c, oneRequest("steady", "", "cpu", 2))
			awaitLogged(t, agent, "container started", 2)
			steady := heldBy(t, c, "steady")
			// This falls due when the old leader's term is over, and it still has the agent's stream.
			due := oneRequest("due", "", "cpu", 3)
			due.Requests[0].After = durationpb.New(6 * time.Second)
			submit(t, c, due)

			begin, end := link.Cut, link.Mend
			if fault == "paused" {
				begin = old.Pause
				end = func() { require.NoError(t, old.Signal(syscall.SIGCONT)) }
			}
			begin()
			began := time.Now()
			submit(t, c, oneRequest("during", "", "cpu", 1))
			t.Logf("a call was accepted after %v", time.Since(began))
			require.True(t, isReady(t.Context(), next))
			awaitLogged(t, agent, "container started", 2+3+1)
			t.Logf("placement had resumed after %v", time.Since(began))
			end()

			awaitLogged(t, old.Process, "no longer leading", 1)
			require.NoError(t, next.Stop())
			awaitCounts(t, c, "during", counts{Running: 1})
			assert.Equal(t, steady, heldBy(t, c, "steady"))
			assert.Equal(t, 3, strings.Count(strings.Join(heldBy(t, c, "due"), " "), "c2-"), "started by the second leader")
			awaitLogged(t, agent, "container started", 2+3+1)
		})
	}
}

func TestTheLeaderDiesWithAMemberOfEtcd(t *testing.T) {
	t.Parallel()
	members := etcdtest.StartCluster(t, 3)
	urls := members[0].URL + "," + members[1].URL + "," + members[2].URL
	leader, _, addr := leaderAndStandby(t, urls, urls)
	agent, c := witness(t, addr, "--name n --resources cpu=8"), harness.Client(t, addr)
	submit(t, c, oneRequest("steady", "", "cpu", 2))
	awaitLogged(t, agent, "container started", 2)
	steady := heldBy(t, c, "steady")

	// A machine that loses power closes no connection.
	require.NoError(t, members[0].Cmd.Process.Signal(syscall.SIGSTOP))
	leader.Kill()
	began := time.Now()
	submit(t, c, oneRequest("after", "", "cpu", 1))
	t.Logf("a call was accepted after %v", time.Since(began))
	awaitLogged(t, agent, "container started", 3)
	t.Logf("placement had resumed after %v", time.Since(began))
	assert.Equal(t, steady, heldBy(t, c, "steady"))
}

func TestASharedEtcdThatFillsTakesNoNewWorkAndStillFailsOver(t *testing.T) {
	t.Parallel()
	member := etcdtest.Start(t, "--quota-backend-bytes", "8000000")
	other := etcdtest.Client(t, member.URL)
	fill := func(bytes int) {
		_, err := other.Put(t.Context(), "/other/program", strings.Repeat("x", bytes))
		require.NoError(t, err)
	}
	fill(1)
	leader, standby, addr := leaderAndStandby(t, member.URL, member.URL)
	awaitLogged(t, leader.Process, "etcd needs its own auto-compaction", 1)
	c := harness.Client(t, addr)
	submit(t, c, oneRequest("before", "", "cpu", 1))

	for range 110 {
		fill(50_000)
	}
	awaitLogged(t, leader.Process, "new applications are refused", 1)
	assert.Contains(t, leader.Run(words("submit --resources cpu=1")...).Stderr, "70% of its quota")

	require.NoError(t, leader.Stop())
	leaderOf(t, []*harness.Scheduler{standby}).Must("kill", "before")
}
