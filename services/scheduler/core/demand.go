package core

import (
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Demand: what an account holds, and what it has asked for and could use.

// bundle is the waiting work that uses one set of kinds. Bundles are kept apart
// so that a spent limit on one kind does not hide the demand that needs none of it.
type bundle struct {
	kinds  vec.Kinds
	amount []float64
}

// gatherDemand fills in the claims of the queues at and below a that have changed.
func (c *Core) gatherDemand(a *account) (work int) {
	if !a.demandStale {
		return 0
	}
	a.demandStale = false
	claim := a.claim
	if a.isLeaf() {
		work = c.gatherLeaf(a)
	} else {
		clear(claim.Floor)
		clear(claim.Demand)
		clear(a.assured)
		claim.Bundles = claim.Bundles[:0]
		for _, child := range a.children {
			work += c.gatherDemand(child)
			for r := range claim.Demand {
				a.assured[r] += child.assured[r]
				claim.Floor[r] += child.claim.Floor[r]
				claim.Demand[r] += child.claim.Ceiling[r]
			}
			for _, kinds := range child.claim.Bundles {
				if !slices.Contains(claim.Bundles, kinds) {
					claim.Bundles = append(claim.Bundles, kinds)
				}
			}
		}
	}
	claim.Weight = a.weight
	for r, grain := range a.pool.grains(len(a.max)) {
		// What no whole number of containers can use of a max is left to the others.
		claim.Ceiling[r] = min(claim.Demand[r], float64(a.max[r]-a.max[r]%max(grain, 1)))
		claim.Guarantee[r] = float64(a.guarantee[r])
		if a.isLeaf() {
			a.assured[r] = min(claim.Guarantee[r], claim.Ceiling[r])
		}
	}
	a.limitCompanions()
	a.implyGuarantee()
	return work + 1
}

// limitCompanions lowers a parent's ceiling in the kinds that its children can
// use only together with one that its max cuts.
func (a *account) limitCompanions() {
	claim := a.claim
	if a.isLeaf() || !a.limited {
		return
	}
	for cut, demand := range claim.Demand {
		if demand <= float64(a.limit[cut]) {
			continue
		}
		for r := range claim.Demand {
			if r != cut && !slices.ContainsFunc(claim.Bundles, func(kinds vec.Kinds) bool { return kinds.Has(r) && !kinds.Has(cut) }) {
				usable := claim.Demand[r] * claim.Ceiling[cut] / demand
				claim.Ceiling[r] = min(claim.Ceiling[r], max(usable, float64(a.used[r]+a.reserved[r])))
			}
		}
	}
}

// implyGuarantee extends a guarantee of some kinds to the others, in the
// proportions of the demand, if all that waits uses a guaranteed kind.
func (a *account) implyGuarantee() {
	claim, stated := a.claim, a.guarantee.Kinds()
	clear(claim.Implied)
	if stated.Len() == len(a.guarantee) || slices.ContainsFunc(claim.Bundles, func(kinds vec.Kinds) bool { return kinds != 0 && kinds&stated == 0 }) {
		return
	}
	covered := 1.0
	for r := range stated.All() {
		if claim.Demand[r] > claim.Guarantee[r] {
			covered = min(covered, claim.Guarantee[r]/claim.Demand[r])
		}
	}
	for r, amount := range claim.Demand {
		if stated != 0 && !stated.Has(r) {
			claim.Implied[r] = covered * amount
		}
	}
}

func (c *Core) gatherLeaf(leaf *account) (work int) {
	masterRoom := slices.Clone(leaf.masterLimit)
	masterRoom.Add(leaf.masters, -1)
	leaf.wanted, leaf.usersStale = leaf.wanted[:0], true
	for _, user := range leaf.children {
		c.gatherUser(user, masterRoom)
		for _, b := range user.wanted {
			for r, amount := range b.amount {
				leaf.bundle(b.kinds)[r] += amount
			}
		}
		work += 1 + len(user.tallies)
	}
	claim := leaf.claim
	leaf.sumDemand(leaf.roomUnderMax())
	claim.Bundles = append(claim.Bundles[:0], leaf.used.Kinds()|leaf.reserved.Kinds())
	if len(leaf.wanted) > 0 {
		claim.Bundles = claim.Bundles[:0]
	}
	for _, b := range leaf.wanted {
		claim.Bundles = append(claim.Bundles, b.kinds)
	}
	for r := range claim.Floor {
		floor := leaf.standing(r)
		if leaf.queue.preemptible {
			floor = min(floor, leaf.guarantee[r])
		}
		claim.Floor[r] = float64(floor)
	}
	return work
}

// gatherUser works out a user's demand: what it holds, and the waiting
// containers that its cap, the master limits and the nodes would let it use.
func (c *Core) gatherUser(user *account, masterRoom vec.Vec) {
	user.demandStale, user.wanted = false, user.wanted[:0]
	room := user.roomUnderMax()
	for _, t := range user.tallies {
		s := t.shape
		if user.limited && user.taskCount == 0 {
			for r := range room { // every cap leaves one task
				room[r] = max(room[r], s.total[r])
			}
		}
		usable := min(t.count, s.places, room.Holds(s.size))
		if s.key.master {
			usable = min(usable, c.mastersAllowed(user, s, masterRoom))
			masterRoom.Add(s.size, -usable)
		}
		if usable -= usable % s.members; usable > 0 {
			wanted := user.bundle(s.kinds)
			for r, amount := range s.size {
				wanted[r] += float64(amount * int64(usable))
			}
		}
	}
	user.sumDemand(room)
	copy(user.claim.Ceiling, user.claim.Demand)
	user.claim.Weight = user.weight
}

// mastersAllowed returns about how many more masters of a shape the master limits admit.
func (c *Core) mastersAllowed(user *account, s *shape, leafRoom vec.Vec) int {
	forLeaf, forUser := int64(math.MaxInt32), int64(math.MaxInt32)
	for r := range (s.kinds & c.kinds.counted).All() {
		forLeaf = min(forLeaf, leafRoom[r]/s.size[r])
		forUser = min(forUser, (user.mostForMasters(r)-user.masters[r])/s.size[r])
	}
	if user.parent.masterCount == 0 {
		forLeaf = max(forLeaf, 1)
	}
	if user.masterCount == 0 {
		forUser = max(forUser, 1)
	}
	return int(max(min(forLeaf, forUser), 0))
}

// roomUnderMax returns scratch space holding what the account may still add to what it has.
func (a *account) roomUnderMax() vec.Vec {
	room := a.pool.room
	for r := range room {
		room[r] = max(a.max[r]-a.used[r]-a.reserved[r], 0)
	}
	return room
}

func (a *account) bundle(kinds vec.Kinds) []float64 {
	for _, b := range a.wanted {
		if b.kinds == kinds {
			return b.amount
		}
	}
	a.wanted = slices.Grow(a.wanted, 1)[:len(a.wanted)+1]
	b := &a.wanted[len(a.wanted)-1]
	if b.kinds = kinds; b.amount == nil {
		b.amount = make([]float64, len(a.used))
	}
	clear(b.amount)
	return b.amount
}

// sumDemand shrinks each bundle to fit room, in proportion, and adds them to
// what the account holds. Victims count, since they will be asked for again.
func (a *account) sumDemand(room vec.Vec) {
	demand := a.claim.Demand
	for r := range demand {
		demand[r] = float64(a.used[r] + a.reserved[r])
	}
	for _, b := range a.wanted {
		tightest := b.kinds.First()
		for r := range b.kinds.All() {
			if float64(room[r])*b.amount[tightest] < float64(room[tightest])*b.amount[r] {
				tightest = r
			}
		}
		wanted, allowed := b.amount[tightest], float64(room[tightest])
		for r := range b.amount {
			if wanted > allowed {
				b.amount[r] = b.amount[r] * allowed / wanted
			}
			demand[r] += b.amount[r]
		}
	}
}
