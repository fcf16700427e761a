package state

import (
	"iter"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// What a pool could hold if it were empty.

// Fits reports whether the pool's nodes could hold the shape if they were empty.
func (s *Shape) Fits() bool {
	s.survey()
	return s.fits
}

func (s *Shape) survey() {
	p := s.pool
	if s.surveyedAt == p.types.Version {
		return
	}
	s.surveyedAt, s.places, s.placesAreAllSeen = p.types.Version, 0, false
	s.fits, s.roomy = !s.unknown && !s.stillUnheld() && p.Capacity.Covers(s.Total), s.Within == ""
	for i := 0; i < len(s.Parts) && s.fits; i++ {
		// It is roomy if it could do without as many nodes as a master and the other parts might take.
		part, places, mostOnOne := &s.Parts[i], 0, 0
		roomy := func() bool { return places-mostOnOne*(1+s.Members-part.Count) >= part.Count }
		for t, each := range p.typesFor(part) {
			if places, mostOnOne = places+each*t.Nodes, max(mostOnOne, each); roomy() {
				break
			}
		}
		if s.fits, s.roomy = places >= part.Count, s.roomy && roomy(); places == 0 {
			s.unheld, s.unheldAt = part, p.types.Added
		}
	}
	s.fits = s.fits && (s.roomy || s.fitsEmpty(nil, nil))
}

// stillUnheld spares a shape that fits no type a look at them all, when nodes arrive one by one.
func (s *Shape) stillUnheld() bool {
	p := s.pool
	if added := p.types.Added - s.unheldAt; s.unheld != nil && (added > 1 || (added == 1 && p.types.Newest.Places(s.unheld.Selector, s.unheld.Size) > 0)) {
		s.unheld = nil
	}
	s.unheldAt = p.types.Added
	return s.unheld != nil
}

// fitsEmpty reports whether the empty pool could hold the shape, if one node of a type has only so much room.
func (s *Shape) fitsEmpty(taken *nodetype.Type, rest vec.Vec) bool {
	if s.Within == "" {
		return nodetype.Hold(s.pool.types.All, s.Parts, taken, rest)
	}
	domains := map[string][]*nodetype.Type{}
	for _, t := range s.pool.types.All {
		if value, labelled := t.Labels[s.Within]; labelled {
			domains[value] = append(domains[value], t)
		}
	}
	for _, types := range domains {
		if nodetype.Hold(types, s.Parts, taken, rest) {
			return true
		}
	}
	return false
}

// typesFor lists the types of node that could hold a member of the part, with how many each node could.
func (p *Pool) typesFor(part *Part) iter.Seq2[*nodetype.Type, int] {
	return func(yield func(*nodetype.Type, int) bool) {
		for _, t := range p.types.All {
			if each := t.Places(part.Selector, part.Size); each > 0 && !yield(t, each) {
				return
			}
		}
	}
}

// Places returns how many members of the shape's first part the empty pool could hold, up to most.
func (s *Shape) Places(most int) int {
	if s.survey(); s.places < most && !s.placesAreAllSeen && !s.unknown {
		s.places, s.placesAreAllSeen = 0, true
		for t, each := range s.pool.typesFor(&s.Parts[0]) {
			if s.places += each * t.Nodes; s.places >= most {
				s.placesAreAllSeen = false
				break
			}
		}
	}
	return min(s.places, most)
}
