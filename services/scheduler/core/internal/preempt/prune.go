package preempt

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
)

// pruner can tell where a Rule would let nothing be taken, so that a search
// need not look there. It only saves time: a search finds the same without it.
type pruner interface {
	// explores reports whether anything at or below an account might be permitted.
	explores(s *Search, a *state.Account) bool
	// givesUp reports whether nothing is permitted from an account or from any
	// later sibling, the claimant's own aside. Each has a lower share, or a higher priority, than the one before.
	givesUp(s *Search, a *state.Account) bool
	// sparesAll reports whether v, which it permits, and all older containers of its request are protected.
	sparesAll(s *Search, v *state.Container, verdict Verdict) bool
}

func (Fairness) explores(s *Search, a *state.Account) bool {
	switch {
	case a == s.leaf:
		return s.Config.Preemption.WithinQueues && a.Queue.Preemptible
	case a.Level != state.QueueLevel || s.leaf.Within(a):
		return true
	case a.IsLeaf():
		return a.Queue.Preemptible && s.betweenQueues(a, s.counted(s.Unit.Shape.Kinds)).Reason != ""
	case s.reluctantly:
		_, theirs := state.Fork(s.leaf, a)
		return aboveGuarantee(theirs, s.Unit.Shape.Kinds)
	}
	return s.mayTakeFromQueues() && a.Shares(s.of).Above&s.Unit.Shape.Kinds != 0
}

func (Fairness) givesUp(s *Search, a *state.Account) bool {
	switch {
	case a.Level == state.QueueLevel:
		return !s.mayTakeFromQueues() || (a.Parent.Shares(s.of).Above&s.Unit.Shape.Kinds == 0 && !s.reluctantly)
	case a.Queue != s.leaf.Queue:
		return false
	case a.Level == state.UserLevel:
		return s.goesByUserLimit() && (!s.staysWithin(s.user, s.limit(s.user)) || s.user.Share(s.Unit.Shape.Total, 1) >= a.HeldShare())
	case a.Parent == s.user && a.Queue.Settings.Order != config.OrderFair:
		return !s.outranks(a)
	}
	return false
}

func (Fairness) sparesAll(s *Search, v *state.Container, verdict Verdict) bool {
	return (s.covered(v.Request) && s.heedsCover()) || s.allSpared(v, verdict)
}

func (c *Claim) mayTakeFromQueues() bool {
	return c.backing != unguaranteed || (c.Config.Preemption.Scope == config.ScopeFairShare && (c.entitled || c.paid))
}

// goesByUserLimit reports whether only the user limit can justify taking from another user.
func (c *Claim) goesByUserLimit() bool {
	if priorities := c.leaf.Priorities; len(priorities) > 1 {
		for priority := range priorities {
			if priority < c.Unit.App.Priority {
				return false
			}
		}
	}
	settings := c.leaf.Queue.Settings
	return !c.paid && !c.atMasterLimit && (settings.Order != config.OrderFair || settings.MinUserPercent == 0)
}

func (Deadlock) explores(s *Search, _ *state.Account) bool         { return s.masters }
func (Deadlock) givesUp(*Search, *state.Account) bool              { return false }
func (Deadlock) sparesAll(*Search, *state.Container, Verdict) bool { return false }

func (Nobody) explores(*Search, *state.Account) bool             { return false }
func (Nobody) givesUp(*Search, *state.Account) bool              { return false }
func (Nobody) sparesAll(*Search, *state.Container, Verdict) bool { return false }

// prunesNothing serves an exhaustive search, and a rule that is no pruner.
type prunesNothing struct{}

func (prunesNothing) explores(*Search, *state.Account) bool             { return true }
func (prunesNothing) givesUp(*Search, *state.Account) bool              { return false }
func (prunesNothing) sparesAll(*Search, *state.Container, Verdict) bool { return false }

func (s *Search) prunerOf(rule Rule) pruner {
	if own, prunes := rule.(pruner); prunes && !s.Exhaustive {
		return own
	}
	return prunesNothing{}
}

// noNodeToClear looks at each node, where few containers run and a claim may take from many.
// One that is protected often rules its node out, which is quicker than a walk of all.
func (s *Search) noNodeToClear() bool {
	const few = 256
	if s.Exhaustive || s.inLargePool() || s.Root.Running > few || !s.Entitled() || !s.pruner.explores(s, s.Root) {
		return false
	}
	return !slices.ContainsFunc(s.NodeList, func(n *state.Node) bool { return s.suits(n) && s.mayClear(n) })
}

// pastPaid returns v, or an older container of its request if those before it have paid for their starts.
// The newest often have, and would each be priced and turned down. They count for as much work all the same.
func (s *Search) pastPaid(v *state.Container, verdict Verdict) *state.Container {
	const most = 64
	for i := 0; i < most && verdict.ForFairness && !s.Exhaustive && v.Older != nil && s.paidFor(v) && !v.Lasting(); i++ {
		v, s.Work = v.Older, s.Work+2
	}
	return v
}
