package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// When a hold gives way: room is not kept for a container that preemption would take straight back.

// doomed reports whether a hold for k would idle the pool for nothing: its
// container or gang cannot run beside what other queues are guaranteed and
// want, or its last holds came to nothing so lately that it must rest.
func (c *Core) doomed(k *ask) bool {
	return c.now < k.restUntil || c.crossesGuarantees(k)
}

func (c *Core) crossesGuarantees(k *ask) bool {
	leaf := k.account.leaf()
	p := leaf.pool
	if !leaf.queue.preemptible || c.cfg.Preemption.ObserveOnly || c.preemptionBarred(p) != "" {
		return false
	}
	for r := range k.shape.kinds.All() {
		left := float64(p.capacity[r]) - (p.root.assured[r] - leaf.assured[r])
		if size := k.shape.total[r]; size > max(whole(left), leaf.guarantee[r]) {
			return true
		}
	}
	return false
}

// oversize reports whether k's container or gang is by itself more than its
// leaf, user or application is due, so that fairness alone would never let it run.
func (k *ask) oversize() bool {
	user, leaf := k.account.parent, k.account.leaf()
	for r := range k.shape.kinds.All() {
		size := k.shape.total[r]
		switch {
		case size > leaf.entitlement[r]:
		case len(leaf.children) > 1 && size > user.entitlement[r]:
		case leaf.queue.settings.Order == config.OrderFair && size*int64(len(user.children)) > leaf.entitlement[r]:
		default:
			continue
		}
		return true
	}
	return false
}

// giveTurn lets an ask that has waited for its start run for a while, if it is
// oversize, safe from all but guarantees and priority. Each turn that proves too
// short doubles the next.
func (c *Core) giveTurn(k *ask) {
	if c.now >= k.turnUntil && k.running == 0 {
		k.turnUntil = c.now.Add(max(k.turn, firstPatience))
	}
}

// endTurn rests an ask that was preempted after its turn for as long again, so that the others have theirs.
func (c *Core) endTurn(k *ask) {
	if k.turnUntil != 0 && k.running == 0 && k.oversize() {
		turn := max(k.turn, firstPatience)
		k.turn, k.turnUntil, k.restUntil = 2*turn, 0, c.now.Add(turn)
	}
}

// yieldsToTurn reports whether a rule must wait for an oversize ask to have its turn.
func yieldsToTurn(reason store.Reason) bool {
	return reason == store.ReasonFairShare || reason == store.ReasonUserLimit
}

func (c *Core) dropDoomedHolds(p *pool) {
	for _, h := range slices.Clone(p.holds) {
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
		reason := s.policy.permits(s, h.ask.account, s.judged(s.short), h.ask.shape.total)
		if _, ordinary := s.policy.(fairness); !ordinary || (reason != "" && (!yieldsToTurn(reason) || !h.ask.oversize())) {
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
	s.overruled = len(overruled) > 0
	return func() { mark(false) }
}

// shortBesideHold returns the kinds that the claim lacks only because a hold keeps them.
func (s *search) shortBesideHold(h *hold) (short vec.Kinds) {
	k := s.ask
	for _, sp := range h.spots {
		if sp.node.short(k.size, promised, k) == 0 {
			short |= sp.node.short(k.size, future, k)
		}
	}
	for _, a := range h.accounts {
		if k.account.within(a) {
			short |= a.short(k.shape.total, future, k)
		}
	}
	return short & h.ask.shape.kinds
}
