package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// The line is the order of service. Every account keeps its children that have
// something waiting in a tree, under these keys.

// The classes of queue, in the order of service.
const (
	belowGuarantee = iota
	weighted
	weightless
)

// queueKey puts queues below their guarantee first, the furthest below first,
// and then the lowest weighted dominant share. Ties go to the older application.
func (c *Core) queueKey(a *account) rank.Key {
	key := rank.Key{Serial: a.line.First().Key().Serial}
	if filled, ok := c.guaranteeFilled(a); ok && filled < 1 {
		key.Ranks[0], key.Ranks[1] = belowGuarantee, filled
		return key
	}
	key.Ranks[0], key.Ranks[1] = weighted, c.share(a, nil)
	if a.weight == 0 {
		key.Ranks[0] = weightless
	}
	return key
}

// guaranteeFilled returns how much of its guarantee a queue holds, judged as
// preemption judges it: on the kinds that it asks for and that are scarce.
func (c *Core) guaranteeFilled(a *account) (filled float64, ok bool) {
	judged := a.guarantee.Kinds() & a.asked.Kinds() & c.kinds.counted
	if scarce := judged & a.pool.scarce; scarce != 0 {
		judged = scarce
	}
	for r := range judged.All() {
		filled = max(filled, float64(a.standing(r))/float64(a.guarantee[r]))
	}
	return filled, judged != 0
}

// userKey serves the users who are within minUserPercent in the order of their
// applications, and then the others by share, which levels them.
func (c *Core) userKey(a *account) rank.Key {
	key := *a.line.First().Key()
	if a.queue.settings.PreemptionOrder == config.PriorityFirst {
		key.Ranks[0] = key.Ranks[2]
	}
	if !c.withinFloor(a, nil) {
		key.Ranks[1] = c.share(a, nil)
		if a.queue.hasMovingFloor() && !a.overFloor {
			a.overFloor = true
			a.parent.usersOverFloor = append(a.parent.usersOverFloor, a)
		}
	}
	return key
}

// withinFloor reports whether a user, with extra, holds no more than
// minUserPercent of what the leaf holds.
func (c *Core) withinFloor(a *account, extra vec.Vec) bool {
	percent := a.queue.settings.MinUserPercent
	if percent == 0 || percent >= 100 {
		return percent != 0
	}
	leafShare := c.share(a.parent, nil) * max(a.parent.weight, leastWeight)
	return c.share(a, extra)*100 <= leafShare*percent*(1+tolerance)
}

// hasMovingFloor reports whether a user's key depends on what the others hold.
func (q *queue) hasMovingFloor() bool {
	return q.settings.MinUserPercent > 0 && q.settings.MinUserPercent < 100
}

// appKey orders by priority, then by share if the leaf is fair, then by age. It
// leaves the first two ranks to userKey.
func (c *Core) appKey(a *account) rank.Key {
	key := rank.Key{Serial: uint64(a.app.ID)}
	key.Ranks[2] = -float64(a.app.priority)
	if a.queue.settings.Order == config.OrderFair {
		key.Ranks[3] = c.share(a, nil)
	}
	return key
}

// refresh moves an account and all above it to their places in line.
func (c *Core) refresh(a *account) {
	for ; a != nil; a = a.parent {
		c.requeue(a)
	}
}

func (c *Core) requeue(a *account) {
	if a.parent == nil {
		return
	}
	if a.line.Empty() && !slices.ContainsFunc(a.asks, func(k *ask) bool { return k.lined > 0 }) {
		a.place.Remove()
		return
	}
	a.parent.line.Put(&a.place, c.key(a), a.waitingSlots(), nil)
}

// waitingSlots returns scratch space holding the slots that searches may find at or below a.
func (a *account) waitingSlots() rank.Mask {
	mask := a.pool.mask[:0]
	mask = append(mask, a.line.Union()...)
	for _, k := range a.asks {
		if k.lined == 0 {
			continue
		}
		for on := range planes {
			if k.on(on) {
				mask.Set(on.bit(k.shape.slot))
			}
		}
	}
	mask.Subtract(a.shutSlots)
	a.pool.mask = mask
	return mask
}

func (c *Core) key(a *account) rank.Key {
	switch a.level {
	case queueLevel:
		return c.queueKey(a)
	case userLevel:
		return c.userKey(a)
	default:
		return c.appKey(a)
	}
}

// first returns the first ask in line below a that is on the plane with a slot
// in open, or nil. It ignores what a itself has shut, and uses open up.
func (c *Core) first(a *account, on plane, open rank.Mask) *ask {
	for a.level != appLevel {
		if a.isLeaf() && a.queue.hasMovingFloor() {
			c.followFloor(a, open)
		}
		next := a.line.FirstMeeting(open)
		if next == nil {
			return nil
		}
		a = next.Value
		open.Subtract(a.shutSlots)
	}
	for _, k := range a.asks {
		if k.on(on) && open.Has(on.bit(k.shape.slot)) {
			return k
		}
	}
	panic("core: the line leads to an application with nothing to serve")
}

// followFloor corrects the keys of the users whom the floor has passed. Few can
// be above it, so those are all checked; of the rest, only the one in front matters.
func (c *Core) followFloor(leaf *account, open rank.Mask) {
	leaf.usersOverFloor = slices.DeleteFunc(leaf.usersOverFloor, func(user *account) bool {
		if user.place.In() != nil && !c.withinFloor(user, nil) {
			return false
		}
		user.overFloor = false
		if user.place.In() != nil {
			c.requeue(user)
		}
		return true
	})
	for {
		front := leaf.line.FirstMeeting(open)
		if front == nil || front.Value.overFloor || c.withinFloor(front.Value, nil) {
			return
		}
		c.requeue(front.Value)
	}
}

// precedes reports whether k is ahead of other in line.
func (k *ask) precedes(other *ask) bool {
	if k.account == other.account {
		return k.index < other.index
	}
	mine, theirs := fork(k.account, other.account)
	return mine.place.Key().Less(theirs.place.Key())
}

// front returns the first ask in line at or below an account that is in line, whatever is shut.
func (a *account) front() *ask {
	for a.level != appLevel {
		a = a.line.First().Value
	}
	return a.asks[slices.IndexFunc(a.asks, func(k *ask) bool { return k.lined > 0 })]
}
