package preempt

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Claim is one start of a unit, as the rules see it.
type Claim struct {
	Unit *state.Unit
	*state.Pool
	Blockers
	// Work counts the accounts and containers that were looked at.
	Work int

	of         state.Reader
	user, leaf *state.Account
	// judged are the kinds on which the claimant is judged: those that it asks for and that are short.
	judged vec.Kinds
	// backing is how far its leaf's guarantee covers it, and entitled whether its entitlement does.
	backing  backing
	entitled bool
	// backed has the queues above its leaf whose guarantees cover it, before any victim has gone.
	backed []*state.Account
	// paid is set if it passes an entitlement, and has the credit or has waited for that. It matters only against a debtor.
	paid bool
	// atMasterLimit is set while a master limit is what the search relieves.
	atMasterLimit bool
	// reluctantly is set while leaves that are above only their guarantee may pay too.
	reluctantly bool
	// spent is the cost of the victims that it has chosen for fairness.
	spent float64
	view  state.View
	// lasting is kept from one claim to the next.
	lasting lastingWork
}

type backing uint8

const (
	unguaranteed backing = iota
	// mainlyGuaranteed is within the guarantee of what the unit is mainly for, such as GPUs, and needs the rest to use that.
	mainlyGuaranteed
	whollyGuaranteed
)

// judge judges the unit's next start by a reader's entitlements, which must be up to date.
func (c *Claim) judge(u *state.Unit, of state.Reader) {
	*c = Claim{Unit: u, Pool: u.Account.Pool, of: of, user: u.Account.Parent, leaf: u.Leaf, view: u.View(), lasting: c.lasting, backed: c.backed[:0]}
	c.view.Later = true
	c.judged = c.counted(c.Figures[of].Scarce&u.Shape.Kinds | c.shortUnderLimits() | c.shortEverywhere())
	c.entitled = c.staysWithin(c.leaf, c.entitlement(c.leaf))
	c.backing = c.backingOf(c.leaf)
	for a := c.leaf.Parent; a.Parent != nil; a = a.Parent {
		if c.backingOf(a) != unguaranteed {
			c.backed = append(c.backed, a)
		}
	}
	c.paid = c.Debtors && u.Merit().Paid
	c.view.Guaranteed = c.backing != unguaranteed
}

// Entitled reports whether the claimant's leaf stays within its entitlement or its guarantee.
func (c *Claim) Entitled() bool { return c.entitled || c.backing != unguaranteed }

func (c *Claim) entitlement(a *state.Account) vec.Vec { return a.Shares(c.of).Entitlement }

// counted returns the kinds that fairness is judged on when short ones are
// lacking. If none of those counts, the claim is judged on those that do.
func (c *Claim) counted(short vec.Kinds) vec.Kinds {
	return cmp.Or(short&c.Counted, c.Unit.Shape.Kinds&c.Counted, short)
}

func (c *Claim) staysWithin(a *state.Account, bound vec.Vec) bool {
	return c.judged&^a.StaysWithin(bound, c.Unit.Shape) == 0
}

func (c *Claim) backingOf(a *state.Account) backing {
	shape := c.Unit.Shape
	within, stated := a.StaysWithin(a.Guarantee, shape), a.Guarantee.Kinds()&shape.Kinds
	switch {
	case within == 0:
		return unguaranteed
	case c.judged&^within == 0:
		return whollyGuaranteed
	case c.MainKinds(shape.Total)&within != 0 || (stated&^within == 0 && c.entitled):
		return mainlyGuaranteed
	}
	return unguaranteed
}

func (c *Claim) shortUnderLimits() (short vec.Kinds) {
	for o := range c.Unit.Limits() {
		short |= o.Ledger.Short(c.Unit.Shape.Total, c.view)
	}
	return short
}

// shortEverywhere returns the kinds of which no node has enough for some member, or the pool for all.
func (c *Claim) shortEverywhere() (short vec.Kinds) {
	shape := c.Unit.Shape
	for r := range shape.Kinds.All() {
		most := c.MostFree(r)
		if shape.Total[r] > c.Capacity[r]-c.Root.Used[r] || slices.ContainsFunc(shape.Parts, func(part state.Part) bool { return part.Size[r] > most }) {
			short |= 1 << r
		}
	}
	return short
}

// Lacking returns the kind that the claim most plainly lacks, and the account under which it lacks it.
func (c *Claim) Lacking() (r int, scope *state.Account) {
	short, scope := cmp.Or(c.shortEverywhere(), c.judged), c.Root
	if o := c.Unit.Obstacle(c.view); o.Ledger != nil {
		short, scope = o.Short, o.At
	}
	lacking := slices.Clone(c.Unit.Shape.Total)
	for r := range lacking {
		if !c.counted(short).Has(r) {
			lacking[r] = 0
		}
	}
	return cmp.Or(c.MainKinds(lacking), c.counted(short)).First(), scope
}
