package scenario

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
)

// read parses and validates a scenario that can reach no other file.
func read(text string) (*Scenario, error) {
	s, err := parse("s.yaml", []byte(text), func(string, string) (*configfile.File, error) { return nil, os.ErrNotExist })
	if err != nil {
		return nil, err
	}
	return s, s.Validate()
}

const base = `nodes: [{name: node, count: 2, at: 1m, resources: {cpu: 8}}]
apps: [{name: etl, at: 1m, requests: [{resources: {cpu: 1}}]}]
`

func TestMistakesAreLocatedAndExplained(t *testing.T) {
	for text, want := range map[string]string{
		base + "untiil: 1h":                                       `s.yaml:3: unknown key "untiil"; did you mean until?`,
		base + "until: 100000h":                                   "s.yaml:3: \"until\" must be at most ten years",
		base + "config: missing.yaml":                             "s.yaml:3: file does not exist",
		base + "yarnSite: yarn-site.xml":                          `s.yaml:3: "yarnSite" goes with a "config"`,
		base + "events: [{at: 2m, killApp: etll}]":                `s.yaml:3: no application is named "etll"; did you mean etl?`,
		base + "events: [{at: 1m, killApp: etl}]":                 "must come later",
		base + "events: [{at: 2m, removeNode: node}]":             "name one, such as node-0",
		base + "events: [{at: 1s, drainNode: node-0}]":            "joins only at 1m0s",
		base + "events: [{killApp: etl}]":                         `"at" is missing`,
		base + "events: [{at: 2m}]":                               "this does 0",
		base + "events: [{at: 2m, killApp: }]":                    `"killApp" must be a word`,
		base + "events: [{at: 2m, killApp: etl, finishApp: etl}]": "this does 2",
		base + "events: [{at: 2m, ask: {app: etl}}]":              "needs an app and a count",
		base + "events: [{at: 2m, preempt: {containers: [7]}}]":   "not a container id",
		base + "events: [{at: 2m, preempt: {for: other}}]":        `no application is named "other"`,
		base + "expect: {apps: {etll: {running: 1}}}":             "did you mean etl?",
		base + "expect: {total: {runnig: 1}}":                     "did you mean running?",
		base + "expect: {total: {state: finishd}}":                "did you mean finished?",
		base + "expect: {total: {running: [6, 4]}}":               "write the least first",
		base + "expect: {total: {running: [1, 2, 3]}}":            "a number, or [least, most]",
		base + "expect: {total: {running: }}":                     `"running" has no value`,
		"nodes: [{name: n}]":                                      "s.yaml:1: resources",
		"nodes: [{name: n, count: 1000001, resources: {cpu: 1}}]": "limit of 1000000",

		"apps: [{name: a, requests: [{count: -1, resources: {cpu: 1}}]}]":      "s.yaml:1: requests[0].count",
		"apps: [{name: a, requests: [{failureRate: 5, resources: {cpu: 1}}]}]": "must be at most 1",
		`apps: [{name: "a\tb", requests: [{resources: {cpu: 1}}]}]`:            "s.yaml:1: name",
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestConfigurationPathsAreRelativeToTheScenario(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "q.yaml"), []byte("queues: [{name: own}]"), 0o600))
	s, err := Parse(filepath.Join(dir, "s.yaml"), []byte("config: q.yaml\nevents: [{at: 1m, config: q.yaml}]"))
	require.NoError(t, err)
	assert.Equal(t, "own", s.Config.Root.Queues[0].Name)
	assert.Equal(t, s.Config, s.Events[0].Config)
}

func TestScaleClusterKeepsTheMix(t *testing.T) {
	nodes, err := ParseNodes("n.yaml", []byte(`
- {name: cpu, count: 70, resources: {cpu: 8}}
- {name: gpu, count: 28, resources: {cpu: 8, gpu: 1}}
- {name: rare, count: 2, resources: {cpu: 64}}`))
	require.NoError(t, err)
	for factor, want := range map[float64][]int{0.1: {7, 3}, 0.5: {35, 14, 1}, 2.5: {175, 70, 5}, 1e-9: {1}} {
		scaled, err := ScaleCluster(nodes, factor)
		require.NoError(t, err)
		var counts []int
		for _, kind := range Kinds(scaled) {
			counts = append(counts, len(kind))
		}
		assert.Equal(t, want, counts, factor)
		assert.NoError(t, (&Scenario{Nodes: scaled}).Validate())
	}
	_, err = ScaleCluster(nodes, 1e300)
	assert.ErrorContains(t, err, "limit")
}

func TestScaleLoad(t *testing.T) {
	at, err := ScaleLoad(time.Minute, 4)
	require.NoError(t, err)
	assert.Equal(t, 15*time.Second, at)
	_, err = ScaleLoad(time.Minute, 1e-12)
	assert.ErrorContains(t, err, "ten years")
}

func FuzzParse(f *testing.F) {
	paths, err := filepath.Glob("../testdata/scenarios/*/*.yaml")
	require.NoError(f, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := read(text)
		if err != nil {
			require.ErrorContains(t, err, "s.yaml")
			return
		}
		for _, app := range s.Apps {
			require.NotEmpty(t, app.Name)
			require.GreaterOrEqual(t, app.At, time.Duration(0))
		}
	})
}
