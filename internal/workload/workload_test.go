package workload_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/heddle-sched/heddle/internal/workload"
)

func load(t *testing.T, text string) ([]workload.App, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "apps.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return workload.Load(path)
}

func TestCopiesComeByTimeAndThenInFileOrder(t *testing.T) {
	apps, err := load(t, `
nodes: [{name: passed-over}]
apps:
  - {name: etl, count: 3, every: 10s, requests: &one [{resources: {cpu: 1}}]}
  - {name: single, at: 10s, requests: *one}
  - {name: none, count: 0, requests: *one}
  - {name: numbered, count: 1, requests: *one}
`)
	require.NoError(t, err)
	var got []string
	for _, app := range apps {
		got = append(got, fmt.Sprintf("%s %v line %d", app.Spec().Name, app.At, app.Position.Line))
	}
	assert.Equal(t, []string{"etl-0 0s line 4", "numbered-0 0s line 7", "etl-1 10s line 4", "single 10s line 5", "etl-2 20s line 4"}, got)
}

func TestEveryKeyReachesTheSubmission(t *testing.T) {
	apps, err := load(t, `
apps:
  - name: a
    queue: root.ml
    user: u
    groups: [g, h]
    priority: -2
    open: true
    gang: true
    lifetime: 1h
    maxRetries: 0
    maxMasterRestarts: 5
    labels: {team: vision, run: 7}
    dependsOn: load
    lease: 30s
    atMostOnce: true
    master: {cpu: 500m}
    requests:
      - {resources: {memory: 2Gi}, timeLimit: 2h, checkpoint: 30m, within: rack}
      - {name: big, count: 4, resources: {gpu: 1}, after: 5s, gang: true, pool: p, nodeSelector: {zone: a, model: [x, y]},
         preferNodes: n, preferRacks: [r], duration: 0s, startDelay: 2s, failureRate: 0.5, seed: 9, yields: true}
`)
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"name": "a", "queue": "root.ml", "user": "u", "groups": ["g", "h"], "priority": -2, "open": true, "gang": true,
		"lifetime": "3600s", "maxRetries": 0, "maxMasterRestarts": 5,
		"labels": {"team": "vision", "run": "7"}, "dependsOn": ["load"], "lease": "30s", "atMostOnce": true,
		"master": {"resources": {"cpu": "0.5"}, "fake": {}},
		"requests": [
			{"name": "tasks", "count": 1, "resources": {"memory": "2Gi"}, "timeLimit": "7200s", "checkpoint": "1800s", "within": "rack", "fake": {}},
			{"name": "big", "count": 4, "resources": {"gpu": "1"}, "after": "5s", "gang": true, "pool": "p",
			 "nodeSelector": {"zone": {"values": ["a"]}, "model": {"values": ["x", "y"]}}, "preferNodes": ["n"], "preferRacks": ["r"],
			 "fake": {"duration": "0s", "startDelay": "2s", "failureRate": 0.5, "seed": "9", "yields": true}}]}`,
		protojson.Format(apps[0].Spec()))
}

func TestMistakes(t *testing.T) {
	const one = "requests: [{resources: {cpu: 1}}]"
	for apps, want := range map[string]string{
		"":                                   "nothing to submit",
		"{" + one + "}":                      `"name" is missing`,
		"{name: a}":                          "asks for nothing",
		"{name: a, requests: [{count: 2}]}":  "needs resources",
		"{name: a, master: {}, " + one + "}": "needs resources",
		"{name: a, count: -1, " + one + "}":  "0 or more",
		"{name: a, every: 1s, " + one + "}":  `add a "count"`,

		"{name: a, count: 9223372036854775807, " + one + "}":                       "limit of 1000000",
		"{name: a, count: 1000, every: 2000000h, " + one + "}":                     "ten years",
		"{name: a, count: 2, " + one + "}, {name: a-1, " + one + "}":               `"a-1" is already used on line 1`,
		"{name: " + strings.Repeat("a", 252) + ", count: 1, " + one + "}":          "limit of 253 bytes",
		"{name: a, requests: [{resources: {cpu: 1}}, {resources: {cpu: 2}}]}":      `two requests named "tasks"`,
		"{name: a, count: 2001, requests: [" + strings.Repeat("{}, ", 1000) + "]}": "limit of 2000000 requests",
	} {
		_, err := load(t, "apps: ["+apps+"]")
		assert.ErrorContains(t, err, want, apps)
		assert.ErrorContains(t, err, "apps.yaml:1: ", apps)
	}
}

func TestAMasterHasATimeLimitOfItsOwn(t *testing.T) {
	apps, err := load(t, "apps: [{name: a, open: true, master: {resources: {cpu: 1}, timeLimit: 1m}}]")
	require.NoError(t, err)
	assert.EqualValues(t, 60, apps[0].Spec().GetMaster().GetTimeLimit().GetSeconds())
}

func TestDependencies(t *testing.T) {
	const asks = "requests: [{resources: {cpu: 1}}]"
	apps, err := load(t, "apps: [{name: b, at: 1s, dependsOn: [a, elsewhere], "+asks+"}, {name: a, count: 2, "+asks+"}]")
	require.NoError(t, err)
	require.Equal(t, []string{"a-0", "a-1", "elsewhere"}, apps[2].Spec().DependsOn)

	for list, want := range map[string]string{
		"{name: a, dependsOn: a, %[1]s}":                                        "a depends on itself",
		"{name: a, dependsOn: b, %[1]s}, {name: b, dependsOn: a, %[1]s}":        "a depends on b, which must be submitted first",
		"{name: a, count: 2, every: 1s, %[1]s}, {name: b, dependsOn: a, %[1]s}": "b depends on a-1, which must be submitted first",
		"{name: a, count: 1001, %[1]s}, {name: b, dependsOn: a, %[1]s}":         "more than the limit of 1000",
	} {
		_, err := load(t, fmt.Sprintf("apps: ["+list+"]", asks))
		require.ErrorContains(t, err, want)
	}
}
