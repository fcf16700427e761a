package state

import (
	"cmp"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Lifetime returns how long after submission the application is killed, or zero.
func (a *App) Lifetime() time.Duration { return a.LifetimeIn(a.Queue) }

// LifetimeIn returns the lifetime that it would have in a leaf.
func (a *App) LifetimeIn(leaf *Queue) time.Duration {
	usual := Inherited(leaf, func(s *config.Queue) *time.Duration { return s.DefaultLifetime })
	most := ValueOr(Inherited(leaf, func(s *config.Queue) *time.Duration { return s.MaxLifetime }), 0)
	if lifetime := cmp.Or(a.Spec.Lifetime, ValueOr(usual, 0)); most == 0 || (lifetime > 0 && lifetime < most) {
		return lifetime
	}
	return most
}

func (a *App) watchLifetime() {
	at := a.LeaseEnds()
	if lifetime := a.Lifetime(); lifetime > 0 {
		at = min(at, a.Submitted.Add(lifetime))
	}
	if at != Never && !a.Dormant && !a.State.Ended() {
		const afterOthers = 1 << 63 // and then by age, however the timers came to be set
		a.state.timers.SetTied(&a.expiry, at, afterOthers|uint64(a.ID))
	} else {
		a.state.timers.Cancel(&a.expiry)
	}
}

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
