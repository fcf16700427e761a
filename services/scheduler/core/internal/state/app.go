package state

import (
	"iter"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// App is an application that is live, or has ended and still has containers.
type App struct {
	// App is the next version of its row, apart from Progress, which the requests have.
	// After a change to Message, MasterRestarts, Preempted, Losses, Attempts or Counted, the caller calls Touch.
	model.App
	row   *model.App
	state *State

	Priority int32
	Queue    *Queue
	User     *LeafUser
	Accounts []*Account // one for each pool that it uses

	// Units has the master's first, if there is one.
	Units          []*Unit
	Master         *Unit
	Requests       []*Request
	requestsByName map[string]*Request // only if there are many
	RunningMaster  *Container
	// Running counts containers; Finished counts tasks, out of Total.
	Running, Finished, Total int
	lastExit, renewed        model.Time

	// Dormant is set until its submission is durable.
	Dormant bool
	// limited is set if a limit on applications applies to it, and admitted while it counts against those.
	limited, admitted bool
	reservations      int
	// inherited are the plans for it that reserve no room: those made before a restart, or for its admission.
	inherited []*Reservation

	changed, unnoted, noted, closed bool
	bytes                           int
	expiry, stranded                timer
	wait                            appWait
	// unbookedSince is when its use began that the usage does not have yet, if it is among the State's metered.
	unbookedSince model.Time
	inMetered     bag.Index
}

// AddApp writes a new application, and derives it as dormant. Its queue may be a draft.
func (s *State) AddApp(row *model.App, leaf *Queue) {
	s.create(leaf, row.Spec.User)
	s.Rows.AddApp(row)
	s.apps.note(row.ID, row)
	s.openApp(row).sync()
}

// ForgetApp removes the row of an application that has been closed.
func (s *State) ForgetApp(row *model.App) {
	s.Rows.RemoveApp(row)
	s.apps.note(row.ID, nil)
}

func (s *State) openApp(row *model.App) *App {
	a := &App{App: *row, row: row, state: s, Priority: *row.Spec.Priority, Queue: s.Queues[row.Queue], Dormant: true, renewed: s.Now}
	a.expiry.Value, a.stranded.Value = Expired{a}, Stranded{a}
	a.Losses = slices.Clip(a.Losses) // a dry run shares the row
	s.Apps[a.ID], a.User = a, s.leafUser(a.Queue, a.Spec.User)
	s.timers.Cancel(&a.Queue.idle)
	a.bytes = a.Spec.Bytes()
	a.count(1)
	if a.Spec.Master != nil {
		a.Master = a.openRequest(a.Spec.Master, -1, model.Progress{Use: row.MasterUse}).Unit
	}
	for i := range a.Spec.Requests {
		a.addRequest(row.Progress[i])
	}
	a.noteLimits()
	a.joinDependents()
	return a
}

// addRequest derives the next of the application's requests.
func (a *App) addRequest(progress model.Progress) {
	const few = 8
	r := a.openRequest(&a.Spec.Requests[len(a.Requests)], len(a.Requests), progress)
	a.Requests, a.Finished, a.Total = append(a.Requests, r), a.Finished+r.Finished, a.Total+r.Spec.Count
	if len(a.Requests) > few {
		if a.requestsByName == nil {
			a.requestsByName = map[string]*Request{}
		}
		for _, r := range a.Requests[len(a.requestsByName):] {
			a.requestsByName[r.Spec.Name] = r
		}
	}
}

// Request returns the request with the name, or nil.
func (a *App) Request(name string) *Request {
	if name == model.MasterRequest && a.Master != nil {
		return a.Master.Requests[0]
	}
	if a.requestsByName != nil {
		return a.requestsByName[name]
	}
	for _, r := range a.Requests {
		if r.Spec.Name == name {
			return r
		}
	}
	return nil
}

// AllRequests lists the master's request, if there is one, and then the tasks'.
func (a *App) AllRequests() iter.Seq[*Request] {
	return func(yield func(*Request) bool) {
		for _, u := range a.Units {
			for _, r := range u.Requests {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// Activate makes a dormant application schedulable.
func (a *App) Activate() {
	a.Dormant, a.renewed = false, a.state.Now
	a.state.Inputs++
	a.state.Emit(model.Event{Type: model.EventApp, App: a.Row()})
	a.watchLifetime()
	a.sync()
}

// sync syncs the tasks first, since where the master may run depends on their shapes.
func (a *App) sync() {
	for _, u := range a.Units {
		if !u.Master {
			u.sync()
		}
	}
	if a.Master != nil {
		a.Master.sync()
	}
	if a.Spec.Lease > 0 { // it runs only while the master does
		a.watchLifetime()
	}
}

// SetState moves the application to another stage. One that has ended wants nothing more.
func (a *App) SetState(to model.AppState) {
	a.setState(to)
	if to.Ended() {
		a.watchLifetime()
		a.leaveDependents()
		for r := range a.AllRequests() {
			for task := range r.backoffs { // in any order, since timers that are due together keep theirs
				r.endBackoff(task)
				r.untake(task)
			}
		}
		for _, r := range a.inherited {
			r.Cancel()
		}
		a.state.Inputs++
	}
	a.sync()
}

func (a *App) setState(to model.AppState) {
	a.count(-1)
	a.State = to
	a.count(1)
	if now := a.state.Now; to.Ended() {
		a.Ended = now
		a.WaitFor(model.Hindrance{})
	} else if to == model.AppRunning && a.Started == 0 {
		a.Started = now
	}
	a.updateAdmitted(true)
	a.Touch()
	a.state.Emit(model.Event{Type: model.EventApp, App: a.Row()})
}

// Respecify gives an open application a spec with other counts or further requests.
func (a *App) Respecify(spec *model.AppSpec) {
	a.count(-1)
	a.Spec, a.bytes = spec, spec.Bytes()
	a.count(1)
	var changed []*Unit
	for i, r := range a.Requests {
		more := spec.Requests[i].Count - r.Spec.Count
		if r.Spec = &spec.Requests[i]; more != 0 {
			a.Total, changed = a.Total+more, append(changed, r.Unit)
		}
	}
	for len(a.Requests) < len(spec.Requests) {
		a.addRequest(model.Progress{})
		changed = append(changed, a.Requests[len(a.Requests)-1].Unit)
	}
	for _, u := range changed {
		u.sync()
	}
	if a.Master != nil {
		a.Master.sync()
	}
	a.Touch()
	a.state.Inputs++
}

// SetPriority moves the application to its new place in line, and among the victims.
func (a *App) SetPriority(priority int32) {
	if priority < a.Priority { // it may have lost the right to its victims
		for _, u := range a.Units {
			for _, plan := range slices.Clone(u.Plans) {
				if slices.ContainsFunc(plan.Victims, takenForPriority) {
					plan.Cancel()
				}
			}
		}
	}
	spec := *a.Spec
	spec.Priority = &priority
	a.Respecify(&spec)
	was := a.Priority
	a.Priority = priority
	for _, account := range a.Accounts {
		addCount(account.Leaf().Priorities, was, -1)
		addCount(account.Leaf().Priorities, priority, 1)
		account.markUnranked()
		account.Parent.noteDemand()
		account.refresh()
		account.Pool.Changed(DemandChanged)
	}
}

func takenForPriority(c *Container) bool {
	return c.Row.Warning != nil && c.Row.Warning.Reason == model.ReasonPriority
}

// giveUpRoom cancels all that is kept, or being cleared, for the application.
func (a *App) giveUpRoom() {
	for _, plan := range a.inherited {
		plan.Cancel()
	}
	for _, u := range a.Units {
		for len(u.Plans) > 0 {
			u.Plans[len(u.Plans)-1].Cancel()
		}
		if u.firstCall = false; u.Kept != nil {
			u.Kept.drop()
		}
	}
}

// Close lets go of an application that has no containers, and has ended or is dormant. Its row stays.
func (a *App) Close() {
	s := a.state
	a.Row()
	a.book()
	a.count(-1)
	if a.closed = true; !a.State.Ended() {
		a.State = model.AppKilled // so that its units want nothing
		a.leaveDependents()
		a.sync()
	}
	for _, u := range a.Units {
		u.close()
	}
	a.closeAccounts()
	if a.noted {
		s.Rows.Delete(&model.Waits{App: a.ID})
	}
	delete(s.Apps, a.ID)
}

// closeAccounts follows the application's leaving its queue's counts.
func (a *App) closeAccounts() {
	for _, account := range a.Accounts {
		account.close()
	}
	if a.User.Apps == 0 {
		a.state.dropLeafUser(a.Queue, a.User)
	}
	a.state.watchIdle(a.Queue)
}

// Inherits reports whether room is being made for the application by an earlier leader's plans.
func (a *App) Inherits() bool { return len(a.inherited) > 0 }

// InheritsFromOperator reports whether an operator asked for some of that room.
func (a *App) InheritsFromOperator() bool {
	return slices.ContainsFunc(a.inherited, func(r *Reservation) bool { return r.Warning.Reason == model.ReasonOperator })
}
