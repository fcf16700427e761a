package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// place starts waiting containers in the order of the line until none fits.
func (c *Core) place(p *pool) {
	freed := p.freed
	p.freed = p.spareFreed[:0]
	p.spareFreed = freed
	reopened := c.reopenFull(p, freed)
	if p.eased {
		p.eased = false
		c.rescuePlans(p, freed)
		if len(p.freed) > 0 {
			p.eased = true
			c.carryOverFreed(p, reopened, freed)
			return // a rescue has freed more
		}
		if c.claimsGoFirst(p) {
			reopened = c.shutRefilled(p, reopened, freed)
			c.preempt(p, true)
			c.startRipePlans(p)
		}
		c.serveHolds(p)
	}
	// Room that comes free meanwhile, from a hold or a plan, starts the next round.
	for c.budget > 0 && len(p.freed) == 0 {
		reopened = c.shutRefilled(p, reopened, freed)
		p.search = placing.everySlot(p, p.search)
		p.search.Subtract(p.fullSlots)
		p.search.Subtract(p.root.shutSlots)
		k := c.first(p.root, placing, p.search)
		if k == nil {
			p.holdsBarred = false
			return
		}
		c.budget--
		if spots := c.roomOrShut(k); spots != nil {
			c.startUnlessHeld(k, spots)
		}
	}
	if len(p.freed) > 0 {
		c.carryOverFreed(p, reopened, freed)
	}
}

// carryOverFreed leaves a round's freed nodes to the next one, so that it too
// can tell which shapes fit without a search for each.
func (c *Core) carryOverFreed(p *pool, reopened []*shape, freed []*node) {
	for _, s := range reopened {
		c.setFull(p, s, len(s.lined) > 0)
	}
	for _, n := range freed {
		p.noteFreed(n)
	}
}

// reopenFull opens the shapes that fit on a freed node, and returns them.
func (c *Core) reopenFull(p *pool, freed []*node) []*shape {
	reopened := p.spareShapes[:0]
	if len(freed) == 0 {
		return reopened
	}
	for _, n := range freed {
		if n.freed = false; p.slotless > 0 && n.free.Covers(p.leastSlotless) {
			p.fullSlots.Clear(placing.bit(0))
		}
	}
	for _, s := range p.full {
		if s.freedFrom = 0; s.fitsFreed(freed) {
			reopened = append(reopened, s)
		}
	}
	for _, s := range reopened {
		c.setFull(p, s, false)
	}
	p.spareShapes = reopened
	return reopened
}

// shutRefilled shuts the reopened shapes that no longer fit on any freed node.
// They fitted nowhere else, so this spares each of them a search that would fail.
func (c *Core) shutRefilled(p *pool, reopened []*shape, freed []*node) []*shape {
	return slices.DeleteFunc(reopened, func(s *shape) bool {
		if len(s.lined) == 0 || s.full {
			return true
		}
		// A gang may have had room for some members all along; it cannot have gained any.
		c.setFull(p, s, !s.fitsFreed(freed))
		return s.full
	})
}

func (s *shape) fitsFreed(freed []*node) bool {
	for ; s.freedFrom < len(freed); s.freedFrom++ {
		if s.fitsOn(freed[s.freedFrom]) {
			return true
		}
	}
	return false
}

func (s *shape) fitsOn(n *node) bool { return n.free.Covers(s.size) && s.selector.matches(n) }

// roomOrShut returns where k can start at present, or else shuts the way to it.
func (c *Core) roomOrShut(k *ask) []spot {
	if o := c.obstacle(k); o.at != nil {
		c.shutAtLimit(k, o.at)
		return nil
	}
	spots := c.findRoom(k, k.hold.spotsOrNil())
	if spots == nil {
		c.shutFull(k.account.pool, k.shape)
	}
	return spots
}

// startUnlessHeld starts k on the spots, unless their room is to be kept for an ask that is ahead of it.
func (c *Core) startUnlessHeld(k *ask, spots []spot) bool {
	if p := k.account.pool; p.due > 0 && !p.holdsBarred && c.holdAgainst(k, spots) {
		return false
	}
	c.start(k, spots, nil)
	return true
}

// shutAtLimit shuts k's shape at the account whose limit it would exceed, and
// with it every other shape that is too large for what is left there.
func (c *Core) shutAtLimit(k *ask, at *account) {
	if p := at.pool; at.level == queueLevel && at.limited {
		placing.eachSlot(at.line.Union(), func(slot int) {
			if s := p.slots[slot]; s != nil && at.short(s.total, present, nil) != 0 {
				at.shutSlots.Set(placing.bit(slot))
				at.shutSlots.Set(holding.bit(slot))
			}
		})
	}
	if k.isMaster && at.level == userLevel && !at.listedAtMasterLimit {
		at.listedAtMasterLimit, at.parent.atMasterLimit = true, append(at.parent.atMasterLimit, at)
	}
	c.shut(at, k, placing, holding)
}

// start launches k's next container, or whole gang, on the spots. The plan, if
// there is one, made the room.
func (c *Core) start(k *ask, spots []spot, made *plan) {
	if made == nil || k.turn > 0 {
		c.giveTurn(k)
	}
	if k.hold != nil {
		c.dropHold(k.hold)
	}
	k.patience = 0
	owner := k.app
	if owner.State == model.AppWaiting {
		c.setState(owner, model.AppRunning)
	}
	for _, s := range spots {
		for range s.count {
			c.lastContainer++
			row := &model.Container{
				ID: c.lastContainer, Origin: k.origin, Node: s.node.row.Name,
				Task: int32(k.taken.LowestMissing()), Started: c.now,
			}
			if made != nil && made.madeRoom(c.now) {
				row.Plan = made.id
			}
			c.store.Put(row)
			started := c.charge(row, k, s.node)
			if made != nil && made.tookVictims {
				started.shieldedAt = made.inputs
			}
			started.favoured = made != nil && made.byOperator
			c.emit(Event{Type: EventAllocate, Container: row, Waited: k.waited(c.now)})
			c.order(OrderLaunch, row)
		}
		s.node.pool.reindex(s.node)
	}
	c.syncAfterChange(k)
}
