package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/fairshare"
)

// limitUsers sets each user's limit: the larger of a weighted, demand-aware
// split of what the leaf holds, and minUserPercent of it. It follows entitle.
func (c *Core) limitUsers(leaf *account) (work int) {
	held := make([]float64, len(leaf.used))
	for r := range held {
		leaf.usersDividedAt[r] = leaf.standing(r)
		held[r] = float64(leaf.standing(r))
	}
	claims := make([]*fairshare.Claim, len(leaf.children))
	for i, user := range leaf.children {
		claims[i] = user.claim
	}
	fairshare.Divide(held, leaf.pool.capacity, c.kinds.counted, claims)
	for _, user := range leaf.children {
		floor := min(leaf.queue.settings.MinUserPercent*user.weight, 100)
		for r, share := range user.claim.Share {
			user.claim.Share[r] = max(share, held[r]*floor/100)
		}
		user.round(user.claim.Share)
	}
	leaf.usersStale, leaf.usersSkipped = false, 0
	return len(claims)
}

// usersPerSearch lets a leaf with very many users keep their limits for a few
// plans, since one plan hardly moves them.
const usersPerSearch = 16

func (c *Core) freshenUserLimits(leaf *account) (work int) {
	if leaf.usersMoved() {
		leaf.usersSkipped++
	}
	if leaf.usersStale || leaf.usersSkipped*usersPerSearch >= len(leaf.children) {
		return c.limitUsers(leaf)
	}
	return 0
}

// usersMoved reports whether a leaf holds more or less than when its user limits were set.
func (a *account) usersMoved() bool {
	for r, amount := range a.usersDividedAt {
		if amount != a.standing(r) {
			return true
		}
	}
	return false
}
