// Package entitle works out what each queue and user is due: its demand, its
// entitlement, and a user's limit. It writes those figures and nothing else.
package entitle

import (
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Reckon brings the figures for decisions up to date, and has the books follow them. It returns the work that took.
func Reckon(p *state.Pool) (work int) {
	return Update(p, state.Deciding) + p.Entitle()
}

// Update brings a reader's entitlements up to date, and returns the work that took.
func Update(p *state.Pool, of state.Reader) (work int) {
	figures := &p.Figures[of]
	d := division{Pool: p, of: of, afresh: p.NeedingAdmission > 0 && figures.AppLimitsVersion != p.AppLimitsVersion}
	if grain := p.Grain(); !slices.Equal(grain, figures.Grain) {
		d.afresh, figures.Grain = true, append(figures.Grain[:0], grain...)
	}
	if figures.AppLimitsVersion = p.AppLimitsVersion; !d.gather(p.Root) {
		return 0
	}
	root := &p.Root.Shares(of).Claim
	total := figures.Total[:0]
	for r, most := range p.Root.Max {
		total, root.Share[r] = append(total, float64(most)), min(float64(most), root.Ceiling[r])
	}
	figures.Total = total
	d.divide(p.Root, total)
	figures.Scarce, figures.Outgrown, figures.Divisions = 0, false, figures.Divisions+1
	for r := range p.Counted.All() {
		given := 0.0
		for _, child := range p.Root.Active {
			given += child.Shares(of).Claim.Share[r]
		}
		if all := float64(p.Root.Max[r]); root.Demand[r] > all && given >= all*(1-roundingError) {
			figures.Scarce |= 1 << r
		}
	}
	return d.work
}

const roundingError = 1e-9

// division is one pass over a pool for one reader.
type division struct {
	*state.Pool
	of state.Reader
	// afresh is set if demand must be gathered also where nothing has changed.
	afresh bool
	work   int
}

// divide records a queue's share as its entitlement, and divides total among its children.
func (d *division) divide(a *state.Account, total []float64) {
	shares := a.Shares(d.of)
	d.round(shares.Entitlement, shares.Claim.Share)
	if shares.Above = 0; a.IsLeaf() {
		if a.Queue.Preemptible {
			shares.Above = a.Exceeds(shares.Entitlement, d.Counted)
		}
		d.entitleUsers(a)
		return
	}
	d.split(a, total)
	for _, child := range a.Active {
		d.divide(child, child.Shares(d.of).Claim.Share)
		shares.Above |= child.Shares(d.of).Above
	}
}

// split sets the Claim.Share of each of the account's children.
func (d *division) split(a *state.Account, total []float64) {
	f := &d.Figures[d.of]
	f.Claims = f.Claims[:0]
	for _, child := range a.Active {
		f.Claims = append(f.Claims, &child.Shares(d.of).Claim)
	}
	d.work += 1 + len(f.Claims)
	f.Divider.Divide(total, d.Capacity, d.Counted, f.Claims)
}

// round converts exact figures. What misses a whole number of containers only by rounding error is that number.
func (d *division) round(to vec.Vec, exact []float64) {
	for r, grain := range d.Grain() {
		to[r] = vec.Whole(exact[r])
		if grain > 0 {
			if containers := math.RoundToEven(exact[r] / float64(grain)); math.Abs(exact[r]/float64(grain)-containers) <= containers*roundingError {
				to[r] = int64(containers) * grain
			}
		}
	}
}
