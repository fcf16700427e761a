package trace

import (
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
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
	swfWait       = 2
	swfRun        = 3
	swfProcessors = 4
	swfAsked      = 7
	swfLimit      = 8
	swfStatus     = 10
	swfUser       = 11
	swfGroup      = 12
	swfQueue      = 14
	swfFields     = 18

	maxID         = 1 << 53
	maxProcessors = 100_000_000
)

var (
	swfSize = regexp.MustCompile(`(?i)^[;#]\s*Max(Procs|Nodes)\s*:\s*([0-9]{1,9})(\s|$)`)
	// swfTitles is a row with no number in the places of the first two fields.
	swfTitles = regexp.MustCompile(`^[^-0-9\s]\S*(\s+[^-0-9\s]|$)`)
)

// isSWF reports whether a row of titles has the length and the order of a log's.
func (l layout) isSWF() bool {
	return len(l.titles) >= swfFields &&
		slices.Contains(submitNames, plain(l.titles[swfArrival])) && slices.Contains(durationNames, plain(l.titles[swfRun]))
}

func (t *Trace) readSWF(src *source) error {
	sizes := map[string]int{}
	for number := 1; ; number++ {
		line, err := src.line()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return t.at(number).Errorf("%w", err)
		}
		switch line = strings.TrimSpace(line); {
		case line == "":
		case line[0] == ';' || line[0] == '#':
			if match := swfSize.FindStringSubmatch(line); match != nil {
				sizes[strings.ToLower(match[1])], _ = strconv.Atoi(match[2])
			}
		case len(t.Jobs)+len(t.Skipped) == 0 && swfTitles.MatchString(line):
		default:
			if err := t.readSWFJob(&fields{at: t.at(number)}, line); err != nil {
				return err
			}
		}
	}
	if err := t.startAtZero(); err != nil {
		return err
	}
	t.swfMachine(cmp.Or(sizes["procs"], sizes["nodes"]), sizes["nodes"])
	return nil
}

// readSWFJob reads a job's fields, and passes over any that follow them.
func (t *Trace) readSWFJob(f *fields, line string) error {
	row := make([]string, 0, swfFields)
	for field := range strings.FieldsSeq(line) {
		if row = append(row, field); len(row) == swfFields {
			break
		}
	}
	if len(row) < swfFields {
		return f.at.Errorf("a job has %d numbers with blanks between them, and this line has %d; a comment starts with ;", swfFields, len(row))
	}
	label := func(prefix, name string, field int) string {
		if id := f.whole(name, row[field], -1, maxID); id >= 0 {
			return prefix + strconv.FormatInt(id, 10)
		}
		return ""
	}
	seconds := func(name string, field int, most time.Duration) time.Duration {
		if value := f.number(name, row[field], -maxID, most.Seconds()); value >= 0 {
			return scale(value, time.Second)
		}
		return unknown
	}
	job := Job{Name: cmp.Or(label("job", "the job number", swfJob), "job"), Count: 1, Gang: true, Total: true}
	job.At, job.Run = seconds("the arrival time", swfArrival, maxStamp), seconds("the run time", swfRun, maxRun)
	job.Waited = seconds("the wait", swfWait, maxStamp)
	if limit := f.number("the requested time", row[swfLimit], -maxID, maxID); limit > 0 && limit <= maxRun.Seconds() {
		job.TimeLimit = scale(limit, time.Second)
	}
	status := f.whole("the status", row[swfStatus], -1, maxID)
	width := f.whole("the number of processors", row[swfProcessors], -1, maxProcessors)
	if width <= 0 {
		width = f.whole("the number of processors asked for", row[swfAsked], -1, maxProcessors)
	}
	owner := Owner{
		User: label("user", "the user number", swfUser), Group: label("group", "the group number", swfGroup), Queue: label("queue", "the queue number", swfQueue),
	}
	switch line := f.at.Line; {
	case f.err != nil:
		return f.err
	case status >= 2 && status <= 4:
		t.Skipped.add(line, "it is one part of a job that has a row of its own (status 2 to 4)")
	case job.At == unknown:
		t.Skipped.add(line, noArrival)
	case job.Run == unknown:
		t.Skipped.add(line, noRunTime)
	case width <= 0:
		t.Skipped.add(line, "its number of processors is unknown")
	default:
		job.Size = cpus(int(width))
		return t.add(line, job, owner)
	}
	return nil
}

func cpus(n int) resource.List {
	return resource.List{{Name: "cpu", Value: int64(n) * resource.PerWhole("cpu")}}
}

// swfMachine makes the nodes that the header describes.
func (t *Trace) swfMachine(width, nodes int) {
	if width == 0 {
		for i := range t.Jobs {
			width = max(width, processors(t.Jobs[i].Size))
		}
	}
	if nodes == 0 || width%nodes != 0 || nodes > workload.MaxCopies {
		nodes = 1
	}
	for i := range nodes {
		t.Nodes = append(t.Nodes, scenario.Node{NodeSpec: model.NodeSpec{Name: "node-" + strconv.Itoa(i), Resources: cpus(width / nodes)}})
	}
}
