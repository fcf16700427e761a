package core

import "slices"

// How plans end: the beneficiary starts in the room that was made, or starts
// sooner elsewhere, or the plan turns out to be impossible.

// startRipePlans starts the beneficiaries whose victims have all left.
//
// A plan that counted on an earlier plan's victims must not take the room that
// that one needs, so while claims exceed the free room only the oldest may start.
func (c *Core) startRipePlans(p *pool) {
	if !p.ripening {
		return
	}
	defer func() { p.ripening = false }() // each start below is followed by the plans that it could help
	slices.SortFunc(p.ripe, byAge)
	p.ripe = slices.DeleteFunc(p.ripe, func(pl *plan) bool {
		if pl.over {
			return true
		}
		when := ripe
		if p.plans.oldest() == pl {
			when = physical
		}
		if !c.passes(pl, when) {
			// Nothing may wait for ever on room that is not coming.
			p.plansInDoubt = p.plansInDoubt || (when == physical && !c.passes(pl, promised))
			p.stirred = p.stirred || p.plansInDoubt
			return false
		}
		c.closePlan(pl)
		c.start(pl.ask, pl.spots, pl)
		return true
	})
	p.plans.oldest() // which lets go of those that are over
}

func (p *pool) addRipe(pl *plan) { p.ripe, p.ripening, p.stirred = append(p.ripe, pl), true, true }

// passes reports whether the plan's containers pass every check on its spots.
func (c *Core) passes(pl *plan, when horizon) bool {
	k := pl.ask
	pl.setAside(-1)
	defer pl.setAside(1)
	need := k.account.pool.room
	for _, s := range pl.spots {
		clear(need)
		need.Add(k.size, s.count)
		if !s.node.usable() || s.node.short(need, when, k) != 0 {
			return false
		}
	}
	if !c.passesMasterLimits(k, when) {
		return false
	}
	if pl.withinLeastCap { // whatever the user has started since
		return k.obstacleFrom(k.account.leaf(), when).at == nil
	}
	return k.maxObstacle(when).at == nil
}

// passesMasterLimits is lenient, because a reserved master has counted all along.
// Only a lower limit of its leaf ends its plan: its user's limit falls with each
// new user, which is no cause to waste the kills. It does wait for masters that are leaving.
func (c *Core) passesMasterLimits(k *ask, when horizon) bool {
	later, leaf := c.masterObstacle(k, promised).at, k.account.leaf()
	if when == promised {
		return later != leaf || leaf.masterHold != nil
	}
	return c.masterObstacle(k, when).at == later
}

// setAside takes a plan out of the books (sign -1) so that its ask can be
// checked as if it were new, or puts it back (1). Nothing else may happen in between.
func (pl *plan) setAside(sign int) {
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

// rescuePlans starts beneficiaries in room or quota that has come free by
// itself, which spares their victims. The newest plans have most to spare.
func (c *Core) rescuePlans(p *pool, freed []*node) {
	c.rescues++
	for _, n := range freed {
		c.rescueNewest(&n.plans)
		c.spareVictimsOn(n)
	}
	for _, a := range p.easedLimits {
		if c.rescueNewest(&a.plans); a.plans.newest() != nil {
			c.spareVictims(a.plans.newest())
		}
	}
	clear(p.easedLimits)
	p.easedLimits = p.easedLimits[:0]
	p.plannedShapes = slices.DeleteFunc(p.plannedShapes, func(s *shape) bool {
		if slices.ContainsFunc(freed, s.fitsOn) {
			c.rescueNewest(&s.plans)
		}
		s.planned = s.plans.newest() != nil
		return !s.planned
	})
}

func (c *Core) rescueNewest(plans *planList) {
	for pl := plans.newest(); pl != nil && pl.triedAt != c.rescues && c.rescue(pl); {
		pl = plans.newest()
	}
}

func (c *Core) rescue(pl *plan) bool {
	k := pl.ask
	if pl.triedAt = c.rescues; pl.staying > 0 && pl.warning.Deadline <= c.now {
		return false // the kills are under way
	}
	pl.setAside(-1)
	var spots []spot
	if c.obstacle(k).at == nil {
		spots = c.findRoom(k, pl.spots)
	}
	if spots != nil && c.needed(pl.remaining()) {
		spots = nil
	}
	pl.setAside(1)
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
		for _, pl := range slices.Backward(slices.Clone(p.plans)) {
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
