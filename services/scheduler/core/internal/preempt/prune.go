package preempt

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// pruner is a Rule that can tell where it would permit nothing, so that a search
// need not look there. It only saves time: a search finds the same without it.
type pruner interface {
	// explores reports whether anything at or below an account might be permitted.
	explores(s *Search, a *state.Account) bool
	// givesUp reports whether nothing is permitted from an account or from any
	// later sibling, the claimant's own aside. Each has a lower share, or a higher priority, than the one before.
	givesUp(s *Search, a *state.Account) bool
}

func (Fairness) explores(s *Search, a *state.Account) bool {
	switch {
	case a == s.leaf:
		return s.Config.Preemption.WithinQueues && a.Queue.Preemptible
	case a.Level != state.QueueLevel || s.leaf.Within(a):
		return true
	case s.backing == whollyGuaranteed && s.reluctantly:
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

func (c *Claim) mayTakeFromQueues() bool {
	return c.backing != unguaranteed || (c.Config.Preemption.Scope == config.ScopeFairShare && (c.entitled || c.paid))
}

// goesByUserLimit reports whether only the user limit can justify taking from another user.
func (c *Claim) goesByUserLimit() bool {
	for priority := range c.leaf.Priorities {
		if priority < c.Unit.App.Priority {
			return false
		}
	}
	settings := c.leaf.Queue.Settings
	return !c.paid && !c.atMasterLimit && (settings.Order != config.OrderFair || settings.MinUserPercent == 0)
}

func (Deadlock) explores(s *Search, _ *state.Account) bool { return s.masters }
func (Deadlock) givesUp(*Search, *state.Account) bool      { return false }

func (Nobody) explores(*Search, *state.Account) bool { return false }
func (Nobody) givesUp(*Search, *state.Account) bool  { return true }

// allTooCostly reports whether thrift spares v and every older container of its
// request. Those cost more, and the oldest is the first to count as lasting.
func (c *Claim) allTooCostly(v *state.Container, verdict Verdict) bool {
	r := v.Request
	if !verdict.ForFairness || r.Spec.Checkpoint > 0 || v.Lasting() || r.Oldest().Lasting() {
		return false
	}
	return verdict.OnlyTurn || c.tooCostly(&Group{Lead: v, Cost: leastCost(v)})
}

// thriftLeaves is how much a pool holds that thrift does not spare, as of one failed search.
type thriftLeaves struct {
	pool     *state.Pool
	at       model.Time
	postings uint64
	// room is worked out once failed searches have wasted more than that takes.
	room   vec.Vec
	wasted int
	// hopeless counts, for each shape, the long searches for fairness that have failed.
	hopeless map[*state.Shape]int
}

func (s *Search) knowsThriftLeaves() bool {
	known := &s.thriftLeaves
	return known.pool == s.Pool && known.at == s.Now && known.postings == s.Postings
}

func (s *Search) noteFailure() {
	if !s.knowsThriftLeaves() {
		s.thriftLeaves = thriftLeaves{pool: s.Pool, at: s.Now, postings: s.Postings}
	}
	known := &s.thriftLeaves
	if known.wasted += s.Work; s.Work > victimsTried && s.entitled && s.glances() {
		if known.hopeless == nil {
			known.hopeless = map[*state.Shape]int{}
		}
		known.hopeless[s.Unit.Shape]++
	}
}

// failedForOthers reports whether a bounded search would only go through the same victims as several that have just failed.
func (s *Search) failedForOthers() bool {
	const enough = 8
	return s.knowsThriftLeaves() && s.thriftLeaves.hopeless[s.Unit.Shape] >= enough && s.glances()
}

// beyondThrift reports whether a claim that can only be for fairness needs more
// than is free and cheap together. A backlog of such claims then costs one walk in all.
func (s *Search) beyondThrift() bool {
	known := &s.thriftLeaves
	if s.Exhaustive || !s.knowsThriftLeaves() || known.wasted < min(s.Units, s.Root.Running) || !s.onlyForFairness() {
		return false
	}
	if known.room == nil {
		known.room = slices.Clone(s.Capacity)
		known.room.Add(s.Root.Used, -1)
		known.room.Add(s.Root.Leaving, 1)
		for _, n := range s.NodeList { // what they run is part of Used, and their room no part of Capacity
			if n.Row.Draining {
				known.room.Add(n.Used[:len(known.room)], 1)
			}
		}
		s.addCheap(s.Root, known.room)
	}
	return !known.room.Covers(s.Unit.Shape.Total)
}

func (s *Search) onlyForFairness() bool {
	for a := s.leaf; a.Parent != nil; a = a.Parent {
		if s.backingOf(a) != unguaranteed {
			return false
		}
	}
	return len(s.leaf.Priorities) == 1 && s.Config.Preemption.Thrift
}

func (s *Search) addCheap(a *state.Account, room vec.Vec) {
	for child := a.FirstHolder(); child != nil; child = child.NextHolder() {
		s.addCheap(child, room)
	}
	s.Work++
	for _, u := range a.Units {
		for _, r := range u.Requests {
			if v := r.Newest(); v != nil && !s.allTooCostly(v, Verdict{ForFairness: true}) {
				room.Add(r.Size, r.Running-r.Leaving)
			}
		}
	}
}
