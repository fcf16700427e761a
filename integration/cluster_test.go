package integration

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/report"
)

const twoQueues = `
preemption: {delay: 0s, grace: 0s}
queues: [{name: ml, guarantee: 50%}, {name: web, guarantee: 50%}]
`

// smallCluster has the queues ml and web, and the nodes n-0 and n-1 with four cpus each.
func smallCluster(t *testing.T) (*harness.Scheduler, *client.Client) {
	s := harness.Serve(t, "--config", harness.File(t, "queues.yaml", twoQueues))
	harness.Agent(t, s.Addr, "--name", "n", "--nodes", "2", "--resources", "cpu=4", "--label", "zone=a")
	c := harness.Client(t, s.Addr)
	awaitNodes(t, c, 2)
	return s, c
}

func words(line string) []string { return strings.Fields(line) }

func nodesOf(t *testing.T, s *harness.Scheduler, app string) []string {
	containers := printed[[]report.Container](t, s, "containers", "containers", "--app", app)
	return report.All(containers, func(c report.Container) string { return c.Node })
}

func TestSilentNodeExpiresAndMayReturn(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, "--node-timeout", "2s")
	c := harness.Client(t, s.Addr)
	silent := harness.Agent(t, s.Addr, "--name", "silent", "--resources", "cpu=4")
	s.Must(words("submit --name job --count 2 --resources cpu=1")...)
	awaitCounts(t, c, "job", counts{Running: 2})
	harness.Agent(t, s.Addr, "--name", "spare", "--resources", "cpu=4")
	awaitNodes(t, c, 2)

	silent.Pause()
	awaitNodes(t, c, 1)
	awaitCounts(t, c, "job", counts{Running: 2})
	assert.Equal(t, []string{"spare", "spare"}, nodesOf(t, s, "job"))
	assert.Equal(t, 2, strings.Count(s.Must(words("events --type release")...), "on silent: node-lost"))

	// It comes back with copies of both tasks, and one copy of each is kept.
	require.NoError(t, silent.Signal(syscall.SIGCONT))
	awaitNodes(t, c, 2)
	awaitCounts(t, c, "job", counts{Running: 2})
}

func TestStoppedServersLeaveCleanly(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, "--node-timeout", "1h")
	c := harness.Client(t, s.Addr)
	// With no names given, two agents on one host are still two nodes.
	agent := harness.Agent(t, s.Addr)
	harness.Agent(t, s.Addr)
	awaitNodes(t, c, 2)
	require.NoError(t, agent.Stop())
	awaitNodes(t, c, 1)

	second := harness.Run(t, "serve", "--listen", s.Addr, "--http", "")
	assert.Equal(t, 1, second.Status)
	assert.Contains(t, second.Stderr, "may be running already")
	require.NoError(t, s.Stop())
}

func TestDrain(t *testing.T) {
	t.Parallel()
	s, c := smallCluster(t)
	s.Must(words("submit --name old --queue root.ml --count 2 --resources cpu=1")...)
	awaitCounts(t, c, "old", counts{Running: 2})
	drained := nodesOf(t, s, "old")[0]

	assert.Equal(t, "Draining "+drained+", which has 2 containers.\n", s.Must("drain", drained))
	assert.Regexp(t, drained+` +default +draining +2 `, s.Must("nodes"))
	s.Must(words("submit --name new --queue root.ml --resources cpu=1")...)
	awaitCounts(t, c, "new", counts{Running: 1})
	assert.NotContains(t, nodesOf(t, s, "new"), drained)

	assert.Contains(t, s.Must("drain", drained, "--evict"), "Warned 2 containers:")
	awaitCounts(t, c, "old", counts{Running: 2, Preempted: 2})
	assert.NotContains(t, nodesOf(t, s, "old"), drained)

	s.Must(words("submit --name large --queue root.ml --resources cpu=4")...)
	awaitCounts(t, c, "large", counts{Pending: 1})
	s.Must("undrain", drained)
	awaitCounts(t, c, "large", counts{Running: 1})
}

func TestLiveReload(t *testing.T) {
	t.Parallel()
	s, c := smallCluster(t)
	s.Must(words("submit --name train --queue root.ml --count 8 --resources cpu=1")...)
	awaitCounts(t, c, "train", counts{Running: 8})
	s.Must(words("submit --name site --queue root.web --count 8 --resources cpu=1")...)
	awaitCounts(t, c, "site", counts{Running: 4, Pending: 4})
	before := s.Must("config", "get")

	mistyped := s.Run("config", "apply", harness.File(t, "typo.yaml", "queues:\n  - {name: ml, guarante: 25%}\n"))
	assert.Equal(t, 2, mistyped.Status)
	assert.Regexp(t, `typo.yaml:2.*did you mean "?guarantee`, mistyped.Stderr)
	busy := s.Run("config", "apply", harness.File(t, "removed.yaml", "queues: [{name: web}]"))
	assert.Equal(t, 1, busy.Status)
	assert.Contains(t, busy.Stderr, "root.ml")

	change := harness.File(t, "change.yaml", strings.NewReplacer("ml, guarantee: 50%", "ml, guarantee: 25%", "web, guarantee: 50%", "web, guarantee: 75%").Replace(twoQueues))
	forecast := printed[report.Forecast](t, s, "forecast", "config", "apply", change, "--dry-run")
	assert.EqualValues(t, 2, forecast.Victims.Count)
	assert.Equal(t, before, s.Must("config", "get"))
	awaitCounts(t, c, "train", counts{Running: 4, Pending: 4, Preempted: 4})

	s.Must("config", "apply", change)
	awaitCounts(t, c, "site", counts{Running: 6, Pending: 2})
	awaitCounts(t, c, "train", counts{Running: 2, Pending: 6, Preempted: 6})
	assert.Contains(t, s.Must("config", "get"), "75%")
}
