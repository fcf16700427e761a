package state

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
)

// A master must not sit where its own tasks have to go. It waits for another
// node instead, and claims one as any request would.

// crowdsOutTasks reports whether the master, on a node of the type, would leave
// too few places for one of its own requests, even in an empty pool.
func (u *Unit) crowdsOutTasks(t *nodetype.Type) bool {
	rest := slices.Clone(t.Capacity)
	rest.Add(u.Requests[0].Size, -1)
	return slices.ContainsFunc(u.Account.Units, func(tasks *Unit) bool { return tasks.mayBeCrowdedOut() && !tasks.Shape.fitsEmpty(t, rest) })
}

func (u *Unit) mayBeCrowdedOut() bool {
	return !u.Master && u.Pending > 0 && u.Shape != nil && u.Shape.Fits() && !u.Shape.roomy
}

// crowding reports whether the master would crowd out its tasks on some of the nodes that could hold it, and on all.
func (u *Unit) crowding() (some, all bool) {
	if !slices.ContainsFunc(u.Account.Units, (*Unit).mayBeCrowdedOut) {
		return false, false
	}
	r := u.Requests[0]
	all = true
	for t := range u.Account.Pool.typesFor(&Part{Size: r.Size, Selector: r.Selector}) {
		crowds := u.crowdsOutTasks(t)
		some, all = some || crowds, all && crowds
	}
	return some, some && all
}

// Stalled reports whether the application holds only a master, and has tasks waiting with no plan.
func (a *App) Stalled() bool {
	if a.RunningMaster == nil || a.Running > 1 {
		return false
	}
	waits := false
	for _, u := range a.Units {
		if u.Planned > 0 {
			return false
		}
		waits = waits || u.Pending > 0
	}
	return waits
}

// Misplaced reports whether the application's master runs where its tasks must go, and some other node could hold it.
func (a *App) Misplaced() bool {
	c := a.RunningMaster
	return c != nil && a.Master.Shape.avoids != nil && a.Master.crowdsOutTasks(c.Node.Type)
}

// TasksFitNowhere reports whether nothing that an application with a master
// waits for could run, even with only that master in the pool.
func (a *App) TasksFitNowhere() bool {
	if _, all := a.Master.crowding(); all {
		return true
	}
	return !a.Spec.Open && !slices.ContainsFunc(a.Units, func(u *Unit) bool {
		return !u.Master && u.Pending > 0 && u.Shape.Fits() && u.withinMaxBesideMaster()
	})
}

func (u *Unit) withinMaxBesideMaster() bool {
	master := u.App.Master
	for r, most := range u.Leaf.Max {
		if need := u.Shape.Total[r]; need > 0 && need+master.Requests[0].Size[r]*int64(count(master.Account == u.Account)) > most {
			return false
		}
	}
	return true
}

// AdmittedForNothing returns the newest master whose tasks fit nowhere, and whose
// application keeps this one from being admitted. It prefers one that is leaving.
func (a *App) AdmittedForNothing() (master *Container, work int) {
	limit, reached := a.ReachedLimit()
	for i := 0; reached && i < len(a.state.Pools); i++ {
		for _, u := range a.state.Pools[i].unfitUnits {
			other := u.App
			if work++; !other.Stalled() || !other.countsIn(limit) || !other.TasksFitNowhere() {
				continue
			}
			if c := other.RunningMaster; c.Leaving {
				return c, work
			} else if master == nil || c.Row.ID > master.Row.ID {
				master = c
			}
		}
	}
	return master, work
}

func (a *App) countsIn(limit AppLimit) bool {
	for own := range a.state.AppLimits(a.Queue, a.User) {
		if own.AppCounts == limit.AppCounts {
			return true
		}
	}
	return false
}
