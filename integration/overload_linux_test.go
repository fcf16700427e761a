// The race detector slows twenty thousand calls so much that no process keeps
// its heartbeats. The writer's own tests cover overload under it.
//go:build !race

package integration

import (
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/integration/harness"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

func TestOverloadPushesBackAndKeepsTheNodes(t *testing.T) {
	const calls = 2*writer.MaxQueuedCalls + 3000
	s := harness.Serve(t, "--node-timeout", "3s")
	agent, c := witness(t, s.Addr, "--name n --nodes 4 --resources cpu=1"), harness.Client(t, s.Addr)
	submit(t, c, oneRequest("steady", "", "cpu", 4))
	awaitLogged(t, agent, "container started", 4)
	// This node's end shows that the overload has outlasted the node timeout.
	doomed := harness.Agent(t, s.Addr, "--name", "doomed", "--resources", "gpu=1")
	awaitNodes(t, c, 5)

	// The lock that a backup takes stalls the journal, as a slow disk would.
	stall := flock.New(filepath.Join(s.DataDir, "commit.lock"))
	require.NoError(t, stall.Lock())
	var accepted, refused atomic.Int64
	var callers sync.WaitGroup
	t.Cleanup(callers.Wait)
	api := heddlev1.NewSchedulerServiceClient(dial(t, s.Addr, nil))
	for i := range calls {
		if i%500 == 0 {
			// A read behind each wave keeps this process from taking the cores that the agents need.
			_, err := api.GetCluster(t.Context(), &heddlev1.GetClusterRequest{})
			require.NoError(t, err)
			api = heddlev1.NewSchedulerServiceClient(dial(t, s.Addr, nil))
		}
		api, request := api, &heddlev1.SubmitApplicationRequest{Application: oneRequest(fmt.Sprint("flood-", i), "", "cpu", 1)}
		callers.Go(func() {
			switch _, err := api.SubmitApplication(t.Context(), request); status.Code(err) {
			case codes.OK:
				accepted.Add(1)
			case codes.ResourceExhausted:
				refused.Add(1)
			}
		})
	}
	harness.Eventually(t, func(check *assert.CollectT) { assert.Positive(check, refused.Load()) })
	doomed.Kill()
	awaitNodes(t, c, 4)
	assert.Zero(t, accepted.Load(), "acknowledged before it was durable")

	require.NoError(t, stall.Unlock())
	callers.Wait()
	assert.EqualValues(t, calls, accepted.Load()+refused.Load())
	submit(t, c, oneRequest("after", "", "cpu", 1))
	awaitLogged(t, s.Process, "agent disconnected", 1)
	s.Restart()
	awaitNodes(t, c, 4)
	cluster, err := c.Cluster(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, accepted.Load()+2, cluster.RunningApplications+cluster.WaitingApplications)
	awaitLogged(t, agent, "container started", 4)
}
