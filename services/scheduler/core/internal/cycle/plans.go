package cycle

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
)

// How plans end: the beneficiary starts in the room that was made, or starts
// sooner elsewhere, or the plan turns out to be impossible. On the way a victim
// may cease to be needed: its neighbours finish, or a later plan takes a large
// victim that frees enough for both.

func (c *Cycle) tendPlans() {
	for l := c.NextTouched(); l != nil; l = c.NextTouched() {
		for r := l.Impossible(); r != nil; r = l.Impossible() {
			r.Cancel()
		}
		// The newest plans have most to spare. Under a limit there may be very many.
		for r := range l.Plans() {
			if !c.spare(r) && !l.IsNode() && !c.startElsewhere(r) {
				break
			}
		}
	}
	clear(c.thinnedAt)
	for r := range c.Ready() {
		c.budget--
		r.Unit.Start(r.Spots, r)
	}
	for _, plans := range c.MayFitSooner() {
		for r := plans.Newest(); r != nil && c.startElsewhere(r); {
			r = plans.Newest()
		}
	}
}

// underWay reports whether it is too late to spare a plan's victims.
func (c *Cycle) underWay(r *state.Reservation) bool { return r.Start <= c.Now && !r.IsNew() }

// spare reprieves, oldest first, the victims of a plan that no plan needs, and reports whether there were any.
func (c *Cycle) spare(r *state.Reservation) (spared bool) {
	// A wide plan is met on each of its nodes.
	if r.Staying == 0 || c.underWay(r) || (len(r.Spots) > 1 && c.thinnedAt[r] == c.Postings) {
		return false
	}
	for _, group := range groups(r) {
		if group[0] != r.Moves && !r.Needed(group, false) {
			r.Spare(group)
			spared = true
		}
	}
	if len(r.Spots) > 1 && !spared {
		c.thinnedAt[r] = c.Postings
	}
	return spared
}

// groups returns the victims that still run, with those that must go together in one group.
func groups(r *state.Reservation) (groups [][]*state.Container) {
	together := map[*state.Unit]int{}
	for _, v := range state.SortedByID(slices.Collect(r.Remaining())) {
		bond := v.Request.Unit
		if master := bond.App.RunningMaster; master != nil && r.HasVictim(master) {
			bond = bond.App.Master
		}
		i, known := together[bond]
		if !known {
			i, groups = len(groups), append(groups, nil)
		}
		if groups[i] = append(groups[i], v); bond.Master || bond.Gang {
			together[bond] = i
		}
	}
	return groups
}

// startElsewhere starts a plan's beneficiary in room that has come free by
// itself, which spares its victims. It reports whether the plan is over.
func (c *Cycle) startElsewhere(r *state.Reservation) bool {
	if r.Killed || (r.Staying > 0 && r.Start <= c.Now) || !r.CanStartElsewhere() {
		return false
	}
	u := r.Unit
	spots := u.Fit(u.View(), 1)
	if spots == nil || r.Needed(slices.Collect(r.Remaining()), true) {
		return false
	}
	spots = slices.Clone(spots)
	r.Cancel()
	if u.Lined > 0 && u.Obstacle(state.View{}).At == nil {
		u.Start(spots, nil)
	}
	return true
}
