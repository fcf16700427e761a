package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Who may take from whom. The ways from the claimant and from a victim up the
// tree of accounts meet at a queue, at their leaf or at their user, and that
// picks the rule. Every rule reads standing, so it sees earlier plans and the
// victims chosen so far, and applies before each victim.

// policy decides which applications a search may take from.
type policy interface {
	// permits returns the rule that lets the search take size from an
	// application, for the sake of the given kinds, or "".
	permits(s *search, from *account, kinds vec.Kinds, size vec.Vec) model.Reason
	// explores reports whether anything at or below an account might be permitted.
	explores(s *search, a *account) bool
	// givesUp reports whether nothing is permitted from an account or from any later sibling.
	givesUp(s *search, a *account) bool
}

// everywhere is part of the policies that can rule nothing out in advance.
type everywhere struct{}

func (everywhere) explores(*search, *account) bool { return true }
func (everywhere) givesUp(*search, *account) bool  { return false }

// fairness is the policy of ordinary plans.
type fairness struct{}

func (fairness) permits(s *search, from *account, kinds vec.Kinds, size vec.Vec) model.Reason {
	switch mine := s.ask.account; {
	case !from.queue.preemptible:
		s.met.protected = from.queue
		return ""
	case from.leaf() != mine.leaf():
		return s.betweenQueues(from.leaf(), kinds)
	case !s.cfg.Preemption.WithinQueues:
		return ""
	case from.parent != mine.parent:
		return s.betweenUsers(from, kinds, size)
	case s.outranks(from):
		return model.ReasonPriority
	case s.levels(from, size):
		return model.ReasonFairShare
	}
	return ""
}

func (fairness) explores(s *search, a *account) bool {
	mine := s.ask.account
	switch {
	case a == mine.leaf():
		return s.cfg.Preemption.WithinQueues && a.queue.preemptible
	case a.level == queueLevel && mine.within(a):
		return true
	case a.level == queueLevel:
		kinds := s.claimable(a) & a.above
		return kinds != 0 && (!a.isLeaf() || a.aboveEntitlement(kinds) != 0)
	case a.queue != mine.queue || a == mine.parent:
		return true
	case a.level == userLevel:
		first := a.holders.First() // the easiest of its applications to take from
		return first != nil && (a.parent.levelsMixedPriorities() || s.hopesFor(first.Value))
	}
	return a != mine && s.hopesFor(a)
}

// givesUp relies on the order of holders: each has a lower share, or a higher priority, than the one before.
func (fairness) givesUp(s *search, a *account) bool {
	mine := s.ask.account
	switch {
	case a.level == queueLevel:
		return s.claimable(a)&a.parent.above == 0
	case a.queue != mine.queue:
		return false
	case a.level == userLevel:
		user := mine.parent
		return s.goesByUserShare() && (!s.mayLackOnly(s.staysWithin(user, user.entitlement)) || !s.evens(user, a))
	}
	return !s.hopesFor(a) && (!s.outranks(a) || !a.leaf().levelsMixedPriorities())
}

// levelsMixedPriorities reports whether a leaf levels applications across users,
// and has several priorities. Shares then decide, though the orders go by priority first.
func (a *account) levelsMixedPriorities() bool {
	return a.queue.settings.Order == config.OrderFair && a.queue.settings.MinUserPercent > 0 && len(a.priorities) > 1
}

// goesByUserShare reports whether only the user limit can justify taking from another user.
func (s *search) goesByUserShare() bool {
	leaf := s.ask.account.leaf()
	for priority := range leaf.priorities {
		if priority < s.ask.app.priority {
			return false
		}
	}
	return leaf.queue.settings.Order != config.OrderFair || leaf.queue.settings.MinUserPercent == 0
}

// mayLackOnly reports whether there may be a place where the claim lacks nothing but some of the kinds.
func (s *search) mayLackOnly(kinds vec.Kinds) bool {
	return kinds != 0 && s.surelyShort&s.kinds.counted&^kinds == 0 && !s.shortlist(kinds)
}

// hopesFor reports whether some one short kind would let the search take from an application in its own leaf.
func (s *search) hopesFor(from *account) bool {
	short := s.short
	defer func() { s.short = short }()
	for r := range s.judged(s.ask.shape.kinds).All() {
		if s.short = s.surelyShort | 1<<r; (fairness{}).permits(s, from, 1<<r, nil) != "" {
			return true
		}
	}
	return false
}

// claimable returns the kinds for whose sake the walk might take from below another queue.
func (s *search) claimable(branch *account) vec.Kinds {
	leaf := s.ask.account.leaf()
	kinds := s.entitled()
	if kinds&branch.parent.above == 0 {
		return 0
	}
	mine, theirs := fork(leaf, branch)
	if s.cfg.Preemption.Scope != config.ScopeFairShare {
		kinds &= s.guaranteed(leaf)
	} else if !s.evens(mine, theirs) {
		kinds &= s.guaranteed(leaf) | s.guaranteed(mine)
	}
	if kinds&branch.parent.above == 0 || !s.mayLackOnly(kinds) {
		return 0
	}
	return kinds
}

// betweenQueues lets a leaf that stays within its entitlement take from one
// that is above both its entitlement and its guarantee.
func (s *search) betweenQueues(from *account, kinds vec.Kinds) model.Reason {
	leaf := s.ask.account.leaf()
	if from.aboveEntitlement(kinds) == 0 || !s.covered(s.entitled()) {
		return ""
	}
	if s.covered(s.guaranteed(leaf)) {
		return model.ReasonGuarantee
	}
	mine, theirs := fork(leaf, from)
	if s.cfg.Preemption.Scope == config.ScopeFairShare && (s.covered(s.guaranteed(mine)) || s.evens(mine, theirs)) {
		return model.ReasonFairShare
	}
	return ""
}

// betweenUsers applies the user limit and priority, in the leaf's preemptionOrder.
func (s *search) betweenUsers(from *account, kinds vec.Kinds, size vec.Vec) model.Reason {
	mine, theirs := s.ask.account.parent, from.parent
	priorityFirst := from.queue.settings.PreemptionOrder == config.PriorityFirst
	if priorityFirst && from.app.priority > s.ask.app.priority {
		return ""
	}
	above := theirs.aboveEntitlement(kinds)
	switch {
	case priorityFirst && s.outranks(from):
		return model.ReasonPriority
	case above != 0 && s.covered(s.staysWithin(mine, mine.entitlement)) && s.evens(mine, theirs):
		return model.ReasonUserLimit
	case above != 0 && s.outranks(from) && theirs.keepsLimitWithout(size, kinds):
		return model.ReasonPriority
	case s.levels(from, size) && s.withinFloor(mine, s.ask.shape.total) && s.withinFloor(theirs, nil):
		// Within minUserPercent the line goes by application, so preemption does too.
		return model.ReasonFairShare
	}
	return ""
}

// outranks reports whether the claimant has the higher priority.
func (s *search) outranks(from *account) bool { return s.ask.app.priority > from.app.priority }

// levels reports whether taking size from an application evens shares under
// order: fair, and leaves it no worse off than the claimant is now.
func (s *search) levels(from *account, size vec.Vec) bool {
	mine := s.ask.account
	if from.queue.settings.Order != config.OrderFair || s.ask.app.priority < from.app.priority || !s.evens(mine, from) {
		return false
	}
	loss := make(vec.Vec, len(from.used))
	loss.Add(size, -1)
	return s.share(from, loss) >= s.share(mine, nil)
}

// evens reports whether mine, with the claim, stays below the share that its
// sibling has now. The higher of the two shares then falls, so the sibling
// cannot take the room back by the same rule.
func (s *search) evens(mine, theirs *account) bool {
	return s.share(mine, s.ask.shape.total) < s.share(theirs, nil)
}

// covered reports whether the kinds include all that are short.
func (s *search) covered(kinds vec.Kinds) bool { return s.judged(s.short)&^kinds == 0 }

// entitled returns the kinds in which the claimant's leaf stays within its
// entitlement. It is none if the leaf would pass it in a kind that others are
// waiting for: two queues, each over in one kind, would take from each other for ever.
func (s *search) entitled() vec.Kinds {
	leaf := s.ask.account.leaf()
	within := s.staysWithin(leaf, leaf.entitlement)
	if s.pool.contended&s.ask.shape.kinds&s.kinds.counted&^within != 0 {
		return 0
	}
	return within
}

// guaranteed returns the kinds in which a queue, with the claim, stays within
// its guarantee. A guarantee of some kinds, such as GPUs alone, extends to
// what a container needs in order to use them.
func (s *search) guaranteed(a *account) vec.Kinds {
	within, stated := s.staysWithin(a, a.guarantee), a.guarantee.Kinds()&s.ask.shape.kinds
	if stated != 0 && stated&^within == 0 {
		return s.ask.shape.kinds
	}
	return within
}

// staysWithin returns the claim's kinds in which an account, with the claim, stays within bound.
func (s *search) staysWithin(a *account, bound vec.Vec) (within vec.Kinds) {
	for r := range (s.ask.shape.kinds & s.kinds.counted).All() {
		if a.standing(r)+s.ask.shape.total[r] <= bound[r] {
			within |= 1 << r
		}
	}
	return within
}

// keepsLimitWithout reports whether a user stays at or above the limit in the
// kinds after losing size, which is nil for as little as may be.
func (a *account) keepsLimitWithout(size vec.Vec, kinds vec.Kinds) bool {
	for r := range kinds.All() {
		if size != nil && a.standing(r)-size[r] < a.entitlement[r] {
			return false
		}
	}
	return true
}

// judged returns the kinds that fairness is judged on when short ones are
// lacking. If none of those counts, the claim is judged on those that do.
func (s *search) judged(short vec.Kinds) vec.Kinds {
	for _, kinds := range [...]vec.Kinds{short, s.ask.shape.kinds} {
		if counted := kinds & s.kinds.counted; counted != 0 {
			return counted
		}
	}
	return short
}
