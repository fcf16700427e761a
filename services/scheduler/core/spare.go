package core

import "slices"

// A victim that was needed when it was chosen may cease to be: its neighbours
// finish, or a later plan takes a large victim that frees enough for both.

// remaining returns the plan's victims that still run.
func (pl *plan) remaining() []*container {
	return slices.DeleteFunc(slices.Clone(pl.victims), func(v *container) bool { return !pl.hasVictim(v) })
}

// needed reports whether any plan counts on the room that the victims will free.
func (c *Core) needed(victims []*container) bool {
	u := unit{members: slices.DeleteFunc(slices.Clone(victims), func(v *container) bool { return v.row.Stopping })}
	u.charge(-1)
	defer u.charge(1)
	return slices.ContainsFunc(u.members, c.overpromised)
}

// overpromised reports whether the plans on v's node, or under a limit above it, could not all start.
func (c *Core) overpromised(v *container) bool {
	if v.ask.isMaster && c.mastersOverpromised(v.ask) {
		return true
	}
	for a := v.ask.account.parent; a != nil; a = a.parent {
		if a.limited && a.overpromised() {
			return true
		}
	}
	return v.node.overpromised()
}

// spareVictimsOf looks again at the plans that k has just been given.
func (c *Core) spareVictimsOf(k *ask) {
	if len(k.plans) == 0 || k.plans[len(k.plans)-1].lookedOver {
		return
	}
	for _, pl := range slices.Backward(slices.Clone(k.plans)) {
		if pl.lookedOver {
			return
		}
		pl.lookedOver = true
		c.spareVictims(pl)
	}
}

func (c *Core) spareVictimsOn(n *node) {
	for _, pl := range slices.Backward(slices.Clone(n.plans)) {
		if pl.thinnedAt != c.rescues {
			pl.thinnedAt = c.rescues
			c.spareVictims(pl)
		}
	}
}

// spareVictims reprieves, last chosen first, the victims of a plan that no plan needs.
func (c *Core) spareVictims(pl *plan) {
	if pl.over || pl.staying == 0 || (pl.warning.Deadline <= c.now && pl.madeAt < c.now) {
		return
	}
	var spared []*container
	for _, group := range slices.Backward(pl.groups()) {
		if !c.needed(group) {
			for _, v := range group {
				pl.forgo(v)
				c.reprieve(v)
			}
			spared = append(spared, group...)
		}
	}
	if len(spared) == 0 {
		return
	}
	pl.victims = slices.DeleteFunc(pl.victims, func(v *container) bool { return !v.gone && !pl.hasVictim(v) })
	if pl.staying -= len(spared); pl.staying == 0 {
		pl.ask.account.pool.addRipe(pl)
	}
	c.syncOwners(spared)
}

// groups returns the victims that still run, with those that must go together in one group.
func (pl *plan) groups() (groups [][]*container) {
	together := map[*ask]int{}
	for _, v := range pl.remaining() {
		bond := v.ask
		if master := v.ask.app.runningMaster; master != nil && pl.hasVictim(master) {
			bond = master.ask
		}
		i, known := together[bond]
		if !known || (!bond.isMaster && !bond.request.Gang) {
			i, groups = len(groups), append(groups, nil)
			together[bond] = i
		}
		groups[i] = append(groups[i], v)
	}
	return groups
}
