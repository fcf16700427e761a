package views_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/http/metrics"
	"github.com/heddle-sched/heddle/services/scheduler/http/views"
)

const alerts = "../../../../examples/prometheus/alerts.yml"

// scrape returns each series by its name and labels.
func (c *cluster) scrape() map[string]float64 {
	series := map[string]float64{}
	for _, line := range regexp.MustCompile(`(?m)^(heddle_.*) (\S+)$`).FindAllStringSubmatch(c.get("/metrics"), -1) {
		value, err := strconv.ParseFloat(line[2], 64)
		require.NoError(c.t, err)
		series[line[1]] = value
	}
	return series
}

func TestMetricsOfAContendedCluster(t *testing.T) {
	c := contended(t, views.Options{})
	series := c.scrape()
	for name, want := range map[string]float64{
		`heddle_leader`:               1,
		`heddle_nodes{state="ready"}`: 2,
		`heddle_pool_capacity{pool="default",resource="memory"}`:                       32 << 30,
		`heddle_queue_used{pool="default",queue="root.lab",resource="cpu"}`:            5,
		`heddle_queue_pending{pool="default",queue="root.lab.ml",resource="cpu"}`:      3,
		`heddle_queue_guarantee{pool="default",queue="root.prod",resource="cpu"}`:      4,
		`heddle_queue_entitlement{pool="default",queue="root.prod",resource="cpu"}`:    3,
		`heddle_queue_max{pool="default",queue="root.lab.small",resource="cpu"}`:       2,
		`heddle_queue_master_used{pool="default",queue="root.lab.ml",resource="cpu"}`:  1,
		`heddle_queue_master_limit{pool="default",queue="root.lab.ml",resource="cpu"}`: 4,
		`heddle_queue_applications{queue="root",state="waiting"}`:                      1,
		`heddle_queue_preempted_containers_total{queue="root.lab.ml"}`:                 3,
		`heddle_queue_wait_seconds_count{queue="root.prod"}`:                           3,
		`heddle_preemptions_total{reason="guarantee"}`:                                 3,
		`heddle_preemptions_total{reason="priority"}`:                                  0,
		`heddle_containers_ended_total{outcome="preempted"}`:                           3,
		`heddle_container_wait_seconds_count`:                                          11,
		`heddle_applications_ended_total{state="killed"}`:                              1,
		`heddle_rpcs_total{code="OK",method="SubmitApplication"}`:                      4,
		`heddle_rpc_streams{method="Connect"}`:                                         1,
		`heddle_http_requests_total{code="200",view="rest"}`:                           1,
	} {
		if assert.Contains(t, series, name) {
			assert.Equal(t, want, series[name], name)
		}
	}
	for _, name := range []string{"heddle_work_lost_seconds_total", "heddle_decision_duration_seconds_count", "heddle_journal_commit_duration_seconds_count"} {
		assert.Positive(t, series[name], name)
	}
	assert.InEpsilon(t, series["heddle_work_lost_seconds_total"]*(2<<30), series[`heddle_work_lost_resource_seconds_total{resource="memory"}`], 1e-9)

	text := c.get("/metrics")
	problems, err := promlint.New(strings.NewReader(text)).Lint()
	require.NoError(t, err)
	assert.Empty(t, problems)

	manual, err := os.ReadFile("../../../../docs/monitoring.md")
	require.NoError(t, err)
	for _, family := range regexp.MustCompile(`# TYPE (heddle_\w+)`).FindAllStringSubmatch(text, -1) {
		assert.True(t, strings.Contains(string(manual), "`"+family[1]+"`"), "the manual lacks %s", family[1])
	}
	rules, err := os.ReadFile(alerts)
	require.NoError(t, err)
	for _, name := range regexp.MustCompile(`heddle_\w+`).FindAllString(string(rules)+string(manual), -1) {
		assert.True(t, regexp.MustCompile(`(?m)^(# TYPE )?`+name+`[{ ]`).MatchString(text), "there is no metric %s", name)
	}
}

func TestGaugesReturnToZeroAndVanishWithTheirQueue(t *testing.T) {
	c := start(t, views.Options{})
	const name = `x"y\`
	c.run(tasks("fixed", "root.prod", "ada", 2), 2)
	c.run(tasks("passing", "root.adhoc."+name, "ada", 1), 1)
	used := func(queue string) string {
		return fmt.Sprintf(`heddle_queue_used{pool="default",queue=%q,resource="cpu"}`, queue)
	}
	series := c.scrape()
	require.Equal(t, []float64{2, 1}, []float64{series[used("root.prod")], series[used("root.adhoc."+name)]})

	for _, app := range []string{"fixed", "passing"} {
		code, reply := c.call("POST", "/v1/applications/"+app+"/kill", "")
		require.Equal(t, 200, code, reply)
	}
	c.eventually(func(t *assert.CollectT) {
		series := c.scrape()
		require.Contains(t, series, used("root.prod"))
		assert.Zero(t, series[used("root.prod")])
		for name := range series {
			assert.NotContains(t, name, "root.adhoc.")
		}
	})
}

func TestSeriesAreBoundedAndUpperQueuesKept(t *testing.T) {
	const leaves = metrics.MaxQueueSeries / 7
	var yaml strings.Builder
	yaml.WriteString("queues:\n- name: a\n  queues:\n")
	for i := range leaves {
		fmt.Fprintf(&yaml, "  - name: q%d\n", i)
	}
	yaml.WriteString("- name: z\n")
	c := serve(t, views.Options{}, yaml.String())
	series, labelled, shown := c.scrape(), 0, 0
	for name := range series {
		labelled += strings.Count(name, `queue="`)
		shown += strings.Count(name, "heddle_queue_work_lost_seconds_total")
	}
	assert.LessOrEqual(t, labelled, metrics.MaxQueueSeries)
	assert.Positive(t, series["heddle_queues_omitted"])
	assert.EqualValues(t, leaves+1, shown+int(series["heddle_queues_omitted"]))
	assert.Contains(t, series, `heddle_queue_containers{queue="root.z",state="running"}`)

	// The pages are bounded too, and also keep the upper queues.
	tree := c.get("/")
	assert.Less(t, strings.Count(tree, "<tr"), 20)
	assert.Contains(t, tree, `id="queue-root.z"`)
	assert.Contains(t, c.get("/queue?path=root.a&page=2"), "51–100 of 4,285")
}

func TestPromtoolAcceptsTheExamples(t *testing.T) {
	promtool, err := exec.LookPath("promtool")
	if err != nil {
		t.Skip("promtool is not installed")
	}
	for _, args := range [][]string{
		{"check", "rules", alerts},
		{"check", "config", "../../../../examples/prometheus/prometheus.yml"},
		{"test", "rules", "testdata/alerts_test.yml"},
	} {
		output, err := exec.CommandContext(t.Context(), promtool, args...).CombinedOutput()
		assert.NoError(t, err, "%s", output)
	}
}
