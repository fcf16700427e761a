package entitle

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// entitleUsers divides a leaf's entitlement among its users, or what it holds if that is more.
// Where the leaf cannot expect to get all that, it divides what is in reach too.
func (d *division) entitleUsers(leaf *state.Account) {
	shares := leaf.Shares(d.of)
	total := d.Figures[d.of].Total[:0] // root has been divided
	for r, due := range shares.Entitlement {
		total = append(total, float64(max(leaf.Standing(r), due)))
	}
	d.Figures[d.of].Total = total
	d.split(leaf, total)
	for _, user := range leaf.Active {
		d.round(user.Shares(d.of).Entitlement, user.Shares(d.of).Claim.Share)
	}
	if shares.HeldBack = len(leaf.Active) > 1 && d.lowerToReach(leaf, total); shares.HeldBack {
		d.split(leaf, total)
	}
	for _, user := range leaf.Active {
		theirs := user.Shares(d.of)
		if shares.HeldBack {
			d.round(theirs.InReach, theirs.Claim.Share)
		}
		if percent := floorPercent(user); percent > 0 {
			for r, amount := range total {
				theirs.Floor[r] = vec.Whole(amount * percent / 100)
			}
		}
	}
}

// lowerToReach lowers total to what the leaf holds, what is free and what preemption will bring, and reports whether that is less.
func (d *division) lowerToReach(leaf *state.Account, total []float64) (lowered bool) {
	settings := d.Config.Preemption
	preempts := !settings.ObserveOnly && settings.Scope != config.ScopeOff
	if preempts && settings.Scope == config.ScopeFairShare && !slices.ContainsFunc(leaf.Active, waitsInVain) {
		return false
	}
	for r := range total {
		reach := leaf.Standing(r) + max(d.Capacity[r]-d.Root.Standing(r), 0)
		if preempts {
			reach = max(reach, leaf.Guarantee[r])
		}
		if float64(reach) < total[r] {
			total[r], lowered = float64(reach), true
		}
	}
	return lowered
}

// waitsInVain reports whether a user has waited for longer than plans take to be made, as it does where thrift spares the victims.
func waitsInVain(user *state.Account) bool {
	u, p := user.Front(), user.Pool
	return u != nil && p.Now.Sub(u.Since) > p.Config.Preemption.Delay+time.Minute
}

func floorPercent(user *state.Account) float64 {
	return min(user.Queue.Settings.MinUserPercent*user.Weight, 100)
}

// usersPerPlan lets a leaf with very many users keep their limits for a few
// plans, since one plan hardly moves them.
const usersPerPlan = 16

// LimitUsers sets the limit of each of a leaf's users: the larger of a weighted,
// demand-aware split of what the leaf holds, and minUserPercent of it. It follows
// Update, and returns the work that it took.
func LimitUsers(leaf *state.Account, of state.Reader) (work int) {
	shares, moved := leaf.Shares(of), false
	for r, amount := range shares.LimitsAt {
		moved = moved || amount != leaf.Standing(r)
	}
	if moved {
		shares.LimitsSkipped++
	}
	if !shares.LimitsStale && (!moved || (of == state.Deciding && shares.LimitsSkipped*usersPerPlan < len(leaf.Active))) {
		return 0
	}
	held := make([]float64, len(shares.LimitsAt))
	for r := range held {
		shares.LimitsAt[r], held[r] = leaf.Standing(r), float64(leaf.Standing(r))
	}
	d := division{Pool: leaf.Pool, of: of}
	d.split(leaf, held)
	for _, user := range leaf.Active {
		exact := user.Shares(of).Claim.Share
		for r, share := range exact {
			exact[r] = max(share, held[r]*floorPercent(user)/100)
		}
		d.round(user.Shares(of).Limit, exact)
	}
	shares.LimitsStale, shares.LimitsSkipped = false, 0
	return d.work
}
