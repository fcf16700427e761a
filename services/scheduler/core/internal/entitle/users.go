package entitle

import (
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// entitleUsers divides among a leaf's users what the leaf holds and can expect
// to get: room that is free or that preemption will bring, up to its entitlement.
func (d *division) entitleUsers(leaf *state.Account) {
	settings, entitlement := d.Config.Preemption, leaf.Shares(d.of).Entitlement
	total := d.Figures[d.of].Total[:0] // root has been divided
	for r := range entitlement {
		held := leaf.Standing(r)
		reach := held + d.Capacity[r] - d.Root.Standing(r)
		switch {
		case settings.ObserveOnly:
		case settings.Scope == config.ScopeFairShare:
			reach = entitlement[r]
		case settings.Scope == config.ScopeGuarantee:
			reach = max(reach, leaf.Guarantee[r])
		}
		total = append(total, float64(max(held, min(reach, entitlement[r]))))
	}
	d.Figures[d.of].Total = total
	d.split(leaf, total)
	for _, user := range leaf.Active {
		shares := user.Shares(d.of)
		d.round(shares.Entitlement, shares.Claim.Share)
		if percent := floorPercent(user); percent > 0 {
			for r, amount := range total {
				shares.Floor[r] = vec.Whole(amount * percent / 100)
			}
		}
	}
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
