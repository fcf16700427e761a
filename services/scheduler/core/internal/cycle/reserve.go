package cycle

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
)

// Which units get room kept for them.
//
// A review goes down the line. What fits starts, and the first units that do not
// fit get room kept for them, so only work that is behind them has to keep clear.

const (
	// soon is how near its room must be for a unit to get a reservation before the longest wait.
	soon = 2 * time.Hour
	// mostTries is how many units a review considers for one.
	mostTries = 4
)

const headsLookedAt = 32

// blockedForRoom deals with a unit that fits on no node.
func (c *Cycle) blockedForRoom(u *state.Unit) {
	r := &c.review
	c.spend(u.Shape.Members)
	if r.heads == 0 {
		u.ShutForRoom()
		return
	}
	if u.Due {
		// Before a borrower behind it starts, only to be preempted.
		if c.plan(u) {
			return
		}
		if c.reserve(u) {
			r.tries--
		}
	}
	if r.heads--; r.tries == 0 {
		r.heads = 0
	}
	u.ShutForRoom()
	u.SetAside()
}

// blockedAtLimit deals with a unit that a limit stops. The first under each limit may get room kept there.
func (c *Cycle) blockedAtLimit(u *state.Unit, o state.Obstacle) {
	r := &c.review
	if u.Due && o.Ledger != nil && !r.triedLimits[o.Ledger] && hasRoom(o) && u.MayBePassed() {
		// Past the heads, placement skips what is known to find no room. It must not matter whether that was known.
		if r.heads == 0 && u.Fit(u.View(), 1) == nil {
			c.blockedForRoom(u)
			return
		}
		if c.plan(u) {
			return
		}
		r.triedLimits[o.Ledger] = true
		c.reserve(u)
	}
	c.spend(u.Account.Depth)
	u.ShutAtLimit(o)
}

// hasRoom reports whether something smaller could pass the limit, now or once what is leaving has left.
func hasRoom(o state.Obstacle) bool {
	for r := range o.Short.All() {
		if o.Ledger.Room(r, state.View{Later: true}) <= 0 {
			return false
		}
	}
	return true
}

// reserve keeps room for the unit if that will be there soon, or it has had the
// longest wait. It reports whether the unit was considered. One that could not stay is
// not: one that is more than its tenant is due and has yet to pay for that, or that
// others' guarantees would take straight back.
func (c *Cycle) reserve(u *state.Unit) (considered bool) {
	merit, horizon := u.Merit(), c.Now.Add(soon)
	if merit.Unpaid || u.Kept != nil || !u.MayBePassed() || u.CrossesGuarantees(state.Deciding, nil) {
		return false
	}
	if merit.Overdue {
		horizon = state.Never
	}
	found, ok := c.outlook.Of(u, horizon)
	if c.spend(found.Work); ok && mayStay(u, found.Awaited) {
		u.Keep(found.Spots, found.Start, found.Awaited)
	}
	return true
}

// mayStay reports whether the unit, once the awaited containers have left, leaves other
// queues what they are guaranteed and want. After the longest wait its own leaf's work is not held against it.
func mayStay(u *state.Unit, awaited []*state.Container) bool {
	leaf := u.Leaf
	held := slices.Clone(leaf.Used)
	for _, v := range awaited {
		if v.Request != nil && v.Request.Unit.Leaf == leaf {
			held.Add(v.Size(), -1)
		}
	}
	return !u.CrossesGuarantees(state.Deciding, held) || u.Merit().Overdue
}
