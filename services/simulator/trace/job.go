package trace

import (
	"iter"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// unknown stands for a time that a trace does not give.
const unknown time.Duration = -1

// Job is what is kept of a row. It is small, as there may be millions, and becomes an application when it arrives.
type Job struct {
	Name string
	*Owner
	// Run is about how long it lasts if it never waits, and is unknown for one that never ends.
	At, Run, TimeLimit time.Duration
	// Waited is the wait that the trace records, or unknown.
	Waited time.Duration
	// Size is that of each of Count tasks. With Total it is that of them all, and they may be split further to suit the nodes.
	Size        resource.List
	Count       int32
	line        int32
	Gang, Total bool
	// detail is set where the above do not say it all.
	detail *detail
}

// Owner says whose a job is, and what the trace calls its queue and its QoS class. Any of them may be empty.
type Owner struct{ User, Group, Queue, QoS string }

// detail may be shared among jobs.
type detail struct {
	selector     map[string][]string
	pool, within string
	priority     *int32
	checkpoint   time.Duration
	// checked is set once a job that has it has passed a live scheduler's rules.
	checked bool
	// staged is the whole application, for a job with a master and several requests.
	staged *scenario.App
}

// request returns what a job that is not staged asks for, as this many tasks.
func (j *Job) request(tasks int) model.Request {
	request := model.Request{Name: "tasks", Count: tasks, Resources: j.Size, Gang: j.Gang, TimeLimit: j.TimeLimit}
	if d := j.detail; d != nil {
		request.Selector, request.Pool, request.Within, request.Checkpoint = d.selector, d.pool, d.within, d.checkpoint
	}
	if j.Total && tasks > 1 {
		request.Resources = slices.Clone(j.Size)
		for i := range request.Resources {
			request.Resources[i].Value = max(j.Size[i].Value/int64(tasks), 1)
		}
	}
	return request
}

func (j *Job) isStaged() bool { return j.detail != nil && j.detail.staged != nil }

// requests lists all that a job ever asks for, with a count of tasks that does not apply if it is staged.
func (j *Job) requests(tasks int) iter.Seq[model.Request] {
	return func(yield func(model.Request) bool) {
		if !j.isStaged() {
			yield(j.request(tasks))
			return
		}
		app := j.detail.staged
		master := *app.Master
		master.Count = 1
		for _, request := range slices.Concat(app.Requests, app.Script.Then, []model.Request{master}) {
			if !yield(request) {
				return
			}
		}
	}
}

// app returns the job's submission, which asks for no queue yet.
func (t *Trace) app(j *Job, tasks int) *scenario.App {
	app := new(scenario.App)
	if j.isStaged() {
		*app = *j.detail.staged
	} else {
		app.Requests = []model.Request{j.request(tasks)}
		if j.detail != nil {
			app.Priority = j.detail.priority
		}
		if j.Run != unknown {
			app.Requests[0].Payload, _ = proto.Marshal(&heddlev1.FakeContainer{Duration: durationpb.New(j.Run)}) // only text can fail to encode
		}
	}
	app.Name, app.User, app.At, app.Position = j.Name, j.User, j.At, t.at(int(j.line))
	if j.Group != "" {
		app.Groups = []string{j.Group}
	}
	if j.Waited != unknown {
		app.RecordedWait = &j.Waited
	}
	return app
}

// isPlain reports whether a name is so ordinary that no rule can refuse it.
func isPlain(name string) bool {
	return len(name) < 200 && !strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' })
}
