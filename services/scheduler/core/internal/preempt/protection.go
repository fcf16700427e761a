package preempt

import (
	"cmp"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Which containers are safe, whatever the shares are.

const (
	// Allowance is the work, in time of the whole pool, that kills for fairness may lately have lost.
	Allowance = 2 * time.Hour
	// Young is the most that work may have to lose and still count as cheap.
	Young = 15 * time.Minute
	// soon is how near its time limit must be for older work to be left to end.
	soon = 2 * time.Hour
)

// Protects implements Rule.
func (Fairness) Protects(c *Claim, g *Group) bool {
	switch {
	case c.tooYoung(g) || c.favoured(g) || c.coveredByGuarantee(g) || c.onlyMaster(g):
		return true
	case g.ForFairness && c.turnIsOver(g):
		return false
	case g.OnlyTurn || c.shielded(g):
		return true
	}
	return g.ForFairness && (c.keptForAnother(g) || c.wouldStall(g) || c.paidFor(g.Lead) || c.tooCostly(g))
}

// tooYoung reports whether a victim is within minRuntime.
func (c *Claim) tooYoung(g *Group) bool {
	least := c.Config.Preemption.MinRuntime
	return least > 0 && !c.Rehearsing && slices.ContainsFunc(g.Victims, func(v *state.Container) bool {
		at := v.Row.Started.Add(least)
		if at > c.Now {
			noteEarliest(&c.Young, at)
		}
		return at > c.Now
	})
}

// favoured reports whether an operator made a victim's room. Only a guarantee takes that back.
func (c *Claim) favoured(g *Group) bool {
	favoured := g.Reason != model.ReasonGuarantee && slices.ContainsFunc(g.Victims, func(v *state.Container) bool { return v.Favoured })
	c.Favoured = c.Favoured || favoured
	return favoured
}

// coveredByGuarantee reports whether the group's leaf is within its guarantee of
// what a victim is mainly for, whatever it has borrowed of other kinds.
func (c *Claim) coveredByGuarantee(g *Group) bool {
	return slices.ContainsFunc(g.Victims, func(v *state.Container) bool { return c.covered(v.Request) }) && c.heedsCover()
}

// heedsCover reports whether such work is safe from the claim. It yields only to a claimant that has borrowed nothing.
func (c *Claim) heedsCover() bool {
	shape := c.Unit.Shape
	return c.backing != whollyGuaranteed || c.leaf.Guarantee.Kinds()&shape.Kinds&^c.leaf.StaysWithin(c.leaf.Guarantee, shape) != 0
}

func (c *Claim) covered(r *state.Request) bool {
	leaf := r.Unit.Leaf
	if leaf == c.leaf || leaf.Guarantee.Kinds() == 0 {
		return false
	}
	main := c.MainKinds(r.Size)
	return main&^leaf.Exceeds(leaf.Guarantee, main) != 0
}

// onlyMaster reports whether the user limit would take a user's only master.
func (c *Claim) onlyMaster(g *Group) bool {
	u := g.Lead.Request.Unit
	return g.Reason == model.ReasonUserLimit && u.Master && u.Account.Parent.StayingMasters() == 1
}

// wouldStall reports whether one more master would take a user's only task, where masters outnumber tasks already.
func (c *Claim) wouldStall(g *Group) bool {
	u := g.Lead.Request.Unit
	return c.Unit.Master && c.Root.Masters > c.Root.Tasks && u.App.Master != nil && u.Account.Parent.Tasks == 1
}

// shielded is the backstop that brings preemption to rest.
func (c *Claim) shielded(g *Group) bool {
	shielded := slices.ContainsFunc(g.Victims, (*state.Container).Shielded)
	c.Shielded = c.Shielded || shielded
	return shielded
}

// keptForAnother reports whether the room would go to a reservation rather than to the claim.
func (c *Claim) keptForAnother(g *Group) bool {
	kept := g.Lead.Node.KeptFrom(c.view) != nil
	c.KeptForAnother = c.KeptForAnother || kept
	return kept
}

// paidFor reports whether a container started on credit, or after the longest wait, and its time is not up.
func (c *Claim) paidFor(v *state.Container) bool {
	until := v.Row.ProtectedUntil
	if until > c.Now {
		noteEarliest(&c.Paid, until)
	}
	return until > c.Now
}

// turnIsOver reports whether the group is lasting work of a tenant that is deep
// in debt. Only an attempt that a wait has paid for is safe then.
func (c *Claim) turnIsOver(g *Group) bool {
	v := g.Lead
	if !v.Lasting() || !g.Debtor.DeepInDebt() || (v.Request.Lost() > 0 && c.paidFor(g.Lead)) {
		return false
	}
	return c.mustYield(g) && !c.keptForAnother(g)
}

// tooCostly is thrift: a kill that serves only fairness must fit the pool's
// allowance, and spares old work that its limit will soon end. Lasting work
// yields all the same, where the pool has lost little lately.
func (c *Claim) tooCostly(g *Group) bool {
	if !c.Config.Preemption.Thrift {
		return false
	}
	v := g.Lead
	lost, lostBefore := c.Lost()
	ends := func(v *state.Container) bool {
		return v.Row.TimeLimit > 0 && v.LostWork(c.Now) > Young && v.ExpectedEnd().Sub(c.Now) <= soon
	}
	endsSoon := ends(v) || slices.ContainsFunc(g.Victims, ends)
	if !endsSoon && lost+c.spent+g.Cost <= Allowance.Seconds() {
		return false
	}
	if lostBefore <= Allowance.Seconds() && v.Lasting() && c.mustYield(g) {
		return false
	}
	c.Costly = min(cmp.Or(c.Costly, g.Cost), g.Cost)
	return true
}
