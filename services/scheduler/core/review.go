package core

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// review paces a pool's search for plans.
//
// An ask that has just waited the delay is looked at at once. If no plan is
// found, its shape is shut for its user until a review, which follows any
// change. A review that took much work delays the next in proportion, so that a
// deep backlog costs a bounded part of the processor.
type review struct {
	wanted, underWay bool
	serial           uint64
	futile           []*account
	work             int
	// No review starts before notBefore, and no entitlement is worked out before pauseUntil.
	notBefore, pauseUntil model.Time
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
	freeReviewWork   = 500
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
	for _, at := range [...]model.Time{s.met.youngUntil, s.met.turnUntil} {
		if at != 0 {
			c.timers.setBy(&r.later, at)
		}
	}
	if s.met.shielded {
		r.shieldedAt = c.inputs
	}
}

func (c *Core) startReview(p *pool) {
	r := &p.review
	r.wanted, r.underWay, r.serial, r.work = false, true, r.serial+1, len(r.futile)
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

func (c *Core) shutUntilReview(a *account, k *ask, on plane) {
	if r := &a.pool.review; !a.anyShut[on] {
		r.futile = append(r.futile, a)
	}
	c.shut(a, k, on)
}
