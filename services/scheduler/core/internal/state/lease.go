package state

import "github.com/heddle-sched/heddle/services/scheduler/model"

// LeaseEnds returns when the application's lease runs out, or Never. A framework
// that lives in the master cannot renew it while that waits, so it runs only with the master.
func (a *App) LeaseEnds() model.Time {
	switch {
	case a.Spec.Lease == 0:
	case a.Master == nil:
		return a.renewed.Add(a.Spec.Lease)
	case a.RunningMaster != nil && !a.RunningMaster.Leaving:
		return max(a.renewed, a.RunningMaster.Row.Started).Add(a.Spec.Lease)
	}
	return Never
}

// Renew starts the application's lease again, if it has one.
func (a *App) Renew() {
	if a.Spec.Lease > 0 {
		a.renewed = a.state.Now
		a.watchLifetime()
		a.noteWaits()
	}
}
