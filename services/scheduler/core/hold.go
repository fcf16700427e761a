package core

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// firstPatience is how long an ask's first hold may gain nothing before it lapses.
const firstPatience = 5 * time.Minute

// longHold is the patience past which a lapse is followed by as long a rest, so
// that a hopeless request cannot keep room idle nearly all the time.
const longHold = 20 * time.Minute

// hold keeps room for one container or gang that is larger than any gap, so
// that smaller work behind it cannot starve it.
//
// A hold is made at the moment when it first matters: when work that is behind
// the ask in line is about to take room that the ask could use. It grows the
// same way, to further nodes for a gang and to each max that is in the way.
type hold struct {
	ask    *ask
	spots  []spot
	places int // in spots
	// accounts are those under whose max it keeps room, and masterLimits under whose master limit.
	accounts, masterLimits []*account
	gainedAt               model.Time
	lapse                  timer
	// overruled is set during a search whose claimant may ignore the hold.
	overruled bool
}

func (h *hold) spotsOrNil() []spot {
	if h == nil {
		return nil
	}
	return h.spots
}

const mostNodeHolds = 16

// mayHold reports whether a further ask may hold n. Few do, which keeps most of
// a pool working while some of it drains; but holds that could not use n leave it to others.
func (p *pool) mayHold(n *node) bool {
	if p.nodeHolds < min(1+len(p.nodes)/32, mostNodeHolds) {
		return true
	}
	return p.nodeHolds < mostNodeHolds && !slices.ContainsFunc(p.holds, func(h *hold) bool {
		return len(h.spots) > 0 && n.limit.Covers(h.ask.size) && h.ask.selector.matches(n)
	})
}

// holdAgainst keeps the room that k is about to take for an ask ahead of it
// that is too large to use it yet. It reports whether k must be checked again.
func (c *Core) holdAgainst(k *ask, spots []spot) bool {
	for a := k.account.parent; a != nil; a = a.parent {
		if a.limited && a.hold == nil && a.anyShut[holding] && c.holdUnderMax(k, a) {
			return true
		}
	}
	if k.isMaster && (c.holdUnderMasterLimit(k, k.account.parent) || c.holdUnderMasterLimit(k, k.account.leaf())) {
		return true
	}
	for _, s := range spots {
		if s.node.hold == nil && c.holdNode(k, s.node) {
			return true
		}
	}
	return false
}

func (c *Core) holdUnderMax(behind *ask, a *account) bool {
	p := a.pool
	p.search = p.search[:0]
	holding.eachSlot(a.shutSlots, func(slot int) {
		if s := p.slots[slot]; s != nil && a.short(s.total, present, nil)&behind.shape.kinds != 0 {
			p.search.Set(holding.bit(slot))
		}
	})
	k := c.first(a, holding, p.search)
	if k == nil || !k.precedes(behind) || c.obstacle(k).cause == CauseMasterLimit {
		return false
	}
	if c.doomed(k) {
		c.shutUntilReview(k.account, k, holding)
		return true // so that the next in line is asked
	}
	h := c.holdFor(k, &a.ledger)
	if h == nil {
		return false
	}
	a.hold, a.held, h.accounts = h, k.shape.total, append(h.accounts, a)
	return true
}

func (c *Core) holdUnderMasterLimit(behind *ask, a *account) bool {
	p := a.pool
	if a.masterHold != nil || !a.anyShut[holding] {
		return false
	}
	p.search = p.search[:0]
	holding.eachSlot(a.shutSlots, func(slot int) {
		if s := p.slots[slot]; s != nil && s.key.master {
			p.search.Set(holding.bit(slot))
		}
	})
	k := c.first(a, holding, p.search)
	if k == nil || !k.precedes(behind) || c.masterObstacle(k, present).at != a || c.doomed(k) {
		return false
	}
	h := c.holdFor(k, &a.ledger)
	if h != nil {
		a.masterHold, h.masterLimits = h, append(h.masterLimits, a)
	}
	return h != nil
}

func (c *Core) holdNode(behind *ask, n *node) bool {
	k := c.firstTooLargeFor(n, behind)
	if k == nil {
		return false
	}
	h := c.holdFor(k, &n.ledger)
	if h == nil {
		return false
	}
	if len(h.spots) == 0 && k.shape.members > 1 {
		// A gang keeps the room that it could already use, before any that has yet to drain.
		c.findRoom(k, nil)
		for _, s := range slices.Clone(n.pool.spots) {
			if s.node != n && s.node.hold == nil {
				h.cover(s.node, s.count)
			}
		}
	}
	h.cover(n, n.limit.Holds(k.size))
	c.refresh(k.account)
	return true
}

// firstTooLargeFor returns the first ask ahead of behind that lacks only room,
// and that n could hold once drained.
func (c *Core) firstTooLargeFor(n *node, behind *ask) *ask {
	p := n.pool
	for {
		p.search = p.search[:0]
		if p.mayHold(n) {
			for _, s := range p.full {
				if s.suits(n, behind) {
					p.search.Set(holding.bit(s.slot))
				}
			}
		} else {
			for _, h := range p.holds {
				if k := h.ask; len(h.spots) > 0 && k.on(holding) && k.shape.suits(n, behind) && k.precedes(behind) {
					return k
				}
			}
		}
		p.search.Subtract(p.root.shutSlots)
		k := c.first(p.root, holding, p.search)
		if k == nil || !k.precedes(behind) || !k.shape.full || !k.shape.suits(n, behind) {
			return nil
		}
		switch o := c.obstacle(k); {
		case o.at != nil:
			c.shutAtLimit(k, o.at)
		case c.doomed(k):
			c.shutUntilReview(k.account, k, holding)
		default:
			return k
		}
	}
}

// suits reports whether the shape could use n, and competes there with other.
func (s *shape) suits(n *node, other *ask) bool {
	return s.kinds&other.shape.kinds != 0 && n.limit.Covers(s.size) && s.selector.matches(n)
}

// holdFor returns k's hold, making one unless it would have lapsed by now for
// lack of any gain at where.
func (c *Core) holdFor(k *ask, where *ledger) *hold {
	if k.hold != nil {
		k.hold.gainedAt = max(k.hold.gainedAt, where.lastRelease)
		return k.hold
	}
	h := &hold{ask: k, gainedAt: max(k.since.Add(c.delay()), k.lapsedAt, where.lastRelease)}
	if h.deadline() <= c.now {
		return nil
	}
	h.lapse.fire = func() { c.lapseHold(h) }
	c.timers.set(&h.lapse, h.deadline())
	k.hold = h
	k.account.pool.holds = append(k.account.pool.holds, h)
	return h
}

func (h *hold) deadline() model.Time { return h.gainedAt.Add(max(h.ask.patience, firstPatience)) }

// cover extends the hold to as many as count containers on n.
func (h *hold) cover(n *node, count int) {
	k := h.ask
	if count = min(count, k.shape.members-h.places); count == 0 {
		return
	}
	if len(h.spots) == 0 {
		n.pool.nodeHolds++
	}
	h.spots, h.places = append(h.spots, spot{n, count}), h.places+count
	n.hold, n.held = h, make(vec.Vec, len(k.size))
	n.held.Add(k.size, count)
	n.pool.reindex(n)
}

// noteRelease records that a container of the given size has left the ledger.
func (l *ledger) noteRelease(size vec.Vec, now model.Time) {
	l.lastRelease = now
	if l.hold != nil && size.Kinds()&l.hold.ask.shape.kinds != 0 {
		l.hold.gainedAt = now
	}
}

// serveHolds starts the asks whose holds have gathered enough.
func (c *Core) serveHolds(p *pool) {
	for i := 0; i < len(p.holds); {
		h := p.holds[i]
		k := h.ask
		if h.worthTrying() && c.obstacle(k).at == nil {
			if spots := c.findRoom(k, h.spots); spots != nil {
				c.start(k, spots, nil) // which drops the hold
				continue
			}
		}
		i++
	}
}

// worthTrying spares a search where the shape fits nowhere and no held node has room.
func (h *hold) worthTrying() bool {
	return !h.ask.shape.full || slices.ContainsFunc(h.spots, func(s spot) bool {
		return s.node.short(h.ask.size, present, h.ask) == 0
	})
}

// possible reports whether the hold still makes sense after a change of limits or nodes.
func (h *hold) possible() bool {
	return !slices.ContainsFunc(h.accounts, func(a *account) bool { return !a.limited })
}

// lapseHold gives up a hold that has gained nothing for its patience. Waiting
// work is placed before any new hold is made, and the next has twice the patience.
func (c *Core) lapseHold(h *hold) {
	if h.deadline() > c.now {
		c.timers.set(&h.lapse, h.deadline())
		return
	}
	k := h.ask
	if k.patience > longHold {
		k.restUntil = c.now.Add(k.patience)
	}
	k.patience, k.lapsedAt = 2*max(k.patience, firstPatience), c.now
	k.account.pool.holdsBarred = true
	c.dropHold(h)
}

func (c *Core) dropHold(h *hold) {
	k, p := h.ask, h.ask.account.pool
	k.hold = nil
	c.timers.cancel(&h.lapse)
	p.holds = slices.DeleteFunc(p.holds, func(other *hold) bool { return other == h })
	if len(h.spots) > 0 {
		p.nodeHolds--
	}
	for _, s := range h.spots {
		s.node.hold, s.node.held = nil, nil
		p.reindex(s.node)
	}
	for _, a := range h.accounts {
		a.hold, a.held = nil, nil
		c.reopen(a, placing, holding)
	}
	for _, a := range h.masterLimits {
		a.masterHold = nil
		c.reopen(a, placing, holding)
	}
	c.refresh(k.account)
	p.eased, p.stirred, p.review.wanted = true, true, true
}
