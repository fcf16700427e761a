package trace_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
	"github.com/heddle-sched/heddle/services/simulator/trace"
)

// terms describes what jobs leaves out: whether each is a gang, its time limit and its recorded wait.
func terms(r replay) []string {
	return report.All(r.apps(), func(app *scenario.App) string {
		waited := "?"
		if app.RecordedWait != nil {
			waited = app.RecordedWait.String()
		}
		return fmt.Sprint(app.Requests[0].Gang, " ", app.Requests[0].TimeLimit, " ", waited)
	})
}

func skips(r replay) []string {
	return report.All(r.fit.Skipped, func(s scenario.Skip) string { return fmt.Sprint(s.FirstLine, ": ", s.Reason) })
}

func TestYARNApplicationsHoldTheirAverages(t *testing.T) {
	text := fixture(t, "apps.json")
	read := fitted(t, text)
	assert.Equal(t, []string{
		"application_1_0001 at 0s for 10s, ana/[]/default: 1 x cpu=0.5,memory=1Gi",
		"application_1_0002 at 1m0s for 1m40s, ben/[]/root.etl.daily: 3 x cpu=0.833,gpu=0.5,memory=1707Mi",
	}, jobs(read))
	assert.Equal(t, []string{"false 0s ?", "false 0s 30s"}, terms(read))
	assert.Equal(t, []string{"7: it had not ended", "9: it has no memorySeconds or vcoreSeconds"}, skips(read))
	assert.Contains(t, read.Notes[0], "YARN gives only totals")

	list := text[strings.Index(text, "[") : strings.LastIndex(text, "]")+1]
	for _, form := range []string{
		list, `{"apps": null}` + text + `{"apps": {}}`, text + text,
		strings.NewReplacer(`{"entry": {"key"`, `{"entry": [{"key"`, `, "entry": `, ",", `"250"}}`, `"250"}]}`).Replace(text),
	} {
		assert.Equal(t, jobs(read), jobs(fitted(t, form)), form)
	}
}

func TestYARNTimesInSecondsAreRefused(t *testing.T) {
	_, err := parse(`{"apps": {"app": [{"id": "a", "startedTime": 1740816000, "finishedTime": 1740816600, "vcoreSeconds": 600}]}}`)
	assert.ErrorContains(t, err, "f:1: startedTime is 1740816000, which looks like seconds")
}

func TestSacct(t *testing.T) {
	text := fixture(t, "sacct.txt")
	read := fitted(t, text)
	assert.Equal(t, []string{
		"100 at 0s for 25h0m0s, ana/[ml]/gpu: 2 x cpu=8,gpu=2,memory=32000Mi",
		"101_7 at 1m0s for 10m0s, ben/[bio]/cpu: 1 x cpu=1,memory=500Mi",
		"102 at 2m0s for 1h0m0s, ben/[bio]/gpu: 3 x cpu=2,gpu=1",
	}, jobs(read))
	assert.Equal(t, []string{"true 48h0m0s 5m0s", "true 0s 0s", "true 1h0m0s 1m0s"}, terms(read))
	assert.Equal(t, []string{"5: it never started", "7: it had not ended"}, skips(read))

	titles, rows, _ := strings.Cut(text, "\n")
	assert.Equal(t, jobs(read), jobs(fitted(t, rows, strings.Split(titles, "|")...)), "with no header")
	var fixed strings.Builder
	for i, line := range strings.Split(strings.TrimSpace(text), "\n") {
		var ruler string
		for _, cell := range strings.Split(line, "|") {
			fmt.Fprintf(&fixed, "%60s ", cell)
			ruler += strings.Repeat("-", 60) + " "
		}
		if fixed.WriteString("\n"); i == 0 {
			fixed.WriteString(ruler + "\n")
		}
	}
	for _, form := range []string{
		strings.ReplaceAll(text, "\n", "|\n"), strings.Replace(text, "train", `a|"b`, 1), fixed.String(),
		`"` + strings.NewReplacer("|", `"|"`, "\n", "\"\n\"").Replace(strings.TrimSpace(text)) + `"`, strings.Replace(text, "AllocTRES", "Alloc TRES", 1),
		strings.Replace(fixed.String(), " train", " "+strings.Repeat("long", 20), 1),
	} {
		assert.Equal(t, jobs(read), jobs(fitted(t, form)), form)
	}
}

func TestOlderSacctColumns(t *testing.T) {
	read := fitted(t, `JobID|Submit|ElapsedRaw|TimelimitRaw|NCPUS|NNodes|ReqMem|ReqGRES
1|0|60|2|8|2|1000Mc|gpu:2
2|0|60|UNLIMITED|8|2|3Gn|gpu:v100:1
3|0|60||1K|4|2048|
`)
	assert.Equal(t, []string{
		"1 at 0s for 1m0s, /[]/: 2 x cpu=4,gpu=2,memory=4000Mi",
		"2 at 0s for 1m0s, /[]/: 2 x cpu=4,gpu=1,memory=3Gi",
		"3 at 0s for 1m0s, /[]/: 4 x cpu=256,memory=512Mi",
	}, jobs(read))
	assert.Equal(t, "true 2m0s ?", terms(read)[0])
}

func TestTotalsAreSplitToSuitTheNodes(t *testing.T) {
	read := fitted(t, fixture(t, "sacct.txt"))
	small, _, err := trace.ReadNodes("n", strings.NewReader("- {name: n, count: 4, resources: {cpu: 6, gpu: 2, memory: 64Gi}}"))
	require.NoError(t, err)
	read.fit = read.Fit(small, 0)
	assert.Contains(t, jobs(read)[0], "4 x cpu=4,gpu=1,memory=16000Mi", "three tasks would each have a part of a GPU")
	read.fit = read.Fit(small[:3], 0)
	assert.Contains(t, skips(read), "2: it needs more than the whole cluster at once")
}

func TestJobList(t *testing.T) {
	text := fixture(t, "jobs.csv")
	read := fitted(t, text)
	assert.Equal(t, []string{
		"train at 0s for 1h30m0s, ana/[]/root.ml: 4 x cpu=8,gpu=1,memory=32Gi",
		"report at 30s for 1m30.5s, ben/[]/etl: 10 x cpu=0.5,memory=512Mi",
	}, jobs(read))
	assert.Equal(t, []string{"true 2h0m0s 5m0s", "false 0s 0s"}, terms(read))
	assert.Equal(t, []string{"4: it never started"}, skips(read))
	assert.Empty(t, read.Notes)

	titles, rows, _ := strings.Cut(text, "\n")
	assert.Equal(t, jobs(read), jobs(fitted(t, rows, strings.Split(titles, ",")...)))
	renamed := strings.NewReplacer("submit", "When", "cpu", "Width", "duration", "Length").Replace(text)
	assert.Equal(t, jobs(read), jobs(fitted(t, renamed, "submit=when", "cpu=Width", "duration=Length")))
}

func TestJobListsInOtherTerms(t *testing.T) {
	const second = "job2 at 1m30s for 1h30m0s, /[]/: "
	for _, tc := range []struct{ text, columns, want string }{
		{"submit,duration,cpu\n0,1,1\n90s,1h30m,500m", "", "1 x cpu=0.5"},
		{"submit,duration,cpu\n1740816000000,1,1\n1740816090000,01:30:00,2", "", "1 x cpu=2"},
		{"submit,duration,cpu\n2025-03-01T08:00:00Z,1,1\n2025-03-01T09:01:30+01:00,0-01:30:00,2", "", "1 x cpu=2"},
		{"submit_time,start_time,end_time,mem_gb\n0,0,1,1\n90,100,5500,1.5", "", "1 x memory=1536Mi"},
		{"submit,duration,m,cards\n0,1,1,1\n90,5400,512,2", "memoryMi=m,example.com/fpga=cards", "1 x example.com/fpga=2,memory=512Mi"},
		{"submit,duration,cpu,n\n0,1,1,1\n90,5400,72,2", "nodes=n", "2 x cpu=36"},
		{"submit,duration,cpu,nodes\n0,1,1,a\n90,5400,2,b", "nodes=", "1 x cpu=2"},
		{"0 1 x 1\n90 5400 y 2", "submit,duration,,cpu", "1 x cpu=2"},
	} {
		columns := strings.Split(tc.columns, ",")
		if tc.columns == "" {
			columns = nil
		}
		assert.Equal(t, second+tc.want, jobs(fitted(t, tc.text, columns...))[1], tc.text)
	}
}

func TestMalformedExportsAreRefusedWithTheCause(t *testing.T) {
	csv, sacct, yarn := fixture(t, "jobs.csv"), fixture(t, "sacct.txt"), fixture(t, "apps.json")
	change := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	for _, tc := range []struct{ text, columns, want string }{
		{change(csv, "submit", "sumbit"), "", "f:1: there is no column submit; is it the one named sumbit?"},
		{"submit,duration\n1,1", "", "f:1: there is no column cpu"},
		{change(csv, "2025-03-01 08:00:00", "01/03/2025 08:00"), "", `f:2: submit is "01/03/2025 08:00", which is not a number of seconds, or a date with the year first`},
		{change(csv, "03-01 08:00:30", "13-01 08:00:30"), "", "f:3: submit"},
		{change(csv, "5400", "1:30"), "", `f:2: duration is "1:30"`},
		{change(csv, "5400", "-5"), "", "f:2: duration is -5"},
		{change(csv, "5400", "99999-00:00:00"), "", "more than the limit"},
		{change(csv, "512Mi", "512"), "", "--columns memoryMi=memory"},
		{change(csv, "true", "perhaps"), "", "f:2: gang is"},
		{change(csv, "ben", "b\x1bn"), "", "f:3: user: has a control character"},
		{"submit,duration,cpu\n45717.333333333,60,1", "", "f:2: the time of submission, 45717.333333333, looks like a spreadsheet's count of days"},
		{"submit;duration;cpu\n0;5.400;1", "", "f:2: duration is 5.400, whose point may part the thousands"},
		{csv, "cpu=cpus_used", "--columns: there is no column cpus_used"},
		{csv, "durration=start", "did you mean duration?"},
		{"1,2,3", "submit,duration,cpu,gpu", "f:1: --columns names 4 columns, and this row has 3"},
		{sacct[strings.Index(sacct, "\n")+1:], "", "give them with --columns"},
		{"JobID|JobName|AllocCPUS|State\n1|a|1|COMPLETED", "", "export with sacct -aXP"},
		{change(sacct, "mem=500M", "mem=lots"), "", `f:4: AllocTRES is "lots"`},
		{change(sacct, "cpu=16", "cpu=9P"), "", "f:2: the job is larger than any cluster"},
		{change(yarn, "10240", `"much"`), "", "f:6: memorySeconds has the wrong kind of value"},
		{yarn[:len(yarn)-5], "", "f:10: not valid JSON"},
		{`{"apps": null}`, "", "no job to run"},
		{yarn, "cpu=x", "--columns is for a CSV"},
		{`<?xml version="1.0"?><apps><app/></apps>`, "", "Accept: application/json"},
		{`{"meta": {}, "jobs": []}`, "", "sacct --json"},
		{`{"priority": "NORMAL", "jobID": "job_1_0001", "mapTasks": []}`, "", "Rumen"},
		{`{"description": "tiny", "num_nodes": 10, "workloads": []}`, "", "synthetic"},
	} {
		_, err := parse(tc.text, strings.FieldsFunc(tc.columns, func(r rune) bool { return r == ',' })...)
		assert.ErrorContains(t, err, tc.want, tc.text)
	}
}

func TestAnExportIsReadWithItsOwnNames(t *testing.T) {
	var csv strings.Builder
	require.NoError(t, report.JobsCSV(&csv, []report.Job{{
		Name: "2025-03", User: "1001", Queue: "root.ml", Submit: time.Unix(0, 0).UTC(), Duration: time.Minute, Count: 1, Request: &heddlev1.Request{Resources: report.Quantities{"cpu": "1"}},
	}}))
	assert.Equal(t, []string{"2025-03 at 0s for 1m0s, 1001/[]/root.ml: 1 x cpu=1"}, jobs(fitted(t, csv.String())))
}

func TestAnExportKeepsWhatDecidesTheSchedule(t *testing.T) {
	submitted := time.Date(2025, 3, 1, 8, 0, 0, 0, time.UTC)
	export := func(name string, priority int32, startsAfter time.Duration, request *heddlev1.Request) []report.Job {
		return report.JobsOf(&heddlev1.Application{
			Name: name, User: "ana", Queue: "root.ml", Priority: priority,
			SubmitTime: timestamppb.New(submitted), StartTime: timestamppb.New(submitted.Add(startsAfter)),
			Waited:   []*heddlev1.WaitPart{{Seconds: 6.278}},
			Requests: []*heddlev1.RequestStatus{{UsedSeconds: 60, Exited: 1, Finished: 1}},
		}, &heddlev1.ApplicationSpec{Groups: []string{"ml", "all"}, Requests: []*heddlev1.Request{request}})
	}
	var text strings.Builder
	require.NoError(t, report.JobsCSV(&text, append(
		export("plain", 0, 6300*time.Millisecond, &heddlev1.Request{Count: 1, Pool: "default", Resources: map[string]string{"cpu": "1"}}),
		export("dependent", -3, time.Hour+6278*time.Millisecond, &heddlev1.Request{
			Count: 1, Pool: "fast", Gang: true, Within: "rack", Checkpoint: durationpb.New(time.Minute), Resources: map[string]string{"nvidia.com/gpu": "2"},
			NodeSelector: map[string]*heddlev1.LabelValues{"zone": {Values: []string{"a", "b,&="}}, "a/b": {Values: []string{""}}},
		})...)))
	assert.Contains(t, text.String(), ",6.278,")

	read, err := parse(text.String())
	require.NoError(t, err)
	assert.Empty(t, read.Notes)
	size := resource.Of(map[string]int64{"cpu": 1000, "nvidia.com/gpu": 2000})
	cluster := []scenario.Node{
		{NodeSpec: model.NodeSpec{Resources: size}},
		{NodeSpec: model.NodeSpec{Resources: size, Pool: "fast", Labels: map[string]string{"zone": "a", "rack": "r", "a/b": ""}}},
	}
	r := replay{read, read.Fit(cluster, 0)}
	require.Equal(t, []string{"plain at 0s for 1m0s, ana/[ml]/root.ml: 1 x cpu=1", "dependent at 1h0m0s for 1m0s, ana/[ml]/root.ml: 1 x nvidia.com/gpu=2"}, jobs(r))
	app := r.apps()[1]
	request := app.Requests[0]
	assert.Equal(t, []any{int32(-3), "fast", "rack", time.Minute, map[string][]string{"zone": {"a", "b,&="}, "a/b": {""}}},
		[]any{*app.Priority, request.Pool, request.Within, request.Checkpoint, request.Selector})

	for column, cell := range map[string]string{"priority": "0.5", "nodeSelector": "zone", "within": "rack", "checkpoint": "often"} {
		_, err := parse("submit,duration,cpu," + column + "\n0,1,1," + cell)
		assert.ErrorContains(t, err, "f:2: "+column)
	}
}

func TestAJobFitsANodeThatRunsProgramsForItsUserAmongOthers(t *testing.T) {
	read, err := parse("submit,duration,cpu,nodeSelector\n0,1,1," + model.ProgramsLabel + "=ana\n0,1,1," + model.ProgramsLabel + "=eve")
	require.NoError(t, err)
	node := model.NodeSpec{Resources: resource.Of(map[string]int64{"cpu": 1000}), Labels: map[string]string{model.ProgramsLabel: "bo,ana"}}
	fit := read.Fit([]scenario.Node{{NodeSpec: node}}, 0)
	require.Equal(t, 1, fit.Len())
	assert.Equal(t, []string{"ana"}, fit.App(0).Requests[0].Selector[model.ProgramsLabel])
}
