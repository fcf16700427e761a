package state

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Request keeps the tasks of one request.
type Request struct {
	Unit   *Unit
	Spec   *model.Request
	Origin *model.Origin
	Index  int // in the application's requests; -1 for the master

	Size     vec.Vec
	Kinds    vec.Kinds
	Selector *nodetype.Selector
	racks    *nodetype.Selector // nil without preferred racks
	// known is set if some node has its pool, and each of its resources.
	known, tiny             bool
	RunsProgram, AtMostOnce bool

	// taken has the tasks that are finished, running or backing off.
	taken                model.IndexSet
	takenCount, Finished int
	progress             model.Progress
	progressed           bool // since the row was written
	longest              time.Duration
	backoffs             map[int]*timer

	Running, Leaving int
	// Its containers are in two lists: those that stay, newest first, and those that are leaving.
	newest, oldest, going *Container
	unsorted              bool
	overrun               timer
	meter                 meter
	shortfall             *shortfall // nil unless a container has held less than Size
}

// rackLabel is the label that says which nodes are close together.
const rackLabel = "rack"

// A container is tiny if it asks for less than this of every resource.
const (
	tinyBytes = 64 << 20
	tinyParts = 100
)

func isTiny(list resource.List) bool {
	return !slices.ContainsFunc(list, func(a resource.Amount) bool {
		return a.Value >= tinyBytes || (a.Value >= tinyParts && !resource.InBytes(a.Name))
	})
}

// openRequest derives a request, and adds it to a new unit or to its application's gang.
func (a *App) openRequest(spec *model.Request, index int, progress model.Progress) *Request {
	s := a.state
	p, known := s.Pool(spec.Pool), true
	if p == nil {
		p, known = s.Pool(config.DefaultPool), false
		s.homeless[spec.Pool]++
	}
	size, kindsKnown := s.Catalog.Vector(spec.Resources)
	finished := progress.Finished.Len()
	r := &Request{
		Spec: spec, Index: index, Size: size, Kinds: size.Kinds(), Selector: p.types.Retain(spec.Selector), known: known && kindsKnown, tiny: isTiny(spec.Resources),
		Origin: a.originOf(spec),
		taken:  slices.Clone(progress.Finished), takenCount: finished, Finished: finished, progress: cloneProgress(progress),
		RunsProgram: spec.RunsProgram(), AtMostOnce: a.Spec.AtMostOnce, meter: meter{Use: progress.Use, booked: progress.Use},
	}
	r.overrun.Value = Overran{r}
	if len(spec.PreferRacks) > 0 {
		r.racks = p.types.Retain(map[string][]string{rackLabel: spec.PreferRacks})
	}
	if a.Spec.Gang && index > 0 {
		r.Unit = a.Requests[0].Unit
	} else {
		u := &Unit{App: a, Master: index < 0, Gang: index >= 0 && (spec.Gang || a.Spec.Gang), served: s.Now}
		u.wake.Value = u
		u.enter(p)
		r.Unit, a.Units = u, append(a.Units, u)
		p.Units++
	}
	r.Unit.Requests = append(r.Unit.Requests, r)
	p.noteRequest(r, 1)
	return r
}

func (a *App) originOf(spec *model.Request) *model.Origin {
	return &model.Origin{
		App: a.ID, AppName: a.Spec.Name, Queue: a.Queue.Path, User: a.Spec.User, Request: spec.Name,
		Resources: spec.Resources, Payload: spec.Payload, TimeLimit: spec.TimeLimit, Checkpoint: spec.Checkpoint,
	}
}

// originWith returns the origin of a container of the request that holds so much.
func (r *Request) originWith(held resource.List) *model.Origin {
	if slices.Equal(held, r.Origin.Resources) {
		return r.Origin
	}
	origin := *r.Origin
	origin.Resources = held
	return &origin
}

func cloneProgress(p model.Progress) model.Progress {
	p.Finished, p.Starts = slices.Clone(p.Finished), p.Starts.Clone()
	return p
}

// unstarted returns how many tasks need a container and are not backing off.
func (r *Request) unstarted() int { return max(r.Spec.Count-r.takenCount, 0) }

// Pending returns how many tasks need a container.
func (r *Request) Pending() int {
	if r.Unit.App.State.Ended() {
		return 0
	}
	return max(r.Spec.Count-r.takenCount+len(r.backoffs), 0)
}

// members returns how many of its containers the unit's next start has.
func (r *Request) members() int {
	switch {
	case !r.Unit.Gang:
		return 1
	case r.Unit.Whole() && r.Spec.Count > 0:
		return r.Spec.Count
	case r == r.Unit.Requests[0] && !slices.ContainsFunc(r.Unit.Requests, func(r *Request) bool { return r.unstarted() > 0 }):
		return 1 // a shape is never empty
	}
	return r.unstarted()
}

// WantsAll reports whether a task whose container ended now would be asked for again.
func (r *Request) WantsAll() bool { return r.Spec.Count >= r.takenCount }

// HasFinished reports whether a task has finished.
func (r *Request) HasFinished(task int) bool { return r.progress.Finished.Has(task) }

// Awaits reports whether a task needs a container, now or after backing off.
func (r *Request) Awaits(task int) bool { return !r.taken.Has(task) || r.backoffs[task] != nil }

// NextTry returns when the first task that is backing off is asked for again.
func (r *Request) NextTry() model.Time {
	soonest := Never
	for _, t := range r.backoffs {
		at, _ := r.Unit.App.state.timers.At(t)
		soonest = min(soonest, at)
	}
	return soonest
}

// Fate is what becomes of a task whose container has ended. The zero Fate asks for it again at once.
type Fate struct {
	Finished bool
	// Backoff keeps it out of the line for a time.
	Backoff time.Duration
}

// SetFate says what becomes of a task.
func (r *Request) SetFate(task int, fate Fate) {
	defer r.Unit.changed()
	app := r.Unit.App
	if r.HasFinished(task) {
		return
	}
	r.endBackoff(task)
	switch {
	case fate.Finished:
		r.take(task)
		r.progress.Finished.Add(task)
		r.Finished++
		app.Finished++
		r.progress.Failures.Set(task, 0)
		r.progress.Saved.Set(task, 0)
		if !r.Unit.Gang { // whose members may have to run again
			r.progress.Starts.Finish(task)
		}
		r.Unit.served = app.state.Now
		r.noteProgress()
		app.state.Inputs++
	case fate.Backoff > 0:
		r.backOff(task, app.state.Now.Add(fate.Backoff))
	default:
		r.untake(task)
	}
}

func (r *Request) take(task int)   { r.takenCount += count(r.taken.Add(task)) }
func (r *Request) untake(task int) { r.takenCount -= count(r.taken.Remove(task)) }

func (r *Request) backOff(task int, until model.Time) {
	if r.backoffs == nil {
		r.backoffs = map[int]*timer{}
	}
	r.take(task)
	r.backoffs[task] = &timer{Value: alarm(func() { r.SetFate(task, Fate{}) })}
	r.Unit.App.state.timers.Set(r.backoffs[task], until)
}

func (r *Request) endBackoff(task int) {
	if t := r.backoffs[task]; t != nil {
		r.Unit.App.state.timers.Cancel(t)
		delete(r.backoffs, task)
	}
}

func (r *Request) noteProgress() {
	r.progressed = true
	r.Unit.App.Touch()
}

// CountFailure records that a task has failed, and returns how often it has.
func (r *Request) CountFailure(task int) int {
	r.progress.Failures.Set(task, r.Failures(task)+1)
	r.noteProgress()
	return r.Failures(task)
}

// Failures returns how often a task has failed.
func (r *Request) Failures(task int) int { return r.progress.Failures.Of(task) }

// save records the checkpoints that a container has passed.
func (r *Request) save(c *Container, now model.Time) {
	if saved := now.Sub(c.Row.Started) - c.LostWork(now); saved > 0 && !r.Unit.Master {
		r.progress.Saved.Set(int(c.Row.Task), c.Row.Saved+saved)
		r.noteProgress()
	}
}

// Lost returns the most work that NoteLoss has been told of.
func (r *Request) Lost() time.Duration { return r.progress.Lost }

// NoteLoss records that preemption has taken the request's last container after so much work.
func (r *Request) NoteLoss(work time.Duration) {
	if work > r.Lost() && !r.Unit.Master {
		r.progress.Lost = work
		r.noteProgress()
	}
}

// Unfinish makes the finished members of a gang run again with the rest.
func (u *Unit) Unfinish() {
	for _, r := range u.Requests {
		for _, span := range r.progress.Finished {
			for task := span.From; task < span.To; task++ {
				r.untake(task)
			}
		}
		if r.Finished > 0 {
			u.App.Finished, r.Finished, r.progress.Finished = u.App.Finished-r.Finished, 0, nil
			r.noteProgress()
		}
	}
	u.sync()
}
