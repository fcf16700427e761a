package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/journal/bolt"
)

// witness starts an agent whose log has a line for all that its containers do.
func witness(t *testing.T, addr, args string) *harness.Process {
	return harness.Agent(t, addr, words(args+" --log-level debug")...)
}

func awaitLogged(t *testing.T, p *harness.Process, text string, times int) {
	t.Helper()
	harness.Eventually(t, func(check *assert.CollectT) { assert.Equal(check, times, strings.Count(p.Log(), text), text) })
}

// heldBy returns the ids of an application's containers, in the given states or in any.
func heldBy(t *testing.T, c *client.Client, app string, states ...heddlev1.ContainerState) (ids []string) {
	for container, err := range c.Containers(t.Context(), &heddlev1.ListContainersRequest{Application: app, States: states}) {
		require.NoError(t, err)
		ids = append(ids, container.Id)
	}
	return ids
}

func stateOf(t *testing.T, c *client.Client, name string) string {
	app, err := c.App(name).Get(t.Context())
	require.NoError(t, err)
	return heddlev1.Word(app.State)
}

func TestAKilledSchedulerComesBackAsItWas(t *testing.T) {
	t.Parallel()
	const queues = "queues: [{name: batch, max: {cpu: 6}}, {name: home, guarantee: {cpu: 4}, template: {guarantee: {cpu: 3}}}]"
	s := harness.Serve(t, "--config", harness.File(t, "queues.yaml", queues))
	agent, c := witness(t, s.Addr, "--name n --resources cpu=16"), harness.Client(t, s.Addr)
	s.Must(words("submit --name done --queue root.batch --count 3 --resources cpu=1 --duration 1ms --wait")...)
	s.Must(words("submit --name wide --queue root.batch --count 8 --resources cpu=1")...)
	// The older queue has the guarantee, though it sorts last.
	s.Must(words("submit --name older --queue root.home.zoe --resources cpu=1")...)
	s.Must(words("submit --name newer --queue root.home.ann --resources cpu=1")...)
	s.Must(words("submit --name doomed --queue root.batch --resources cpu=1")...)
	awaitLogged(t, agent, "container started", 3+6+2)
	s.Must("config", "apply", harness.File(t, "lower.yaml", strings.Replace(queues, "cpu: 6", "cpu: 2", 1)))
	s.Must("kill", "doomed")
	// Remembered use and credit grow with time.
	standings := func() string {
		return regexp.MustCompile(`"(credit|rememberedUse)": *[-+.e0-9]+`).ReplaceAllString(s.Must("queues", "--output", "json"), `"$1": 0`)
	}
	containers, shown := heldBy(t, c, ""), standings()

	s.Restart()
	awaitNodes(t, c, 1)
	awaitCounts(t, c, "done", counts{Finished: 3})
	awaitCounts(t, c, "wide", counts{Running: 6, Pending: 2})
	assert.Equal(t, "killed", stateOf(t, c, "doomed"))
	assert.Equal(t, containers, heldBy(t, c, ""))
	assert.JSONEq(t, shown, standings())
	for path, want := range map[string]string{"root.home.zoe": "3", "root.home.ann": ""} {
		queue, err := c.Queue(t.Context(), path)
		require.NoError(t, err)
		assert.Equal(t, want, queue.Pools[0].Guarantee["cpu"], path)
	}
	assert.Contains(t, s.Log(), "the --config file is not in force")
	awaitLogged(t, agent, "container started", 3+6+2)
}

func TestAGracePeriodRunsOnThroughARestart(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, "--config", harness.File(t, "queues.yaml", strings.Replace(twoQueues, "grace: 0s", "grace: 1s", 1)))
	agent, c := witness(t, s.Addr, "--name n --resources cpu=4"), harness.Client(t, s.Addr)
	s.Must(words("submit --name borrower --queue root.ml --count 4 --resources cpu=1")...)
	awaitCounts(t, c, "borrower", counts{Running: 4})
	s.Must(words("submit --name owner --queue root.web --resources cpu=2")...)
	awaitLogged(t, agent, "containers warned", 1)

	s.Restart()
	awaitCounts(t, c, "owner", counts{Running: 1})
	awaitLogged(t, agent, "container preempted", 2)
	assert.Len(t, heldBy(t, c, "borrower", heddlev1.ContainerState_CONTAINER_STATE_RUNNING), 2)
	awaitLogged(t, agent, "container started", 4+1)
}

func TestAJournalThatCannotBeUsedIsRefusedAndABackupTakesItsPlace(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	agent, c := witness(t, s.Addr, "--name n --resources cpu=4"), harness.Client(t, s.Addr)
	serveAgain := func() harness.Result {
		return harness.Run(t, "serve", "--listen", "127.0.0.1:0", "--http", "", "--data-dir", s.DataDir)
	}
	s.Must(words("submit --name before --count 2 --resources cpu=1")...)
	awaitCounts(t, c, "before", counts{Running: 2})
	kept := heldBy(t, c, "before")
	backup := filepath.Join(t.TempDir(), "backup")
	harness.Eventually(t, func(check *assert.CollectT) {
		require.NoError(check, os.RemoveAll(backup))
		assert.Contains(check, harness.Run(t, "backup", backup, "--data-dir", s.DataDir).Stdout, "1 application and 1 node")
	})
	assert.Contains(t, serveAgain().Stderr, "in use by another process")

	s.Restart() // The agent now knows a higher epoch than the backup's.
	s.Must(words("submit --name after --resources cpu=1")...)
	awaitLogged(t, agent, "container started", 3)
	s.Kill()
	path := filepath.Join(s.DataDir, bolt.FileName)
	require.NoError(t, os.Truncate(path, 10_000))
	damaged, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, refused := range []harness.Result{serveAgain(), harness.Run(t, "restore", backup, "--data-dir", s.DataDir)} {
		assert.Equal(t, 1, refused.Status)
		assert.Contains(t, refused.Stderr, "the journal is damaged: journal.db is cut short")
	}
	left, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, damaged, left)

	restored := filepath.Join(t.TempDir(), "restored")
	assert.Contains(t, harness.Run(t, "restore", backup, "--data-dir", restored).Stdout, "Restored 1 application")
	s.Restart("--data-dir", restored)
	awaitCounts(t, c, "before", counts{Running: 2})
	assert.Equal(t, kept, heldBy(t, c, "before"))
	awaitLogged(t, agent, "container killed", 1)
}
