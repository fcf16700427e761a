package trace_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
	"github.com/heddle-sched/heddle/services/simulator/trace"
)

var (
	traces    = []string{"jobs.swf", "tasks.csv", "jobs.json", "jobs.csv", "sacct.txt", "apps.json"}
	nodeLists = []string{"nodes.csv", "nodes.json"}
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

func parse(text string, entries ...string) (*trace.Trace, error) {
	columns, err := trace.ParseColumns(entries)
	if err != nil {
		return nil, err
	}
	return trace.Read("f", strings.NewReader(text), columns)
}

// replay is a trace, fitted to some nodes.
type replay struct {
	*trace.Trace
	fit *trace.Fitted
}

func (r replay) apps() (apps []*scenario.App) {
	for i := range r.fit.Len() {
		apps = append(apps, r.fit.App(i))
	}
	return apps
}

// fitted reads a trace and fits it to its own nodes.
func fitted(t *testing.T, text string, columns ...string) replay {
	t.Helper()
	read, err := parse(text, columns...)
	require.NoError(t, err, text)
	fit := read.Fit(read.OwnNodes(), 0)
	require.NoError(t, fit.Err())
	return replay{read, fit}
}

func jobs(r replay) (lines []string) {
	for i, app := range r.apps() {
		line := fmt.Sprintf("%s at %v for %v, %s/%v/%s:", app.Name, app.At, r.fit.Job(i).Run, app.User, app.Groups, r.fit.Job(i).Queue)
		for _, r := range app.Requests {
			line += fmt.Sprintf(" %d x %s", r.Count, r.Resources)
		}
		lines = append(lines, line)
	}
	return lines
}

func nodes(list []scenario.Node) []string {
	return report.All(list, func(n scenario.Node) string {
		return strings.TrimSpace(fmt.Sprintf("%s %s %v %s", n.Name, n.Resources, n.Labels, n.Pool))
	})
}

func TestSWF(t *testing.T) {
	read := fitted(t, fixture(t, "jobs.swf"))
	assert.Equal(t, []string{
		"job1 at 0s for 1m0s, user1/[group1]/queue0: 2 x cpu=4",
		"job2 at 30s for 500ms, user2/[group2]/queue1: 1 x cpu=3",
		"job5 at 50s for 30s, user3/[group2]/: 3 x cpu=2",
	}, jobs(read))
	assert.Equal(t, []string{"true 0s 5s", "true 0s ?", "true 0s ?"}, terms(read))
	assert.Len(t, read.OwnNodes(), 4)
	assert.Equal(t, []string{
		"skipped 2 jobs, the first on line 5: its run time is unknown",
		"skipped 1 job, the first on line 7: it is one part of a job that has a row of its own (status 2 to 4)",
		"skipped 1 job, the first on line 8: it needs more than the whole cluster at once",
	}, report.All(read.fit.Skipped, scenario.Skip.String))
}

func TestSWFWithNoHeaderOrWithRepeatedNumbers(t *testing.T) {
	read := fitted(t, strings.Repeat("1 0 -1 5 12 -1 -1 -1 -1 -1 1 -1 -1 -1 -1 -1 -1 -1\n", 3))
	assert.Equal(t, []string{"node-0 cpu=12 map[]"}, nodes(read.OwnNodes()))
	assert.Equal(t, []string{"job1", "job1#2", "job1#3"}, report.All(read.Jobs, func(j trace.Job) string { return j.Name }))
}

func TestRequestedTimeIsTheLimit(t *testing.T) {
	var log string
	for _, requested := range []string{"600", "60", "45", "-1", "0"} {
		log += "1 0 -1 60 1 -1 -1 -1 " + requested + " -1 1 -1 -1 -1 -1 -1 -1 -1\n"
	}
	read := fitted(t, log)
	assert.Equal(t, []string{"1m0s of 10m0s", "1m0s of 1m0s", "45s of 45s", "1m0s of 0s", "1m0s of 0s"},
		report.All(read.Jobs, func(j trace.Job) string { return fmt.Sprint(j.Run, " of ", j.TimeLimit) }))
	assert.Equal(t, []string{"1 job ran past the time requested, and will end at it."}, read.Notes)
}

func TestOpenB(t *testing.T) {
	read := fitted(t, fixture(t, "tasks.csv"))
	assert.Equal(t, []string{
		"web at 0s for 1m30s, /[LS]/LS: 1 x cpu=2.5,memory=4Gi",
		"shared at 20s for 1m0s, /[BE]/BE: 1 x cpu=1,gpu=0.25,memory=1Gi",
		"large at 30s for 25s, /[LS]/LS: 1 x cpu=8,gpu=2",
	}, jobs(read))
	assert.Equal(t, map[string][]string{"model": {"T4", "A10"}}, read.apps()[1].Requests[0].Selector)
	assert.Equal(t, trace.Skips{{Reason: "it was deleted before it started", Count: 1, FirstLine: 5}}, read.Skipped)
	assert.Equal(t, []string{
		"node-0 cpu=8,gpu=2,memory=4Gi map[model:T4]", "node-1 cpu=8,gpu=2,memory=4Gi map[model:T4]",
	}, nodes(read.OwnNodes()))

	odd := fitted(t, strings.NewReplacer("gpu_spec", "gpu_sepc", "BE", "BF").Replace(fixture(t, "tasks.csv")))
	assert.Regexp(t, `no effect: gpu_sepc\..*of its own: BF\.`, odd.Notes)

	untimed := fitted(t, "name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,1000,1,0,0\n")
	assert.Empty(t, untimed.apps()[0].Requests[0].Payload)
	assert.Contains(t, untimed.Notes[0], "no times")
}

func TestSLS(t *testing.T) {
	read := fitted(t, fixture(t, "jobs.json"))
	assert.Equal(t, []string{
		"sort at 0s for 36s, loader/[]/etl: 3 x cpu=1,memory=1Gi",
		"job2-0 at 2s for 1.5s, default/[]/adhoc: 1 x cpu=1,memory=512Mi",
		"job2-1 at 2s for 1.5s, default/[]/adhoc: 1 x cpu=1,memory=512Mi",
	}, jobs(read))
	sort := read.apps()[0]
	assert.Equal(t, "cpu=1,memory=2Gi", sort.Master.Resources.String())
	assert.Equal(t, "map[map:[10s 30s 30s] reduce:[5s]]", fmt.Sprint(sort.Script.Durations))
	assert.Equal(t, [][]string{{"node1"}, {"rack1"}}, [][]string{sort.Requests[0].PreferNodes, sort.Requests[0].PreferRacks})
	assert.Equal(t, trace.Skips{{Reason: "one of its tasks has no run time", Count: 1, FirstLine: 21}}, read.Skipped)
	assert.Equal(t, []string{"These keys are not known, and had no effect: job.colour."}, read.Notes)
	assert.Equal(t, "node2 cpu=10,memory=10Gi map[rack:rack0]", nodes(read.OwnNodes())[2])
}

func TestOlderSLSKeys(t *testing.T) {
	read := fitted(t, `{"job.start.ms": 0, "am.memory": 2048, "job.tasks": [
		{"duration.ms": 50000, "container.start.ms": 0, "container.end.ms": 1000, "container.memory": 8192},
		{"duration.ms": 9000, "container.duration.ms": 2000, "container.memory": 8192}]}`)
	app := read.apps()[0]
	assert.Equal(t, "cpu=1,memory=2Gi cpu=1,memory=8Gi [50s 2s]", fmt.Sprint(app.Master.Resources, app.Requests[0].Resources, app.Script.Durations["map"]))
	assert.Empty(t, read.Notes)
}

func TestNodeLists(t *testing.T) {
	for text, want := range map[string][]string{
		fixture(t, "nodes.csv"): {"plain cpu=16,memory=32Gi map[]", "fast cpu=32,gpu=4,memory=64Gi map[model:A10]"},
		fixture(t, "nodes.json"): {
			"a cpu=10,memory=10Gi map[rack:left]", "b cpu=2,memory=4Gi map[rack:left] gold", "c cpu=10,gpu=2,memory=10Gi map[rack:right]",
		},
		"nodes: [{name: n, count: 1, resources: {cpu: 2}}]": {"n-0 cpu=2 map[]"},
		`[{"name": "n", "resources": {"cpu": 2}}]`:          {"n cpu=2 map[]"},
	} {
		list, _, err := trace.ReadNodes("f", strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, want, nodes(list))
	}
}

func gzipped(t testing.TB, text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte(text))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, name := range traces {
		clean := fixture(t, name)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		require.NoError(t, err)
		forms := []string{gzipped(t, clean), "\ufeff" + clean, wide, strings.ReplaceAll(clean, "\n", "\r\n"), "\n" + strings.ReplaceAll(clean, "\n", " \n\n")}
		switch name {
		case "tasks.csv":
			forms = append(forms,
				strings.ReplaceAll(clean, ",", ";"), strings.ReplaceAll(clean, ",", "\t"), strings.ReplaceAll(clean, ",", " , "),
				"Tasks of May\n"+clean+",,,,,,,,,,\n", strings.Replace(clean, "name,cpu_milli", "Name,CPU Milli", 1),
				clean+"Total,12500,6144,3,1250,,,,130,320,110\n", strings.Replace(clean, "LS", "ls", 1))
		case "jobs.csv":
			forms = append(forms,
				strings.ReplaceAll(clean, ",", ";"), strings.ReplaceAll(clean, ",", "\t"), "Jobs, March\n\n"+clean+",,,,\n",
				strings.Replace(clean, "timeLimit", "Time Limit", 1), clean+clean[:strings.Index(clean, "\n")+1])
		case "jobs.swf":
			titles := "Job Submit Wait Runtime Cpus" + strings.Repeat(" other", 13) + "\n"
			bare := strings.Replace(clean, "16\n", "16\n"+titles, 1)
			forms = append(forms, bare, titles+clean, strings.ReplaceAll(titles, " ", "\t")+clean, strings.ReplaceAll(clean, "-1\n", "-1 7 note\n"))
		case "jobs.json":
			forms = append(forms, "["+strings.ReplaceAll(clean, "}\n{", "},\n{")+"]")
		}
		for _, form := range forms {
			assert.Equal(t, jobs(fitted(t, clean)), jobs(fitted(t, form)), "%q", form)
		}
	}
}

func TestMalformedTracesAreRefusedWithTheLine(t *testing.T) {
	swf, csv, sls := fixture(t, "jobs.swf"), fixture(t, "tasks.csv"), fixture(t, "jobs.json")
	change := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for text, want := range map[string]string{
		"":                                           "f: this is not a trace",
		"; only a header":                            "f: the trace has no job to run",
		swf + "8 200 -1":                             "f:10: a job has 18 numbers with blanks between them, and this line has 3",
		change(swf, "0.5", "0,5"):                    `f:4: the run time is "0,5", which is not a number`,
		change(swf, "0.5", "NaN"):                    "f:4: the run time",
		change(swf, "130", "3000000000"):             "f:4: this job arrives more than the limit of ten years",
		gzipped(t, swf)[:40]:                         "f: unexpected EOF",
		change(csv, "2500", "2.5"):                   "f:2: cpu_milli is 2.5, and must be a whole number",
		change(csv, "8000", "8.000"):                 "f:4: cpu_milli is 8.000, and must be a whole number, with no separators",
		change(csv, "2500", "-1"):                    "f:2: cpu_milli is -1, and must be from 0",
		change(csv, "2500", "2,500"):                 "f:2: the header has 11 columns, and this row has 12",
		change(csv, "web", "w\x1bb"):                 "f:2: name",
		change(csv, "shared", `"shared`):             "f:3: not valid CSV",
		change(csv, "creation_time", "creaton_time"): "f:1: there is no column creation_time; is it the one named creaton_time?",
		fixture(t, "nodes.csv"):                      "f:1: there is no column name",
		fixture(t, "nodes.json"):                     "f:1: this is a list of nodes",
		change(sls, `"red",`, `"red"`):               "f:19: not valid JSON",
		sls[:100]:                                    "f:5: not valid JSON: unexpected EOF",
		change(sls, "5000", `"soon"`):                `f:2: job.start.ms is "soon"`,
		change(sls, `"count": 2`, `"count": 1e9`):    "f:2: count is 1e9, and must be from 0 to 10000000",
	} {
		_, err := parse(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestUnpackingIsBounded(t *testing.T) {
	const limit = 1 << 20
	require.NoError(t, trace.Drain(strings.NewReader(gzipped(t, strings.Repeat(";", limit))), limit))
	assert.ErrorContains(t, trace.Drain(strings.NewReader(gzipped(t, strings.Repeat(";", limit+1))), limit), "larger than the limit of 1 MiB")
	_, err := parse("submit,duration,cpu\n\"" + strings.Repeat("x", 33<<20))
	assert.ErrorContains(t, err, "a row or an object is larger than the limit of 32 MiB")
}

func FuzzParse(f *testing.F) {
	for _, name := range traces {
		f.Add([]byte(fixture(f, name)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := trace.Read("input", bytes.NewReader(data), trace.Columns{})
		if err != nil {
			require.ErrorContains(t, err, "input")
			return
		}
		s := scenario.Scenario{Nodes: read.OwnNodes()}
		for _, app := range (replay{read, read.Fit(read.OwnNodes(), 0)}).apps() {
			require.True(t, app.At >= 0 && app.Requests[0].Count > 0, "%+v", app)
			s.Apps = append(s.Apps, *app)
		}
		require.NoError(t, s.Validate())
	})
}

func FuzzParseNodes(f *testing.F) {
	for _, name := range nodeLists {
		f.Add([]byte(fixture(f, name)))
	}
	f.Add([]byte("- {name: n, count: 2, resources: {cpu: 2}}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		list, _, err := trace.ReadNodes("input", bytes.NewReader(data))
		if err != nil {
			require.ErrorContains(t, err, "input")
			return
		}
		require.NotEmpty(t, list)
		require.NoError(t, (&scenario.Scenario{Nodes: list}).Validate())
	})
}
