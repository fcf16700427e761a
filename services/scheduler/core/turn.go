package core

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Turns. Fairness alone would preempt some work every time, before it could finish.

// oversize reports whether k's container or gang is by itself more than its
// leaf, user or application is due, so that fairness alone would never let it run.
func (k *ask) oversize() bool {
	user, leaf := k.account.parent, k.account.leaf()
	for r := range k.shape.kinds.All() {
		size := k.shape.total[r]
		switch {
		case size > leaf.entitlement[r]:
		case len(leaf.children) > 1 && size > user.entitlement[r]:
		case leaf.queue.settings.Order == config.OrderFair && size*int64(len(user.children)) > leaf.entitlement[r]:
		default:
			continue
		}
		return true
	}
	return false
}

// giveTurn starts the time in which an ask that has waited for its start, or has
// lost a turn before, may be safe from all but guarantees and priority.
func (c *Core) giveTurn(k *ask) {
	waited := k.hold != nil || (k.due && k.since < c.now)
	if (waited || k.turn > 0) && c.now >= k.turnUntil && k.running == 0 {
		k.turnUntil = c.now.Add(max(k.turn, firstPatience))
	}
}

// needsTurn reports whether fairness alone might keep an ask from ever
// finishing: it is oversize, or a gang that has lost all its work before.
func (k *ask) needsTurn() bool { return k.oversize() || (k.request.Gang && k.turn > 0) }

// endTurn doubles the next turn of an ask that has been preempted whole. If it
// is oversize it first rests, so that the others have theirs.
func (c *Core) endTurn(k *ask) {
	if k.running > 0 || (!k.request.Gang && !k.oversize()) {
		return
	}
	last := max(k.turn, firstPatience)
	if k.turn = last; k.turnUntil == 0 {
		return
	}
	if k.oversize() {
		k.restUntil = c.now.Add(last)
	}
	k.turn, k.turnUntil = min(2*last, longestTurn), 0
}

const longestTurn = 30 * 24 * time.Hour

// yieldsToTurn reports whether a rule must wait for an oversize ask to have its turn.
func yieldsToTurn(reason model.Reason) bool {
	return reason == model.ReasonFairShare || reason == model.ReasonUserLimit
}
