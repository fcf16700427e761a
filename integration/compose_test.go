//go:build compose

package integration

import (
	"crypto/rand"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/testkit/porttest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// project is a running compose project, whose ports are free ones on loopback.
type project struct {
	t         *testing.T
	name      string
	argv, env []string
	// addresses is by the variable that sets the port.
	addresses map[string]string
}

// built has the image that is built from the Dockerfile once, for all tests.
var built struct {
	sync.Mutex
	done bool
}

func (p *project) build() {
	built.Lock()
	defer built.Unlock()
	if !built.done {
		tool(p.t, append(slices.Clone(p.env), "GO_IMAGE="+goImage(p.t)), append(slices.Clone(p.argv), "build", "scheduler")...)
		built.done = true
	}
}

func composeUp(t *testing.T, env []string, files ...string) *project {
	p := &project{t: t, name: "heddle-test-" + strings.ToLower(rand.Text()[:8]), addresses: map[string]string{}}
	p.argv = []string{"docker", "compose"}
	if exec.Command("docker", "compose", "version").Run() != nil {
		p.argv = []string{"docker-compose"}
	}
	p.argv = append(p.argv, "--project-name", p.name)
	for _, file := range files {
		p.argv = append(p.argv, "--file", file)
	}
	p.env = append(slices.Clone(env), "HEDDLE_IMAGE=heddle:test")
	for _, variable := range []string{"HEDDLE_PORT", "HEDDLE_HTTP_PORT", "HEDDLE_PORT_2", "HEDDLE_HTTP_PORT_2"} {
		p.addresses[variable] = porttest.Reserve(t)
		p.env = append(p.env, variable+"="+strings.TrimPrefix(p.addresses[variable], "127.0.0.1:"))
	}
	p.build()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(p.compose("logs", "--no-color", "--tail", "40"))
		}
		p.compose("down", "--volumes", "--timeout", "5")
	})
	p.compose("up", "--no-build", "--detach")
	return p
}

func needDocker(t *testing.T) {
	if exec.Command("docker", "info").Run() != nil {
		t.Skip("Docker is not running")
	}
}

func (p *project) compose(args ...string) string {
	p.t.Helper()
	return tool(p.t, p.env, slices.Concat(p.argv, args)...)
}

func (p *project) docker(args ...string) string {
	p.t.Helper()
	return tool(p.t, nil, append([]string{"docker"}, args...)...)
}

func (p *project) container(service string) string {
	return strings.Fields(p.compose("ps", "--all", "--quiet", service))[0]
}

func (p *project) awaitHealthy(service string) {
	container := p.container(service)
	harness.Eventually(p.t, func(check *assert.CollectT) {
		health, err := exec.Command("docker", "inspect", "--format", "{{.State.Health.Status}}", container).Output()
		require.NoError(check, err)
		assert.Equal(check, "healthy\n", string(health), service)
	})
}

// awaitSample waits until the sample workload's last application has preempted
// its first, and returns the containers that it gained.
func (p *project) awaitSample(c *client.Client) []string {
	t := p.t
	harness.Eventually(t, func(check *assert.CollectT) {
		sweep, err := c.App("sweep").Get(t.Context())
		require.NoError(check, err)
		assert.Positive(check, sweep.Preempted)
	})
	awaitCounts(t, c, "serve", counts{Running: 4})
	awaitNodes(t, c, 6)
	assert.Equal(t, "0", p.docker("wait", p.container("workload")))
	return containerIDs(t, c, "serve")
}

func containerIDs(t *testing.T, c *client.Client, app string) (ids []string) {
	for container, err := range c.Containers(t.Context(), &heddlev1.ListContainersRequest{Application: app}) {
		require.NoError(t, err)
		ids = append(ids, container.Id)
	}
	return ids
}

// requireService checks that new work runs, and that the sample's containers were not restarted.
func requireService(t *testing.T, c *client.Client, name string, sample []string) {
	t.Helper()
	_, err := c.Submit(t.Context(), &heddlev1.ApplicationSpec{
		Name: name, Queue: "root.prod", Requests: []*heddlev1.Request{{Count: 1, Resources: map[string]string{"cpu": "1"}}},
	})
	require.NoError(t, err)
	awaitCounts(t, c, name, counts{Running: 1})
	require.Equal(t, sample, containerIDs(t, c, "serve"))
}

func TestComposeCluster(t *testing.T) {
	t.Parallel()
	needDocker(t)
	p := composeUp(t, nil, "docker-compose.yml")
	c := harness.Client(t, p.addresses["HEDDLE_PORT"])
	sample := p.awaitSample(c)

	scheduler := p.container("scheduler")
	assert.Equal(t, "65532:65532 healthy", p.docker("inspect", "--format", "{{.Config.User}} {{.State.Health.Status}}", scheduler))
	for line := range strings.Lines(p.docker("port", scheduler)) {
		assert.Contains(t, line, "-> 127.0.0.1:")
	}

	p.compose("up", "--no-build", "--detach", "--no-deps", "--scale", "cpu-agent=2", "cpu-agent")
	awaitNodes(t, c, 10)
	p.docker("kill", p.container("cpu-agent"))
	awaitNodes(t, c, 6)
	lost, err := c.Events(t.Context(), &heddlev1.EventFilter{Types: []heddlev1.EventType{heddlev1.EventType_EVENT_TYPE_RELEASE}}, 0)
	require.NoError(t, err)
	assert.True(t, slices.ContainsFunc(lost.Events, func(e *heddlev1.Event) bool {
		return e.GetContainer().Outcome == heddlev1.Outcome_OUTCOME_NODE_LOST
	}))

	// A new container has nothing of the old one but the volume.
	p.docker("rm", "--force", scheduler)
	p.compose("up", "--no-build", "--detach", "--no-deps", "scheduler")
	requireService(t, c, "after-restart", sample)

	// The journal is lost, and with it only what came after the backup.
	assert.Contains(t, p.compose("exec", "-T", "scheduler", "/heddle", "backup", "/backups/monday.backup", "--data-dir", "/data"), "Backed up")
	requireService(t, c, "after-backup", sample)
	p.docker("rm", "--force", p.container("scheduler"))
	p.docker("volume", "rm", p.name+"_journal")
	assert.Contains(t, p.compose("run", "-T", "--rm", "scheduler", "restore", "/backups/monday.backup", "--data-dir", "/data"), "Restored")
	p.compose("up", "--no-build", "--detach", "--no-deps", "scheduler")
	requireService(t, c, "after-restore", sample)
	awaitCounts(t, c, "after-restart", counts{Running: 1})
	_, err = c.App("after-backup").Get(t.Context())
	require.ErrorIs(t, err, client.ErrNotFound)
}

func TestComposeFailover(t *testing.T) {
	t.Parallel()
	needDocker(t)
	p := composeUp(t, []string{"ETCD_IMAGE=" + etcdImage(t)}, "docker-compose.yml", "docker-compose.etcd.yml")
	c := harness.Client(t, p.addresses["HEDDLE_PORT"]+","+p.addresses["HEDDLE_PORT_2"])
	sample := p.awaitSample(c)

	// Either may win the election, and what depends on the other must still start.
	first, second := "scheduler", "scheduler-2"
	p.awaitHealthy(first)
	p.awaitHealthy(second)
	heddle := func(args ...string) string {
		return p.compose(slices.Concat([]string{"exec", "-T", first, "/heddle"}, args, []string{"--etcd", "http://etcd-1:2379"})...)
	}
	backedUp := heddle("backup", "/backups/monday.backup")
	restored := heddle("restore", "/backups/monday.backup", "--etcd-prefix", "/restored")
	assert.Regexp(t, `^Backed up 7 applications and 6 nodes.*\nRestored 7 applications and 6 nodes`, backedUp+"\n"+restored)
	if !p.leads(first) {
		first, second = second, first
	}
	killed := p.container(first)
	p.docker("kill", killed)
	requireService(t, c, "after-kill", sample)
	require.True(t, p.leads(second))

	p.docker("start", killed)
	cutOff, network := p.container(second), p.name+"_default"
	p.docker("network", "disconnect", network, cutOff)
	requireService(t, c, "after-partition", sample)
	require.True(t, p.leads(first))

	// Back on the network, the old leader stands by, and can take over again.
	p.docker("network", "connect", "--alias", second, network, cutOff)
	require.False(t, p.leads(second))
	p.docker("stop", killed)
	requireService(t, c, "after-return", sample)
	require.True(t, p.leads(second))
}

func (p *project) leads(service string) bool {
	variable := map[string]string{"scheduler": "HEDDLE_HTTP_PORT", "scheduler-2": "HEDDLE_HTTP_PORT_2"}[service]
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get("http://" + p.addresses[variable] + "/readyz")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
