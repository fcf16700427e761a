package core

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/store"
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
// shielded until the next input: a change to demand, the nodes or the
// configuration. No ordinary plan takes a shielded container, or the master of
// one. Between inputs, each plan with victims therefore adds a shielded
// container and removes none, and a pool holds only so many containers.
//
// A plan that breaks a master deadlock may take a shielded master, but only one
// without tasks, and it adds a shielded task. So the pair (shielded tasks,
// shielded masters) still only rises.
//
// The argument fails for a plan that is withdrawn after some of its victims
// have left. That takes an input, or room freed by other means, in which case
// the beneficiary has started all the same.

// review paces a pool's search for plans.
//
// An ask that has just waited the delay is looked at at once. If no plan is
// found, its shape is shut for its user until a review, which follows any
// change. A review that took much work delays the next in proportion, so that a
// deep backlog costs a bounded part of the processor.
type review struct {
	wanted, underWay bool
	// anyHopeless says whether the pool has a hopeless master, once that is known.
	anyHopeless, hopelessKnown bool
	futile                     []*account
	work                       int
	// No review starts before notBefore, and no entitlement is worked out before pauseUntil.
	notBefore, pauseUntil store.Time
	// resume wakes the pool after either; later starts a review when time alone has changed something.
	resume, later timer
	// shieldedAt is the value of Core.inputs when a shield last stood in a search's way, or 0.
	shieldedAt uint64
	// pretended are the plans of this pass under observeOnly.
	pretended []outcome
}

// A unit of work is one account or container looked at, about 50 ns.
const (
	// Working out entitlements, past freeEntitleWork, pauses planning for a moment.
	freeEntitleWork = 1000
	pausePerWork    = 200 * time.Microsecond
	longestPause    = time.Second
	// Reviews past freeReviewWork soon come only every usualReviewGap, and the largest every longestReviewGap.
	freeReviewWork   = 200
	usualReviewGap   = 15 * time.Second
	gapPerWork       = 5 * time.Millisecond
	hugeGapPerWork   = time.Millisecond
	longestReviewGap = time.Minute
)

func reviewGap(work int) time.Duration {
	excess := time.Duration(max(work-freeReviewWork, 0))
	return max(min(excess*gapPerWork, usualReviewGap), min(excess*hugeGapPerWork, longestReviewGap))
}

func (r *review) init(p *pool) {
	r.resume.fire = func() { p.stirred = true }
	r.later.fire = func() { p.stirred, r.wanted = true, true }
}

// noteInputs asks for a review if an input, which may concern another pool, has lifted a shield that mattered.
func (r *review) noteInputs(p *pool, inputs uint64) {
	if r.shieldedAt != 0 && r.shieldedAt != inputs {
		r.shieldedAt, r.wanted, p.stirred = 0, true, true
	}
}

// noteFailure records the cost of a search that found nothing, and when to try again.
func (c *Core) noteFailure(s *search) {
	r := &s.pool.review
	r.work += s.work
	c.budget -= s.work / 100
	for _, at := range [...]store.Time{s.met.youngUntil, s.met.turnUntil} {
		if at != 0 {
			c.timers.setBy(&r.later, at)
		}
	}
	if s.met.shielded {
		r.shieldedAt = c.inputs
	}
}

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
		p.pruneOpening()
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

func (c *Core) startReview(p *pool) {
	r := &p.review
	r.wanted, r.underWay, r.hopelessKnown, r.work = false, true, false, len(r.futile)
	c.timers.cancel(&r.later)
	c.timers.cancel(&r.resume)
	for _, a := range r.futile {
		if c.reopen(a, claiming); a.level == appLevel {
			c.reopen(a, holding)
		}
		c.refresh(a)
	}
	clear(r.futile)
	r.futile = r.futile[:0]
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
	// What fails for a user's first application fails for the later ones too.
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
	r.work += 4 * futileAt.depth
	c.shutUntilReview(futileAt, k, claiming)
	c.shutHopeless(k, futileAt)
}

// behindNewcomer reports whether the front of the line in k's leaf has yet to
// wait out its delay. It would take from k whatever k won meanwhile.
func (k *ask) behindNewcomer() bool {
	front := k.account.leaf().front().account
	return front != k.account && front.app.ID > k.app.ID && !slices.ContainsFunc(front.asks, func(other *ask) bool { return other.everDue })
}

func (c *Core) shutUntilReview(a *account, k *ask, on plane) {
	if r := &a.pool.review; !a.anyShut[on] {
		r.futile = append(r.futile, a)
	}
	c.shut(a, k, on)
}

// shutHopeless shuts all of a user's shapes at once where none could get a plan.
func (c *Core) shutHopeless(k *ask, at *account) {
	if at.level != userLevel || at.masterCount > 0 || at.pool.root.taskCount == 0 {
		return // its other asks may be deadlocked
	}
	if c.preemptionBarred(at.pool) == "" && c.mayClaimAnything(k) {
		return
	}
	claiming.eachSlot(at.line.Union(), func(slot int) {
		if slot != 0 {
			at.shutSlots.Set(claiming.bit(slot))
		}
	})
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
