package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/report"
)

func TestListsAndFilters(t *testing.T) {
	t.Parallel()
	s, c := smallCluster(t)
	assert.JSONEq(t, `{"apps": []}`, s.Must(words("apps --output json")...))
	s.Must(words("submit --name train --queue root.ml --user ada --count 2 --resources cpu=500m --master cpu=1 --priority -3")...)
	lost := printed[[]report.App](t, s, "apps", words("submit --name lost --queue root.web --user ben --resources cpu=1 --selector zone=b --selector zone=c")...)
	assert.EqualValues(t, 1, lost[0].Pending)
	awaitCounts(t, c, "train", counts{Running: 3})

	for filter, want := range map[string][]string{
		"":                        {"train", "lost"},
		"--queue root.ml":         {"train"},
		"--user ben":              {"lost"},
		"--state waiting,running": {"train", "lost"},
		"--state waiting":         {"lost"},
		"--search RAI":            {"train"},
	} {
		apps := printed[[]report.App](t, s, "apps", words("apps "+filter)...)
		assert.Equal(t, want, report.All(apps, func(a report.App) string { return a.Name }), filter)
	}
	assert.Regexp(t, `lost +root.web +ben +waiting +0 +1 +0 +0 +no-matching-node`, s.Must("apps"))
	assert.Len(t, printed[[]report.Container](t, s, "containers", words("containers --user ada --state running")...), 3)
	assert.Len(t, printed[[]report.Node](t, s, "nodes", words("nodes --label zone=a")...), 2)
	assert.Empty(t, printed[[]report.Node](t, s, "nodes", words("nodes --label zone=b")...))
	assert.Len(t, printed[[]report.Event](t, s, "events", words("events --app train --type allocate")...), 3)
	assert.Regexp(t, `Used +cpu=2/8\n`, s.Must("status"))

	queues := printed[[]report.Queue](t, s, "queues", "queues")
	require.Equal(t, []string{"root", "root.ml", "root.web"}, report.All(queues, func(q report.Queue) string { return q.Path }))
	assert.Equal(t, report.Quantities{"cpu": "2"}, queues[1].Users[0].Used)
	tree := s.Must(words("queues root.ml --users --masters")...)
	assert.NotContains(t, tree, "root.web")
	assert.Regexp(t, `(?s)CAP\nroot.ml +ada +default +cpu=2 .*MASTER LIMIT\nroot.ml +\(all\) +default +cpu=1 +cpu=4\n`, tree)

	assert.Equal(t, "no-matching-node", printed[report.Explanation](t, s, "explanation", "explain", "lost").Waits[0].WaitingFor)
	for typed, want := range map[string]string{"explain tr": "train\n:", "drain n-1": "n-1\n:", "submit --queue root.w": "root.web\n:"} {
		assert.True(t, strings.HasPrefix(s.Must(words("__complete "+typed)...), want), typed)
	}
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	t.Parallel()
	s, c := smallCluster(t)
	s.Must(words("submit --name train --queue root.ml --resources cpu=1")...)
	for _, refusal := range []struct {
		line   string
		status int
		says   string
	}{
		{"submit --queue root.mk --resources cpu=1", 2, "did you mean root.ml?"},
		{"submit --resources cpu=1", 2, "names no queue"},
		{"submit --queue root --resources cpu=1", 2, "root"},
		{"submit --queue root.ml --resources cpu=1 --failure-rate 2", 2, "failure_rate"},
		{"submit --name train --queue root.ml --resources cpu=1", 1, "heddle kill"},
		{"explain trian", 1, "did you mean train?"},
		{"kill train trian", 1, "did you mean train?"},
		{"queues root.mk", 1, "did you mean root.ml?"},
		{"apps --queue root.mk", 1, "did you mean root.ml?"},
		{"drain n-7", 1, "n-7"},
	} {
		result := s.Run(words(refusal.line)...)
		assert.Equal(t, refusal.status, result.Status, refusal.line)
		assert.Contains(t, result.Stderr, refusal.says, refusal.line)
		assert.Empty(t, result.Stdout, refusal.line)
	}
	awaitCounts(t, c, "train", counts{Running: 1})
}

func TestSubmitSaysWhenNoNodeMatches(t *testing.T) {
	t.Parallel()
	s, _ := smallCluster(t)
	mistyped := s.Run(words("submit --queue root.ml --resources cpus=1")...)
	assert.Zero(t, mistyped.Status)
	assert.Contains(t, mistyped.Stderr, "No node in pool default has cpus")
	assert.Empty(t, s.Run(words("submit --queue root.ml --count 99 --resources cpu=1")...).Stderr)
}

func TestSubmitAndWait(t *testing.T) {
	t.Parallel()
	s, _ := smallCluster(t)
	file := harness.File(t, "apps.yaml", `
apps:
  - {name: etl, count: 2, every: 10ms, queue: root.ml, requests: [{count: 10, resources: {cpu: 1}, duration: 1ms}]}
`)
	apps := printed[[]report.App](t, s, "apps", "submit", "-f", file, "--wait")
	require.Len(t, apps, 2)
	for _, app := range apps {
		assert.Equal(t, "finished", app.State)
		assert.EqualValues(t, 10, app.Finished)
	}

	failing := s.Run("submit", "--wait", "-f", harness.File(t, "apps.yaml", `
apps: [{name: flaky, queue: root.ml, maxRetries: 0, requests: [{resources: {cpu: 1}, duration: 1ms, failureRate: 1}]}]
`))
	assert.Equal(t, 1, failing.Status)
	assert.Regexp(t, `flaky +root.ml +nobody +failed`, failing.Stdout)

	waiting := harness.Background(t, s.Command(words("submit --name long --queue root.ml --count 9 --resources cpu=1 --wait")...))
	waiting.Await(`0 finished, 8 running, 1 waiting \(room\)`)
	assert.Equal(t, "Killed long.\nflaky had already failed.\n", s.Must("kill", "long", "flaky", "--message", "\x1b[2Jenough"))
	assert.Equal(t, 1, waiting.Status())
	waiting.Await(`\\x1b\[2Jenough`)
	assert.Contains(t, s.Must("explain", "long"), `\x1b[2Jenough`)
	assert.Contains(t, s.Must("events"), `\x1b[2Jenough`)
}

func TestDryRunsChangeNothing(t *testing.T) {
	t.Parallel()
	s, c := smallCluster(t)
	s.Must(words("submit --name train --queue root.ml --count 7 --resources cpu=1")...)
	awaitCounts(t, c, "train", counts{Running: 7})
	before := s.Must("containers")

	assert.Regexp(t, `(?s)^Would submit site to root.web.\nWould start 1 container now.\nWould preempt 2 containers:\n.*site \(guarantee\)\nWould then start 2 containers.\n`,
		s.Must(words("submit --name site --queue root.web --count 3 --resources cpu=1 --dry-run")...))
	victims := printed[report.Sample](t, s, "victims", words("preempt --app train --count 2 --dry-run")...)
	require.Len(t, victims.Containers, 2)
	assert.Equal(t, before, s.Must("containers"))
	assert.NotContains(t, s.Must("apps"), "site")

	assert.Contains(t, s.Must("preempt", victims.Containers[0].ID), "Warned 1 container:")
	awaitCounts(t, c, "train", counts{Running: 7, Preempted: 1})
}

func TestFollowingOutlastsARestart(t *testing.T) {
	t.Parallel()
	s, _ := smallCluster(t)
	events := harness.Background(t, s.Command(words("events --follow --output json")...))
	apps := harness.Background(t, s.Command(words("apps --watch")...))
	events.Await(`"node":"n-1"`)
	apps.Await(`WAITING FOR`)

	s.Must(words("submit --name first --queue root.ml --resources cpu=1")...)
	events.Await(`(?m)^\{"t":[0-9.]+,"type":"allocate","container":"[^"]+","app":"first"`)
	apps.Await(`first +root.ml +nobody +running`)

	s.Restart()
	s.Must(words("submit --name second --queue root.ml --resources cpu=1")...)
	events.Await(`(?s)Some events were missed.*"app":"second"`)
	apps.Await(`second +root.ml +nobody +running`)
	assert.Zero(t, events.Interrupt())
	assert.Zero(t, apps.Interrupt())
}
