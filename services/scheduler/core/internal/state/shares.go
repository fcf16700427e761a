package state

import (
	"cmp"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/fairshare"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Reader says whose figures are meant. Decisions and readers each have their
// own, so that a read never changes what a decision sees.
type Reader uint8

// The readers.
const (
	Deciding Reader = iota
	Showing
	readers
)

var allStale = [readers]bool{true, true}

// Figures are what the package entitle works out for a pool, and it writes them.
type Figures struct {
	// Scarce are the counted kinds of which more is wanted than the pool has.
	Scarce vec.Kinds
	// Outgrown is set, by the books, once a leaf's floor has passed its entitlement.
	Outgrown bool
	// Divisions counts the times that entitlements have been worked out.
	Divisions uint64
	// AppLimitsVersion and Grain are the pool's, as of when demand was gathered.
	AppLimitsVersion uint64
	Grain            vec.Vec
	// The rest is scratch space.
	Divider fairshare.Divider
	Claims  []*fairshare.Claim
	Room    vec.Vec
	Total   []float64
}

// Shares are what the package entitle works out for a queue or a user, and it writes them.
type Shares struct {
	// Entitlement is its part of its parent's.
	Entitlement vec.Vec
	// HeldBack is set for a leaf that cannot expect to get its entitlement. InReach is then a user's
	// part of what it can. Floor is a user's minUserPercent of what it can, in any case.
	HeldBack       bool
	InReach, Floor vec.Vec
	// Limit is a user's part of what the leaf holds, and LimitsAt what a leaf held when those were set.
	Limit, LimitsAt vec.Vec
	LimitsStale     bool
	LimitsSkipped   int
	// Above has the kinds in which some preemptible leaf here or below may hold more than its entitlement.
	Above vec.Kinds
	// Assured is the demand of the leaves here and below that is within their guarantees.
	Assured []float64
	Claim   fairshare.Claim
	Wanted  []Bundle
}

// Bundle is the waiting work that uses one set of kinds. Bundles are kept apart
// so that a spent limit on one kind does not hide the demand that needs none of it.
type Bundle struct {
	Kinds  vec.Kinds
	Amount []float64
}

// Shares returns a queue's or a user's figures as they were last worked out.
func (a *Account) Shares(of Reader) *Shares {
	if of == Deciding {
		return &a.deciding
	}
	return a.shownShares()
}

func (a *Account) shownShares() *Shares {
	if a.showing == nil {
		a.showing = new(newShares(len(a.Used)))
	}
	return a.showing
}

func newShares(width int) Shares {
	shares := Shares{Assured: make([]float64, width), Claim: fairshare.NewClaim(width)}
	vec.Carve(width, &shares.Entitlement, &shares.InReach, &shares.Floor, &shares.Limit, &shares.LimitsAt)
	return shares
}

// TakeStale reports whether the demand here or below has changed since the reader last asked.
func (a *Account) TakeStale(of Reader) (stale bool) {
	stale, a.stale[of] = a.stale[of], false
	return stale
}

func (a *Account) noteDemand() {
	for ; a != nil; a = a.Parent {
		a.stale = allStale
	}
}

// Floor returns what is set aside for a leaf before anything is divided: what it holds that nobody may take.
func (a *Account) Floor(r int) int64 {
	if a.Queue.Preemptible {
		return min(a.Standing(r), a.Guarantee[r])
	}
	return a.Standing(r)
}

// noteGrowth keeps true what was worked out about a leaf that now holds more.
func (a *Account) noteGrowth() {
	shares := &a.deciding
	for r := range a.Pool.Counted.All() {
		if a.Floor(r) > shares.Entitlement[r] { // the others are then entitled to less
			a.Pool.Figures[Deciding].Outgrown = true
			a.Pool.Changed(DemandChanged)
		}
	}
	if !a.Queue.Preemptible {
		a.Pool.Changed(DemandChanged)
		return
	}
	above := a.Exceeds(shares.Entitlement, a.Pool.Counted&^shares.Above)
	for ; above != 0 && a != nil; a = a.Parent {
		a.deciding.Above |= above
	}
}

// Exceeds returns those of the kinds in which the account stands above both a
// bound and its guarantee. Room that is only reserved does not count against a
// guarantee: that protects what runs.
func (a *Account) Exceeds(bound vec.Vec, kinds vec.Kinds) (above vec.Kinds) {
	for r := range kinds.All() {
		if standing := a.Standing(r); standing > bound[r] && standing-a.Reserved[r] > a.Guarantee[r] {
			above |= 1 << r
		}
	}
	return above
}

// StaysWithin returns the counted kinds of a shape in which the account, with it, stays within a bound.
func (a *Account) StaysWithin(bound vec.Vec, with *Shape) (within vec.Kinds) {
	for r := range (with.Kinds & a.Pool.Counted).All() {
		if a.Standing(r)+with.Total[r] <= bound[r] {
			within |= 1 << r
		}
	}
	return within
}

// leastWeight stands in for weight 0: holding anything at all is then more than any weighted share.
const leastWeight = 0x1p-100

// Share returns the dominant share of the pool that the account would stand at
// with count times extra, divided by its weight.
func (a *Account) Share(extra vec.Vec, count int) (dominant float64) {
	for r := range a.Pool.measured.All() {
		amount := a.Standing(r)
		if count != 0 {
			amount += extra[r] * int64(count)
		}
		// One division, so that shares that are equal compare equal.
		dominant = max(dominant, float64(amount)/(float64(a.Pool.Capacity[r])*max(a.Weight, leastWeight)))
	}
	return dominant
}

// ShareOf returns the dominant share of the pool that an amount is.
func (p *Pool) ShareOf(amount vec.Vec) (dominant float64) {
	for r := range p.measured.All() {
		if share := float64(amount[r]) * p.perUnit[r]; share > dominant {
			dominant = share
		}
	}
	return dominant
}

// MainKinds returns the counted kinds of which a size is the largest share of the pool.
func (p *Pool) MainKinds(size vec.Vec) (main vec.Kinds) {
	largest := p.ShareOf(size)
	for r := range p.measured.All() {
		if size[r] > 0 && float64(size[r])*p.perUnit[r] >= largest*(1-1e-9) {
			main |= 1 << r
		}
	}
	return cmp.Or(main&p.Catalog.Devices, main) // cpu in proportion to a GPU is there for the GPU
}

// Moment is the same for as long as time, what a pool holds and its entitlements all stand still.
type Moment struct {
	pool                *Pool
	at                  model.Time
	postings, divisions uint64
}

// Moment returns the present one, for a reader.
func (p *Pool) Moment(of Reader) Moment { return Moment{p, p.Now, p.Postings, p.Figures[of].Divisions} }
