// Package cycle runs a pool: it delivers what plans have promised, starts what
// fits in the order of the line, keeps room for what does not, and makes plans.
//
// A release or an arrival is dealt with at once, at a cost that does not depend
// on how much waits. Everything that failed before is looked at again in a
// review. One follows every change, until reviews have lately taken much work. Each
// then delays the next in proportion, so a deep backlog costs a bounded part of the processor.
package cycle

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/entitle"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/outlook"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/preempt"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Cycle runs one pool.
type Cycle struct {
	*state.Pool
	search  preempt.Search
	outlook outlook.Search
	budget  int

	// No entitlement is worked out before reckonAt, nor before reorderAt for the
	// order of the line alone. No review starts before reviewAt.
	reckonAt, reorderAt, reviewAt model.Time
	reckonedAt                    model.Time
	// fresh is set if entitlements were up to date during this pass. They then serve for all of it, whatever its own plans change.
	fresh bool
	// hurried is set until entitlements are first worked out for a new configuration, or after a reload.
	hurried bool
	// changedAt is when demand last changed.
	changedAt model.Time
	review    review
	// shieldedAt is the value of Inputs when a shield last stood in a search's way, or 0.
	shieldedAt uint64
	// thinnedAt has, while plans are tended, the value of Postings at which a wide one had no victim to spare.
	thinnedAt map[*state.Reservation]uint64
}

// review is what is known during one review, and until the next.
type review struct {
	work int
	// heads is how many more blocked units at the front of the line are looked at, and tries how many of them may get a reservation.
	heads, tries int
	// triedLimits has the limits under which a reservation has been considered.
	triedLimits map[*state.Ledger]bool
	// uselessMasters says whether there is a master whose tasks fit nowhere at or below an account.
	uselessMasters map[*state.Account]bool
	failures       map[failure]int
	// unplanned says when the units that placement tried to plan for got none.
	unplanned map[failure]state.Moment
}

// A unit of work is one account or container looked at, about 50 ns.
const (
	workPerDecision = 50
	// Working out entitlements, past freeReckoning, is not repeated for a moment,
	// and past freeReordering for longer if no claim needs them.
	freeReckoning  = 1000
	pausePerWork   = time.Millisecond
	longestPause   = 3 * time.Second
	freeReordering = 100
	staleForWork   = 10 * time.Millisecond
	// Reviews past freeReview soon come only every usualGap, and the largest every longestGap.
	freeReview     = 2000
	gapPerWork     = 2 * time.Millisecond
	usualGap       = 15 * time.Second
	hugeGapPerWork = time.Millisecond
	longestGap     = time.Minute
	// A pool saves up so much of the time in which it was not kept waiting, to pay for later gaps.
	savedGaps = time.Minute
	// While nothing changes, time alone may: credit grows, and estimates are outlived. Reviews for that grow rarer.
	shortestLull = 5 * time.Minute
	longestLull  = 365 * 24 * time.Hour
)

// New returns the cycle of a pool.
func New(p *state.Pool) *Cycle {
	return &Cycle{Pool: p, hurried: true, reviewAt: p.Now.Add(-savedGaps), thinnedAt: map[*state.Reservation]uint64{}, review: review{
		triedLimits: map[*state.Ledger]bool{}, uselessMasters: map[*state.Account]bool{}, failures: map[failure]int{},
		unplanned: map[failure]state.Moment{},
	}}
}

// Hurry lets the next review come at once, as a new configuration deserves.
func (c *Cycle) Hurry() {
	c.hurried, c.reckonAt, c.reorderAt, c.reviewAt = true, 0, 0, min(c.reviewAt, c.Now)
}

// Pending reports whether Run has anything to do.
func (c *Cycle) Pending() bool {
	if c.shieldedAt != 0 && c.shieldedAt != c.Inputs { // an input, perhaps in another pool, has lifted a shield that mattered
		c.shieldedAt = 0
		c.Changed(state.Reconsider)
	}
	return c.Has(state.LookAgain)
}

// Run makes about budget decisions, and reports whether more remains. It serves
// the promises in order: room that was made or kept for somebody goes to them,
// the rest goes by the line, and only then is anything taken away.
func (c *Cycle) Run(budget int) (more bool) {
	for c.budget = budget; c.budget > 0 && c.Take(state.LookAgain); {
		if c.spend(c.Settle()); c.hurried && c.Contended { // a plan's start is judged by them too
			c.reckon(false)
		}
		c.tendPlans()
		c.startKept()
		reviewDue := c.Has(state.Reconsider) && !c.Reviewing && c.Now >= c.reviewAt
		if (c.Lined > 1 || c.Contended) && (reviewDue || c.Now >= c.reorderAt) {
			c.reckon(reviewDue)
		}
		if reviewDue {
			c.beginReview()
		}
		if c.place() && c.claim() && c.Reviewing {
			c.endReview()
		}
	}
	if c.budget <= 0 {
		c.Changed(state.LookAgain)
		return true
	}
	c.fresh = false
	if c.Has(state.DemandChanged) && (c.Lined > 0 || c.Contended) {
		c.ResumeBy(max(c.reorderAt, c.Now))
	}
	if c.Has(state.Reconsider) && c.Lined > 0 {
		c.ResumeBy(max(c.reviewAt, c.reckonAt, c.Now))
	}
	return false
}

func (c *Cycle) spend(work int) {
	c.budget -= work / workPerDecision
	c.review.work += work
}

// reckon brings entitlements and the order up to date, if that is called for and allowed. It reports whether they are.
func (c *Cycle) reckon(forReview bool) (current bool) {
	if !c.Has(state.DemandChanged) && (!forReview || c.reckonedAt == c.Now) {
		c.fresh = true
		return true
	}
	if c.Now < c.reckonAt {
		return c.fresh
	}
	c.fresh, c.hurried = true, false
	if c.Take(state.DemandChanged) {
		c.changedAt = c.Now
	}
	work := entitle.Reckon(c.Pool)
	c.budget -= work / workPerDecision
	if c.reckonedAt = c.Now; !c.Rehearsing {
		c.reckonAt = c.Now.Add(min(time.Duration(work-freeReckoning)*pausePerWork, longestPause))
		c.reorderAt = c.Now.Add(min(time.Duration(work-freeReordering)*staleForWork, usualGap))
	}
	return true
}

// beginReview drops kept room, to keep it again for whoever is now first.
func (c *Cycle) beginReview() {
	c.Reviewing = true
	c.DropKept()
	clear(c.review.triedLimits)
	clear(c.review.uselessMasters)
	clear(c.review.failures)
	clear(c.review.unplanned)
	c.review.work = c.ReopenAll()
	c.review.heads, c.review.tries = 0, 0
	if c.LinedShapes() > 1 && c.DueUnits > 0 { // else nothing could pass anything else
		c.review.heads, c.review.tries = headsLookedAt, mostTries
	}
	c.ForgetTimes()
	c.Take(state.Reconsider)
}

func (c *Cycle) endReview() {
	c.Reviewing = false
	if excess := time.Duration(c.review.work - freeReview); excess > 0 && !c.Rehearsing {
		gap := max(min(excess*gapPerWork, usualGap), min(excess*hugeGapPerWork, longestGap))
		c.reviewAt = max(c.reviewAt, c.Now.Add(-savedGaps)).Add(gap)
	}
	if c.Has(state.Reconsider) && c.Now >= c.reviewAt {
		c.Changed(state.LookAgain)
	}
	if lull := c.Now.Sub(c.changedAt); c.DueUnits > 0 && lull < longestLull {
		c.ReconsiderBy(c.Now.Add(max(lull/4, shortestLull)))
		for _, r := range c.Kept {
			if r.Start > c.Now {
				c.ReconsiderBy(r.Start)
			}
		}
	}
}
