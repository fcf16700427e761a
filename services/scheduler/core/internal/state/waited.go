package state

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The time that each application has waited, by cause. An application waits while any of its
// units is wanted, which is known exactly. The cause is whatever was last passed to WaitFor.
// No decision reads any of it.

// stage is as much of a unit's wait as sync knows. It is zero for a unit that does not wait.
type stage uint8

const (
	stageWanted stage = 1 << iota
	stageLined
	stagePlanned
)

// appWait is the present stretch of an application's wait.
type appWait struct {
	model.Hindrance
	since model.Time
	// units counts those that wait.
	units      int32
	changed    bool
	inHindered bag.Index
}

type waitLists struct {
	// Hindered has the applications that were waiting when time last passed.
	Hindered     []*App
	changedWaits []*App
}

// IsWaiting reports whether the unit has pending containers that its application is ready for.
func (u *Unit) IsWaiting() bool { return u.stage != 0 }

// IsWaiting reports whether any of its units is. During recovery, what a running application lacks has mostly yet to be reported.
func (a *App) IsWaiting() bool {
	return a.wait.units > 0 && (!a.state.Recovering || a.State == model.AppWaiting)
}

func (u *Unit) noteStage() {
	var next stage
	if u.wanted && !u.App.Dormant {
		next = stageWanted | stageLined*stage(count(u.Lined > 0)) | stagePlanned*stage(count(u.Planned > 0))
	}
	if a := u.App; next != u.stage {
		a.wait.units += int32(count(next != 0) - count(u.stage != 0))
		u.stage, a.state.out.WaitsChanged = next, true
		a.RecheckWait()
	}
}

// RecheckWait notes that the cause of the application's wait may have changed.
func (a *App) RecheckWait() {
	if s := a.state; !a.wait.changed {
		a.wait.changed, s.changedWaits = true, append(s.changedWaits, a)
	}
}

// RecheckWaits notes that the cause of any wait may have changed.
func (s *State) RecheckWaits() {
	for _, a := range s.Hindered {
		a.RecheckWait()
	}
}

// EachChangedWait visits the applications whose wait has begun, ended or changed since the last call.
func (s *State) EachChangedWait(visit func(*App)) {
	for _, a := range s.changedWaits {
		a.wait.changed = false
		visit(a)
	}
	clear(s.changedWaits)
	s.changedWaits = s.changedWaits[:0]
}

// WaitFor says what the application waits for from now on, if anything.
func (a *App) WaitFor(h model.Hindrance) {
	if h == a.wait.Hindrance {
		return
	}
	a.closeStretch()
	a.wait.Hindrance = h
	bag.Set(&a.state.Hindered, a, h.Cause != "", func(a *App) *bag.Index { return &a.wait.inHindered })
}

// Waited returns the application's wait up to now.
func (a *App) Waited() model.WaitParts {
	return a.WaitParts.With(a.wait.Hindrance, a.state.Now.Sub(a.wait.since))
}

func (a *App) closeStretch() { a.WaitParts, a.wait.since = a.Waited(), a.state.Now }

// countOutage puts down to a restart the wait that the row lacks, of an application that has never run.
func (a *App) countOutage() {
	var waited time.Duration
	for _, u := range a.Units {
		waited = max(waited, u.Waited())
	}
	a.WaitParts = a.WaitParts.With(model.Hindrance{Cause: model.CauseRecovery}, waited-a.WaitParts.Total())
}
