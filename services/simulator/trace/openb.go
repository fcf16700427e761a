package trace

import (
	"maps"
	"slices"
	"strings"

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

var (
	// openBTimes are the columns that some of the trace's files lack, all together.
	openBTimes   = []string{"creation_time", "deletion_time", "scheduled_time"}
	openBColumns = append(strings.Fields("name sn cpu_milli memory_mib num_gpu gpu gpu_milli gpu_spec model qos pod_phase"), openBTimes...)
	qosClasses   = []string{"LS", "BE", "Burstable", "Guaranteed"}
)

func (t *Trace) readOpenB(text string) error {
	timed, unscheduled, strange := false, 0, map[string]bool{}
	needed := func(names []string) []string {
		columns := []string{"name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli"}
		if timed = slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(name, "time") }); timed {
			columns = append(columns, openBTimes...)
		}
		return columns
	}
	err := t.readCSV(text, needed, func(row *csvRow) error {
		job, reason := openBTask(row, timed)
		if row.err != nil {
			return nil
		}
		if reason != "" {
			t.skip(row.at, reason)
			return nil
		}
		if timed && row.text("scheduled_time") == "" {
			unscheduled++
		}
		if job.Class != "" && !slices.Contains(qosClasses, job.Class) {
			strange[job.Class] = true
		}
		if err := job.check(); err != nil {
			return err
		}
		return t.add(job)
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
	if err := t.startAtZero(); err != nil {
		return err
	}
	t.nodesForPeak(nil)
	return nil
}

// openBTask returns a row's job, or why it must be skipped.
func openBTask(row *csvRow, timed bool) (job Job, reason string) {
	gpu := row.amount("num_gpu") * 1000
	if gpu == 1000 {
		gpu = row.whole("gpu_milli", row.text("gpu_milli"), 1, 1000)
	}
	request := model.Request{Name: "tasks", Count: 1, Resources: resource.Of(map[string]int64{
		"cpu": row.amount("cpu_milli"), "memory": row.amount("memory_mib") * mebibyte, "gpu": gpu,
	})}
	if models := strings.FieldsFunc(row.text("gpu_spec"), func(r rune) bool { return r == '|' || r == ' ' }); len(models) > 0 {
		request.Selector = map[string][]string{modelLabel: models}
	}
	job.Position, job.Name, job.Class, job.Run = row.at, row.text("name"), row.text("qos"), maxRun
	if job.Name == "" {
		row.failf("the name is empty")
	}
	if i := slices.IndexFunc(qosClasses, func(class string) bool { return strings.EqualFold(class, job.Class) }); i >= 0 {
		job.Class = qosClasses[i]
	}
	if job.Class != "" {
		job.Groups = []string{job.Class}
	}
	if timed {
		if row.text("creation_time") == "" || row.text("deletion_time") == "" {
			return job, "its creation or deletion time is unknown"
		}
		job.At = row.stamp("creation_time")
		start := job.At
		if row.text("scheduled_time") != "" {
			start = row.stamp("scheduled_time")
		}
		if job.Run = row.stamp("deletion_time") - start; job.Run < 0 {
			return job, "it was deleted before it started"
		}
		request.Payload = runFor(job.Run)
	}
	if len(request.Resources) == 0 {
		return job, "it asks for no resources"
	}
	job.Requests = []model.Request{request}
	return job, ""
}

func (t *Trace) readOpenBNodes(text string) error {
	needed := func([]string) []string { return []string{"sn", "cpu_milli", "memory_mib", "gpu"} }
	return t.readCSV(text, needed, func(row *csvRow) error {
		spec := model.NodeSpec{Name: row.text("sn"), Resources: resource.Of(map[string]int64{
			"cpu": row.amount("cpu_milli"), "memory": row.amount("memory_mib") * mebibyte, "gpu": row.amount("gpu") * 1000,
		})}
		if model := row.text("model"); model != "" {
			spec.Labels = map[string]string{modelLabel: model}
		}
		if row.err != nil {
			return nil
		}
		return t.addNode(row.at, spec)
	})
}
