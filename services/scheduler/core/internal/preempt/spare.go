package preempt

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
)

// Once there is room, the victims that are not needed are put back, and the rest judged again.

// spareNeedless puts back, last chosen first, every group since a mark without which the claim still fits.
func (s *Search) spareNeedless(from mark) {
	if len(s.groups)-from.groups < 2 && s.blocking == nil && len(s.spots)-from.spots == 1 {
		return // it was taken since the one spot lacked it
	}
	spots := make(map[*state.Node][]state.Spot, len(s.spots)-from.spots)
	for _, spot := range s.spots[from.spots:] {
		spots[spot.Node] = append(spots[spot.Node], spot)
	}
	crowds := func(v *state.Container) bool {
		return slices.ContainsFunc(spots[v.Node], func(spot state.Spot) bool {
			for r, amount := range spot.Foot {
				if amount > 0 && v.Node.Room(r, s.view) < 0 {
					return true
				}
			}
			return false
		})
	}
	passed := s.Unit.Obstacle(s.view).At == nil
	for i := len(s.groups) - 1; i >= from.groups; i-- {
		g, before := s.groups[i], s.trial.Mark()
		if g.followsMaster() {
			continue
		}
		for _, v := range g.Victims {
			s.trial.PutBack(v)
		}
		if slices.ContainsFunc(g.Victims, crowds) || (passed && s.Unit.Obstacle(s.view).At != nil) {
			s.trial.Rollback(before)
		} else {
			s.groups = slices.Delete(s.groups, i, i+1)
		}
	}
}

// followsMaster reports whether the group is tasks whose master is a victim too.
func (g *Group) followsMaster() bool {
	master := g.Lead.Request.Unit.App.RunningMaster
	return master != nil && master != g.Lead && master.Taken()
}

// mostMoved bounds the groups of a plan whose spots are chosen again to spare one, which takes their number squared.
const mostMoved = 32

// spareByMoving puts back each group without which the claim fits on other spots:
// a victim that was chosen later may have freed more than it was taken for.
func (s *Search) spareByMoving() {
	elsewhere := func(g Group) bool {
		return slices.ContainsFunc(g.Victims, func(v *state.Container) bool { return v.Node != s.spots[0].Node })
	}
	if len(s.groups) < 2 || len(s.groups) > mostMoved || (s.Unit.Shape.Members == 1 && s.Unit.Shape.Kinds&s.Catalog.Devices == 0 && !slices.ContainsFunc(s.groups, elsewhere)) {
		return
	}
	groups, spots := slices.Clone(s.groups), slices.Clone(s.spots)
	takeOnly := func(groups []Group) {
		s.rollback(mark{})
		s.groups = append(s.groups, groups...)
		for _, g := range groups {
			for _, v := range g.Victims {
				s.Work++
				s.trial.Take(v)
			}
		}
	}
	for i := len(groups) - 1; i >= 0; i-- {
		rest := slices.Delete(slices.Clone(groups), i, i+1)
		if takeOnly(rest); !groups[i].followsMaster() && s.Unit.Obstacle(s.view).At == nil && s.placeParts(false) {
			groups, spots = rest, append(spots[:0], s.spots...)
		}
	}
	s.rollback(mark{})
	s.groups, s.spots = append(s.groups, groups...), append(s.spots, spots...)
}

// stillPermitted judges the final victims afresh, each with only those before it gone.
func (s *Search) stillPermitted() bool {
	if len(s.groups) == 1 && s.trial.Mark() == len(s.groups[0].Victims)+len(s.spots) {
		return true // nothing was put back
	}
	defer func() { s.atMasterLimit = false }()
	s.trial.Rollback(0)
	s.spent = 0
	for i := range s.groups {
		if s.atMasterLimit = s.groups[i].atMasterLimit; !s.admit(&s.groups[i]) {
			return false
		}
	}
	return true
}
