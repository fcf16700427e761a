package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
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
