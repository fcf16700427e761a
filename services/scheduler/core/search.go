package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// search looks for victims whose room would let one container, or one gang, of
// an ask pass every check. It changes nothing.
type search struct {
	*Core
	ask    *ask
	pool   *pool
	policy policy
	// masters is set once tasks alone have proved not to be enough.
	masters bool
	// overruled is set if it may use the room of some hold.
	overruled bool

	// surelyShort are kinds that the claim lacks wherever it goes; short are
	// those that it lacks where the search is looking now.
	surelyShort, short vec.Kinds

	units   []unit
	spots   []spot
	missing int // containers without a spot

	// refused has the shortages for whose sake an ask may not be taken from, while so many units are chosen.
	refused struct {
		ask    *ask
		units  int
		shorts []vec.Kinds
	}
	// See shortlist.
	shortlisting bool
	shortlists   []shortlist
	shortlisted  []*node

	work int
	// met records what stood in the way, for explanations and for waking up.
	met struct {
		protected             *queue
		youngUntil, turnUntil model.Time
		shielded, favoured    bool
	}
}

func (c *Core) newSearch(k *ask, by policy) *search {
	return &search{Core: c, ask: k, pool: k.account.pool, policy: by, missing: k.shape.members}
}

// run returns the plan that the search finds, if it finds one.
func (s *search) run() (outcome, bool) {
	k := s.ask
	if _, forDeadlock := s.policy.(deadlock); !forDeadlock && s.masterObstacle(k, present).at != nil {
		return outcome{}, false // no master that has work to do is killed for another
	}
	s.rankHolders(s.pool)
	if leaf := k.account.leaf(); len(leaf.children) > 1 {
		s.work += s.freshenUserLimits(leaf)
	}
	defer s.overruleHolds()()
	for _, s.masters = range []bool{false, true} {
		if s.masters && s.pool.root.masterCount == 0 {
			break
		}
		if s.makeRoom() {
			if s.spareNeedless(); s.stillPermitted() {
				return s.conclude(), true
			}
		}
		s.rollBack(checkpoint{})
	}
	return outcome{}, false
}

// makeRoom chooses victims until the claim fits under its limits and on nodes.
func (s *search) makeRoom() bool {
	k := s.ask
	// Room that is free, or on its way, counts before any victim does.
	blocking := k.maxObstacle(future).at
	limitsShort := s.shortUnderLimits()
	s.surelyShort = limitsShort
	if !s.relieveLimits() {
		return false
	}
	if s.occupyOpenRoom(); s.missing == 0 {
		return true
	}
	s.rollBack(checkpoint{})
	s.occupyOpenRoom()
	s.surelyShort |= s.shortEverywhere()
	s.pool.visit++
	// A victim under the limit that blocks serves twice, so its node is tried first.
	if blocking != nil {
		s.clearNodes(blocking, limitsShort)
	}
	if s.missing > 0 {
		s.clearNodes(s.pool.root, limitsShort)
	}
	s.surelyShort = limitsShort
	return s.missing == 0 && s.relieveLimits()
}

func (s *search) shortUnderLimits() (short vec.Kinds) {
	k := s.ask
	for a := k.maxObstacle(future).at; a != nil; a = a.parent {
		if a.limited {
			short |= a.short(k.shape.total, future, k)
		}
	}
	return short
}

// shortEverywhere returns the kinds of which no node has, or will have, enough for one container.
func (s *search) shortEverywhere() (short vec.Kinds) {
	for r := range s.ask.shape.kinds.All() {
		enough := func(n *node) bool { return n.room(r, future, s.ask) >= s.ask.size[r] }
		only := s.pool.room
		clear(only)
		only[r] = s.ask.size[r]
		if s.pool.mostFree(r) < s.ask.size[r] && !s.pool.opening.search(only, enough) {
			short |= 1 << r
		}
	}
	return short
}

func (s *search) limitInWay() obstacle { return s.obstacleAt(s.ask, future) }

// relieveLimits takes victims under each limit that blocks, on any node.
func (s *search) relieveLimits() bool {
	for {
		o := s.limitInWay()
		if o.at == nil {
			return true
		}
		s.short = s.shortUnderLimits()
		relieved := s.explores(o.at) && s.eachCandidate(o.at, func(v *container) bool {
			// Any master counts against the one master and one task that a cap always leaves.
			helps := v.ask.shape.kinds&o.short != 0 || (v.ask.isMaster && o.cause == CauseUserLimit)
			if !helps || !s.take(v) {
				return false
			}
			next := s.limitInWay()
			o.short = next.short
			return next.at != o.at || next.cause != o.cause
		})
		if !relieved {
			return false
		}
	}
}

// occupyOpenRoom gives the claim the room that needs no further victim.
func (s *search) occupyOpenRoom() {
	k, p := s.ask, s.pool
	if s.occupyVacated(s.units); s.missing == 0 {
		return
	}
	s.work += len(p.opening.nodes) / 8
	if !p.opening.search(k.size, s.use) && (!k.shape.full || k.shape.members > 1) {
		p.searchNodes(k.selector, k.size, s.use)
	}
}

// occupyVacated gives the claim the room that the units would free, on any node.
func (s *search) occupyVacated(units []unit) {
	for _, u := range units {
		for _, v := range u.members {
			s.use(v.node)
		}
	}
}

// use puts as much of the claim on n as fits, and reports whether none is left over.
func (s *search) use(n *node) bool {
	if n.short(s.ask.size, future, s.ask) == 0 && n.pool == s.pool && s.suits(n) {
		s.occupy(n, n.holds(s.ask, future, s.missing))
	}
	return s.missing == 0
}
