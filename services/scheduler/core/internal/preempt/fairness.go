package preempt

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Fairness is the rule of ordinary plans: who may take from whom.
//
// The ways from the claimant and from a victim up the tree of accounts meet at a
// queue, at their leaf or at their user, and that picks the rule. Every rule
// reads standing, so it sees earlier plans and the victims chosen so far, and
// applies before each victim.
type Fairness struct{}

// Permits implements Rule.
func (Fairness) Permits(c *Claim, from *state.Unit, kinds vec.Kinds, size vec.Vec) Verdict {
	switch app := from.Account; {
	case !from.Leaf.Queue.Preemptible:
		return Verdict{}
	case from.Leaf != c.leaf:
		return c.betweenQueues(from.Leaf, kinds)
	case !c.Config.Preemption.WithinQueues:
		return Verdict{}
	case app.Parent != c.user:
		return c.betweenUsers(app, kinds, size)
	case c.outranks(app):
		return Verdict{Reason: model.ReasonPriority}
	case c.levels(app, size):
		return forFairness(model.ReasonFairShare, app.Parent)
	}
	return Verdict{}
}

func forFairness(reason model.Reason, debtor *state.Account) Verdict {
	return Verdict{Reason: reason, ForFairness: true, Debtor: debtor}
}

// betweenQueues takes from a leaf that is above both its guarantee and its entitlement.
func (c *Claim) betweenQueues(from *state.Account, kinds vec.Kinds) Verdict {
	above := from.Exceeds(c.entitlement(from), kinds) != 0
	if c.backing == unguaranteed { // judged on different kinds, two leaves would each take from the other
		above = above && from.Exceeds(c.entitlement(from), c.judged) != 0
	}
	switch {
	case above && c.backing != unguaranteed:
		return Verdict{Reason: model.ReasonGuarantee}
	case !above && !c.reluctantly:
		return Verdict{}
	}
	mine, theirs := state.Fork(c.leaf, from)
	switch {
	case c.reluctantly && aboveGuarantee(theirs, from.Exceeds(from.Guarantee, kinds)):
		return Verdict{Reason: model.ReasonGuarantee, Reluctant: true}
	case !above || c.Config.Preemption.Scope != config.ScopeFairShare:
		return Verdict{}
	case c.entitled && slices.Contains(c.backed, mine): // its parent's guarantee is as firm as its own
		return Verdict{Reason: model.ReasonFairShare}
	case c.entitled && c.Evens(mine, theirs):
		return forFairness(model.ReasonFairShare, theirs)
	}
	return c.turn(model.ReasonFairShare, theirs)
}

func aboveGuarantee(a *state.Account, kinds vec.Kinds) bool {
	return a.Exceeds(a.Guarantee, kinds) != 0
}

// betweenUsers applies the user limit and priority, in the leaf's preemptionOrder.
func (c *Claim) betweenUsers(from *state.Account, kinds vec.Kinds, size vec.Vec) Verdict {
	theirs := from.Parent
	priorityFirst := from.Queue.Settings.PreemptionOrder == config.PriorityFirst
	above := theirs.Exceeds(c.limit(theirs), kinds) != 0
	switch {
	case priorityFirst && from.App.Priority > c.Unit.App.Priority:
		return Verdict{}
	case priorityFirst && c.outranks(from):
		return Verdict{Reason: model.ReasonPriority}
	case c.atMasterLimit && c.sharesMasters(theirs):
		return forFairness(model.ReasonUserLimit, theirs)
	case above && c.staysWithin(c.user, c.limit(c.user)) && c.Evens(c.user, theirs):
		return forFairness(model.ReasonUserLimit, theirs)
	case above && c.outranks(from) && c.keepsLimitWithout(theirs, size, kinds):
		return forFairness(model.ReasonPriority, theirs)
	case c.levels(from, size) && c.withinFloor(c.user, 1) && c.withinFloor(theirs, 0):
		// Within minUserPercent the line goes by application, so preemption does too.
		return forFairness(model.ReasonFairShare, theirs)
	case above:
		return c.turn(model.ReasonUserLimit, theirs)
	}
	return Verdict{}
}

// turn lets a unit that is more than its tenant is due, and has paid for that, follow a tenant that is deep in debt.
func (c *Claim) turn(reason model.Reason, theirs *state.Account) Verdict {
	if !c.paid || !theirs.DeepInDebt() {
		return Verdict{}
	}
	return Verdict{Reason: reason, ForFairness: true, Debtor: theirs, OnlyTurn: true}
}

// outranks reports whether the claimant has the higher priority.
func (c *Claim) outranks(from *state.Account) bool { return c.Unit.App.Priority > from.App.Priority }

// Evens reports whether mine, with the claim, stays below the share that its
// sibling has now. The higher of the two shares then falls, so the sibling
// cannot take the room back by the same rule.
func (c *Claim) Evens(mine, theirs *state.Account) bool {
	return mine.Share(c.Unit.Shape.Total, 1) < theirs.Share(nil, 0)
}

// levels reports whether taking size from an application evens shares under
// order: fair, and leaves it no worse off than the claimant is now. Swapping
// one master for another would level nothing.
func (c *Claim) levels(from *state.Account, size vec.Vec) bool {
	mine := c.Unit.Account
	return from.Queue.Settings.Order == config.OrderFair && c.Unit.App.Priority >= from.App.Priority && !c.atMasterLimit &&
		c.Evens(mine, from) && from.Share(size, -min(len(size), 1)) >= mine.Share(nil, 0)
}

// sharesMasters reports whether another user's masters are above its master limit, and the claimant's stay within its own.
func (c *Claim) sharesMasters(theirs *state.Account) bool {
	later, size := state.View{Later: true}, c.Unit.Shape.Total
	over := false
	for r := range c.Unit.Shape.Kinds.All() {
		over = over || theirs.MasterLedger().Room(r, later) < 0
	}
	return over && (c.user.StayingMasters() == 0 || c.user.MasterLedger().Short(size, later) == 0)
}

func (c *Claim) limit(user *state.Account) vec.Vec { return user.Shares(c.of).Limit }

// keepsLimitWithout reports whether a user stays at or above the limit in the kinds after losing size.
func (c *Claim) keepsLimitWithout(user *state.Account, size vec.Vec, kinds vec.Kinds) bool {
	for r := range kinds.All() {
		if size != nil && user.Standing(r)-size[r] < c.limit(user)[r] {
			return false
		}
	}
	return true
}

// withinFloor reports whether a user, with so many of the claim, holds no more than minUserPercent of what the leaf holds.
func (c *Claim) withinFloor(user *state.Account, claims int) bool {
	percent := user.Queue.Settings.MinUserPercent
	held := make(vec.Vec, len(c.Capacity))
	for r := range held {
		held[r] = c.leaf.Standing(r)
	}
	return percent >= 100 || (percent > 0 && user.Share(c.Unit.Shape.Total, claims)*100 <= c.ShareOf(held)*percent*(1+1e-12))
}
