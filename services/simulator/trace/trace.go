// Package trace reads the job histories of real clusters, and their lists of
// nodes: YARN's applications, Slurm's sacct, a CSV of jobs, Standard Workload
// Format, Hadoop SLS JSON and Alibaba's openb CSV. Files are read as streams.
//
// A row that is not of its format is an error. One that is well formed but cannot
// be run, such as a job whose run time is unknown, is skipped and counted.
package trace

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/workload"
	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rules"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// MaxJobs bounds the jobs of a trace.
const MaxJobs = 2_000_000

// Trace is the jobs of a log. The first arrives at time zero. Only OwnNodes modifies it once it has been read.
type Trace struct {
	Path   string
	Format Format
	Jobs   []Job
	// Nodes is the cluster that the trace describes, if it does.
	Nodes   []scenario.Node
	Skipped Skips
	// Notes say what was assumed.
	Notes []string

	// The rest serves only while it is read. names counts the uses of each job's name.
	names     map[string]int32
	owners    map[Owner]*Owner
	nodeNames map[string]bool
	// overran counts the jobs whose run time was cut to their time limit.
	overran int
}

// Skips counts the jobs that were left out, by reason.
type Skips []scenario.Skip

func (s *Skips) add(line int, reason string) {
	i := slices.IndexFunc(*s, func(skip scenario.Skip) bool { return skip.Reason == reason })
	if i < 0 {
		i, *s = len(*s), append(*s, scenario.Skip{Reason: reason, FirstLine: line})
	}
	(*s)[i].Count++
}

// Load reads a trace of any format, plain or gzipped.
func Load(path string, columns Columns) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return Read(path, file, columns)
}

// Read is Load for a file that is open.
func Read(path string, r io.Reader, columns Columns) (*Trace, error) {
	t := newTrace(path)
	src, err := newSource(r, MaxBytes)
	if err != nil {
		return nil, t.at(0).Errorf("%w", err)
	}
	var l layout
	if t.Format, l, err = formatOf(src.opening, columns); err != nil {
		return nil, t.at(0).Errorf("%w", err)
	}
	if l.titles == nil && !columns.isZero() {
		return nil, t.at(0).Errorf("--columns is for a CSV or the output of sacct, and this is JSON (%s)", t.Format)
	}
	switch t.Format {
	case SWF:
		err = t.readSWF(src)
	case SLS:
		err = t.readSLS(src)
	case YARN:
		err = t.readYARN(src)
	case OpenB:
		err = t.readOpenB(src, l)
	case Sacct:
		err = t.readSacct(src, l)
	case JobList:
		err = t.readJobList(src, l)
	}
	if err != nil {
		return nil, err
	}
	if t.overran > 0 {
		t.notef("%s ran past the time requested, and will end at it.", plural.Of(t.overran, "job"))
	}
	t.names, t.owners, t.nodeNames = nil, nil, nil
	return t, nil
}

func newTrace(path string) *Trace {
	return &Trace{Path: path, names: map[string]int32{}, owners: map[Owner]*Owner{}, nodeNames: map[string]bool{}}
}

func (t *Trace) at(line int) yamlfile.Position { return yamlfile.Position{File: t.Path, Line: line} }

func (t *Trace) notef(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

// add keeps a job, under another name if its own is taken. It copies the text, which may be part of a long row.
func (t *Trace) add(line int, job Job, owner Owner) error {
	if len(job.Size) == 0 && !job.isStaged() {
		t.Skipped.add(line, "it asks for no resources")
		return nil
	}
	if len(t.Jobs) == MaxJobs {
		return t.at(line).Errorf("the trace has more than the limit of %d jobs", MaxJobs)
	}
	job.line, job.Name, job.Owner = int32(line), strings.Clone(job.Name), t.owners[owner]
	if job.Name == "" {
		job.Name = "job" + strconv.Itoa(len(t.Jobs)+1)
	}
	novel := job.Owner == nil
	if novel {
		job.Owner = &Owner{strings.Clone(owner.User), strings.Clone(owner.Group), strings.Clone(owner.Queue), strings.Clone(owner.QoS)}
		t.owners[*job.Owner] = job.Owner
	}
	if novel || job.detail != nil && !job.detail.checked || !isPlain(job.Name) {
		if err := t.check(&job); err != nil {
			return err
		}
		if job.detail != nil {
			job.detail.checked = true
		}
	}
	for name := job.Name; t.names[job.Name] > 0; {
		t.names[name]++
		job.Name = name + "#" + strconv.Itoa(int(t.names[name]))
	}
	t.names[job.Name]++
	if job.TimeLimit > 0 && job.Run > job.TimeLimit {
		job.Run = job.TimeLimit
		t.overran++
	}
	if last := len(t.Jobs) - 1; last >= 0 && slices.Equal(t.Jobs[last].Size, job.Size) {
		job.Size = t.Jobs[last].Size
	}
	t.Jobs = append(t.Jobs, job)
	return nil
}

// check applies a live scheduler's rules to the text that a job has from the trace.
func (t *Trace) check(job *Job) error {
	app := t.app(job, 1)
	if app.Queue = job.Queue; app.Script != nil {
		app.Requests = slices.Concat(app.Requests, app.Script.Then)
	}
	if err := rules.Check(wire.Spec(&app.AppSpec)); err != nil {
		return app.Position.Errorf("%w", err)
	}
	return nil
}

// startAtZero moves the jobs so that the first arrives at once. There must be one.
func (t *Trace) startAtZero() error {
	if len(t.Jobs) == 0 {
		return t.nothingToRun(t.Skipped)
	}
	first := slices.MinFunc(t.Jobs, func(a, b Job) int { return cmp.Compare(a.At, b.At) })
	for i := range t.Jobs {
		if t.Jobs[i].At -= first.At; t.Jobs[i].At > workload.MaxTime {
			return t.at(int(t.Jobs[i].line)).Errorf("this job arrives more than the limit of ten years after the first, on line %d", first.line)
		}
	}
	return nil
}

func (t *Trace) nothingToRun(skipped Skips) error {
	message := "the trace has no job to run"
	for _, skip := range skipped {
		message += "; " + skip.String()
	}
	return t.at(0).Errorf("%s", message)
}
