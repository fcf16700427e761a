package state

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Unit is what waits in line and starts at once: one container of a request, or
// a whole gang. It is a count, never a row for each task.
type Unit struct {
	App *App
	// Account is the application's in the unit's pool, and Leaf its leaf's.
	Account, Leaf *Account
	// Requests has more than one only for an application that is one gang.
	Requests     []*Request
	Shape        *Shape
	Master, Gang bool

	// Pending counts containers. Lined and Planned count the starts that could happen now.
	Pending, Lined, Planned int
	// Due is set once it has been in line for the delay, and EverDue if it ever was.
	Due, EverDue bool
	// firstCall is set for a gang that has been stopped to start again whole.
	firstCall bool
	// Observed is set once its plans have been reported under observeOnly.
	Observed bool

	// It is wanted while its application asks for its pending containers, and ready while they are in line or planned.
	wanted, ready bool
	stage         stage
	// crowds is set for a master that would crowd out its tasks on some node.
	crowds bool
	// Since is when it began to wait, and served when it last made progress.
	wantedSince, Since, served model.Time

	Plans []*Reservation // oldest first
	// Kept is the room that is kept for it while it stays in line, if any.
	Kept *Reservation

	aside                      [passes]bool
	weight                     int // its part of the shape's
	inSlot, inPending, inUnfit bag.Index
	wake                       timer
}

// enter adds the unit to its application's account in the pool.
func (u *Unit) enter(p *Pool) {
	a := p.appAccount(u.App)
	u.Account, u.Leaf, a.Units = a, a.Leaf(), append(a.Units, u)
}

func (u *Unit) within() string {
	for _, r := range u.Requests {
		if u.Gang && r.Spec.Within != "" {
			return r.Spec.Within
		}
	}
	return ""
}

// Waited returns how long the unit has had pending containers that its application was ready for.
func (u *Unit) Waited() time.Duration {
	if !u.wanted {
		return 0
	}
	return u.Account.Pool.Now.Sub(u.wantedSince)
}

// NoteObserved sets Observed.
func (u *Unit) NoteObserved() {
	u.Observed = true
	u.App.noteWaits()
}

// StuckSince returns when the unit last made progress, or began to wait.
func (u *Unit) StuckSince() model.Time { return max(u.Since, u.App.lastExit) }

// Running counts the unit's containers.
func (u *Unit) Running() (running int) {
	for _, r := range u.Requests {
		running += r.Running
	}
	return running
}

// regrouping returns what keeps a gang's members from being asked for together, if anything.
func (u *Unit) regrouping() model.Cause {
	switch {
	case !u.Gang:
	case slices.ContainsFunc(u.Requests, func(r *Request) bool { return len(r.backoffs) > 0 }):
		return model.CauseBackoff
	case slices.ContainsFunc(u.Requests, func(r *Request) bool { return r.Leaving > 0 }):
		return model.CausePreemption
	case u.Whole() && u.Account.Pool.Recovering && slices.ContainsFunc(u.Requests, func(r *Request) bool { return r.takenCount > 0 }):
		return model.CauseRecovery // its other members may yet be reported
	}
	return ""
}

// Holdup returns what keeps a unit with pending containers out of the line, if
// anything, and the time at which that passes, if it is known.
func (u *Unit) Holdup() (model.Cause, model.Time) {
	app := u.App
	switch {
	case app.Held:
		return model.CauseHeld, 0
	case len(app.Awaits) > 0:
		return model.CauseDependency, 0
	case !u.Shape.Fits():
		return model.CauseNoMatchingNode, 0
	case u.Master && u.Shape.NeedsAdmission && app.TasksFitNowhere(): // it would be admitted for nothing
		return model.CauseMaster, 0
	case !u.Leaf.Max.Covers(u.Shape.Total):
		return model.CauseQueueMax, 0
	case app.Dormant:
		return model.CauseTurn, 0
	case u.regrouping() != "":
		return u.regrouping(), 0
	case u.Master:
		return "", 0
	}
	from := app.readySince()
	if app.Master != nil {
		if app.RunningMaster == nil || app.RunningMaster.Leaving {
			return model.CauseMaster, 0
		}
		from = app.RunningMaster.Row.Started
	}
	for _, r := range u.Requests {
		if at := from.Add(r.Spec.After); at > u.Account.Pool.Now {
			return model.CauseAfter, at
		}
	}
	return "", 0
}

// Delay returns how long a unit waits before anything is kept or taken for it.
func (s *State) Delay() time.Duration {
	if s.Rehearsing {
		return 0
	}
	return s.Config.Preemption.Delay
}

// sync brings the line, the reservations and the timers into agreement with
// what the unit needs now. Whatever changes a unit ends by calling it.
func (u *Unit) sync() {
	p, app := u.Account.Pool, u.App
	pending, unstarted := 0, 0
	for _, r := range u.Requests {
		pending, unstarted = pending+r.Pending(), unstarted+r.unstarted()
	}
	if u.Shape == nil || (pending > 0 && u.regrouping() == "") || u.Master {
		u.reshape()
	}
	u.reweigh()
	var cause model.Cause
	var wakeAt model.Time
	ready := 0
	if pending > 0 {
		if cause, wakeAt = u.Holdup(); cause == "" {
			ready = unstarted / u.Shape.Members
		}
	}
	u.noteWanted(pending > 0 && cause != model.CauseAfter && !app.deferred() && (u.Master || (cause != model.CauseMaster && (app.Master == nil || app.RunningMaster != nil))))
	unfit := cause == model.CauseNoMatchingNode || cause == model.CauseQueueMax || (u.Master && cause == model.CauseMaster)
	if unfit && app.Running == 0 && app.State == model.AppRunning && !app.Dormant {
		p.timers.Set(&app.stranded, p.Now)
	}
	bag.Set(&p.pendingUnits, u, pending > 0, func(u *Unit) *bag.Index { return &u.inPending })
	watched := unfit || u.crowds || (pending > 0 && app.Master != nil && !u.Master && !u.withinMaxBesideMaster())
	bag.Set(&p.unfitUnits, u, watched, func(u *Unit) *bag.Index { return &u.inUnfit })
	moving := count(u.Planned > 0 && u.Plans[0].Moves != nil && u.Plans[0].HasVictim(u.Plans[0].Moves) && !app.State.Ended())
	for u.Planned > ready+moving {
		u.Plans[len(u.Plans)-1].withdraw()
	}
	if ready > 0 && !u.ready {
		u.Since, u.Observed = p.Now, false
	}
	u.ready = ready > 0
	dueAt := u.Since.Add(p.Delay())
	if u.firstCall || app.Inherits() { // it has waited before
		dueAt = min(dueAt, p.Now)
	}
	if u.ready && dueAt > p.Now {
		wakeAt = dueAt
	}
	if wakeAt != 0 {
		p.timers.Set(&u.wake, wakeAt)
	} else {
		p.timers.Cancel(&u.wake)
	}
	u.setLined(max(ready-u.Planned, 0), pending)
	u.setDue(u.Lined > 0 && dueAt <= p.Now)
	if u.Kept != nil && u.Lined == 0 && (unfit || u.regrouping() == "" || app.State.Ended()) {
		u.Kept.drop()
	}
	app.noteWaits()
	u.noteStage()
	for _, account := range app.Accounts { // whether it is stalled shows in each of its pools
		if account == u.Account || app.Master != nil {
			account.refresh()
		}
	}
}

func (u *Unit) noteWanted(wanted bool) {
	if now := u.Account.Pool.Now; wanted && !u.wanted {
		if u.wantedSince = now; u.Requests[0].Lost() == 0 { // an attempt that was lost was no progress
			u.served = now
		}
	}
	u.wanted = wanted
}

func (u *Unit) setLined(lined, pending int) {
	p, was := u.Account.Pool, u.Lined
	if lined == was && pending == u.Pending {
		return
	}
	u.want(pending-u.Pending, lined-was)
	u.Pending, u.Lined = pending, lined
	switch {
	case was == 0 && lined > 0:
		p.Lined++
		p.NeedingAdmission += count(u.Shape.NeedsAdmission)
		u.enterSlot()
	case was > 0 && lined == 0:
		p.Lined--
		p.NeedingAdmission -= count(u.Shape.NeedsAdmission)
		u.leaveSlot()
	}
	if lined > was || (lined < was && !p.starting) {
		p.Changed(DemandChanged)
	}
}

func (u *Unit) setDue(due bool) {
	p := u.Account.Pool
	switch {
	case due && !u.Due:
		if p.DueUnits++; !u.EverDue { // the end of a submission's delay is the last part of that input
			u.EverDue = true
			p.Inputs++
		}
		u.reopenAbove(Claiming)
		p.Changed(Reconsider)
	case u.Due && !due:
		p.DueUnits--
	}
	u.Due = due
}

// reshape gives the unit the shape of the members that it now lacks.
func (u *Unit) reshape() {
	old, members := u.Shape, 0
	t := traits{Master: u.Master, NeedsAdmission: u.App.limited && u.App.State != model.AppRunning}
	for _, r := range u.Requests {
		t.tiny, t.unknown, members = t.tiny || r.tiny, t.unknown || !r.known, members+r.members()
	}
	if u.Master {
		some, all := u.crowding()
		if u.crowds = some; some && !all {
			t.avoids = u
		}
	}
	if old != nil && old.traits == t && old.Members == members && len(u.Requests) == 1 {
		return
	}
	shape := u.retainShape(t)
	if shape != old && old != nil {
		for old.Members != members && len(u.Plans) > 0 {
			u.Plans[0].withdraw()
		}
		u.setLined(0, u.Pending)
		u.setDue(false)
		u.Account.refresh()
	}
	u.dropShape()
	u.Shape, u.weight = shape, 0
}

func (u *Unit) dropShape() {
	if u.Shape != nil {
		u.Shape.weight -= u.weight
		u.Shape.release()
	}
}

// close lets go of a unit that has nothing running or pending.
func (u *Unit) close() {
	p := u.Account.Pool
	u.dropShape()
	p.Units--
	for _, r := range u.Requests {
		p.noteRequest(r, -1)
		p.types.Release(r.Selector)
		if r.racks != nil {
			p.types.Release(r.racks)
		}
		if name := r.Spec.Pool; name != p.Name {
			addCount(p.homeless, name, -1)
		}
	}
}

// changed is sync for a unit whose containers have changed. What a master's tasks may do depends on it.
func (u *Unit) changed() {
	if u.Master {
		u.App.sync()
	} else {
		u.sync()
	}
}
