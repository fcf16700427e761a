// Package browser tests the web pages of the heddle binary in Chromium.
package browser

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestMain(m *testing.M) { harness.Main(m) }

// queues is for clustertest's agent: 8 cores and 32Gi. Preemption is immediate.
const queues = `
preemption: {delay: 0s, grace: 0s}
queues:
  - {name: prod, guarantee: 50%}
  - {name: lab, guarantee: 50%, queues: [{name: ml, guarantee: 50%}, {name: small, guarantee: 25%, max: 25%}]}
  - {name: adhoc, template: {}}
`

type cluster struct {
	*harness.Scheduler
	t   *testing.T
	sdk *client.Client
}

func start(t *testing.T) *cluster {
	s := harness.Serve(t, "--config", harness.File(t, "queues.yaml", queues))
	clustertest.Join(t, clustertest.Agent(s.Addr))
	return &cluster{s, t, harness.Client(t, s.Addr)}
}

// tasks describes an application of endless tasks, each with one core and 2Gi.
func tasks(name, queue, user string, count int32) *heddlev1.ApplicationSpec {
	request := &heddlev1.Request{Count: count, Resources: map[string]string{"cpu": "1", "memory": "2Gi"}}
	return &heddlev1.ApplicationSpec{Name: name, Queue: queue, User: user, Requests: []*heddlev1.Request{request}}
}

// run submits an application, and waits until so many of its containers run.
func (c *cluster) run(spec *heddlev1.ApplicationSpec, running int32) {
	c.t.Helper()
	app, err := c.sdk.Submit(c.t.Context(), spec)
	require.NoError(c.t, err)
	harness.Eventually(c.t, func(t *assert.CollectT) {
		status, err := app.Get(c.t.Context())
		require.NoError(t, err)
		assert.Equal(t, running, status.Running)
	})
}
