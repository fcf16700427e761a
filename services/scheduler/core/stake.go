package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// How a plan keeps its room.

// stake is a plan's interest in one node or one limit.
type stake struct {
	node    *node
	account *account
	// lacks is what the plan needs there, less what its victims there will free.
	// Where it is positive, it is part of the ledger's claimed.
	lacks vec.Vec
}

func (s *stake) ledger() *ledger {
	if s.node != nil {
		return &s.node.ledger
	}
	return &s.account.ledger
}

func (s *stake) covers(v *container) bool {
	return v.node == s.node || (s.account != nil && v.ask != nil && v.ask.account.within(s.account))
}

// claim adds the stake to its ledger (sign 1) or takes it out (-1).
func (s *stake) claim(sign int64) {
	claimed := s.ledger().claimed
	for r, amount := range s.lacks {
		claimed[r] += sign * max(amount, 0)
	}
}

// reserve books the spots, and room under each limit above k. The caller syncs k.
func (c *Core) reserve(pl *plan, k *ask, spots []spot) {
	p := k.account.pool
	pl.ask, pl.spots, pl.withinLeastCap = k, spots, k.withinLeastCap(promised)
	for _, s := range spots {
		pl.members += s.count
	}
	if k.hold != nil {
		c.dropHold(k.hold)
	}
	k.plans = append(k.plans, pl)
	p.plans.add(pl)
	k.shape.plans.add(pl)
	if !k.shape.planned {
		k.shape.planned, p.plannedShapes = true, append(p.plannedShapes, k.shape)
	}
	if pl.staying == 0 {
		p.addRipe(pl)
	}
	c.book(pl, 1)
	c.stake(pl)
}

// book adds the plan's containers to what is reserved (sign 1) or takes them out (-1).
func (c *Core) book(pl *plan, sign int) {
	k := pl.ask
	k.planned += sign * pl.members
	c.post(k, entry{reserved: sign * pl.members})
	for _, s := range pl.spots {
		s.node.reserved.Add(k.size, sign*s.count)
	}
}

// stake works out what the plan must keep of the room that is free already.
func (c *Core) stake(pl *plan) {
	k := pl.ask
	c.unstake(pl)
	add := func(s stake, count int) {
		s.lacks = make(vec.Vec, len(k.size))
		s.lacks.Add(k.size, count)
		s.ledger().plans.add(pl)
		pl.stakes = append(pl.stakes, s)
	}
	if len(pl.spots) > 1 && pl.stakeOn == nil {
		pl.stakeOn = make(map[*node]int, len(pl.spots))
		for i, s := range pl.spots {
			pl.stakeOn[s.node] = i
		}
	}
	for _, s := range pl.spots {
		add(stake{node: s.node}, s.count)
	}
	for a := k.account.parent; a != nil; a = a.parent {
		if a.limited {
			add(stake{account: a}, pl.members)
		}
	}
	for _, v := range pl.victims {
		if pl.hasVictim(v) {
			pl.eachStakeOver(v, func(s *stake) { s.lacks.Add(v.ask.size, -1) })
		}
	}
	pl.claim(1)
	for _, s := range pl.spots {
		s.node.pool.reindex(s.node)
	}
}

// eachStakeOver visits the stakes that v's room counts toward.
func (pl *plan) eachStakeOver(v *container, visit func(*stake)) {
	if len(pl.stakes) == 0 {
		return
	}
	if s := &pl.stakes[pl.stakeOn[v.node]]; s.covers(v) {
		visit(s)
	}
	for i := len(pl.spots); i < len(pl.stakes); i++ {
		if s := &pl.stakes[i]; s.covers(v) {
			visit(s)
		}
	}
}

// forgo turns the room that a victim has freed, or will not free after all, into a claim.
func (pl *plan) forgo(v *container) {
	pl.eachStakeOver(v, func(s *stake) {
		s.claim(-1)
		s.lacks.Add(v.ask.size, 1)
		s.claim(1)
	})
}

// unstake drops the plan's claims. The caller reindexes its nodes.
func (c *Core) unstake(pl *plan) {
	pl.claim(-1)
	pl.stakes = pl.stakes[:0]
}

func (pl *plan) claim(sign int64) {
	for i := range pl.stakes {
		pl.stakes[i].claim(sign)
	}
}

func (c *Core) victimLeft(v *container) {
	pl := v.plan
	pl.forgo(v)
	v.gone = true
	if pl.staying--; pl.staying > 0 {
		return
	}
	if pl.ask == nil {
		c.closePlan(pl)
		return
	}
	pl.ask.account.pool.addRipe(pl)
}
