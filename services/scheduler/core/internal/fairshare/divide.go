// Package fairshare divides resources among weighted claimants by Dominant
// Resource Fairness. Queues divide their parent's entitlement with it, and
// users what their leaf holds.
package fairshare

import (
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Claim is one claimant. Its slices have an amount for each resource kind.
type Claim struct {
	Weight float64
	// Floor is met first and never scaled. Guarantee is met next, and then
	// Implied, which is what it takes to use a guarantee of other kinds. Neither
	// goes above Ceiling.
	Floor, Guarantee, Implied, Ceiling []float64
	// Demand gives the proportions in which the claimant uses resources.
	Demand []float64
	// Bundles are the sets of kinds that it can only use together: when one kind
	// runs out, its claim on the rest of that bundle stops growing. Nil means
	// that every kind is useful alone.
	Bundles []vec.Kinds

	// Share is the result.
	Share []float64

	rate, top []float64
}

// NewClaim returns a claim to nothing, with room for width kinds.
func NewClaim(width int) (c Claim) {
	vec.Carve(width, &c.Demand, &c.Ceiling, &c.Floor, &c.Share, &c.Guarantee, &c.Implied, &c.rate, &c.top)
	return c
}

// Divider keeps scratch space from one division to the next. The zero Divider is ready.
type Divider struct {
	weighted, weightless, rising []*Claim
	rest, spentAt                []float64
}

// Divide sets each claim's Share of total to
//
//	clamp(weight × level, guarantee, ceiling)
//
// with the level, a dominant share of capacity, as high as total allows. Claims
// of weight 0 share equally what the others leave. Kinds outside counted are
// not contended: everybody gets their ceiling.
func (d *Divider) Divide(total []float64, capacity vec.Vec, counted vec.Kinds, claims []*Claim) {
	var contended vec.Kinds
	for r := range total {
		wanted := 0.0
		for _, c := range claims {
			c.Share[r] = max(c.Ceiling[r], c.Floor[r])
			wanted += c.Share[r]
		}
		if wanted > total[r] && counted.Has(r) {
			contended |= 1 << r
		}
	}
	if contended == 0 {
		return
	}
	for r := range counted.All() {
		d.meetGuarantees(r, total[r], claims)
	}
	weighted, weightless := d.weighted[:0], d.weightless[:0]
	for _, c := range claims {
		if c.Weight > 0 {
			weighted = append(weighted, c.aim(c.Weight, capacity, counted))
		} else {
			weightless = append(weightless, c.aim(1, capacity, counted))
		}
	}
	d.weighted, d.weightless = weighted, weightless
	d.raise(weighted, d.without(total, weightless), counted, contended)
	d.raise(weightless, d.without(total, weighted), counted, contended)
}

// meetGuarantees gives each claim its floor, its guarantee and then its implied
// guarantee of kind r. Where too little is left, it goes in proportion to them.
func (d *Divider) meetGuarantees(r int, total float64, claims []*Claim) {
	stated, implied := false, false
	for _, c := range claims {
		c.Share[r], c.rate[r], c.top[r] = c.Floor[r], c.Guarantee[r], min(c.Guarantee[r], c.Ceiling[r])
		stated, implied = stated || c.Guarantee[r] > 0, implied || c.Implied[r] > 0
	}
	if stated {
		settle(claims, r, d.highestLevel(claims, r, total))
	}
	if implied {
		for _, c := range claims {
			c.rate[r], c.top[r] = c.Implied[r], min(c.Implied[r], c.Ceiling[r])
		}
		settle(claims, r, d.highestLevel(claims, r, total))
	}
}

// aim sets the rates at which the claim grows with the level.
func (c *Claim) aim(weight float64, capacity vec.Vec, counted vec.Kinds) *Claim {
	dominant := 0.0
	for r := range counted.All() {
		if capacity[r] > 0 {
			dominant = max(dominant, c.Demand[r]/float64(capacity[r]))
		}
	}
	for r := range counted.All() {
		c.rate[r], c.top[r] = 0, c.Ceiling[r]
		if dominant > 0 {
			c.rate[r] = weight * c.Demand[r] / dominant
		}
	}
	return c
}

// raise lifts the level until a kind runs out, stops the claims that need that
// kind, and goes on with the rest.
func (d *Divider) raise(claims []*Claim, total []float64, counted, contended vec.Kinds) {
	if len(claims) == 0 {
		return
	}
	d.spentAt = d.spentAt[:0]
	for range total {
		d.spentAt = append(d.spentAt, math.Inf(1))
	}
	open := counted
	for contended != 0 {
		first, level := 0, math.Inf(1)
		for r := range contended.All() {
			if l := d.highestLevel(claims, r, total[r]); l < level {
				first, level = r, l
			}
		}
		if math.IsInf(level, 1) {
			break
		}
		settle(claims, first, level)
		d.spentAt[first] = level
		open, contended = open&^(1<<first), contended&^(1<<first)
		for _, c := range claims {
			c.stopBundles(open, counted&^open, d.spentAt)
		}
	}
	for r := range open.All() {
		settle(claims, r, math.Inf(1))
	}
}

// stopBundles caps each open kind that the claim can only use with a spent one.
// Where a guarantee gave it more of the spent kind than the level did, it may
// go on to the matching amount of the others.
func (c *Claim) stopBundles(open, spent vec.Kinds, spentAt []float64) {
	for r := range open.All() {
		reach := -1.0
		for _, bundle := range c.Bundles {
			if !bundle.Has(r) {
				continue
			}
			stop := math.Inf(1)
			for s := range (bundle & spent).All() {
				if c.rate[s] > 0 {
					stop = min(stop, max(spentAt[s], c.Share[s]/c.rate[s]))
				}
			}
			reach = max(reach, stop)
		}
		if reach >= 0 && c.rate[r] > 0 {
			c.top[r] = min(c.top[r], c.rate[r]*reach)
		}
	}
}

// at returns the claim's amount of kind r at a level. It never falls below Share.
func (c *Claim) at(r int, level float64) float64 {
	if c.rate[r] == 0 {
		return c.Share[r]
	}
	return max(c.Share[r], min(c.rate[r]*level, c.top[r]))
}

func settle(claims []*Claim, r int, level float64) {
	for _, c := range claims {
		c.Share[r] = c.at(r, level)
	}
}

// highestLevel returns the highest level at which the claims together take no
// more than total of kind r, or no more than they have already.
//
// Each claim is flat, then rises, then is flat again. The loop solves for the
// level as if all undecided claims were rising, and pins those on the side
// where that was further from the truth. Each round pins at least one.
func (d *Divider) highestLevel(claims []*Claim, r int, total float64) float64 {
	d.rising = slices.Grow(d.rising[:0], len(claims))
	rising := d.rising
	least, most := 0.0, 0.0 // of the rising claims
	for _, c := range claims {
		if c.rate[r] > 0 && c.top[r] > c.Share[r] {
			rising = append(rising, c)
			least, most = least+c.Share[r], most+c.top[r]
		} else {
			total -= c.Share[r]
		}
	}
	if most <= max(total, least) {
		return math.Inf(1)
	}
	if total <= least {
		level := math.Inf(1)
		for _, c := range rising {
			level = min(level, c.Share[r]/c.rate[r])
		}
		return level
	}
	for {
		rates := 0.0
		for _, c := range rising {
			rates += c.rate[r]
		}
		level, below, above := total/rates, 0.0, 0.0
		for _, c := range rising {
			amount := float64(c.rate[r] * level) // the conversion keeps processors from fusing operations
			below, above = below+max(c.Share[r]-amount, 0), above+max(amount-c.top[r], 0)
		}
		if below == above {
			return level
		}
		undecided := rising[:0]
		for _, c := range rising {
			switch amount := c.rate[r] * level; {
			case below > above && amount < c.Share[r]:
				total -= c.Share[r]
			case above > below && amount > c.top[r]:
				total -= c.top[r]
			default:
				undecided = append(undecided, c)
			}
		}
		if rising = undecided; len(rising) == 0 {
			return level
		}
	}
}

func (d *Divider) without(total []float64, others []*Claim) []float64 {
	d.rest = append(d.rest[:0], total...)
	rest := d.rest
	for _, c := range others {
		for r := range rest {
			rest[r] -= c.Share[r]
		}
	}
	return rest
}
