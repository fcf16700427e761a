package trace

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/workload"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// The fields that are used, counted from 0. A negative value in any means unknown.
const (
	swfJob        = 0
	swfArrival    = 1
	swfRun        = 3
	swfProcessors = 4
	swfAsked      = 7
	swfLimit      = 8
	swfStatus     = 10
	swfUser       = 11
	swfGroup      = 12
	swfQueue      = 14
	swfFields     = 18

	maxID = 1 << 53
)

var swfSize = regexp.MustCompile(`(?i)^;\s*Max(Procs|Nodes)\s*:\s*([0-9]{1,9})(\s|$)`)

func (t *Trace) readSWF(text string) error {
	sizes, number := map[string]int{}, 0
	for line := range strings.Lines(text) {
		number++
		line = strings.TrimSpace(line)
		if line != "" && line[0] != ';' {
			if err := t.readSWFJob(&fields{at: t.at(number)}, line); err != nil {
				return err
			}
		} else if match := swfSize.FindStringSubmatch(line); match != nil {
			sizes[strings.ToLower(match[1])], _ = strconv.Atoi(match[2])
		}
	}
	if err := t.startAtZero(); err != nil {
		return err
	}
	t.swfMachine(cmp.Or(sizes["procs"], sizes["nodes"]), sizes["nodes"])
	return nil
}

func (t *Trace) readSWFJob(f *fields, line string) error {
	row := make([]string, 0, swfFields+1)
	for field := range strings.FieldsSeq(line) {
		if row = append(row, field); len(row) > swfFields {
			return f.at.Errorf("a job has %d numbers, and this line has more", swfFields)
		}
	}
	if len(row) < swfFields {
		return f.at.Errorf("a job has %d numbers with blanks between them, and this line has %d; a comment starts with ;", swfFields, len(row))
	}
	label := func(prefix string, field int) string {
		if id := f.whole("the "+prefix+" number", row[field], -1, maxID); id >= 0 {
			return prefix + strconv.FormatInt(id, 10)
		}
		return ""
	}
	arrival := f.number("the arrival time", row[swfArrival], -maxID, maxStamp.Seconds())
	run := f.number("the run time", row[swfRun], -maxID, maxRun.Seconds())
	limit := f.number("the requested time", row[swfLimit], -maxID, maxID)
	status := f.whole("the status", row[swfStatus], -1, maxID)
	processors := f.whole("the number of processors", row[swfProcessors], -1, maxProcessors)
	if processors <= 0 {
		processors = f.whole("the number of processors asked for", row[swfAsked], -1, maxProcessors)
	}
	job := Job{Class: label("queue", swfQueue), Run: scale(run, time.Second)}
	job.Position, job.At = f.at, scale(arrival, time.Second)
	job.Name, job.User = cmp.Or(label("job", swfJob), "job"), label("user", swfUser)
	if group := label("group", swfGroup); group != "" {
		job.Groups = []string{group}
	}
	switch {
	case f.err != nil:
		return f.err
	case status >= 2 && status <= 4:
		t.skip(f.at, "it is one part of a job that has a row of its own (status 2 to 4)")
	case arrival < 0:
		t.skip(f.at, "its arrival time is unknown")
	case run < 0:
		t.skip(f.at, "its run time is unknown")
	case processors <= 0:
		t.skip(f.at, "its number of processors is unknown")
	default:
		request := model.Request{Name: "tasks", Count: int(processors), Resources: oneCPU, Gang: true}
		if limit > 0 && limit <= maxRun.Seconds() {
			request.TimeLimit = scale(limit, time.Second)
		}
		if request.TimeLimit > 0 && job.Run > request.TimeLimit {
			job.Run = request.TimeLimit
			t.overran++
		}
		request.Payload = runFor(job.Run)
		job.Requests = []model.Request{request}
		return t.add(job)
	}
	return nil
}

const maxProcessors = 100_000_000

var oneCPU = cpus(1)

func cpus(n int) resource.List {
	return resource.List{{Name: "cpu", Value: int64(n) * resource.PerWhole("cpu")}}
}

// swfMachine makes the nodes that the header describes.
func (t *Trace) swfMachine(processors, nodes int) {
	if processors == 0 {
		for i := range t.Jobs {
			processors = max(processors, t.Jobs[i].Requests[0].Count)
		}
	}
	if nodes == 0 || processors%nodes != 0 || nodes > workload.MaxCopies {
		nodes = 1
	}
	for i := range nodes {
		t.Nodes = append(t.Nodes, scenario.Node{NodeSpec: model.NodeSpec{Name: "node-" + strconv.Itoa(i), Resources: cpus(processors / nodes)}})
	}
}
