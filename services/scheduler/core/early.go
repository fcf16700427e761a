package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// Placement must agree with preemption. So when room comes free, the asks that
// have waited the delay and are entitled to it are served before any borrower.

// claimsGoFirst reports whether a review may run before placement. Otherwise
// placement could start a borrower that the review would at once preempt.
func (c *Core) claimsGoFirst(p *pool) bool {
	r := &p.review
	return p.due > 1 && r.wanted && c.now >= max(r.notBefore, r.pauseUntil) && !c.cfg.Preemption.ObserveOnly && c.preemptionBarred(p) == ""
}

// startIfDeserved deals with an ask that fits, and reports whether k is one. It
// starts it if nobody could then take the room, and otherwise leaves it to placement.
func (c *Core) startIfDeserved(k *ask) bool {
	p := k.account.pool
	if k.shape.full && k.hold == nil {
		return false
	}
	// What does not fit is shut as placement would shut it, so that it can get a hold.
	spots := c.roomOrShut(k)
	if spots == nil {
		return false
	}
	switch {
	case c.leafWouldBorrow(k):
		c.shutUntilReview(k.account.leaf(), k, claiming)
	case c.passesNeighbour(k) || !c.startUnlessHeld(k, spots):
		c.shutUntilReview(k.account, k, claiming)
	default:
		return true
	}
	p.review.work += 4 * k.account.depth
	p.review.wanted = true // it may need a plan once the room has gone
	return true
}

// leafWouldBorrow reports whether a start would take k's leaf past its entitlement.
func (c *Core) leafWouldBorrow(k *ask) bool {
	leaf := k.account.leaf()
	for r := range (k.shape.kinds & c.kinds.counted).All() {
		if leaf.standing(r)+k.shape.total[r] > leaf.entitlement[r] {
			return true
		}
	}
	return false
}

// passesNeighbour reports whether a start would take k's user or application
// past what the next in line would have with a start of its own.
func (c *Core) passesNeighbour(k *ask) bool {
	leaf := k.account.leaf()
	for a := k.account; a != leaf; a = a.parent {
		byShare := a.place.Key().Ranks[1] > 0 || (a.level == appLevel && leaf.queue.settings.Order == config.OrderFair)
		if next := a.place.Next(); byShare && next != nil && c.cfg.Preemption.WithinQueues {
			if rival := next.Value.front(); rival.due && c.share(next.Value, rival.shape.total) < c.share(a, k.shape.total) {
				return true
			}
		}
	}
	return false
}
