package results_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/simulator/results"
)

// In a, the second application waits ten minutes for the max and then five for room.
const limited = `
config:
  preemption: {scope: "off"}
  queues: [{name: a, max: {cpu: 2}}, {name: b}]
nodes: [{name: n, resources: {cpu: 4}}]
apps:
  - {name: other, queue: root.b, requests: [{resources: {cpu: 3}, duration: 15m}]}
  - {name: first, queue: root.a, requests: [{resources: {cpu: 1}, duration: 10m}]}
  - {name: second, queue: root.a, requests: [{resources: {cpu: 2}, duration: 1m}]}
`

func TestWaitsAreSplitByCause(t *testing.T) {
	r := run(t, limited, results.Options{Explain: []string{"second"}})
	want := []report.WaitPart{{Cause: "queue-max", Queue: "root.a", Seconds: 600}, {Cause: "room", Seconds: 300}}
	assert.Equal(t, want, r.Apps[2].Waited)
	assert.Equal(t, want, r.Summary.Queues[0].Waited)
	assert.Contains(t, r.Explanations[0].Lines, "It waited 15m0s: 10m0s for the max of root.a, 5m0s for room.")
	assert.Equal(t, []string{"root.a (wait p95 15m) waited most for the max of root.a: 66.7% of the time."}, r.Summary.Bottlenecks(5))
	assert.Equal(t, []string{"root.a", "15m", "66.7%", "33.3%"}, r.Summary.CauseTable(5).Rows[1])

	shorter := run(t, strings.Replace(limited, "10m", "3m", 1), results.Options{})
	var text bytes.Buffer
	results.Compare([]string{"long", "short"}, []*results.Report{r, shorter}).Print(&text)
	assert.Contains(t, text.String(), "short: root.a (wait p95 15m) waited most for room: 80.0% of the time. The limit that binds most is the max of root.a: 20.0%.")
	assert.Regexp(t, `mean wait for queue-max +5m +90s +-3.5m`, text.String())
}

func TestThePartsSumToTheWait(t *testing.T) {
	r := run(t, `
config:
  preemption: {delay: 10s, grace: 20s}
  queues: [{name: a, guarantee: 50%, maxRunningApps: 2}, {name: b, guarantee: 50%, max: 75%}]
nodes: [{name: n, resources: {cpu: 8}}]
apps:
  - {name: x, count: 5, every: 7s, queue: root.a, master: {cpu: 1}, requests: [{count: 7, resources: {cpu: 1}, duration: 5m}]}
  - name: y
    count: 4
    at: 1m
    every: 3m
    queue: root.b
    requests: [{count: 2, resources: {cpu: 2}, duration: 9m}, {name: short, count: 3, resources: {cpu: 1}, duration: 10s, failureRate: 0.2}]
`, results.Options{})
	sum := func(parts []report.WaitPart) (seconds float64) {
		for _, part := range parts {
			seconds += part.Seconds
		}
		return seconds
	}
	for _, app := range r.Apps {
		assert.InDelta(t, app.Wait, sum(app.Waited), 1e-6, app.Name)
	}
	for _, f := range r.Summary.Queues {
		assert.InDelta(t, f.JobWaits.Mean*float64(f.JobWaits.Count), sum(f.Waited), 1e-3, f.Name)
	}
	assert.Greater(t, len(r.Summary.Queues[0].Waited), 2)
}

func TestWorkThatIsDoneAgainIsACause(t *testing.T) {
	r := run(t, `
nodes: [{name: n, resources: {cpu: 1}}, {name: spare, at: 3m, resources: {cpu: 1}}]
apps: [{name: job, requests: [{resources: {cpu: 1}, duration: 10m}]}]
events: [{at: 2m, removeNode: n}]
`, results.Options{})
	assert.Equal(t, []report.WaitPart{{Cause: "rerun", Seconds: 120}, {Cause: "no-matching-node", Seconds: 60}}, r.Apps[0].Waited)
}

// The core goes on waking for work that waits. The report must be that of a run which stops at the end.
func TestNothingCountsTimeAfterTheEnd(t *testing.T) {
	// Each copy of tick asks for its task when nothing else is left to come.
	for _, ticks := range []int{1, 40} {
		scenario := fmt.Sprintf(`
config:
  queues: [{name: a, preemptible: false}, {name: b}, {name: home, idleTimeout: 1h, template: {}}]
nodes: [{name: n, resources: {cpu: 4, memory: 64Gi}}]
apps:
  - {name: service, queue: root.a, requests: [{count: 3, resources: {cpu: 1}}]}
  - {name: brief, queue: root.home.ada, requests: [{resources: {cpu: 1}, duration: 20s}]}
  - {name: large, at: 30s, queue: root.b, requests: [{count: 4, gang: true, resources: {cpu: 1}}]}
  - {name: tick, count: %d, every: 1s, queue: root.b, requests: [{resources: {cpu: 2}, after: 2m}]}
`, ticks)
		opts := results.Options{History: true, Explain: []string{"large", "brief"}}
		open := run(t, scenario, opts)
		require.EqualValues(t, 119+ticks, open.Seconds)
		closed := run(t, fmt.Sprintf("%suntil: %vs", scenario, open.Seconds), opts)
		texts := report.All([]*results.Report{closed, open}, func(r *results.Report) string {
			text, err := json.Marshal(r)
			require.NoError(t, err)
			return string(text)
		})
		assert.JSONEq(t, texts[0], texts[1])
		assert.Equal(t, closed.History.Usage, open.History.Usage)
	}
}
