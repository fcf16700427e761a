package entitle

import (
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/fairshare"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Demand: what an account holds, and what it has asked for and could use.

// gather fills in the claims of the queues at and below a that have changed, and reports whether a's has.
func (d *division) gather(a *state.Account) bool {
	if !a.TakeStale(d.of) && !d.afresh {
		return false
	}
	shares := a.Shares(d.of)
	claim := &shares.Claim
	if d.work++; a.IsLeaf() {
		d.gatherLeaf(a)
	} else {
		d.gatherChildren(a)
	}
	claim.Weight = a.Weight
	for r, grain := range d.Grain() {
		// What no whole number of containers can use of a max is left to the others.
		claim.Ceiling[r] = min(claim.Demand[r], float64(a.Max[r]-a.Max[r]%max(grain, 1)))
		claim.Guarantee[r] = float64(a.Guarantee[r])
		if a.IsLeaf() {
			shares.Assured[r] = min(claim.Guarantee[r], claim.Ceiling[r])
		}
	}
	limitCompanions(a, claim)
	implyGuarantee(a, claim)
	return true
}

func (d *division) gatherChildren(a *state.Account) {
	shares := a.Shares(d.of)
	claim := &shares.Claim
	clear(claim.Floor)
	clear(claim.Demand)
	clear(shares.Assured)
	claim.Bundles = claim.Bundles[:0]
	for _, child := range a.Active {
		d.gather(child)
		theirs := child.Shares(d.of)
		for r := range claim.Demand {
			shares.Assured[r] += theirs.Assured[r]
			claim.Floor[r] += theirs.Claim.Floor[r]
			claim.Demand[r] += theirs.Claim.Ceiling[r]
		}
		for _, kinds := range theirs.Claim.Bundles {
			if !slices.Contains(claim.Bundles, kinds) {
				claim.Bundles = append(claim.Bundles, kinds)
			}
		}
	}
}

// limitCompanions lowers a parent's ceiling in the kinds that its children can
// use only together with one that its max, or the pool's size, cuts.
func limitCompanions(a *state.Account, claim *fairshare.Claim) {
	if a.IsLeaf() || a.Parent == nil {
		return
	}
	for cut, demand := range claim.Demand {
		if demand <= float64(a.Max[cut]) {
			continue
		}
		for r := range claim.Demand {
			if r != cut && !slices.ContainsFunc(claim.Bundles, func(kinds vec.Kinds) bool { return kinds.Has(r) && !kinds.Has(cut) }) {
				usable := claim.Demand[r] * claim.Ceiling[cut] / demand
				claim.Ceiling[r] = min(claim.Ceiling[r], max(usable, float64(a.Used[r]+a.Reserved[r])))
			}
		}
	}
}

// implyGuarantee extends a guarantee of some kinds to the others, in the
// proportions of the demand, if all that waits uses a guaranteed kind.
func implyGuarantee(a *state.Account, claim *fairshare.Claim) {
	stated := a.Guarantee.Kinds()
	clear(claim.Implied)
	if stated == 0 || stated.Len() == len(a.Guarantee) || slices.ContainsFunc(claim.Bundles, func(kinds vec.Kinds) bool { return kinds != 0 && kinds&stated == 0 }) {
		return
	}
	covered := 1.0
	for r := range stated.All() {
		if claim.Demand[r] > claim.Guarantee[r] {
			covered = min(covered, claim.Guarantee[r]/claim.Demand[r])
		}
	}
	for r, amount := range claim.Demand {
		if !stated.Has(r) {
			claim.Implied[r] = covered * amount
		}
	}
}

func (d *division) gatherLeaf(leaf *state.Account) {
	shares := leaf.Shares(d.of)
	shares.Wanted, shares.LimitsStale = shares.Wanted[:0], true
	var masterRoom vec.Vec
	for _, user := range leaf.Active {
		// What masters may have depends on the other users.
		if d.work++; user.TakeStale(d.of) || d.afresh || slices.ContainsFunc(user.Tallies, isMaster) {
			d.gatherUser(user, &masterRoom)
		}
		for _, b := range user.Shares(d.of).Wanted {
			sum := bundle(shares, b.Kinds)
			for r, amount := range b.Amount {
				sum[r] += amount
			}
		}
	}
	claim := &shares.Claim
	sumDemand(leaf, shares, d.roomUnderMax(leaf))
	claim.Bundles = claim.Bundles[:0]
	if len(shares.Wanted) == 0 {
		claim.Bundles = append(claim.Bundles, leaf.Used.Kinds()|leaf.Reserved.Kinds())
	}
	for _, b := range shares.Wanted {
		claim.Bundles = append(claim.Bundles, b.Kinds)
	}
	for r := range claim.Floor {
		claim.Floor[r] = float64(leaf.Floor(r))
	}
}

func isMaster(t *state.Tally) bool { return t.Shape.Master }

// gatherUser works out a user's demand: what it holds, and the waiting containers
// that its cap, the limits on masters and applications, and the nodes would let it use.
func (d *division) gatherUser(user *state.Account, masterRoom *vec.Vec) {
	shares, room := user.Shares(d.of), d.roomUnderMax(user)
	shares.Wanted = shares.Wanted[:0]
	d.work += len(user.Tallies)
	for _, t := range user.Tallies {
		s := t.Shape
		if user.Limited && user.Tasks == 0 {
			for r := range room { // every cap leaves one task
				room[r] = max(room[r], s.Total[r])
			}
		}
		starts := min(t.Count, room.Holds(s.Total))
		if starts > 1 {
			each := s.Parts[0].Count
			starts = s.Places(starts*each) / each
		}
		if s.NeedsAdmission && !d.admitsAnother(user) {
			continue
		}
		if s.Master {
			starts = min(starts, mastersAllowed(user, s, masterRoom))
			masterRoom.Add(s.Total, -starts)
		}
		if starts > 0 {
			wanted := bundle(shares, s.Kinds)
			for r, amount := range s.Total {
				wanted[r] += float64(float64(amount) * float64(starts))
			}
		}
	}
	sumDemand(user, shares, room)
	copy(shares.Claim.Ceiling, shares.Claim.Demand)
	shares.Claim.Weight = user.Weight
}

// admitsAnother reports whether the limits on applications would admit another of the user's.
func (d *division) admitsAnother(user *state.Account) bool {
	for limit := range d.AppLimits(user.Queue, user.User) {
		if limit.Free() == 0 {
			return false
		}
	}
	return true
}

// mastersAllowed returns about how many more masters of a shape the master limits admit.
func mastersAllowed(user *state.Account, s *state.Shape, leafRoom *vec.Vec) int {
	if leaf := user.Parent.MasterLedger(); *leafRoom == nil {
		*leafRoom = slices.Clone(leaf.Limit)
		leafRoom.Add(leaf.Used, -1)
		leafRoom.Add(leaf.Reserved, -1)
	}
	forLeaf, forUser := leafRoom.Holds(s.Total), user.MasterLedger().Holds(s.Total, state.View{Later: true}, math.MaxInt32)
	if user.Parent.Masters == 0 {
		forLeaf = max(forLeaf, 1)
	}
	if user.Masters == 0 {
		forUser = max(forUser, 1)
	}
	return min(forLeaf, forUser)
}

// roomUnderMax returns scratch space holding what the account may still add to what it has.
func (d *division) roomUnderMax(a *state.Account) vec.Vec {
	room := &d.Figures[d.of].Room
	*room = (*room)[:0]
	for r, most := range a.Max {
		*room = append(*room, max(most-a.Used[r]-a.Reserved[r], 0))
	}
	return *room
}

func bundle(shares *state.Shares, kinds vec.Kinds) []float64 {
	for _, b := range shares.Wanted {
		if b.Kinds == kinds {
			return b.Amount
		}
	}
	shares.Wanted = slices.Grow(shares.Wanted, 1)[:len(shares.Wanted)+1]
	b := &shares.Wanted[len(shares.Wanted)-1]
	if b.Kinds = kinds; b.Amount == nil {
		b.Amount = make([]float64, len(shares.Entitlement))
	}
	clear(b.Amount)
	return b.Amount
}

// sumDemand shrinks each bundle to fit room, in proportion, and adds them to
// what the account holds. Victims count, since they will be asked for again.
func sumDemand(a *state.Account, shares *state.Shares, room vec.Vec) {
	demand := shares.Claim.Demand
	for r := range demand {
		demand[r] = float64(a.Used[r] + a.Reserved[r])
	}
	for _, b := range shares.Wanted {
		tightest := b.Kinds.First()
		for r := range b.Kinds.All() {
			if float64(room[r])*b.Amount[tightest] < float64(room[tightest])*b.Amount[r] {
				tightest = r
			}
		}
		wanted, allowed := b.Amount[tightest], float64(room[tightest])
		for r := range b.Amount {
			if wanted > allowed {
				b.Amount[r] = b.Amount[r] * allowed / wanted
			}
			demand[r] += b.Amount[r]
		}
	}
}
