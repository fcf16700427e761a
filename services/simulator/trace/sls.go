package trace

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

const (
	// maxTasks bounds the tasks that a trace lists, before the copies of jobs.
	maxTasks = 10_000_000
	// maxPreferred is the most nodes, or racks, that a request may prefer.
	maxPreferred = 1000
)

// The sizes that SLS assumes.
var (
	slsContainer = resource.Of(map[string]int64{"cpu": 1000, "memory": 1024 * mebibyte})
	slsNode      = resource.Of(map[string]int64{"cpu": 10_000, "memory": 10240 * mebibyte})
)

// The keys that have no bearing on a simulation here.
var (
	slsJobExtras  = []string{"job.end.ms", "am.type", "yarn.sls.am.type"}
	slsTaskExtras = []string{"container.priority", "container.execution.type", "container.allocation.id"}
)

type slsReader struct {
	*Trace
	unknown unknownKeys
	tasks   int
	// racks has the rack of each host that a task names.
	racks map[string]string
}

func (t *Trace) readSLS(src *source) error {
	r := slsReader{Trace: t, unknown: unknownKeys{}, racks: map[string]string{}}
	err := t.readJSON(src, func(o object) error {
		if o.has("num.nodes") {
			return t.addRacks(o)
		}
		return r.readJob(o)
	})
	if err != nil {
		return err
	}
	r.unknown.note(t)
	if err := t.startAtZero(); err != nil {
		return err
	}
	if len(t.Nodes) == 0 && len(r.racks) > 0 {
		size := t.largestContainer(slsNode)
		for _, host := range slices.Sorted(maps.Keys(r.racks)) {
			t.Nodes = append(t.Nodes, scenario.Node{NodeSpec: model.NodeSpec{Name: host, Resources: size, Labels: rackLabel(r.racks[host])}})
		}
	}
	return nil
}

func (r *slsReader) readJob(o object) error {
	if o.has("rack") {
		return o.at.Errorf("this is a list of nodes, not of jobs; give it to --nodes")
	}
	if !o.has("job.start.ms") {
		r.Skipped.add(o.at.Line, "it has no job.start.ms")
		return nil
	}
	app := new(scenario.App)
	job := Job{At: o.millis("job.start.ms", maxStamp), Waited: unknown, detail: &detail{staged: app}}
	job.Name = cmp.Or(o.text("job.id", ""), "job"+strconv.Itoa(len(r.Jobs)+1))
	owner := Owner{User: o.text("job.user", "default"), Queue: o.text("job.queue.name", "")}
	copies, pool := o.count("job.count", MaxJobs), o.text("job.label.expression", "")
	app.Master = &model.Request{Resources: o.size("am.", slsContainer, slsJobExtras), Pool: pool}
	var reason string
	job.Run, reason = r.readTasks(app, o.list("job.tasks"), pool)
	r.unknown.take(o, slsJobExtras...)
	if o.err != nil {
		return o.err
	}
	if copies == 0 {
		reason = "its job.count is 0"
	}
	if reason != "" {
		r.Skipped.add(o.at.Line, reason)
		return nil
	}
	if copies == 1 {
		return r.add(o.at.Line, job, owner)
	}
	app.Series = job.Name
	for i := range copies {
		job.Name = app.Series + "-" + strconv.Itoa(i)
		if err := r.add(o.at.Line, job, owner); err != nil {
			return err
		}
	}
	return nil
}

// taskKind is what the tasks of one request have in common.
type taskKind struct {
	reduce bool
	size   string
	delay  time.Duration
}

// readTasks gives a job a request for each kind of task. It returns how long they take, or why the job must be skipped.
func (r *slsReader) readTasks(job *scenario.App, tasks []object, pool string) (length time.Duration, reason string) {
	job.Script = &scenario.Script{Durations: map[string][]time.Duration{}}
	stages := map[bool]*[]model.Request{false: &job.Requests, true: &job.Script.Then}
	places, longest := map[taskKind]int{}, map[bool]time.Duration{}
	for _, task := range tasks {
		run, known := task.runTime()
		count, host := task.count("count", maxTasks), task.text("container.host", "")
		name := strings.ToLower(task.text("container.type", "map"))
		kind := taskKind{reduce: name == "reduce", delay: task.millis("container.request.delay", maxRun)}
		size := task.size("container.", slsContainer, slsTaskExtras)
		kind.size = size.String()
		r.unknown.take(task, slsTaskExtras...)
		if r.tasks += count; r.tasks > maxTasks {
			task.failf("the trace lists more than the limit of %d tasks", maxTasks)
		}
		switch {
		case task.err != nil || count == 0:
			continue
		case !known:
			return 0, "one of its tasks has no run time"
		case len(size) == 0:
			return 0, "one of its tasks asks for no resources"
		}
		stage := stages[kind.reduce]
		if _, seen := places[kind]; !seen {
			if places[kind] = len(*stage); len(places) > model.MaxRequests {
				return 0, "its tasks have more sizes and delays than an application may have requests"
			}
			if len(*stage) > 0 {
				name += "-" + strconv.Itoa(len(*stage)+1)
			}
			*stage = append(*stage, model.Request{Name: name, Resources: size, After: kind.delay, Pool: pool})
		}
		request := &(*stage)[places[kind]]
		request.Count += count
		r.prefer(request, host)
		job.Script.Durations[request.Name] = append(job.Script.Durations[request.Name], slices.Repeat([]time.Duration{run}, count)...)
		longest[kind.reduce] = max(longest[kind.reduce], kind.delay+run)
	}
	if len(places) == 0 {
		return 0, "it has no tasks"
	}
	if len(job.Requests) == 0 {
		job.Requests, job.Script.Then = job.Script.Then, nil
	}
	job.Open = len(job.Script.Then) > 0
	return longest[false] + longest[true], ""
}

func (o object) runTime() (run time.Duration, known bool) {
	stamped := o.has("container.start.ms") && o.has("container.end.ms")
	run = o.millis("container.end.ms", maxStamp) - o.millis("container.start.ms", maxStamp)
	known = stamped && run >= 0 && run <= maxRun
	// Each overrules the one before. duration.ms is the older name.
	for _, key := range []string{"duration.ms", "container.duration.ms"} {
		if o.has(key) {
			run, known = o.millis(key, maxRun), true
		}
	}
	return run, known
}

// prefer adds a place written as /rack/node.
func (r *slsReader) prefer(request *model.Request, place string) {
	rack, host := path.Split(place)
	if host == "" {
		return
	}
	rack = strings.Trim(rack, "/")
	r.racks[host] = rack
	add := func(list *[]string, name string) {
		if name != "" && len(*list) < maxPreferred && !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	add(&request.PreferNodes, host)
	add(&request.PreferRacks, rack)
}

// size takes the keys that are a prefix and a resource's name, but for the ignored ones.
func (o object) size(prefix string, defaults resource.List, ignored []string) resource.List {
	values := defaults.Values()
	for _, key := range slices.Sorted(maps.Keys(o.values)) {
		name, ok := strings.CutPrefix(key, prefix)
		if !ok || slices.Contains(ignored, key) || strings.HasSuffix(key, ".ms") {
			continue
		}
		unit := ""
		switch name {
		case "memory-mb", "memory":
			name, unit = "memory", "Mi"
		case "vcores":
			name = "cpu"
		case "yarn.io/gpu":
			name = "gpu"
		default:
			if _, isNumber := o.values[key].(json.Number); !isNumber {
				continue
			}
		}
		amount := strconv.FormatFloat(o.number(key, o.text(key, ""), 0, resource.MaxValue), 'f', -1, 64)
		var err error
		if values[name], err = resource.Parse(name, amount+unit); err != nil {
			o.failf("%.80s: %w", key, err)
		}
	}
	return resource.Of(values)
}
