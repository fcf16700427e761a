package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// The checks that a start must pass. Placement, plans and explanations all ask here.

// obstacle is a limit that an ask would exceed. The zero obstacle is none.
type obstacle struct {
	cause Cause
	at    *account
	short vec.Kinds
}

// obstacle returns the first limit in the way of k's next container, or gang, at present.
func (c *Core) obstacle(k *ask) obstacle { return c.obstacleAt(k, present) }

func (c *Core) obstacleAt(k *ask, when horizon) obstacle {
	if o := c.masterObstacle(k, when); o.at != nil {
		return o
	}
	return k.maxObstacle(when)
}

// maxObstacle returns the lowest user cap or queue max that has no room for k.
func (k *ask) maxObstacle(when horizon) obstacle { return k.obstacleFrom(k.account.parent, when) }

func (k *ask) obstacleFrom(lowest *account, when horizon) obstacle {
	for a := lowest; a != nil; a = a.parent {
		if !a.limited {
			continue
		}
		short := a.short(k.shape.total, when, k)
		switch {
		case short == 0:
		case a.level == queueLevel:
			return obstacle{CauseQueueMax, a, short}
		case !k.withinLeastCap(when):
			return obstacle{CauseUserLimit, a, short}
		}
	}
	return obstacle{}
}

// withinLeastCap reports whether k's user is still within what every cap
// allows: one master, and one task or gang.
func (k *ask) withinLeastCap(when horizon) bool {
	user := k.account.parent
	masters := user.masterCount
	if when.afterVictims() {
		masters -= user.masterCountGoing
	}
	if k.isMaster {
		return masters+user.taskCount == 0
	}
	return user.taskCount == 0 && masters <= 1
}

// spot is room for count containers on one node.
type spot struct {
	node  *node
	count int
}

// fitting gathers spots for an ask.
type fitting struct {
	ask     *ask
	pool    *pool
	missing int
}

// findRoom returns where k's next container, or whole gang, can start at
// present, or nil. Room on own, which was kept for k, is used first. The result
// is valid until the next call.
func (c *Core) findRoom(k *ask, own []spot) []spot {
	p := k.account.pool
	p.visit++
	p.spots = p.spots[:0]
	f := fitting{k, p, k.shape.members}
	for _, s := range own {
		if f.take(s.node) {
			return p.spots
		}
	}
	for _, name := range k.request.PreferNodes {
		if n := c.nodes[name]; n != nil && n.pool == p && f.take(n) {
			return p.spots
		}
	}
	if k.racks != nil && p.searchNodes(k.racks, k.size, f.take) {
		return p.spots
	}
	if k.isMaster && p.searchNodes(k.selector, k.size, func(n *node) bool { return !k.crowdsOutTasks(n) && f.take(n) }) {
		return p.spots
	}
	if !p.searchNodes(k.selector, k.size, f.take) {
		return nil
	}
	if k.shape.members == 1 && !k.isMaster {
		p.spareDevices(k, &p.spots[0])
	}
	return p.spots
}

// take uses as much of a node as fits and is missing, and reports whether that was all.
func (f *fitting) take(n *node) bool {
	if n.visited == f.pool.visit || !n.usable() || !f.ask.selector.matches(n) {
		return false
	}
	n.visited = f.pool.visit
	if count := n.holds(f.ask, present, f.missing); count > 0 {
		f.pool.spots = append(f.pool.spots, spot{n, count})
		f.missing -= count
	}
	return f.missing == 0
}

// deviceReserve is the part of a node that work which uses none of its devices
// leaves for work that does, for as long as other nodes can take it.
const deviceReserve = 0.25

// spareDevices moves a container away from a node whose free devices it would strand.
func (p *pool) spareDevices(k *ask, chosen *spot) {
	n := chosen.node
	device := n.class.device
	if k.size[device] > 0 || n.free[device] == 0 {
		return
	}
	part := deviceReserve * float64(n.free[device]) / float64(n.limit[device])
	padded := p.room
	for r, amount := range k.size {
		if padded[r] = amount; amount > 0 {
			padded[r] += int64(part * float64(n.limit[r]))
		}
	}
	if !n.free.Covers(padded) {
		p.searchNodes(k.selector, padded, func(roomier *node) bool {
			chosen.node = roomier
			return true
		})
	}
}

// crowdsOutTasks reports whether a master on n would leave too few places for
// one of its own requests, even in an empty pool.
func (k *ask) crowdsOutTasks(n *node) bool {
	return slices.ContainsFunc(k.account.asks, func(task *ask) bool {
		return k.crowdsOut(task, n.limit) && task.selector.matches(n)
	})
}

// mayCrowdOutTasks is crowdsOutTasks for any node.
func (k *ask) mayCrowdOutTasks() bool {
	for _, task := range k.account.asks {
		for class := range task.selector.classes {
			if k.crowdsOut(task, class.capacity) {
				return true
			}
		}
	}
	return false
}

// crowdsOut judges one request, on a node of the given capacity that it may use.
func (k *ask) crowdsOut(task *ask, capacity vec.Vec) bool {
	s := task.shape
	if task.isMaster || s.places < s.members {
		return false
	}
	rest := k.account.pool.scratch(capacity)
	rest.Add(k.size, -1)
	return s.places-capacity.Holds(s.size)+rest.Holds(s.size) < s.members
}
