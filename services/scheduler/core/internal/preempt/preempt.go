// Package preempt proposes victims for a unit that waits. It commits nothing.
//
// fairness.go says who may take from whom, and protection.go which containers
// are safe all the same. The search (search.go, nodes.go, options.go) looks for
// the least work that those allow, spare.go puts back the victims that prove
// needless, and prune.go keeps it away from most of the pool.
//
// # Why preemption comes to rest
//
// Entitlements follow demand, which a preemption does not change, since a victim
// is asked for again. A plan leaves its claimant within its entitlement, where no
// other queue may take from it, and shrinks an excess elsewhere. With containers
// of one size that is already a proof.
//
// With many sizes and kinds it is not: a large victim frees more than was
// claimed, the rest goes to whoever is next in line, and may make a new excess.
// So there is a backstop. A container that a plan with victims has started is
// shielded until the first input after that plan was made: a change to demand,
// the nodes or the configuration, or the end of a new unit's first delay. No
// ordinary plan takes a shielded container, or the master of one. Between inputs,
// each plan with victims therefore adds a shielded container and removes none,
// and a pool holds only so many containers.
//
// A plan that breaks a deadlock may take a shielded master, but only one without
// tasks, and it adds a shielded task. Or it takes only masters whose tasks fit
// nowhere, and no plan starts one of those. A master that is moved starts where
// it need not be moved again. So the shielded still only grow.
//
// The exception is wanted. Work that does not end loses its shield once its tenant
// is deep in debt, so tenants that cannot share the pool take turns. Each turn
// takes hours of debt, and each attempt is protected for longer than the last.
//
// The argument fails for a plan that is withdrawn after some of its victims have
// left. That takes an input.
package preempt

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Rule decides what a claim may take.
type Rule interface {
	// Permits says whether the claim may take size from a unit, for the
	// sake of the given kinds. A nil size is as little as may be.
	Permits(c *Claim, from *state.Unit, kinds vec.Kinds, size vec.Vec) Verdict
	// Protects reports whether a group that it permits is safe all the same.
	Protects(c *Claim, g *Group) bool
}

// Verdict is a rule's answer. The zero Verdict is no.
type Verdict struct {
	Reason model.Reason
	// ForFairness is set if the kill serves only fairness, and so must be cheap.
	// Debtor is then the queue or user that has more than its share.
	ForFairness bool
	Debtor      *state.Account
	// OnlyTurn is set if the claimant is itself more than it is due, and may only end another's turn.
	OnlyTurn bool
	// Reluctant is set for a leaf that is above only its guarantee, which pays only where that loses far less.
	Reluctant bool
}

// Group is victims that go together: a task, a gang, or a master with its tasks.
type Group struct {
	Lead    *state.Container
	Victims []*state.Container
	// Cost is the work that they would lose, in seconds of the whole pool.
	Cost float64
	Verdict
	// short is what the claim lacked when the group was chosen, and atMasterLimit where.
	short         vec.Kinds
	atMasterLimit bool
	price         price
	// spentWith is what the claim has cost the pool's allowance, up to and with this group.
	spentWith float64
}

// Blockers is what stood in a search's way, for explanations and for waking up.
type Blockers struct {
	// Young is when the first victim that is within minRuntime will be past it, and Paid when the first that has paid for its start loses that protection.
	Young, Paid model.Time
	// Costly is the least work that a victim would have lost which was spared for that, in seconds of the whole pool.
	Costly float64
	// Yields is when work that does not end will yield whatever that costs.
	Yields                             model.Time
	Shielded, Favoured, KeptForAnother bool
}

// Next returns the first time at which one of the blockers passes, or zero.
func (b *Blockers) Next() (next model.Time) {
	for _, at := range [...]model.Time{b.Young, b.Paid, b.Yields} {
		noteEarliest(&next, at)
	}
	return next
}

func noteEarliest(earliest *model.Time, at model.Time) {
	if at != 0 && (*earliest == 0 || at < *earliest) {
		*earliest = at
	}
}
