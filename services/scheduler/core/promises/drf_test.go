package promises

import (
	"math"
	"slices"
)

// Entitlements with several resources, by progressive filling.
//
// Less demand in one queue can here leave another less, so the least and the most demand
// bound no entitlement. One is known only where no reading of demand would change it.

// anything is an entitlement that the definition leaves open.
var anything = bounds{amounts{-1e18, -1e18, -1e18}, amounts{1e18, 1e18, 1e18}}

// exactly is how near two ratios are that differ only by rounding.
const exactly = 1e-5

// rounding is slack for each kind. Filling is exact only to a part of the pool, which in bytes is more.
func (s *shares) rounding() (margin amounts) {
	for r, capacity := range s.capacity(onlyPool) {
		margin[r] = max(slack, float64(capacity)/1e7)
	}
	return margin
}

func (s *shares) workOutByDominantShares(leaf *queue, _ string) bounds {
	share, sure := s.given(leaf)
	if !sure {
		return anything
	}
	return bounds{share.plus(s.rounding(), -1), share.plus(s.rounding(), 1)}
}

// given returns a queue's part of its parent's entitlement, and whether the definition allows no other.
func (s *shares) given(q *queue) (share amounts, sure bool) {
	if q.parent == nil {
		return s.capacity(onlyPool).amounts(), true
	}
	total, sure := s.given(q.parent)
	var all []*vessel
	for _, sibling := range q.parent.children {
		v := s.vesselOf(sibling)
		all, sure = append(all, v), sure && v.steady && s.meetGuarantee(v)
	}
	// Nothing says who goes short where floors and guarantees do not all fit.
	sure = sure && total.plus(s.rounding(), 1).holds(filled(all)) >= 1 &&
		s.fill(all, total, func(v *vessel) float64 { return v.Weight }) &&
		s.fill(all, total, func(v *vessel) float64 { return float64(count(v.Weight == 0)) }) &&
		!slices.ContainsFunc(all, func(v *vessel) bool { return v.firm < 1 && v.share.reaches(v.demand, v.firm) })
	return all[slices.Index(q.parent.children, q)].share, sure
}

// vessel is a queue that is being filled. It grows in the proportions of its demand.
type vessel struct {
	*queue
	// demand is the most that it could be said to have, and firm the part of that which it has by any reading.
	demand, share amounts
	firm          float64
	// steady is set if every reading gives the same proportions.
	steady bool
	// cut is set if the demand passes the max. That may be read as less of one kind, or of all.
	cut bool
	// spares has the kinds that some of its containers do without.
	spares [len(kinds)]bool
}

// vesselOf returns a queue that is filled to its floor.
func (s *shares) vesselOf(q *queue) *vessel {
	f, v := s.of(onlyPool, q), &vessel{queue: q, steady: true}
	var least, limit amounts
	for r := range limit {
		limit[r] = s.usable(f.max[r], r) + 0.01
	}
	if len(q.children) == 0 {
		least, v.demand = s.demand(q, "").least, s.demand(q, "").most
		for r, held := range s.standing.under(onlyPool, q.path).sum().amounts() {
			if v.share[r], v.spares[r] = held, v.demand[r] == 0 && v.demand != (amounts{}); q.preemptible {
				v.share[r] = min(held, math.Floor(f.guarantee[r]+0.01))
			}
		}
	}
	alike, firm := true, true
	for _, child := range q.children {
		below := s.vesselOf(child)
		alike, firm, v.steady = alike && proportional(v.demand, below.demand), firm && below.firm == 1, v.steady && below.steady && !below.cut
		least, v.demand, v.share = least.plus(below.demand, below.firm), v.demand.plus(below.demand, 1), v.share.plus(below.share, 1)
		for r := range kinds {
			v.spares[r] = v.spares[r] || below.spares[r]
		}
	}
	v.cut = limit.holds(v.demand) < 1-exactly
	if v.firm, v.steady = min(least.holds(v.demand), limit.holds(v.demand)), v.steady && (alike || firm); v.firm > 1-exactly {
		v.firm = 1
	}
	return v
}

func proportional(a, b amounts) bool {
	return a == amounts{} || b == amounts{} || a.holds(b)*b.holds(a) > 1-exactly
}

// reaches reports whether it has a part of a whole, in some kind.
func (a amounts) reaches(whole amounts, part float64) bool {
	return part < exactly || whole.holds(a)*part < 1+exactly
}

func filled(all []*vessel) (sum amounts) {
	for _, v := range all {
		sum = sum.plus(v.share, 1)
	}
	return sum
}

// meetGuarantee fills a vessel to its guarantee, which extends to what it takes to use that.
// It is not sure where only some of the containers use what is guaranteed.
func (s *shares) meetGuarantee(v *vessel) (sure bool) {
	guarantee := s.of(onlyPool, v.queue).guarantee
	var guaranteed amounts
	someDo, allDo := false, false
	for r, demand := range v.demand {
		if guarantee[r] = math.Floor(guarantee[r] + 0.01); guarantee[r] > 0 && demand > 0 {
			guaranteed[r], someDo, allDo = demand, true, allDo || !v.spares[r]
		}
	}
	for r, demand := range v.demand {
		if guarantee[r] == 0 && someDo {
			v.share[r] = max(v.share[r], demand*min(guarantee.holds(guaranteed), 1))
		}
		v.share[r] = max(v.share[r], min(guarantee[r], demand))
	}
	return someDo == allDo
}

// fill raises the level in ever smaller steps. A vessel stops when it needs more of a kind that has run out.
// That is not sure if some of its containers could go on without the kind.
func (s *shares) fill(all []*vessel, total amounts, weight func(*vessel) float64) (sure bool) {
	const finest = 1e-10
	rising := slices.DeleteFunc(slices.Clone(all), func(v *vessel) bool { return weight(v) == 0 || v.demand == amounts{} })
	gain := func(v *vessel, level float64) (more amounts) {
		part := min(weight(v)*level/s.share(onlyPool, v.demand, 1), 1)
		for r := range more {
			more[r] = max(part*v.demand[r]-v.share[r], 0)
		}
		return more
	}
	sure = true
	for level, step := 0.0, 1.0; level < 2 && len(rising) > 0; {
		left := total.plus(filled(all), -1).plus(s.capacity(onlyPool).amounts(), finest/100)
		var wanted amounts
		for _, v := range rising {
			wanted = wanted.plus(gain(v, level+step), 1)
		}
		switch {
		case left.holds(wanted) >= 1:
			level += step
			for _, v := range rising {
				v.share = v.share.plus(gain(v, level), 1)
			}
		case step > finest:
			step /= 2
		default:
			rising = slices.DeleteFunc(rising, func(v *vessel) (stops bool) {
				for r, more := range gain(v, level+step) {
					if more > 0 && wanted[r] > left[r] {
						stops, sure = true, sure && !v.spares[r]
					}
				}
				return stops
			})
			step = 1
		}
	}
	return sure
}
