package views_test

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/http/views"
)

// patience only decides how late a failure is reported.
const patience = time.Minute

// twoTeams is for clustertest's agent: 8 cores and 32Gi. Preemption is immediate.
const twoTeams = `
preemption: {delay: 0s, grace: 0s}
queues:
  - {name: prod, guarantee: 50%}
  - name: lab
    guarantee: 50%
    queues:
      - {name: ml, guarantee: 50%}
      - {name: small, guarantee: 25%, max: 25%}
  - {name: adhoc, template: {}, idleTimeout: 1ms}
`

// cluster is a scheduler with its views, and one caller of both.
type cluster struct {
	t      *testing.T
	server *views.Server
	url    string
	sdk    *client.Client
	http   *http.Client
	token  string
}

func serve(t *testing.T, options views.Options, yaml string) *cluster {
	t.Helper()
	t.Setenv(credentials.Env, "")
	var err error
	options.Config, err = config.Parse("queues.yaml", []byte(yaml))
	require.NoError(t, err)
	options.Listen, options.HTTP, options.Version = "127.0.0.1:0", "127.0.0.1:0", "test"
	options.Election.DataDir, options.Log = t.TempDir(), slog.New(slog.DiscardHandler)
	server, err := views.New(options)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- server.Run(ctx) }()
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, <-result)
	})
	select {
	case <-server.Ready():
	case <-time.After(patience):
		t.Fatal("the scheduler did not start")
	}
	return &cluster{t: t, server: server, url: "http://" + server.HTTPAddr(), http: &http.Client{Timeout: patience}}
}

// start serves twoTeams, without credentials, to an agent and an SDK client.
func start(t *testing.T, options views.Options) *cluster {
	t.Helper()
	c := serve(t, options, twoTeams)
	clustertest.Join(t, clustertest.Agent(c.server.Addr()))
	var err error
	c.sdk, err = client.New(client.Options{Addresses: []string{c.server.Addr()}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.sdk.Close()) })
	return c
}

// tasks describes an application of endless tasks, each with one core and 2Gi.
func tasks(name, queue, user string, count int32) *heddlev1.ApplicationSpec {
	return &heddlev1.ApplicationSpec{Name: name, Queue: queue, User: user, Requests: []*heddlev1.Request{
		{Count: count, Resources: map[string]string{"cpu": "1", "memory": "2Gi"}},
	}}
}

// run submits an application, and waits until so many of its containers run.
func (c *cluster) run(spec *heddlev1.ApplicationSpec, running int32) {
	c.t.Helper()
	app, err := c.sdk.Submit(c.t.Context(), spec)
	require.NoError(c.t, err)
	c.eventually(func(t *assert.CollectT) {
		status, err := app.Get(c.t.Context())
		require.NoError(t, err)
		assert.Equal(t, running, status.Running)
	})
}

func (c *cluster) eventually(check func(*assert.CollectT)) {
	c.t.Helper()
	require.EventuallyWithT(c.t, check, patience, 10*time.Millisecond)
}

// open sends a request, with headers given as names and values in turn. The test's end closes the reply.
func (c *cluster) open(method, path, body string, headers ...string) *http.Response {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.http.Do(request)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func (c *cluster) call(method, path, body string, headers ...string) (code int, reply string) {
	c.t.Helper()
	response := c.open(method, path, body, headers...)
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	return response.StatusCode, string(text)
}

func (c *cluster) get(path string, headers ...string) string {
	c.t.Helper()
	code, reply := c.call(http.MethodGet, path, "", headers...)
	require.Equal(c.t, http.StatusOK, code, "%s: %s", path, reply)
	return reply
}

// pick follows keys and indexes into a JSON document.
func pick(t testing.TB, document string, steps ...any) any {
	t.Helper()
	var value any
	require.NoError(t, json.Unmarshal([]byte(document), &value), document)
	for _, step := range steps {
		if key, isKey := step.(string); isKey {
			require.Contains(t, value, key)
			value = value.(map[string]any)[key]
		} else {
			require.Greater(t, len(value.([]any)), step)
			value = value.([]any)[step.(int)]
		}
	}
	return value
}
