package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// A claimant may be entitled to only some of its kinds: to memory, say, and to
// no more cpu. It can then take from other queues only on nodes where it lacks
// nothing else, and in a full pool those are few. Walking every victim to find
// them would be slow, so the search asks the node index and tries just those.

// shortlist records whether few nodes lack only the kinds.
type shortlist struct {
	kinds vec.Kinds
	few   bool
}

const (
	longestShortlist = 32
	// mostShortlistVisits bounds the nodes looked at, some of which may not suit the claim.
	mostShortlistVisits = 256
)

// shortlist reports whether the nodes on which the claim lacks only the given
// kinds are few. If so they will be tried, and the walk need not find them.
func (s *search) shortlist(kinds vec.Kinds) bool {
	k, p := s.ask, s.pool
	kinds |= ^s.kinds.counted
	if !s.shortlisting || k.shape.kinds&^kinds == 0 {
		return false
	}
	for _, known := range s.shortlists {
		if known.kinds == kinds {
			return known.few
		}
	}
	others := slices.Clone(k.size)
	for r := range (kinds & k.shape.kinds).All() {
		others[r] = 0
	}
	before, visits := len(s.shortlisted), 0
	tooMany := func(n *node) bool {
		if n.short(others, future, k) == 0 && s.suits(n) {
			s.shortlisted = append(s.shortlisted, n)
		}
		return len(s.shortlisted)-before > longestShortlist
	}
	few := !p.opening.search(others, tooMany) && !p.searchNodes(k.selector, others, func(n *node) bool {
		visits++
		return visits > mostShortlistVisits || (n.openingPlace == 0 && tooMany(n))
	})
	if s.work += visits; !few {
		s.shortlisted = s.shortlisted[:before]
	}
	s.shortlists = append(s.shortlists, shortlist{kinds, few})
	return few
}

// eachShortlisted visits the first victim of each shortlisted node, in the order of victims, until visit returns true.
func (s *search) eachShortlisted(limitsShort vec.Kinds, visit func(*container) bool) {
	var firsts []*container
	for _, n := range s.shortlisted {
		if n.visited == s.pool.visit {
			continue
		}
		var first *container
		s.work += len(n.containers)
		for _, v := range n.containers {
			if s.considers(v) && v.ask.isMaster == s.masters && s.leadsTo(v, limitsShort) && (first == nil || s.compareVictims(v, first) < 0) {
				first = v
			}
		}
		if first != nil {
			firsts = append(firsts, first)
		}
	}
	slices.SortFunc(firsts, s.compareVictims)
	for _, v := range firsts {
		if visit(v) {
			return
		}
	}
}
