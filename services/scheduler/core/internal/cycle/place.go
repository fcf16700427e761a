package cycle

import "github.com/heddle-sched/heddle/services/scheduler/core/internal/state"

// place starts waiting units in the order of the line, and reports whether it went on until none fitted.
func (c *Cycle) place() (done bool) {
	for ; c.budget > 0; c.budget-- {
		u := c.Next(state.Placing, c.review.heads > 0)
		if u == nil {
			c.review.heads = 0
			return true
		}
		view := u.View()
		if o := u.Obstacle(view); o.At != nil {
			c.blockedAtLimit(u, o)
			continue
		}
		var spots []state.Spot
		if !u.KnownFull() {
			spots = u.Fit(view, c.batch(u, view))
		}
		if spots == nil {
			c.blockedForRoom(u)
			continue
		}
		c.budget -= max(u.Shape.Members, spots[0].Count) - 1
		u.Start(spots, nil)
	}
	return false
}

// Where all that is wanted fits, the order hardly matters, and a unit gets up
// to largestBatch starts at once: one for each placesPerStart that the pool has for it.
const (
	largestBatch   = 32
	placesPerStart = 1024
)

func (c *Cycle) batch(u *state.Unit, view state.View) int {
	if u.Lined == 1 || c.Figures[state.Deciding].Scarce != 0 || (c.Has(state.DemandChanged) && c.Lined > 1) {
		return 1
	}
	return u.Batch(view, u.Shape.Places(largestBatch*placesPerStart)/placesPerStart)
}

// startKept starts the units whose kept room has gathered enough.
func (c *Cycle) startKept() {
	for i := 0; i < len(c.Kept); i++ {
		u := c.Kept[i].Unit
		if view := u.View(); u.Lined > 0 && u.Obstacle(view).At == nil && mayStay(u, nil) {
			if spots := u.Fit(view, 1); spots != nil {
				u.Start(spots, nil) // which drops the reservation
				i--
			}
		}
	}
}
