package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// How a search picks a node, and the victims on it.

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

// Where a node needs several victims, this many such nodes are compared, out of at most so many tried.
const (
	nodesCompared = 4
	nodesTried    = 16
)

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
	for cleared := true; cleared && s.missing > 0; {
		chosen := len(s.units)
		cleared = s.clearNode(v, s.limitsShort)
		s.occupyVacated(s.units[chosen:])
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
	if v.ask.shape.kinds&short == 0 || !s.suits(v.node) {
		return false
	}
	// The walk meets an ask's containers in a row, and they are all judged alike.
	if r := &s.refused; r.ask != v.ask || r.units != len(s.units) {
		r.ask, r.units, r.shorts = v.ask, len(s.units), r.shorts[:0]
	}
	if slices.Contains(s.refused.shorts, s.short) {
		return false
	}
	permitted := s.permit(&unit{lead: v}) != ""
	if !permitted {
		s.refused.shorts = append(s.refused.shorts, s.short)
	}
	return permitted
}

// suits reports whether the claim could use n. Nobody is killed to put a master where its own tasks must go.
func (s *search) suits(n *node) bool {
	k := s.ask
	return n.limit.Covers(k.size) && n.usable() && k.selector.matches(n) && (!k.isMaster || !k.crowdsOutTasks(n))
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
	if at := s.ask.maxObstacle(future).at; at != nil && a.ask.isMaster == b.ask.isMaster {
		if first, second := a.ask.account.within(at), b.ask.account.within(at); first != second {
			return lastIf(second)
		}
	}
	return s.compareVictims(a, b)
}
