package preempt

import (
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Pruning by thrift. In a busy pool most claims fail since nearly all that runs is spared.

// onlyForFairness reports whether every kill that the claim could make is subject to thrift.
func (c *Claim) onlyForFairness() bool {
	return c.backing == unguaranteed && len(c.backed) == 0 && len(c.leaf.Priorities) == 1 && c.Config.Preemption.Thrift
}

// allSpared reports whether thrift spares v and every older container of its
// request. Those have run longer, and the oldest is the first to count as lasting.
func (c *Claim) allSpared(v *state.Container, verdict Verdict) bool {
	r := v.Request
	if !verdict.ForFairness || r.Spec.Checkpoint > 0 {
		return false
	}
	oldest := r.Oldest()
	if (oldest != v || verdict.Debtor == nil) && (v.Lasting() || oldest.Lasting()) {
		return false
	}
	g := Group{Lead: v, Cost: leastCost(v), Verdict: verdict}
	return !c.turnIsOver(&g) && (verdict.OnlyTurn || ((oldest == v || r.Unit.Whole()) && c.paidFor(v)) || c.tooCostly(&g))
}

// cheapRoom is the most that a claim for fairness alone could get in a pool.
type cheapRoom struct {
	// asOf is set only by a walk that went to the end.
	asOf state.Moment
	room vec.Vec
	// blockers are what spares the rest.
	blockers Blockers
	// wasted is the work of the searches since the last that found a plan, or walked the pool.
	wasted int
}

// beyondThrift reports whether a claim for fairness alone needs more than is free and cheap together.
// A backlog of such claims then costs one walk in all, which is made once failures have cost as much.
func (s *Search) beyondThrift() bool {
	cheap := &s.cheap
	if s.Exhaustive || (cheap.asOf != s.Moment(s.of) && cheap.wasted < min(s.Units, s.Root.Running)) || !s.onlyForFairness() {
		return false
	}
	if cheap.asOf != s.Moment(s.of) {
		cheap.asOf, cheap.wasted, cheap.room = state.Moment{}, 0, append(cheap.room[:0], s.Capacity...)
		cheap.room.Add(s.Root.Used, -1)
		cheap.room.Add(s.Root.Leaving, 1)
		for i := 0; s.Draining > 0 && i < len(s.NodeList); i++ { // what they run is part of Used, and their room no part of Capacity
			if n := s.NodeList[i]; n.Row.Draining {
				cheap.room.Add(n.Used[:len(cheap.room)], 1)
			}
		}
		s.addCheap(s.Root)
		if cheap.blockers, s.Blockers = s.Blockers, (Blockers{}); !s.cheapIsEnough() {
			cheap.asOf = s.Moment(s.of)
		}
	}
	if s.cheapIsEnough() {
		return false
	}
	s.Blockers = cheap.blockers
	return true
}

func (s *Search) cheapIsEnough() bool { return s.cheap.room.Covers(s.Unit.Shape.Total) }

func (s *Search) addCheap(a *state.Account) {
	if s.Work++; a.IsLeaf() && len(a.Active) == 1 && a.Queue.Settings.Order != config.OrderFair && a.Exceeds(s.entitlement(a), s.Capacity.Kinds()) == 0 {
		return // it owes nothing to another queue, and has no fairness within
	}
	for child := a.FirstHolder(); child != nil && !s.cheapIsEnough(); child = child.NextHolder() {
		s.addCheap(child)
	}
	spared := func(v *state.Container) bool {
		return v == nil || v.Leaving || s.allSpared(v, Verdict{ForFairness: true})
	}
	for _, u := range a.Units {
		for _, r := range u.Requests {
			// A master takes its tasks with it, and a gang its other requests.
			if !spared(r.Newest()) || !spared(u.App.RunningMaster) || len(u.Requests) > 1 {
				s.cheap.room.Add(r.Size, r.Running-r.Leaving)
			}
		}
	}
}
