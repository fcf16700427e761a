package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// When a hold gives way: room is not kept for a container that preemption would take straight back.

// doomed reports whether k's container or gang would be preempted as soon as it
// had started: by itself it is more than its leaf, user or application is due,
// and others are waiting. Holding room for it would idle the pool for nothing.
func (c *Core) doomed(k *ask) bool {
	own, user, leaf := k.account, k.account.parent, k.account.leaf()
	settings, policy := leaf.queue.settings, c.cfg.Preemption
	if !leaf.queue.preemptible || policy.ObserveOnly || c.preemptionBarred(leaf.pool) != "" {
		return false
	}
	outranksUsers := settings.PreemptionOrder == config.PriorityFirst && len(leaf.priorities) > 1
	for r := range (k.shape.kinds & c.kinds.counted).All() {
		size, due := k.shape.total[r], max(leaf.entitlement[r], whole(leaf.eventual[r]))
		byQueues := size > max(due, leaf.guarantee[r]) && leaf.othersMayClaim(r, policy.Scope)
		byUsers := size > user.entitlement[r]+max(due-leaf.standing(r), 0) && leaf.asked[r] > user.asked[r] && settings.MinUserPercent < 100 && !outranksUsers
		byApps := settings.Order == config.OrderFair && user.asked[r] > own.asked[r] && size*int64(len(user.children)) > due
		if byQueues || (policy.WithinQueues && (byUsers || byApps)) {
			return true
		}
	}
	return false
}

// othersMayClaim reports whether some other queue that may preempt is waiting for kind r.
func (a *account) othersMayClaim(r int, scope config.Scope) bool {
	for ; a.parent != nil; a = a.parent {
		guaranteed := a.parent.exactGuarantee[r]-max(a.parent.unpromised[r], 0) > a.exactGuarantee[r]
		if a.parent.asked[r] > a.asked[r] && (scope == config.ScopeFairShare || guaranteed) {
			return true
		}
	}
	return false
}

func (c *Core) dropDoomedHolds(p *pool) {
	for _, h := range slices.Clone(p.holds) {
		if leaf := h.ask.account.leaf(); len(leaf.children) > 1 {
			p.review.work += c.freshenUserLimits(leaf)
		}
		if c.doomed(h.ask) {
			c.dropHold(h)
		}
	}
}

// overruleHolds lets the claim use the room of each hold whose container it
// could preempt as soon as that started. It returns the function that undoes this.
func (s *search) overruleHolds() (undo func()) {
	k := s.ask
	var overruled []*hold
	for _, h := range s.pool.holds {
		if h.ask.app == k.app || s.shortBesideHold(h) == 0 {
			continue
		}
		holder := outcome{ask: h.ask}
		holder.apply(1)
		s.short = s.shortBesideHold(h)
		_, ordinary := s.policy.(fairness)
		if !ordinary || s.policy.permits(s, h.ask.account, s.judged(s.short), h.ask.shape.total) != "" {
			overruled = append(overruled, h)
		}
		holder.apply(-1)
	}
	mark := func(value bool) {
		for _, h := range overruled {
			h.overruled = value
		}
	}
	mark(true)
	return func() { mark(false) }
}

// shortBesideHold returns the kinds that the claim lacks where a hold keeps them.
func (s *search) shortBesideHold(h *hold) (short vec.Kinds) {
	k := s.ask
	for _, sp := range h.spots {
		short |= sp.node.short(k.size, future, k)
	}
	for _, a := range h.accounts {
		if k.account.within(a) {
			short |= a.short(k.shape.total, future, k)
		}
	}
	return short & h.ask.shape.kinds
}
