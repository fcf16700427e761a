package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// amongScenarios moves to a scratch directory that has a copy of the example scenarios, and these files.
func amongScenarios(t *testing.T, files map[string]string) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../../examples")))
	t.Chdir(dir)
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func TestSimulatorManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/simulator.md")
	require.NoError(t, err)
	text := strings.ReplaceAll(string(manual), "\\\n", "")
	amongScenarios(t, map[string]string{"shown.yaml": regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(text)[1]})
	commands := regexp.MustCompile(`(?m)^heddle .*`).FindAllString(text, -1)
	require.NotEmpty(t, commands)
	for _, command := range append(commands, "heddle simulate shown.yaml") {
		status, stdout, stderr := runLine(t, strings.TrimPrefix(command, "heddle "))
		assert.Equal(t, exitDone, status, "%s: %s", command, stderr)
		assert.Regexp(t, "of virtual time|the workload needs", stdout, command)
		assert.NotContains(t, stdout, "rejected", command)
	}
	assert.FileExists(t, "week.html")
	assert.FileExists(t, "change.html")
}

func TestSimulateGivesTheSameBytes(t *testing.T) {
	amongScenarios(t, nil)
	outputs := func() []string {
		status, stdout, stderr := runLine(t, "simulate --trace examples/scenarios/week.swf --config examples/scenarios/configs/groups-reclaim.yaml --scale-load 2 -o json --events log --report page")
		require.Equal(t, exitDone, status, stderr)
		log, err := os.ReadFile("log")
		require.NoError(t, err)
		page, err := os.ReadFile("page")
		require.NoError(t, err)
		require.Contains(t, string(log), `"type":"preempt"`)
		return []string{stdout, string(log), string(page)}
	}
	assert.Equal(t, outputs(), outputs())
}

func TestAnUnmetExpectationFailsAfterTheReport(t *testing.T) {
	amongScenarios(t, nil)
	status, stdout, stderr := runLine(t, "simulate examples/scenarios/borrow-and-reclaim.yaml --config examples/scenarios/configs/no-preemption.yaml -o json")
	assert.Equal(t, exitFailed, status)
	assert.Contains(t, stderr, "backfill: preempted is 0, expected 96")
	var result struct{ Apps, Queues, Unmet []any }
	require.NoError(t, json.Unmarshal([]byte(stdout), &result))
	assert.Equal(t, []int{2, 3, 1}, []int{len(result.Apps), len(result.Queues), len(result.Unmet)})
}

func TestCompareAsJSON(t *testing.T) {
	amongScenarios(t, nil)
	status, stdout, stderr := runLine(t, "compare examples/scenarios/borrow-and-reclaim.yaml --config examples/scenarios/configs/no-preemption.yaml -o json")
	require.Equal(t, exitDone, status, stderr)
	var result struct{ Changes []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(stdout), &result))
	assert.Contains(t, result.Changes, map[string]any{
		"config": "no-preemption.yaml", "queue": "root.ml", "figure": "waits.p50", "baseline": 60.0, "value": 1800.0, "effect": "worse",
	})
}

func TestBadSimulationsChangeNothing(t *testing.T) {
	const good = "nodes: [{name: n, resources: {cpu: 1}}]\napps: [{name: train, requests: [{resources: {cpu: 1}}]}]\n"
	amongScenarios(t, map[string]string{"s.yaml": good, "bare.yaml": "apps: []", "c.yaml": "queues: [{name: a}]", "log": "kept"})
	for line, want := range map[string]string{
		"simulate":                                      "name a scenario, or a trace",
		"simulate missing.yaml --events log":            "missing.yaml",
		"simulate bare.yaml --events log":               "has no nodes",
		"simulate s.yaml --events s.yaml":               "is an input",
		"simulate s.yaml --events log --report ./log":   "the same file",
		"simulate s.yaml --events log --report no/r":    "cannot write no/r",
		"simulate s.yaml --events log --report .":       "is a directory",
		"simulate s.yaml --events log --explain trian":  "did you mean train?",
		"simulate s.yaml --scale-load NaN":              "above 0",
		"simulate s.yaml --yarn-site site.xml":          "--config",
		"simulate --trace s.yaml":                       "this is not a trace",
		"simulate s.yaml --columns cpu=x":               "add --trace",
		"size s.yaml":                                   "wait-p95",
		"size s.yaml --wait-p95 1m --queue defaut":      "did you mean root.default?",
		"size s.yaml --wait-p95 1m --config c.yaml":     "the first was rejected",
		"size s.yaml --wait-p95 1m --guarantees s.yaml": "is an input",
		"compare s.yaml --config c.yaml":                "from 2 to 8 times",

		"compare s.yaml --config c.yaml --config c.yaml --yarn-site site.xml": "there are 0",
		"compare s.yaml --config c.yaml --config c.yaml --report c.yaml":      "is an input",
	} {
		status, stdout, stderr := runLine(t, line)
		assert.Equal(t, exitBadInput, status, line)
		assert.Contains(t, stderr, want, line)
		assert.Empty(t, stdout, line)
	}
	for name, want := range map[string]string{"s.yaml": good, "log": "kept"} {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		assert.Equal(t, want, string(data))
	}
}

func TestALongRunShowsProgress(t *testing.T) {
	var log strings.Builder
	progress := &runProgress{w: &log, due: time.Now().Add(time.Hour)}
	runs := []*scenario.Scenario{{Apps: make([]scenario.App, 7)}}
	step := simulator.Step{Now: time.Hour, Events: []model.Event{{Type: model.EventAllocate}}}
	alone, together := progress.watch("", runs), progress.watch("With 2 nodes and 4 nodes", append(runs, runs...))
	require.NoError(t, alone(step))
	assert.Empty(t, log.String())
	for _, observe := range []simulator.Observer{alone, together} {
		progress.due = time.Time{}
		require.NoError(t, observe(step))
	}
	assert.Equal(t, "At 1h of virtual time: 2 containers started, 0 of 7 applications ended.\n"+
		"With 2 nodes and 4 nodes: 1 container started, 0 of 14 applications ended.\n", log.String())
}

func TestSizeAsJSON(t *testing.T) {
	const load = "nodes: [{name: n, resources: {cpu: 2}}]\napps: [{name: a, count: 9, requests: [{resources: {cpu: 1}, duration: 1h}]}]\n"
	amongScenarios(t, map[string]string{"s.yaml": load, "capped.yaml": "queues: [{name: default, max: {cpu: 4}}]"})
	for flags, want := range map[string][]any{
		"--queue default":      {exitDone, 5.0, nil},
		"--config capped.yaml": {exitFailed, nil, "queue-max"},
	} {
		status, stdout, stderr := runLine(t, "size s.yaml --wait-p95 1m -o json --report page "+flags)
		var result map[string]any
		require.NoError(t, json.Unmarshal([]byte(stdout), &result), stderr)
		assert.Contains(t, result, "nodes")
		assert.Equal(t, want, []any{status, result["nodes"], result["cause"]})
	}
}
