package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/store"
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

	// surelyShort are kinds that the claim lacks wherever it goes; short are
	// those that it lacks where the search is looking now.
	surelyShort, short vec.Kinds

	units   []unit
	spots   []spot
	missing int // containers without a spot

	// See shortlist.
	shortlisting bool
	shortlists   []shortlist
	shortlisted  []*node

	work int
	// met records what stood in the way, for explanations and for waking up.
	met struct {
		protected  *queue
		youngUntil store.Time
		shielded   bool
	}
}

// Where a node needs several victims, this many such nodes are compared, out of at most so many tried.
const (
	nodesCompared = 4
	nodesTried    = 16
)

func (c *Core) newSearch(k *ask, by policy) *search {
	return &search{Core: c, ask: k, pool: k.account.pool, policy: by, missing: k.shape.members}
}

// run returns the plan that the search finds, if it finds one.
func (s *search) run() (outcome, bool) {
	k := s.ask
	if k.isMaster && s.masterObstacle(k).at != nil {
		return outcome{}, false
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
	blocking := k.maxObstacle(k.shape.total, future).at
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
	for a := k.maxObstacle(k.shape.total, future).at; a != nil; a = a.parent {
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
		if s.pool.mostFree(r) < s.ask.size[r] && !slices.ContainsFunc(s.pool.opening, enough) {
			short |= 1 << r
		}
	}
	return short
}

// relieveLimits takes victims under each max or cap that blocks, on any node.
func (s *search) relieveLimits() bool {
	k := s.ask
	for {
		o := k.maxObstacle(k.shape.total, future)
		if o.at == nil {
			return true
		}
		s.short = s.shortUnderLimits()
		relieved := s.explores(o.at) && s.eachCandidate(o.at, func(v *container) bool {
			if v.ask.shape.kinds&o.short == 0 || !s.take(v) {
				return false
			}
			next := k.maxObstacle(k.shape.total, future)
			o.short = next.short
			return next.at != o.at
		})
		if !relieved {
			return false
		}
	}
}

// occupyOpenRoom gives the claim the room that needs no further victim.
func (s *search) occupyOpenRoom() {
	k, p := s.ask, s.pool
	use := func(n *node) bool {
		if count := n.holds(k, future, s.missing); count > 0 && n.pool == p && n.usable() && k.selector.matches(n) {
			s.occupy(n, count)
		}
		return s.missing == 0
	}
	for _, u := range s.units {
		if slices.ContainsFunc(u.members, func(v *container) bool { return use(v.node) }) {
			return
		}
	}
	p.opening = slices.DeleteFunc(p.opening, func(n *node) bool {
		n.opening = n.opens() && !n.removed
		return !n.opening
	})
	s.work += len(p.opening) / 8
	if !slices.ContainsFunc(p.opening, use) && (!k.shape.full || k.shape.members > 1) {
		p.searchNodes(k.selector, k.size, use)
	}
}

// clearNodes makes spots by taking victims, trying nodes in the order of the
// first victim that each has below top.
func (s *search) clearNodes(top *account, limitsShort vec.Kinds) {
	choice := nodeChoice{search: s, start: s.checkpoint(), limitsShort: limitsShort}
	s.shortlisting = top.parent == nil
	if s.explores(top) && !s.eachCandidate(top, choice.try) {
		s.eachShortlisted(limitsShort, choice.try)
	}
	s.shortlisting, s.shortlists, s.shortlisted = false, nil, nil
	if choice.first != nil {
		s.clearNode(choice.first, limitsShort)
	}
}

// nodeChoice tries nodes for a claim. It takes the first that one victim
// clears, and for a gang every one that can be cleared. Where several victims
// are needed it compares a few nodes, and remembers the best.
type nodeChoice struct {
	*search
	start           checkpoint
	limitsShort     vec.Kinds
	compared, tried int
	// The best node's first victim, the victim there that ranks last, and the work that all would lose.
	first, last *container
	lost        float64
}

// try tries v's node, and reports whether the choice is made.
func (s *nodeChoice) try(v *container) bool {
	k, n := s.ask, v.node
	if n.visited == s.pool.visit || !s.leadsTo(v, s.limitsShort) {
		return false
	}
	n.visited = s.pool.visit
	for s.missing > 0 && s.clearNode(v, s.limitsShort) {
	}
	if k.shape.members > 1 || (s.compared == 0 && len(s.units) <= 1) {
		return s.missing == 0
	}
	if s.tried++; s.missing == 0 {
		s.spareNeedless()
		last, lost := s.cost()
		if s.compared++; s.first == nil || cmp.Or(s.compareOwners(last, s.last), cmp.Compare(lost, s.lost)) < 0 {
			s.first, s.last, s.lost = v, last, lost
		}
		s.rollBack(s.start)
	}
	return s.compared == nodesCompared || s.tried == nodesTried
}

// leadsTo reports whether v may be taken, and holds something that the claim lacks on its node.
func (s *search) leadsTo(v *container, limitsShort vec.Kinds) bool {
	short := v.node.short(s.ask.size, future, s.ask)
	s.short = limitsShort | short
	return v.ask.shape.kinds&short != 0 && s.suits(v.node) && s.permit(&unit{lead: v}) != ""
}

func (s *search) suits(n *node) bool {
	return n.limit.Covers(s.ask.size) && n.usable() && s.ask.selector.matches(n)
}

// cost returns the chosen victim that ranks last, and the work that all would lose.
func (s *search) cost() (last *container, lost float64) {
	for _, u := range s.units {
		if last == nil || s.compareOwners(u.lead, last) > 0 {
			last = u.lead
		}
		for _, v := range u.members {
			lost += float64(s.bulk(v) * float64(s.now-v.row.Started+1))
		}
	}
	return last, lost
}

// bulk returns a container's dominant share of the pool.
func (s *search) bulk(v *container) (share float64) {
	for r, amount := range v.ask.size {
		share = max(share, float64(amount)/float64(max(s.pool.capacity[r], 1)))
	}
	return share
}

// clearNode makes a spot for one container on first's node, or changes nothing.
func (s *search) clearNode(first *container, limitsShort vec.Kinds) bool {
	k, n, start := s.ask, first.node, s.checkpoint()
	s.short = limitsShort | n.short(k.size, future, k)
	relieve := func(candidates ...*container) bool {
		for _, v := range candidates {
			short := n.short(k.size, future, k)
			if short == 0 {
				break
			}
			if v.ask.shape.kinds&short != 0 {
				s.take(v)
			}
		}
		if n.short(k.size, future, k) == 0 {
			s.occupy(n, 1)
			return true
		}
		s.rollBack(start)
		return false
	}
	if relieve(first) {
		return true
	}
	candidates, enough := s.candidatesOn(n)
	if !enough {
		return false
	}
	// A rule applies before each victim, so the order can decide: a small victim
	// may use up an excess that a large one alone would have been allowed to cross.
	bySize := func(a, b *container) int { return cmp.Compare(s.bulk(a), s.bulk(b)) }
	for _, order := range []func(a, b *container) int{
		s.compareUnderLimit,
		func(a, b *container) int { return bySize(b, a) },
		bySize,
	} {
		slices.SortStableFunc(candidates, order)
		if relieve(candidates...) {
			return true
		}
	}
	return false
}

// candidatesOn returns the containers on n that might be taken, and whether they would be enough.
func (s *search) candidatesOn(n *node) (candidates []*container, enough bool) {
	k, gain := s.ask, make(vec.Vec, len(n.used))
	var last *ask
	permitted := false
	s.work += len(n.containers)
	for _, v := range n.containers {
		if !s.considers(v) {
			continue
		}
		if v.ask != last {
			last, permitted = v.ask, s.permit(&unit{lead: v}) != ""
		}
		if permitted {
			candidates = append(candidates, v)
			gain.Add(v.ask.size, 1)
		}
	}
	for r := range k.shape.kinds.All() {
		if !s.masters && n.room(r, future, k)+gain[r] < k.size[r] {
			return nil, false
		}
	}
	return candidates, true
}

// compareUnderLimit is the order of victims, except that those who also
// relieve the limit that blocks come first.
func (s *search) compareUnderLimit(a, b *container) int {
	if at := s.ask.maxObstacle(s.ask.shape.total, future).at; at != nil && a.ask.isMaster == b.ask.isMaster {
		if first, second := a.ask.account.within(at), b.ask.account.within(at); first != second {
			return lastIf(second)
		}
	}
	return s.compareVictims(a, b)
}

// overruleHolds lets the claim use the room of each hold whose container it
// could preempt as soon as that started. It returns the function that undoes this.
func (s *search) overruleHolds() (undo func()) {
	k := s.ask
	var overruled []*hold
	for _, h := range s.pool.holds {
		if h.ask.app == k.app || s.shortBesideHold(h) == 0 {
			continue
		}
		holder := outcome{ask: h.ask}
		holder.apply(1)
		s.short = s.shortBesideHold(h)
		_, ordinary := s.policy.(fairness)
		if !ordinary || s.policy.permits(s, h.ask.account, s.judged(s.short), h.ask.shape.total) != "" {
			overruled = append(overruled, h)
		}
		holder.apply(-1)
	}
	mark := func(value bool) {
		for _, h := range overruled {
			h.overruled = value
		}
	}
	mark(true)
	return func() { mark(false) }
}

// shortBesideHold returns the kinds that the claim lacks where a hold keeps them.
func (s *search) shortBesideHold(h *hold) (short vec.Kinds) {
	k := s.ask
	for _, sp := range h.spots {
		short |= sp.node.short(k.size, future, k)
	}
	for _, a := range h.accounts {
		if k.account.within(a) {
			short |= a.short(k.shape.total, future, k)
		}
	}
	return short & h.ask.shape.kinds
}
