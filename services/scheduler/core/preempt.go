package core

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// Why preemption comes to rest (P6).
//
// The rules aim not to churn. Entitlements follow demand, which a preemption
// does not change, since a victim is asked for again. A plan leaves its claimant
// within its entitlement, where no other queue may take from it, and shrinks an
// excess elsewhere. With containers of one size that is already a proof.
//
// With many sizes and kinds it is not: a large victim frees more than was
// claimed, the rest goes to whoever is next in line, and may make a new excess.
// So there is a backstop. A container that a plan with victims has started is
// shielded until the first input after that plan was made: a change to demand,
// the nodes or the configuration, or the end of a new ask's first delay. No
// ordinary plan takes a shielded container, or the master of one. Between inputs,
// each plan with victims therefore adds a shielded container and removes none,
// and a pool holds only so many containers.
//
// A plan that breaks a master deadlock may take a shielded master, but only one
// without tasks, and it adds a shielded task. Or it is for a master: then it
// takes only hopeless ones, and no plan starts one of those. So the pair
// (shielded tasks, shielded masters that are not hopeless) still only rises.
//
// A master that is moved out of its own tasks' way starts nothing, so each is
// moved at most once between inputs.
//
// The argument fails for a plan that is withdrawn after some of its victims
// have left. That takes an input, or room freed by other means, in which case
// the beneficiary has started all the same.

// preempt makes plans for the asks that have waited the delay, in the order of the line.
// With early set, placement has yet to run, and some of them may need no plan.
func (c *Core) preempt(p *pool, early bool) {
	r := &p.review
	if r.wanted && !r.underWay {
		if c.now >= r.notBefore || p.due == 0 {
			c.startReview(p)
		} else {
			c.timers.setBy(&r.resume, r.notBefore)
		}
	}
	k, pause := c.nextClaimant(p), time.Duration(0)
	if k != nil {
		if c.now < r.pauseUntil {
			c.timers.setBy(&r.resume, r.pauseUntil)
			return
		}
		work := c.entitle(p)
		if r.work += work; work > freeEntitleWork && !c.forecast {
			pause = min(time.Duration(work)*pausePerWork, longestPause)
		}
		c.noteScarce(p)
		if c.dropDoomedHolds(p); len(p.freed) > 0 {
			return // place first
		}
	}
	for ; k != nil && c.budget > 0; k = c.nextClaimant(p) {
		if c.budget--; !early || !c.startIfDeserved(k) {
			c.claim(k)
		}
	}
	c.stopPretending(r)
	if k == nil && pause > 0 {
		r.pauseUntil = c.now.Add(pause)
	}
	if k == nil && r.underWay {
		r.underWay = false
		if !c.forecast {
			r.notBefore = c.now.Add(reviewGap(r.work))
		}
		p.stirred = p.stirred || r.wanted
	}
}

func (c *Core) nextClaimant(p *pool) *ask {
	if p.due == 0 {
		return nil
	}
	p.search = claiming.everySlot(p, p.search)
	p.search.Subtract(p.root.shutSlots)
	return c.first(p.root, claiming, p.search)
}

// claim makes a plan for k's next container or gang, or shuts the way to k.
func (c *Core) claim(k *ask) {
	p, r := k.account.pool, &k.account.pool.review
	futileAt := k.account.parent
	switch {
	case c.preemptionBarred(p) != "":
	case c.cfg.Preemption.ObserveOnly:
		c.observe(k)
		futileAt = k.account
	case k.behindNewcomer():
	case k.isMaster && k.app.hopeless():
		futileAt = k.account // nobody is killed for a master whose tasks fit no node
	case c.plan(k, fairness{}):
		if k.lined == 0 {
			c.spareVictimsOf(k)
		}
		return
	}
	c.spareVictimsOf(k)
	if c.deadlocked(k) {
		c.stopPretending(r)
		if c.breakDeadlock(k) {
			return
		}
		futileAt = k.account
	}
	if !k.speaksForUser() {
		futileAt = k.account
	}
	r.work += 4 * futileAt.depth
	c.shutUntilReview(futileAt, k, claiming)
	c.shutHopeless(k, futileAt)
}

// speaksForUser reports whether its user's asks of k's shape get no plan if k gets none.
// That is usual, since k is the first of them.
func (k *ask) speaksForUser() bool {
	return !k.account.leaf().levelsMixedPriorities() && (!k.isMaster || !k.mayCrowdOutTasks())
}

// behindNewcomer reports whether the front of the line in k's leaf has yet to
// wait out its delay. It would take from k whatever k won meanwhile.
func (k *ask) behindNewcomer() bool {
	front := k.account.leaf().front().account
	return front != k.account && front.app.ID > k.app.ID && !slices.ContainsFunc(front.asks, func(other *ask) bool { return other.everDue })
}

// shutHopeless shuts all of a user's shapes at once where none could get a plan.
func (c *Core) shutHopeless(k *ask, at *account) {
	if at.level != userLevel || at.masterCount > 0 || at.pool.root.taskCount == 0 || c.hasHopelessMaster(at.parent) {
		return // its other asks may be deadlocked
	}
	if c.preemptionBarred(at.pool) == "" && c.mayClaimAnything(k) {
		return
	}
	claiming.eachSlot(at.line.Union(), func(slot int) { at.shutSlots.Set(claiming.bit(slot)) })
	c.refresh(at)
}

// mayClaimAnything reports whether any rule might serve any of the asks of k's user.
func (c *Core) mayClaimAnything(k *ask) bool {
	p, user, leaf := k.account.pool, k.account.parent, k.account.leaf()
	if p.root.leaving.Kinds() != 0 || len(p.holds) > 0 {
		return true
	}
	if c.cfg.Preemption.WithinQueues && leaf.queue.preemptible {
		if len(leaf.priorities) > 1 || leaf.queue.settings.Order == config.OrderFair {
			return true
		}
		if top := leaf.holders.First(); top != nil && top.Value != user && c.share(user, nil) < c.share(top.Value, nil) {
			return true
		}
	}
	for r := range p.root.above.All() {
		if leaf.standing(r) < leaf.entitlement[r] {
			return true
		}
	}
	return false
}

// plan commits the plan that a search finds, and reports whether there was one.
func (c *Core) plan(k *ask, by policy) bool {
	s := c.newSearch(k, by)
	found, ok := s.run()
	if _, ordinary := by.(fairness); ok && ordinary && len(found.units) == 0 && !s.overruled && k.planned == 0 {
		// Room that others are vacating is reserved only for those entitled to it. The rest goes by the line.
		ok = !c.leafWouldBorrow(k)
	}
	if ok {
		c.commit(k, found.spots, found.victims(), k.app)
	} else {
		c.noteFailure(s)
	}
	return ok
}

// preemptionBarred says, as a clause, why a pool makes no ordinary plans, or returns "".
func (c *Core) preemptionBarred(p *pool) string {
	settings := c.cfg.Preemption
	if settings.Scope == config.ScopeOff {
		return "it is switched off"
	}
	for r, capacity := range p.capacity {
		if float64(p.root.used[r]) > settings.UtilizationThreshold*float64(capacity) {
			return ""
		}
	}
	return "no resource is used above the utilization threshold"
}
