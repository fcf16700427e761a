// Package explain gives the live figures of applications, queues and nodes, and
// says why a request waits, from the checks that placement runs. It changes
// nothing that a decision reads.
package explain

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Cause runs placement's checks on a unit with pending containers, and returns
// the first that fails, with the limit if it is one.
func Cause(u *state.Unit) (model.Cause, state.Obstacle) {
	cause, o := causeOrRoom(u)
	if cause == model.CauseRoom && !u.KnownFull() && u.Fit(u.View(), 1) != nil {
		return model.CauseTurn, o
	}
	return cause, o
}

// causeOrRoom is Cause without the search for a node.
func causeOrRoom(u *state.Unit) (model.Cause, state.Obstacle) {
	var none state.Obstacle
	if u.Account.Pool.Recovering {
		return model.CauseRecovery, none
	}
	if u.Lined == 0 {
		return outOfLine(u)
	}
	switch o := u.Obstacle(u.View()); {
	case u.Planned > 0 && (o.At == nil || o.Cause == model.CauseQueueMax):
		return model.CausePreemption, none
	case o.At != nil:
		return o.Cause, o
	}
	return model.CauseRoom, none
}

func outOfLine(u *state.Unit) (_ model.Cause, none state.Obstacle) {
	switch held, _ := u.Holdup(); {
	case held == model.CauseQueueMax:
		return held, aboveMax(u)
	case held != "":
		return held, none
	case u.Planned == 0:
		return model.CauseBackoff, none
	}
	return model.CausePreemption, none
}

// aboveMax returns the max that the unit would exceed even if the queue held nothing.
func aboveMax(u *state.Unit) state.Obstacle {
	a := u.Leaf
	for a.Parent != nil && a.Limit.Covers(u.Shape.Total) {
		a = a.Parent
	}
	o := state.Obstacle{Cause: model.CauseQueueMax, At: a, Ledger: &a.Ledger}
	for r, amount := range u.Shape.Total {
		if amount > a.Max[r] {
			o.Short |= 1 << r
		}
	}
	return o
}
