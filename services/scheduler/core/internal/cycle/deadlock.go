package cycle

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/preempt"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// When masters are requeued so that work can go on.

// stallPatience is how long an application holds only its master, while tasks
// run elsewhere, before those are taken for the kind that never ends.
const stallPatience = 5 * time.Minute

// breakDeadlock makes a plan for a unit to which waiting longer is of no use, and reports whether it did.
func (c *Cycle) breakDeadlock(u *state.Unit) bool {
	if u.Shape.NeedsAdmission && c.admitInstead(u) {
		return true
	}
	if c.Root.Masters == 0 {
		return false
	}
	if u.App.Stalled() && u.App.Master.Account == u.Account && u.App.Misplaced() {
		return c.moveMaster(u.App)
	}
	for _, rule := range c.deadlockRules(u) {
		if proposal, found := c.find(u, rule); found {
			c.Commit(proposal)
			return true
		}
	}
	return false
}

// admitInstead requeues a master whose tasks fit nowhere, if its application keeps the unit's from being admitted.
func (c *Cycle) admitInstead(u *state.Unit) bool {
	master, work := u.App.AdmittedForNothing()
	if c.spend(work); master == nil || (u.App.Master != nil && u.App.TasksFitNowhere()) || !c.mayRequeue(master) {
		return false
	}
	c.Commit(state.Proposal{Admits: u, Victims: []state.Victim{{Container: master, Reason: model.ReasonMasterDeadlock}}})
	return true
}

// mayRequeue reports whether a master that no search has chosen may be warned now.
func (c *Cycle) mayRequeue(master *state.Container) bool {
	return !master.Leaving && master.Node.Row.State == model.NodeReady &&
		(c.Rehearsing || c.hasCome(master.Row.Started.Add(c.Config.Preemption.MinRuntime)))
}

// hasCome reports whether it is a time or later. If not, it arranges a review for then.
func (c *Cycle) hasCome(at model.Time) bool {
	if at > c.Now {
		c.ReconsiderBy(at)
	}
	return at <= c.Now
}

// deadlockRules returns the rules to try for the unit, in order.
func (c *Cycle) deadlockRules(u *state.Unit) []preempt.Deadlock {
	scope := c.Root
	o := u.Obstacle(state.View{Later: true})
	if o.At != nil {
		scope = o.At
	}
	quiet := scope.Tasks == 0
	switch {
	case u.App.Master != nil && u.App.TasksFitNowhere():
	case u.Master || !u.App.Stalled():
		if (quiet || o.Cause == model.CauseMasterLimit) && c.hasUselessMaster(scope) {
			return []preempt.Deadlock{preempt.UselessMasters}
		}
	case quiet && c.outOfPatience(u):
		return []preempt.Deadlock{preempt.NewerMasters, preempt.AnyMasters}
	case quiet || (c.outOfPatience(u) && c.blockedByMasters(u)):
		return []preempt.Deadlock{preempt.NewerMasters}
	case u.Leaf.Tasks == 0 && c.outOfPatience(u):
		return []preempt.Deadlock{preempt.NewerIdleMasters}
	}
	return nil
}

// outOfPatience reports whether the unit has long waited with nothing ending in its application.
func (c *Cycle) outOfPatience(u *state.Unit) bool {
	return c.hasCome(u.StuckSince().Add(stallPatience))
}

// blockedByMasters reports whether stalled masters alone leave too few places for some part of the unit.
func (c *Cycle) blockedByMasters(u *state.Unit) bool {
	room := make(vec.Vec, len(c.Capacity))
	return slices.ContainsFunc(u.Shape.Parts, func(part state.Part) bool {
		places := 0
		for _, n := range c.NodeList {
			if !n.Usable() || !u.Shape.Suits(&part, n) {
				continue
			}
			copy(room, n.Limit)
			for _, v := range n.Containers {
				if r := v.Request; r != nil && r.Unit.Master && r.Unit.App.Stalled() {
					room.Add(v.Size(), -1)
				}
			}
			c.spend(len(n.Containers))
			if places += room.Holds(part.Size); places >= part.Count {
				return false
			}
		}
		return true
	})
}

// hasUselessMaster looks at or below an account, once in each review, for a master whose tasks fit nowhere.
func (c *Cycle) hasUselessMaster(a *state.Account) (found bool) {
	if a.Masters == 0 {
		return false
	}
	if c.spend(1); a.Level == state.AppLevel {
		return a.App.Stalled() && a.App.TasksFitNowhere()
	}
	found, known := c.review.uselessMasters[a]
	if !known {
		for child := a.FirstHolder(); child != nil; child = child.NextHolder() {
			if found = c.hasUselessMaster(child); found {
				break
			}
		}
		c.review.uselessMasters[a] = found
	}
	return found
}

// moveMaster requeues a master that sits where its own tasks must go. It is an
// ordinary plan for the master's next start, of which the master is one more victim.
func (c *Cycle) moveMaster(app *state.App) bool {
	master := app.RunningMaster
	if !c.mayRequeue(master) {
		return false
	}
	rules := []preempt.Rule{preempt.Nobody{}, preempt.UselessMasters}
	if c.ordinaryPlans() {
		rules = append(rules, preempt.Fairness{})
	}
	for _, rule := range rules {
		var moved state.Trial
		moved.Take(master)
		proposal, found := c.find(app.Master, rule)
		if moved.Rollback(0); found {
			proposal.Victims = append(proposal.Victims, state.Victim{Container: master, Reason: model.ReasonMasterDeadlock})
			c.Commit(proposal)
			return true
		}
	}
	return false
}
