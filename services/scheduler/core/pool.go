package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// pool is a set of nodes with its own tree of accounts. Pools share no room, so
// each is scheduled by itself.
type pool struct {
	name     string
	root     *account
	accounts map[*queue]*account
	capacity vec.Vec // of the nodes that are not draining
	asks     int

	nodeIndex
	selectors
	shapes

	// stirred is set when something may have become possible.
	stirred bool
	// unsettled is set when limits must be worked out again, and reconfigured if not only for a change of size.
	unsettled, reconfigured bool
	// eased is set when room or quota has come free since placement last ran.
	eased bool
	// scarce are the kinds that waiting work lacks. Contended are those for lack
	// of which alone some waiting work cannot start: none of them is idle.
	scarce, contended vec.Kinds
	due               int // asks that have waited the delay

	plans         planList   // with a beneficiary here
	ripe          []*plan    // whose victims have all left
	plannedShapes []*shape   // that may have plans
	easedLimits   []*account // with plans under them, where quota has come free
	// ripening is set when a ripe plan may have become able to start.
	ripening bool
	// plansInDoubt is set when room that plans counted on may not come.
	plansInDoubt bool

	holds       []*hold
	nodeHolds   int
	holdsBarred bool // until waiting work has been placed

	unranked []*account // whose place among the holders is out of date
	review   review

	// Scratch space, so that a decision allocates nothing.
	mask, search rank.Mask
	spots        []spot
	spareFreed   []*node
	spareShapes  []*shape
	room         vec.Vec
}

func poolName(name string) string { return cmp.Or(name, config.DefaultPool) }

func (c *Core) findPool(name string) (int, bool) {
	return slices.BinarySearchFunc(c.pools, name, func(p *pool, name string) int { return cmp.Compare(p.name, name) })
}

// pool returns the pool with the name, making it on first use.
func (c *Core) pool(name string) *pool {
	i, found := c.findPool(name)
	if found {
		return c.pools[i]
	}
	p := &pool{name: name, reconfigured: true, accounts: map[*queue]*account{}}
	vec.Carve(c.kinds.width(), &p.capacity, &p.room)
	p.nodeIndex.init()
	p.selectors.init()
	p.shapes.init()
	p.review.init(p)
	for q := range c.root.walk() {
		c.openQueueAccount(p, q)
	}
	p.root = p.accounts[c.root]
	c.resolveTree(p)
	c.pools = slices.Insert(c.pools, i, p)
	return p
}

// checkPools refuses names that would make too many pools.
func (c *Core) checkPools(names ...string) error {
	var added []string
	for _, name := range names {
		if _, found := c.findPool(name); !found && !slices.Contains(added, name) {
			if added = append(added, name); len(c.pools)+len(added) > MaxPools {
				return refuse(ErrFull, "pool %q would be one more than the limit of %d pools", name, MaxPools)
			}
		}
	}
	return nil
}

func (c *Core) dropUnusedPools() {
	c.pools = slices.DeleteFunc(c.pools, func(p *pool) bool {
		unused := p.asks == 0 && len(p.nodes) == 0 && p.name != config.DefaultPool
		if unused {
			c.timers.cancel(&p.review.resume)
			c.timers.cancel(&p.review.later)
		}
		return unused
	})
}

// scratch returns a copy of v that is valid until the next use of the pool's scratch space.
func (p *pool) scratch(v vec.Vec) vec.Vec {
	copy(p.room, v)
	return p.room
}

func (p *pool) unsettle() { p.unsettled, p.stirred = true, true }

// settle works out again all that depends on the pool's size or on the
// configuration. Many changes in one batch pay for it once.
func (c *Core) settle(p *pool) {
	if !p.unsettled {
		return
	}
	thorough := p.reconfigured
	p.unsettled, p.reconfigured = false, false
	largest := make(vec.Vec, len(p.capacity))
	for _, s := range p.shapeList {
		fitted := s.places >= s.members
		s.countPlaces()
		thorough = thorough || fitted != (s.places >= s.members)
		for r, amount := range s.total {
			if s.places >= s.members {
				largest[r] = max(largest[r], amount)
			}
		}
	}
	// A node more or less changes nothing for the applications of a first-come leaf whose max admits every shape.
	var calm map[*account]bool
	if !thorough {
		calm = map[*account]bool{}
		for q, a := range p.accounts {
			calm[a] = q.leaf && q.settings.Order == config.OrderFIFO && a.max.Covers(largest)
		}
	}
	c.resolveTree(p)
	c.resettle(p.root, func(leaf *account) bool { return calm[leaf] && leaf.max.Covers(largest) })
	for _, a := range slices.Collect(c.unplaceable.All()) {
		if a.couldBegin() {
			a.waitOn(&c.arrivals)
		}
	}
	p.plansInDoubt, p.ripening = true, true
	for _, h := range slices.Clone(p.holds) {
		if !h.possible() {
			c.dropHold(h)
		}
	}
	p.eased = true
	p.review.wanted = true
}

// resettle applies new limits to the accounts and asks at and below a, except
// to the applications of the leaves that are calm.
func (c *Core) resettle(a *account, calm func(leaf *account) bool) {
	if a.level == userLevel {
		c.resolveUser(a)
	}
	c.reopen(a, placing, holding)
	a.noteChange()
	a.markUnranked()
	c.noteStanding(a)
	for _, k := range a.asks {
		c.sync(k)
	}
	if a.level != userLevel || !calm(a.parent) {
		for _, child := range a.children {
			c.resettle(child, calm)
		}
	}
	c.requeue(a)
}

// share returns the dominant share of the pool that an account stands at, with
// extra added, divided by its weight.
func (c *Core) share(a *account, extra vec.Vec) float64 {
	dominant := 0.0
	for r, capacity := range a.pool.capacity {
		if capacity == 0 || !c.kinds.counted.Has(r) {
			continue
		}
		amount := a.standing(r)
		if extra != nil {
			amount += extra[r]
		}
		// One division, so that shares that are equal compare equal.
		if share := float64(amount) / (float64(capacity) * max(a.weight, leastWeight)); share > dominant {
			dominant = share
		}
	}
	return dominant
}

// leastWeight stands in for weight 0: holding anything at all is then more than any weighted share.
const leastWeight = 0x1p-100
