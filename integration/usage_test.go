package integration

import (
	"encoding/csv"
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/report"
)

func usageOf(t *testing.T, s *harness.Scheduler, args string) []report.UsageRow {
	var usage report.Usage
	require.NoError(t, json.Unmarshal([]byte(s.Must(words("usage --output json "+args)...)), &usage))
	return usage.Rows
}

func TestUsageOutlastsARestartAndCountsWhatEndedDuringIt(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, "--config", harness.File(t, "queues.yaml", twoQueues))
	agent, c := witness(t, s.Addr, "--name n --resources cpu=8"), harness.Client(t, s.Addr)
	s.Must(words("submit --name before --queue root.web --user =1+1 --resources cpu=1 --duration 50ms --wait")...)
	before := usageOf(t, s, "--queue web")
	require.Len(t, before, 1)
	assert.GreaterOrEqual(t, before[0].Used["cpu"], 0.05)
	submitted := time.Now()
	s.Must(words("submit --name during --queue root.ml --user ada --count 2 --resources cpu=2 --duration 1s")...)
	awaitLogged(t, agent, "container started", 3)

	require.NoError(t, s.Stop())
	awaitLogged(t, agent, "container finished", 3)
	s.Restart()
	awaitCounts(t, c, "during", counts{Finished: 2})
	after := usageOf(t, s, "--by queue")
	require.Len(t, after, 2)
	assert.Equal(t, before[0], after[1])
	assert.GreaterOrEqual(t, after[0].Used["cpu"], 4-0.02) // ages travel in whole milliseconds
	assert.LessOrEqual(t, after[0].Used["cpu"], 4*time.Since(submitted).Seconds())
	app, err := c.App("during").Get(t.Context())
	require.NoError(t, err)
	assert.InDelta(t, after[0].Used["cpu"], app.UsedResourceSeconds["cpu"], 0.001)

	rows, err := csv.NewReader(strings.NewReader(s.Must(words("usage --by user --output csv")...))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, []string{"user", "cpu_seconds", "cpu_lost_seconds", "since", "until"}, rows[0])
	assert.Equal(t, []string{"'=1+1", report.Decimal(before[0].Used["cpu"]), "0"}, rows[1][:3])
	assert.Regexp(t, `(?m)^root.ml +ada +0\.\d+ +0$`, s.Must(words("usage --by queue,user")...))
	assert.Empty(t, usageOf(t, s, "--since 2001-01 --until 2001-02"))
	assert.Equal(t, 2, s.Run(words("usage --since 1d --until 2d")...).Status)
	assert.Equal(t, 2, s.Run(words("usage --since March")...).Status)
}

func TestAnExportReplays(t *testing.T) {
	t.Parallel()
	s, c := smallCluster(t)
	s.Must(words("submit --name waves --queue root.ml --user ada --count 4 --resources cpu=4 --duration 100ms --time-limit 1h --wait")...)
	s.Must("submit", "-f", harness.File(t, "apps.yaml", `apps:
  - {name: mpi, queue: root.web, master: {cpu: 1}, requests: [{count: 3, gang: true, resources: {cpu: 500m}, duration: 50ms}]}
  - {name: never, queue: root.web, requests: [{resources: {cpu: 100}}]}`))
	awaitCounts(t, c, "mpi", counts{Finished: 3})
	s.Must("kill", "never")
	assert.Regexp(t, `It waited .*for room`, s.Must("explain", "waves"))

	exported := s.Must("export", "--since", "1h")
	rows, err := csv.NewReader(strings.NewReader(exported)).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, [][]string{
		words("name user queue timeLimit count gang cpu"),
		{"waves", "ada", "root.ml", "3600", "4", "false", "4"},
		{"mpi.master", "nobody", "root.web", "", "1", "false", "1"},
		{"mpi.tasks", "nobody", "root.web", "", "3", "true", "0.5"},
	}, report.All(rows, func(row []string) []string { return append(row[:3:3], row[6:]...) }))
	duration, err := strconv.ParseFloat(rows[1][5], 64)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, duration, 0.1)

	var replay struct {
		Notes   []string
		Summary struct {
			Queues []struct {
				Name                string
				UsedResourceSeconds report.Work
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(s.Must("simulate", "--output", "json",
		"--trace", harness.File(t, "week.csv", exported), "--config", harness.File(t, "queues.yaml", twoQueues))), &replay))
	assert.NotContains(t, strings.Join(replay.Notes, "\n"), "olumns")
	for i, live := range usageOf(t, s, "") {
		simulated := replay.Summary.Queues[1+i]
		assert.Equal(t, live.Queue, simulated.Name)
		assert.InDelta(t, live.Used["cpu"], simulated.UsedResourceSeconds["cpu"], 0.02)
	}
}
