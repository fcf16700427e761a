package trace

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const (
	modelLabel = "model"
	mebibyte   = 1 << 20
	// maxAmount bounds a number of millicores, mebibytes or devices.
	maxAmount = resource.MaxValue / mebibyte
)

const openBAdvice = "a list of tasks has name and num_gpu, a list of nodes has sn and gpu"

var qosClasses = []string{"LS", "BE", "Burstable", "Guaranteed"}

// openB has the columns of a list of tasks. Some of the trace's files lack all three times.
type openB struct {
	name, cpu, memory, gpus, gpuMilli, models, qos column
	created, deleted, scheduled                    column
}

func (t *Trace) readOpenB(src *source, l layout) error {
	h := t.newHeader(l)
	need := func(name string) column { return h.need(name, openBAdvice) }
	c := openB{models: h.find("gpu_spec"), qos: h.find("qos")}
	c.name, c.cpu, c.memory, c.gpus, c.gpuMilli = need("name"), need("cpu_milli"), need("memory_mib"), need("num_gpu"), need("gpu_milli")
	timed := slices.ContainsFunc(l.titles, func(title string) bool { return strings.HasSuffix(plain(title), "time") })
	if timed {
		c.deleted, c.scheduled, c.created = need("deletion_time"), need("scheduled_time"), need("creation_time")
	}
	h.find("pod_phase")
	t.noteUnused(h)
	unscheduled, strange := 0, map[string]bool{}
	err := t.readRows(src, h, func(r *row) error {
		job, reason := c.task(r)
		if reason != "" {
			t.Skipped.add(r.at.Line, reason)
		}
		if r.err != nil || reason != "" {
			return nil
		}
		if timed && r.text(c.scheduled) == "" {
			unscheduled++
		}
		class := r.text(c.qos)
		if i := slices.IndexFunc(qosClasses, func(known string) bool { return strings.EqualFold(known, class) }); i >= 0 {
			class = qosClasses[i]
		} else if class != "" {
			strange[class] = true
		}
		return t.add(r.at.Line, job, Owner{Group: class, Queue: class})
	})
	if err != nil {
		return err
	}
	if !timed {
		t.notef("The trace has no times: every task arrives at once and runs until the end.")
	}
	if len(strange) > 0 {
		t.notef("These QoS classes are none of %s, and each counts as a class of its own: %.300s.",
			strings.Join(qosClasses, ", "), strings.Join(slices.Sorted(maps.Keys(strange)), ", "))
	}
	if unscheduled > 0 {
		t.notef("For %s that never started in the trace, the run time is that from creation to deletion.", plural.Of(unscheduled, "task"))
	}
	return t.startAtZero()
}

// task returns a row's job, or why it must be skipped.
func (c openB) task(r *row) (job Job, reason string) {
	gpu := r.amount(c.gpus) * 1000
	if gpu == 1000 {
		gpu = r.whole(c.gpuMilli.title, r.text(c.gpuMilli), 1, 1000)
	}
	job = Job{Name: r.text(c.name), Count: 1, Size: sizeOf(r.amount(c.cpu), gpu, r.amount(c.memory)*mebibyte), Run: unknown, Waited: unknown}
	if models := strings.FieldsFunc(r.text(c.models), func(r rune) bool { return r == '|' || r == ' ' }); len(models) > 0 {
		job.detail = &detail{selector: map[string][]string{modelLabel: models}}
	}
	if job.Name == "" {
		r.failf("the name is empty")
	}
	if !c.created.exists() {
		return job, ""
	}
	if r.text(c.created) == "" || r.text(c.deleted) == "" {
		return job, "its creation or deletion time is unknown"
	}
	stamp := func(c column) time.Duration { return r.time(c.title, r.text(c), time.Second, maxStamp) }
	job.At = stamp(c.created)
	start := job.At
	if r.text(c.scheduled) != "" {
		start = stamp(c.scheduled)
	}
	if job.Run = stamp(c.deleted) - start; job.Run < 0 {
		return job, "it was deleted before it started"
	}
	return job, ""
}

func (r *row) amount(c column) int64 { return r.whole(c.title, r.cells[c.place-1], 0, maxAmount) }

func (t *Trace) readOpenBNodes(src *source, l layout) error {
	h := t.newHeader(l)
	need := func(name string) column { return h.need(name, openBAdvice) }
	name, cpu, memory, gpus, gpuModel := need("sn"), need("cpu_milli"), need("memory_mib"), need("gpu"), h.find("model")
	t.noteUnused(h)
	return t.readRows(src, h, func(r *row) error {
		spec := model.NodeSpec{Name: r.text(name), Resources: sizeOf(r.amount(cpu), r.amount(gpus)*1000, r.amount(memory)*mebibyte)}
		if label := r.text(gpuModel); label != "" {
			spec.Labels = map[string]string{modelLabel: label}
		}
		if r.err != nil {
			return nil
		}
		return t.addNode(r.at, spec)
	})
}
