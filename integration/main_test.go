// Package integration tests the heddle binary as real processes on loopback.
package integration

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestMain(m *testing.M) { harness.Main(m) }

// counts are an application's containers.
type counts struct{ Running, Pending, Finished, Preempted int32 }

func awaitCounts(t *testing.T, c *client.Client, name string, want counts) {
	t.Helper()
	harness.Eventually(t, func(check *assert.CollectT) {
		app, err := c.App(name).Get(t.Context())
		require.NoError(check, err)
		assert.Equal(check, want, counts{app.Running, app.Pending, app.Finished, app.Preempted}, name)
	})
}

// awaitNodes waits until the cluster has this many nodes, all of them ready.
func awaitNodes(t *testing.T, c *client.Client, want int) {
	t.Helper()
	harness.Eventually(t, func(check *assert.CollectT) {
		nodes, err := client.Collect(c.Nodes(t.Context(), nil))
		require.NoError(check, err)
		assert.Len(check, nodes, want)
		for _, node := range nodes {
			assert.Equal(check, heddlev1.NodeState_NODE_STATE_READY, node.State, node.Name)
		}
	})
}

// printed runs a command with JSON output, and returns what it printed under the key.
func printed[T any](t *testing.T, s *harness.Scheduler, key string, args ...string) T {
	t.Helper()
	var result map[string]T
	require.NoError(t, json.Unmarshal([]byte(s.Must(append(args, "--output", "json")...)), &result))
	require.Contains(t, result, key)
	return result[key]
}
