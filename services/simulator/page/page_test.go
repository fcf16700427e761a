package page

import (
	"strings"
	"testing"
	"time"

	"github.com/go-analyze/charts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"

	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
	"github.com/heddle-sched/heddle/services/simulator/sizing"
)

const markup = `<img src=x>&"`

const contest = `
config: {queues: [{name: '` + markup + `', guarantee: 50%}, {name: b, guarantee: 50%}]}
nodes: [{name: n, resources: {cpu: 4, memory: 4Gi}}]
apps:
  - {name: '` + markup + `', user: '` + markup + `', queue: 'root.` + markup + `', requests: [{count: 4, resources: {cpu: 1, memory: 1Gi}}]}
  - {name: claimant, at: 1m, queue: root.b, requests: [{count: 2, resources: {cpu: 1}}]}
until: 10m
`

func run(t *testing.T, text string) *results.Report {
	t.Helper()
	s, err := scenario.Parse("s.yaml", []byte(text))
	require.NoError(t, err)
	r, err := results.Run(t.Context(), s, results.Options{History: true})
	require.NoError(t, err)
	return r
}

// inspect requires that a page can load and run nothing. It returns the number of plots, and the text that they draw.
func inspect(t *testing.T, page string) (plots int, drawn string) {
	t.Helper()
	root, err := html.Parse(strings.NewReader(page))
	require.NoError(t, err)
	for node := range root.Descendants() {
		if node.Type == html.TextNode && node.Parent.Data == "text" {
			drawn += node.Data + "\n"
		}
		if node.Type != html.ElementNode {
			continue
		}
		require.NotContains(t, []string{"script", "img", "image", "iframe"}, node.Data)
		if node.Data == "svg" {
			plots++
		}
		for _, attribute := range node.Attr {
			if attribute.Key == "href" || attribute.Key == "src" {
				require.Regexp(t, `^(#|data:)`, attribute.Val)
			}
		}
	}
	require.NotRegexp(t, `url\(|@import|ZgotmplZ|NaN`, page)
	return plots, drawn
}

func TestAPageStandsAloneAndKeepsNamesAsText(t *testing.T) {
	var first, second, both strings.Builder
	require.NoError(t, Simulation(&first, markup, run(t, contest)))
	require.NoError(t, Simulation(&second, markup, run(t, contest)))
	assert.Equal(t, first.String(), second.String())
	plots, drawn := inspect(t, first.String())
	// Usage: root and one leaf in two resources, the other leaf in one. Waits by queue and by user. Preemptions.
	assert.Equal(t, 5+2+1, plots)
	assert.Contains(t, drawn, "root."+markup)

	other := run(t, strings.Replace(contest, "config: {", `config: {preemption: {scope: "off"}, `, 1))
	require.NoError(t, Comparison(&both, markup, results.Compare([]string{markup, "off"}, []*results.Report{run(t, contest), other})))
	plots, _ = inspect(t, both.String())
	assert.Equal(t, 2*5+2+2, plots)
	assert.Contains(t, both.String(), `class="worse"`)
}

func TestUsageShowsWhatWaitsAndEachLimit(t *testing.T) {
	r := run(t, `
config: {countedResources: [memory], queues: [{name: capped, guarantee: 25%, max: 50%}, {name: free}]}
nodes: [{name: n, count: 2, resources: {cpu: 16, memory: 64Gi}}, {name: late, at: 5m, resources: {cpu: 16, memory: 64Gi}}]
apps:
  - {name: a, queue: root.capped, requests: [{count: 200, resources: {cpu: 1, memory: 8Gi}}]}
  - {name: b, queue: root.free, requests: [{resources: {cpu: 1, memory: 8Gi}}]}
until: 8m`)
	p := newPlotter(results.Compare([]string{""}, []*results.Report{r}))
	of := func(queue, resource string) usage {
		return p.usageOf(results.Track{Queue: queue, Pool: "default", Resource: resource}, p.Runs[0])
	}
	ends := func(values []float64) []float64 { return []float64{values[0], values[len(values)-1]} }
	const gi = 1 << 30
	assert.Equal(t, []float64{32, 48}, ends(of("root", "cpu").max), "the cluster's size in a resource that is not counted")
	assert.Equal(t, []float64{192, 188}, ends(of("root", "cpu").waiting), "more than the cluster has")
	assert.Equal(t, []float64{64 * gi, 96 * gi}, ends(of("root.capped", "memory").max))
	assert.Equal(t, []float64{32 * gi, 48 * gi}, ends(of("root.capped", "memory").guarantee))
	assert.Nil(t, of("root.free", "memory").max)
	assert.Nil(t, of("root.capped", "cpu").guarantee)
}

func TestThePlotOfWaitAgainstSize(t *testing.T) {
	r := &sizing.Result{Nodes: new(47), WaitP95: 60, Summary: run(t, contest).Summary, Queues: []string{markup}, Trials: []sizing.Trial{
		{Nodes: 13, Problem: "too small for 1 job"},
		{Nodes: 46, Figures: &sizing.Figures{WaitP95: 450}},
		{Nodes: 47, Met: true, Figures: &sizing.Figures{WaitP95: 42}},
	}}
	var page strings.Builder
	require.NoError(t, Size(&page, markup, r))
	plots, drawn := inspect(t, page.String())
	assert.Equal(t, 1, plots)
	assert.Subset(t, strings.Fields(drawn), []string{"46", "47", "7.5m", "42s"})
	assert.NotContains(t, strings.Fields(drawn), "13")
}

func TestRunsInWhichLittleHappens(t *testing.T) {
	const node = "nodes: [{name: n, resources: {cpu: 1}}]\n"
	for _, text := range []string{node, node + "apps: [{name: a, requests: [{resources: {cpu: 1}}]}]", node + "until: 1ns"} {
		var page strings.Builder
		require.NoError(t, Simulation(&page, "", run(t, text)))
		inspect(t, page.String())
	}
}

func TestAxesAreRound(t *testing.T) {
	for top, want := range map[float64]string{0: "1s", 100: "105s", 3600: "60m", 9000: "160m", 7 * 86400: "7d", 92 * 86400: "105d"} {
		a := newAxis(top, timeUnits, timeSteps)
		assert.Equal(t, want, a.label(a.top()), top)
	}
}

func TestPointsAreMeansOverTheirSlices(t *testing.T) {
	line := timeline{axis{step: 10 * slicesPerStep, steps: 1}}
	points := []results.Point{{Used: 4}, {At: 15 * time.Second, Used: 8}, {At: 20 * time.Second}, {At: 28 * time.Second, Used: 10}}
	means := line.means(points, 35, func(p results.Point) float64 { return float64(p.Used) })
	assert.Equal(t, []float64{4, 6, 2, 10, charts.GetNullValue()}, means[:5])
	totals := line.totals([]time.Duration{time.Second, 20 * time.Second, 20 * time.Second}, 35)
	assert.Equal(t, []float64{1, 1, 3, 3, charts.GetNullValue()}, totals[:5])
}
