package results

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// shortRun bounds slowdown: a shorter job is taken to have run this long, or it would outweigh all others.
const shortRun = 10 * time.Second

// App is an application's final state, and how it fared. Times are in seconds.
type App struct {
	report.App
	// Wait is how much longer it took than it would have with room for all that it asked.
	Wait     float64 `json:"waitSeconds"`
	Slowdown float64 `json:"slowdown"`
	// RecordedWait is the wait that a trace records.
	RecordedWait *float64 `json:"recordedWaitSeconds,omitempty"`

	id     model.AppID
	series string
}

// Moment is an instant at which an application was waiting.
type Moment struct {
	App string
	At  time.Duration
}

// job follows an application from its arrival until its last container has gone.
type job struct {
	*scenario.App
	// place is its index in the report's applications.
	place  int
	served bool
	// redone is set once an attempt has been thrown away.
	redone bool
	// longest is the longest wait of any of its containers.
	longest span
}

func (j *job) waited(from, to time.Duration) {
	if to-from >= j.longest.to-j.longest.from {
		j.longest = span{from, to}
	}
}

func (j *job) isGang(request string) bool {
	return request != model.MasterRequest &&
		(j.Gang || slices.ContainsFunc(j.Requests, func(r model.Request) bool { return r.Gang && r.Name == request }))
}

// outcome returns the wait and the bounded slowdown of a job that has lived so long.
// Unless it has finished in a time that could be known, the wait is the least that it can be.
func (j *job) outcome(age time.Duration, finished bool) (wait time.Duration, slowdown float64) {
	wait = j.longest.to - j.longest.from
	run, known := unhindered(j.App)
	switch {
	case !known:
		run = age - wait
	case finished:
		wait = max(age-run, 0)
	default:
		wait = max(age-run, wait)
	}
	return wait, max(1, (wait+run).Seconds()/max(run, shortRun).Seconds())
}

// unhindered returns how long an application lasts if every container starts when it is asked for.
func unhindered(app *scenario.App) (run time.Duration, known bool) {
	script := app.Script
	if script == nil {
		if script = new(scenario.Script); app.Open {
			return 0, false
		}
	}
	for _, stage := range [][]model.Request{app.Requests, script.Then} {
		asked := run
		for _, request := range stage {
			task, known := longestTask(request, script)
			if !known {
				return 0, false
			}
			run = max(run, max(asked, request.After)+task)
		}
	}
	return run, true
}

func longestTask(request model.Request, script *scenario.Script) (run time.Duration, known bool) {
	if each := script.Durations[request.Name]; len(each) > 0 {
		return slices.Max(each), true
	}
	fake, err := wire.Fake(request.Payload)
	return fake.GetStartDelay().AsDuration() + fake.GetDuration().AsDuration(), err == nil && fake.GetDuration() != nil
}
