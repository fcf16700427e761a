package core

import "slices"

// How plans end: the beneficiary starts in the room that was made, or starts
// sooner elsewhere, or the plan turns out to be impossible.

// startRipePlans starts the beneficiaries whose victims have all left.
//
// A plan that counted on an earlier plan's victims must not take the room that
// that one needs, so while claims exceed the free room only the oldest may start.
func (c *Core) startRipePlans(p *pool) {
	slices.SortFunc(p.ripe, byAge)
	p.ripe = slices.DeleteFunc(p.ripe, func(pl *plan) bool {
		if pl.over {
			return true
		}
		when := ripe
		if p.oldestPlan() == pl {
			when = physical
		}
		if !c.passes(pl, when) {
			return false
		}
		c.closePlan(pl)
		c.start(pl.ask, pl.spots, pl)
		return true
	})
	p.oldestPlan()
}

func (p *pool) oldestPlan() *plan {
	for len(p.plans) > 0 && p.plans[0].over {
		p.plans[0], p.plans = nil, p.plans[1:]
	}
	if len(p.plans) == 0 {
		return nil
	}
	return p.plans[0]
}

// passes reports whether the plan's containers pass every check on its spots.
func (c *Core) passes(pl *plan, when horizon) bool {
	k := pl.ask
	defer c.setAside(pl)()
	need := k.account.pool.room
	for _, s := range pl.spots {
		clear(need)
		need.Add(k.size, s.count)
		if !s.node.usable() || s.node.short(need, when, k) != 0 {
			return false
		}
	}
	// A master was within the master limits when it was reserved, and has counted since.
	return k.maxObstacle(k.shape.total, when).at == nil
}

// setAside takes a plan out of the books so that its ask can be checked as if
// it were new, and returns the function that puts it back. Nothing else may
// happen in between.
func (c *Core) setAside(pl *plan) (restore func()) {
	move := func(sign int) {
		k, count := pl.ask, sign*pl.members
		pl.claim(int64(sign))
		for _, s := range pl.spots {
			s.node.reserved.Add(k.size, sign*s.count)
		}
		for a := k.account; a != nil; a = a.parent {
			a.reserved.Add(k.size, count)
			a.countHolding(k, count)
		}
	}
	move(-1)
	return func() { move(1) }
}

// rescuePlans starts beneficiaries in room that has come free by itself, which
// spares their victims.
func (c *Core) rescuePlans(p *pool) {
	p.planners = slices.DeleteFunc(p.planners, func(k *ask) bool {
		// The oldest has gathered most; the newest has most to spare.
		for len(k.plans) > 0 && (c.rescue(k.plans[len(k.plans)-1]) || c.rescue(k.plans[0])) {
		}
		k.planner = len(k.plans) > 0
		return !k.planner
	})
}

func (c *Core) rescue(pl *plan) bool {
	k := pl.ask
	if pl.staying > 0 && pl.warning.Deadline <= c.now {
		return false // the kills are under way
	}
	restore := c.setAside(pl)
	var spots []spot
	if c.obstacle(k, present).at == nil {
		spots = c.findRoom(k, pl.spots)
	}
	restore()
	if spots == nil {
		return false
	}
	var made *plan
	if pl.staying < len(pl.victims) && slices.ContainsFunc(pl.spots, func(s spot) bool { return s.node == spots[0].node }) {
		made = pl
	}
	c.closePlan(pl)
	c.start(k, spots, made)
	for _, s := range pl.spots {
		s.node.pool.reindex(s.node)
	}
	return true
}

// recheckPlans withdraws, newest first, the plans that could no longer start
// once their victims had left.
func (c *Core) recheckPlans(p *pool) {
	for p.plansInDoubt {
		p.plansInDoubt = false
		for _, pl := range slices.Backward(p.plans) {
			switch {
			case pl.over:
			case c.passes(pl, promised):
				c.stake(pl)
			default:
				c.cancel(pl)
			}
		}
	}
}
