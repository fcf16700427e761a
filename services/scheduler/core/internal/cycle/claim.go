package cycle

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/preempt"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// claim makes plans for the units that have waited the delay, in the order of
// the line, and reports whether it has been through all. It stops for placement
// as soon as that may have something to do.
func (c *Cycle) claim() (done bool) {
	if (c.nextClaim() != nil || (c.Lined > 0 && c.Now >= c.reorderAt)) && !c.reckon(false) {
		c.ResumeBy(c.reckonAt)
		return false
	}
	var unobserved []*state.Unit
	defer func() { c.observe(unobserved) }()
	for ; c.budget > 0; c.budget-- {
		u := c.nextClaim()
		if u == nil {
			return true
		}
		if c.Config.Preemption.ObserveOnly && preempt.Barred(c.Pool) == "" && !u.Observed {
			unobserved = append(unobserved, u)
		}
		if !c.plan(u) && !c.breakDeadlock(u) {
			c.spend(4 * u.Account.Depth)
			c.giveUp(u)
		}
	}
	return false
}

func (c *Cycle) nextClaim() *state.Unit {
	if c.DueUnits == 0 {
		return nil
	}
	return c.Next(state.Claiming, true)
}

// A review gives up on a user after sizesPerUser sizes have got no plan, and on a size in a
// leaf after usersPerSize users have got none although they hold nothing. It looks
// among appsPerSize of a user's applications for one that is short enough to use kept room.
const (
	appsPerSize  = 16
	sizesPerUser = 128
	usersPerSize = 32
)

// failure counts failed claims at a user, or of a shape at a user or a leaf.
type failure struct {
	at    *state.Account
	shape *state.Shape
}

// alike returns the account whose units of u's shape get no plan if u gets none. That is usually its user, since u is the first of them.
func (c *Cycle) alike(u *state.Unit) *state.Account {
	ownCase := u.App.Inherits() || c.Config.Preemption.ObserveOnly || (u.App.Master != nil && (!u.Master || u.App.TasksFitNowhere()))
	shorterMayDo := c.review.failures[failure{u.Account.Parent, u.Shape}] < appsPerSize && u.TooLongToBackfill()
	if ownCase || shorterMayDo || (u.Leaf.Queue.Settings.Order == config.OrderFair && len(u.Leaf.Priorities) > 1) {
		return u.Account
	}
	return u.Account.Parent
}

// giveUp keeps claims away from u, which got no plan, and from what would get none either.
func (c *Cycle) giveUp(u *state.Unit) {
	user, leaf := u.Account.Parent, u.Leaf
	usersAlike := len(leaf.Priorities) <= 1 && len(leaf.Queue.Settings.UserWeights) == 0
	switch {
	case c.alike(u) != user:
		c.failed(failure{user, u.Shape})
		u.Account.Shut(u, state.Claiming)
	case c.failed(failure{at: user}) >= sizesPerUser:
		user.ShutAll(state.Claiming)
	case usersAlike && user.Share(nil, 0) == 0 && u.Obstacle(state.View{Later: true}).At != user && c.failed(failure{leaf, u.Shape}) >= usersPerSize:
		leaf.Shut(u, state.Claiming)
	default:
		user.Shut(u, state.Claiming)
	}
}

func (c *Cycle) failed(f failure) (times int) {
	c.review.failures[f]++
	return c.review.failures[f]
}

func (c *Cycle) ordinaryPlans() bool {
	return preempt.Barred(c.Pool) == "" && !c.Config.Preemption.ObserveOnly
}

// plan makes an ordinary plan for the unit's next start, and reports whether there was one.
func (c *Cycle) plan(u *state.Unit) bool {
	if c.Figures[state.Deciding].Outgrown {
		c.reckon(false)
	}
	if !c.fresh && c.Has(state.DemandChanged) && c.Now < c.reckonAt {
		return false
	}
	if u.App.Inherits() { // an earlier leader has chosen its victims
		if proposal, found := c.find(u, preempt.Nobody{}); found {
			proposal.ByOperator = u.App.InheritsFromOperator()
			c.Commit(proposal)
			return true
		}
	}
	if !c.ordinaryPlans() || behindNewcomer(u) || (u.Master && u.App.TasksFitNowhere()) {
		return false
	}
	kin := failure{c.alike(u), u.Shape}
	if c.Reviewing && c.review.unplanned[kin] == c.Moment(state.Deciding) {
		return false
	}
	proposal, found := c.find(u, preempt.Fairness{})
	// Room that others are vacating is reserved only for those entitled to it. The rest goes by the line.
	if !found || (len(proposal.Victims) == 0 && u.Planned == 0 && !c.search.Entitled()) {
		if c.review.heads > 0 {
			c.review.unplanned[kin] = c.Moment(state.Deciding)
		}
		return false
	}
	c.Commit(proposal)
	return true
}

// find runs a search, and if that fails, notes when it is worth another.
func (c *Cycle) find(u *state.Unit, rule preempt.Rule) (state.Proposal, bool) {
	proposal, found := c.search.Find(u, rule, state.Deciding)
	if found {
		c.budget -= c.search.Work / workPerDecision
		return proposal, true
	}
	c.spend(c.search.Work)
	if at := c.search.Blockers.Next(); at != 0 {
		c.ReconsiderBy(at)
	}
	if c.search.Shielded {
		c.shieldedAt = c.Inputs
	}
	return proposal, false
}

// behindNewcomer reports whether the front of the line in u's leaf has yet to
// wait out its delay. It would take from u whatever u won meanwhile.
func behindNewcomer(u *state.Unit) bool {
	front := u.Leaf.Front()
	return front.App.ID > u.App.ID && !slices.ContainsFunc(front.Account.Units, func(other *state.Unit) bool { return other.EverDue })
}

// mostObserved bounds the plans that are reported for one unit.
const mostObserved = 10_000

// observe reports the plans that the units would get, once each time that they wait. Each plan counts on those before it.
func (c *Cycle) observe(units []*state.Unit) {
	var earlier state.Trial
	defer earlier.Rollback(0)
	for _, u := range units {
		for range min(u.Lined, mostObserved) {
			proposal, found := c.find(u, preempt.Fairness{})
			if !found {
				break
			}
			for _, row := range c.WarnedRows(proposal, c.NextPlanID()) {
				c.Emit(model.Event{Type: model.EventObserve, Container: row})
			}
			earlier.Commit(proposal)
			u.NoteObserved()
		}
	}
}
