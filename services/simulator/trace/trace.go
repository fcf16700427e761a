// Package trace reads the workload logs of real clusters, and their lists of
// nodes: Standard Workload Format, Hadoop SLS JSON and Alibaba's openb CSV.
//
// A row that is not of its format is an error. One that is well formed but cannot
// be run, such as a job whose run time is unknown, is skipped and counted.
package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/workload"
	"github.com/heddle-sched/heddle/internal/yamlfile"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rules"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// MaxJobs bounds the jobs of a trace.
const MaxJobs = 2_000_000

// Format is a kind of trace.
type Format string

// The formats.
const (
	SWF   Format = "Standard Workload Format"
	SLS   Format = "Hadoop SLS"
	OpenB Format = "Alibaba openb"
)

// Trace is the jobs of a log. The first arrives at time zero.
type Trace struct {
	Path   string
	Format Format
	Jobs   []Job
	// Nodes is the cluster that the trace describes or, failing that, one that its peak demand fills.
	Nodes   []scenario.Node
	Skipped []scenario.Skip
	// Notes say what was assumed.
	Notes []string

	// names counts the uses of each job's name.
	names     map[string]int
	nodeNames map[string]bool
	// reasons has the index in Skipped of each reason.
	reasons map[string]int
	// overran counts the jobs whose run time was cut to their time limit.
	overran int
}

// Job is an application that has yet to be given a queue.
type Job struct {
	scenario.App
	// Class is what the trace calls its queue or QoS class, if anything.
	Class string
	// Run is about how long it lasts if it never waits.
	Run time.Duration
}

// Load reads a trace of any format, plain or gzipped.
func Load(path string) (*Trace, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for a file that has been read.
func Parse(path string, data []byte) (*Trace, error) {
	text, err := decode(path, data, MaxBytes)
	if err != nil {
		return nil, err
	}
	t := newTrace(path)
	switch t.Format = formatOf(text); t.Format {
	case SWF:
		err = t.readSWF(text)
	case SLS:
		err = t.readSLS(text)
	case OpenB:
		err = t.readOpenB(text)
	default:
		err = t.at(0).Errorf("this is not a trace: expected Standard Workload Format (18 numbers a line), SLS JSON, or an openb CSV with a cpu_milli column")
	}
	if err != nil {
		return nil, err
	}
	if t.overran > 0 {
		t.notef("%s ran past the time requested, and will end at it.", plural.Of(t.overran, "job"))
	}
	return t, nil
}

func newTrace(path string) *Trace {
	return &Trace{Path: path, names: map[string]int{}, nodeNames: map[string]bool{}, reasons: map[string]int{}}
}

func (t *Trace) at(line int) yamlfile.Position { return yamlfile.Position{File: t.Path, Line: line} }

func (t *Trace) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func (t *Trace) skip(at yamlfile.Position, reason string) {
	i, known := t.reasons[reason]
	if !known {
		i, t.reasons[reason] = len(t.Skipped), len(t.Skipped)
		t.Skipped = append(t.Skipped, scenario.Skip{Reason: reason, FirstLine: at.Line})
	}
	t.Skipped[i].Count++
}

// add keeps a job, under another name if its own is taken.
func (t *Trace) add(job Job) error {
	if len(t.Jobs) == MaxJobs {
		return job.Position.Errorf("the trace has more than the limit of %d jobs", MaxJobs)
	}
	for name := job.Name; t.names[job.Name] > 0; {
		t.names[name]++
		job.Name = name + "#" + strconv.Itoa(t.names[name])
	}
	t.names[job.Name]++
	t.Jobs = append(t.Jobs, job)
	return nil
}

// check applies a live scheduler's rules to a job that holds text from the trace.
func (j *Job) check() error {
	spec := j.AppSpec
	spec.Queue = j.Class
	if j.Script != nil {
		spec.Requests = slices.Concat(spec.Requests, j.Script.Then)
	}
	if err := rules.Check(wire.Spec(&spec)); err != nil {
		return j.Position.Errorf("%w", err)
	}
	return nil
}

// startAtZero moves the jobs so that the first arrives at once. There must be one.
func (t *Trace) startAtZero() error {
	if len(t.Jobs) == 0 {
		return t.nothingToRun()
	}
	first := slices.MinFunc(t.Jobs, func(a, b Job) int { return cmp.Compare(a.At, b.At) }).At
	for i := range t.Jobs {
		if t.Jobs[i].At -= first; t.Jobs[i].At > workload.MaxTime {
			return t.Jobs[i].Position.Errorf("this job arrives more than the limit of ten years after the first")
		}
	}
	return nil
}

func (t *Trace) nothingToRun() error {
	message := "the trace has no job to run"
	for _, skip := range t.Skipped {
		message += "; " + skip.String()
	}
	return t.at(0).Errorf("%s", message)
}

// runFor is the payload of containers that run for a time.
func runFor(d time.Duration) []byte {
	payload, _ := proto.Marshal(&heddlev1.FakeContainer{Duration: durationpb.New(d)}) // only text can fail to encode
	return payload
}
