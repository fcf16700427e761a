package core

import (
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/fairshare"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Entitlements and user limits. Placement needs neither, so they are worked out
// only when preemption or a reader asks.

// entitle brings every queue's entitlement up to date, and returns the work that took.
func (c *Core) entitle(p *pool) (work int) {
	root := p.root
	if !root.demandStale {
		return 0
	}
	work = c.gatherDemand(root)
	total := make([]float64, len(p.capacity))
	for r, capacity := range p.capacity {
		total[r], root.claim.Share[r] = float64(capacity), min(float64(capacity), root.claim.Ceiling[r])
	}
	return work + c.divide(root, total)
}

// divide records a queue's share as its entitlement, and divides total among its children.
func (c *Core) divide(a *account, total []float64) (work int) {
	a.round(a.claim.Share)
	a.above = 0
	if a.isLeaf() {
		if a.queue.preemptible {
			a.above = a.aboveEntitlement(c.kinds.counted)
		}
		return 1
	}
	claims := a.activeClaims()
	fairshare.Divide(total, a.pool.capacity, c.kinds.counted, claims)
	for _, child := range a.children {
		work += c.divide(child, child.claim.Share)
		a.above |= child.above
	}
	return work + len(claims)
}

// activeClaims clears the children's shares, and returns the claims of those that have any demand.
func (a *account) activeClaims() []*fairshare.Claim {
	claims := make([]*fairshare.Claim, 0, len(a.children))
	for _, child := range a.children {
		clear(child.claim.Share)
		if slices.ContainsFunc(child.claim.Demand, func(amount float64) bool { return amount > 0 }) {
			claims = append(claims, child.claim)
		}
	}
	return claims
}

// round sets the account's entitlement. What misses a whole number of
// containers only by rounding error is that number.
func (a *account) round(exact []float64) {
	for r, grain := range a.pool.grains(len(exact)) {
		a.entitlement[r] = whole(exact[r])
		if grain > 0 {
			if containers := math.Round(exact[r] / float64(grain)); math.Abs(exact[r]/float64(grain)-containers) <= containers*1e-9 {
				a.entitlement[r] = int64(containers) * grain
			}
		}
	}
}

// aboveEntitlement returns those of the kinds in which the account stands above
// both its entitlement and its guarantee. Room that is only reserved does not
// count against a guarantee: that protects what runs.
func (a *account) aboveEntitlement(kinds vec.Kinds) (above vec.Kinds) {
	for r := range kinds.All() {
		if standing := a.standing(r); standing > a.entitlement[r] && standing-a.reserved[r] > a.guarantee[r] {
			above |= 1 << r
		}
	}
	return above
}
