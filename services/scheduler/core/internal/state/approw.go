package state

import (
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// An application's rows.

// Touch notes that the application's row must be written again. A batch in
// which many of its tasks finish then writes it once.
func (a *App) Touch() {
	if s := a.state; !a.changed {
		a.changed, s.changedApps = true, append(s.changedApps, a)
	}
}

func (s *State) writeChangedApps() {
	for _, a := range s.changedApps {
		a.Row()
	}
	clear(s.changedApps)
	s.changedApps = s.changedApps[:0]
}

// Row brings the application's row up to date and returns it.
func (a *App) Row() *model.App {
	if !a.changed {
		return a.row
	}
	row := a.App
	row.Progress = make([]model.Progress, len(a.Requests))
	copy(row.Progress, a.row.Progress)
	for i, r := range a.Requests {
		if r.progressed {
			row.Progress[i], r.progressed = cloneProgress(r.progress), false
		}
	}
	a.writeUse(&row)
	row.Favoured = slices.DeleteFunc(slices.Clone(a.Favoured), func(id model.ContainerID) bool {
		return a.state.Containers.Get(id) == nil && !a.state.Recovering
	})
	a.row, a.Favoured, a.changed = &row, slices.Clip(row.Favoured), false
	a.state.Rows.Put(a.row)
	a.state.apps.note(a.ID, a.row)
	return a.row
}

// noteWaits notes that the row of the application's waits is out of date.
func (a *App) noteWaits() {
	s := a.state
	if a.unnoted {
		return
	}
	if len(s.unnotedApps) > 2*len(s.Apps) {
		s.unnotedApps = slices.DeleteFunc(s.unnotedApps, func(other *App) bool { return other.closed })
	}
	a.unnoted, s.unnotedApps = true, append(s.unnotedApps, a)
}

func (a *App) waits() *model.Waits {
	row := &model.Waits{App: a.ID, Dormant: a.Dormant, Renewed: a.renewed, LastExit: a.lastExit}
	for r := range a.AllRequests() {
		u := r.Unit
		wait := model.RequestWait{Wanted: u.wantedSince, Lined: u.Since, Served: u.served, FirstCall: u.firstCall, EverDue: u.EverDue, Observed: u.Observed, Longest: r.longest}
		if len(r.backoffs) > 0 {
			wait.Backoffs = make(map[int]model.Time, len(r.backoffs))
		}
		for task, t := range r.backoffs {
			wait.Backoffs[task], _ = a.state.timers.At(t)
		}
		row.Requests = append(row.Requests, wait)
	}
	return row
}

// resumeWaits activates an application as its row of waits says. Without one,
// as after a restart, what has never run has waited since it was ready, and a lease starts afresh.
func (a *App) resumeWaits(row *model.Waits) {
	a.Dormant, a.noted = row != nil && row.Dormant, row != nil
	if row != nil {
		a.renewed, a.lastExit = row.Renewed, row.LastExit
	}
	a.updateAdmitted(true)
	a.watchLifetime()
	requests := slices.Collect(a.AllRequests())
	for i := 0; row != nil && i < len(requests); i++ {
		r, wait := requests[i], row.Requests[i]
		r.longest, r.Unit.firstCall = wait.Longest, wait.FirstCall
		for _, task := range slices.Sorted(maps.Keys(wait.Backoffs)) {
			r.backOff(task, wait.Backoffs[task])
		}
	}
	a.sync()
	for i, r := range requests {
		if u := r.Unit; row != nil {
			u.EverDue, u.Observed = row.Requests[i].EverDue, row.Requests[i].Observed
			u.wantedSince, u.Since, u.served = row.Requests[i].Wanted, row.Requests[i].Lined, row.Requests[i].Served
		} else if a.Started == 0 {
			u.wantedSince, u.served = min(a.readySince().Add(r.Spec.After), u.wantedSince), a.readySince()
		}
	}
	if a.sync(); row == nil {
		a.countOutage()
	}
}
