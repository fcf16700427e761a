package trace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/suggest"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const jobListAdvice = "a list of jobs has submit, duration and a resource such as cpu; --columns submit=TITLE names another column"

// jobList has the columns of a CSV of jobs.
type jobList struct {
	times
	terms
	name, user, group, queue, qos, count, nodes, gang column
	resources                                         []resourceColumn
}

// resourceColumn holds amounts of a resource. Its title may give a unit for them.
type resourceColumn struct {
	column
	name, unit string
	// known has the amounts that have been read, as few differ and each is slow to read.
	known map[string]int64
}

func (t *Trace) readJobList(src *source, l layout) error {
	h := t.newHeader(l)
	list := jobList{
		times: findTimes(h), name: h.find("name", "jobname", "jobid", "id"), user: h.find("user", "username", "userid"),
		group: h.find("group", "account", "project"), queue: h.find("queue", "partition"), qos: h.find("qos"),
		count: h.find("count"), nodes: h.find("nodes"), gang: h.find("gang"), terms: findTerms(h),
	}
	list.findResources(h)
	list.require(h, jobListAdvice)
	if len(list.resources) == 0 {
		h.lacks("cpu", jobListAdvice)
	}
	if list.count.exists() && list.nodes.exists() {
		h.failf("count makes the resources those of one task, and nodes those of the whole job; drop one, as with --columns nodes=")
	}
	if len(h.guessed) > 0 {
		t.notef("Columns were read as %s; --columns names others.", strings.Join(h.guessed, ", "))
	}
	t.noteUnused(h)
	err := t.readRows(src, h, func(r *row) error {
		job, reason := list.job(r)
		if reason != "" {
			t.Skipped.add(r.at.Line, reason)
		}
		if r.err != nil || reason != "" {
			return nil
		}
		return t.add(r.at.Line, job, Owner{r.name(list.user), r.name(list.group), r.name(list.queue), r.name(list.qos)})
	})
	return cmp.Or(err, t.refuseSerialDates(), t.startAtZero())
}

func (l *jobList) findResources(h *header) {
	add := func(name, unit string, c column) {
		if slices.ContainsFunc(l.resources, func(other resourceColumn) bool { return other.name == name }) && c.exists() {
			h.failf("two columns give %s; drop one, as with --columns %s=", name, name+unit)
		} else if c.exists() {
			l.resources = append(l.resources, resourceColumn{c, name, unit, map[string]int64{}})
		}
	}
	add("cpu", "", h.find("cpu", "cpus", "cores", "vcores", "processors", "processorsreq", "reqcpus", "cpusreq", "numcpus", "ncpus"))
	add("gpu", "", h.find("gpu", "gpus", "gpusreq", "reqgpus", "numgpus", "numgpu", "ngpus"))
	add("memory", "", h.find("memory", "mem"))
	add("memory", "Mi", h.find("memoryMi", "memorymib", "memorymb", "memmib", "memmb"))
	add("memory", "Gi", h.find("memoryGi", "memorygib", "memorygb", "memgib", "memgb"))
	// Any other name that the user maps is a resource.
	for _, name := range h.unasked() {
		if near, ok := suggest.Nearest(name, h.asked); ok && len(name) > len("fpga") {
			h.failf("--columns: %s would be a resource; did you mean %s?", name, near)
		} else if _, err := resource.Parse(name, "1"); err != nil {
			h.failf("--columns: %w", err)
		}
		add(name, "", h.find(name))
	}
	for _, title := range h.unused() {
		if name, ok := strings.CutPrefix(title, report.ResourcePrefix); ok {
			add(name, "", h.find(title))
		}
	}
	slices.SortFunc(l.resources, func(a, b resourceColumn) int { return cmp.Compare(a.name, b.name) })
}

func (l *jobList) job(r *row) (job Job, reason string) {
	job = Job{Name: r.name(l.name), Count: 1, Total: l.nodes.exists(), Gang: l.nodes.exists()}
	if count := cmp.Or(l.count, l.nodes); r.text(count) != "" {
		job.Count = int32(r.whole(count.title, r.text(count), 0, model.MaxTasks))
	}
	switch text := strings.ToLower(r.text(l.gang)); text {
	case "":
	case "true", "yes", "y", "1":
		job.Gang = true
	case "false", "no", "n", "0":
		job.Gang = false
	default:
		r.failf("%s is %.40q, and must be true or false", l.gang.title, text)
	}
	if job.detail = l.detail(r); r.text(l.within) != "" && !job.Gang {
		r.failf("%s keeps a gang together, and this job is not one", l.within.title)
	}
	job.Size = make(resource.List, 0, len(l.resources))
	for _, c := range l.resources {
		if value := c.amount(r); value > 0 {
			job.Size = append(job.Size, resource.Amount{Name: c.name, Value: value})
		}
	}
	if reason = l.read(r, &job); job.Count == 0 {
		reason = cmp.Or(reason, "it has no tasks")
	}
	return job, reason
}

// name returns a cell without the apostrophe with which 'heddle export' guards it from a spreadsheet.
func (r *row) name(c column) string { return report.FromText(r.text(c)) }

// maxKnown bounds the cells of a kind whose meaning is remembered.
const maxKnown = 10_000

func (c resourceColumn) amount(r *row) int64 {
	text := r.value(c.column)
	value, known := c.known[text]
	if known || text == "" {
		return value
	}
	value, err := resource.ParseTyped(c.name, text+c.unit)
	switch {
	case err != nil && c.name == "memory" && c.unit == "":
		r.failf("%w (if the column has one unit, say so with --columns memoryMi=%s or memoryGi=%[2]s)", err, c.title)
	case err != nil:
		r.failf("%w", err)
	case len(c.known) < maxKnown:
		c.known[strings.Clone(text)] = value
	}
	return value
}
