package preempt

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// When work that does not end yields, whatever that costs. It is also the
// costliest there is, so it goes promptly only where it locks others out.

// A claim waits at least Patience for that, and at most longestPatience.
const (
	Patience        = 30 * time.Minute
	longestPatience = 30 * 24 * time.Hour
)

// mustYield reports whether the claim has waited long enough for a group of lasting work. Where such
// work is by itself more than its tenant is due, that is as long as the group had run before.
func (c *Claim) mustYield(g *Group) bool {
	since, now, wait := c.Unit.Since, c.Now, longestPatience
	if c.Rehearsing { // which looks that far ahead
		now = max(now, since.Add(Patience))
	}
	switch {
	case now.Sub(since) < Patience || c.locksOut(g.Debtor):
		wait = Patience
	case c.hoards(g.Debtor):
		wait = min(since.Sub(g.Lead.Row.Started), wait)
	}
	at := since.Add(wait)
	if at > now {
		noteEarliest(&c.Yields, at)
	}
	return at <= now
}

// locksOut reports whether lasting work leaves the debtor's siblings no more than a quarter of what they are due.
func (c *Claim) locksOut(debtor *state.Account) bool {
	held, all, theirs := c.lasting.heldUnder(debtor.Parent), c.entitlement(debtor.Parent), c.entitlement(debtor)
	for r := range c.judged.All() {
		if held[r] > 0 && all[r]-held[r] <= (all[r]-theirs[r])/4 {
			return true
		}
	}
	return false
}

func (c *Claim) hoards(debtor *state.Account) bool {
	return !c.entitlement(debtor).Covers(c.lasting.heldUnder(debtor))
}

// lastingWork has what lasting work holds under some accounts, as of one instant.
type lastingWork struct {
	at   model.Time
	held map[*state.Account]vec.Vec
}

func (l *lastingWork) heldUnder(a *state.Account) vec.Vec {
	if l.held == nil || l.at != a.Pool.Now {
		l.at, l.held = a.Pool.Now, map[*state.Account]vec.Vec{}
	}
	if len(l.held[a]) != len(a.Used) {
		l.held[a] = make(vec.Vec, len(a.Used))
		a.AddLasting(l.held[a])
	}
	return l.held[a]
}
