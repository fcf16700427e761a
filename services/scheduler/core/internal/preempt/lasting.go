package preempt

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// When work that does not end yields, whatever that costs. It is also the
// costliest there is, so it goes promptly only where it locks others out.

// A claim waits at least patience for that, and at most longestPatience.
const (
	patience        = 30 * time.Minute
	longestPatience = 30 * 24 * time.Hour
	// Others are locked out if they are left no more than this part of their due.
	lockedOut = 0.25
	// Work that has run longer than this is worth a wait even then.
	precious = 7 * 24 * time.Hour
)

// mustYield reports whether the claim has waited long enough for a group of lasting work. Where such
// work is by itself more than its tenant is due, that is as long as the group had run before.
func (c *Claim) mustYield(g *Group) bool {
	since, now, wait := c.Unit.Since, c.Now, patience
	if c.Rehearsing { // which looks that far ahead
		now = max(now, since.Add(patience))
	}
	if now.Sub(since) >= patience {
		switch ran, left := since.Sub(g.Lead.Row.Started), c.leftToOthers(g.Debtor); {
		case left <= lockedOut:
			wait = time.Duration(left * float64(ran-precious))
		case c.hoards(g.Debtor):
			wait = ran
		default:
			wait = longestPatience
		}
	}
	at := since.Add(min(wait, longestPatience))
	if at > now {
		noteEarliest(&c.Yields, at)
	}
	return at <= now
}

// leftToOthers returns the part of what the debtor's siblings are due that lasting work leaves them.
func (c *Claim) leftToOthers(debtor *state.Account) float64 {
	held, all, theirs := c.lasting.heldUnder(debtor.Parent), c.entitlement(debtor.Parent), c.entitlement(debtor)
	least := 1.0
	for r := range c.judged.All() {
		if held[r] > 0 {
			least = min(least, float64(max(all[r]-held[r], 0))/float64(max(all[r]-theirs[r], 1)))
		}
	}
	return least
}

func (c *Claim) hoards(debtor *state.Account) bool {
	return !c.entitlement(debtor).Covers(c.lasting.heldUnder(debtor))
}

// lastingWork has the containers that are lasting, and what they hold under some accounts, until time passes or one starts or ends.
type lastingWork struct {
	at         model.Time
	turnover   uint64
	containers []*state.Container
	held       map[*state.Account]vec.Vec
}

func (l *lastingWork) heldUnder(a *state.Account) vec.Vec {
	if p := a.Pool; l.held == nil || l.at != p.Now || l.turnover != p.Turnover {
		*l = lastingWork{p.Now, p.Turnover, p.AppendLasting(l.containers[:0]), map[*state.Account]vec.Vec{}}
	}
	held := l.held[a]
	if held == nil {
		held = make(vec.Vec, len(a.Used))
		for _, v := range l.containers {
			if v.Request.Unit.Account.Within(a) {
				held.Add(v.Size(), 1)
			}
		}
		l.held[a] = held
	}
	return held
}
