package promises

import (
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Entitlements and user limits in a plain world, which has one pool. For several resources see drf_test.go.

const onlyPool = config.DefaultPool

// span is a figure that lies between two bounds. Demand is what a tenant "could
// use", which is at most all that it asks for, and at least what the nodes could hold
// of each kind of container beside its own. Any reading between the two keeps the promises.
type span struct{ least, most float64 }

type claim struct{ weight, floor, guarantee, demand float64 }

// divide returns clamp(weight × level, guarantee, demand) for each claim, with the level that uses total up.
func divide(total float64, claims []claim) []float64 {
	shares := make([]float64, len(claims))
	for i, c := range claims {
		shares[i] = c.floor
	}
	raise := func(reach func(c claim, level float64) float64) {
		sum := func(level float64) (sum float64) {
			for i, c := range claims {
				sum += max(shares[i], min(reach(c, level), c.demand))
			}
			return sum
		}
		low, high := 0.0, total+1
		for range 32 {
			if middle := (low + high) / 2; sum(middle) <= total {
				low = middle
			} else {
				high = middle
			}
		}
		for i, c := range claims {
			shares[i] = max(shares[i], min(reach(c, low), c.demand))
		}
	}
	raise(func(c claim, level float64) float64 { return c.guarantee * min(level, 1) })
	raise(func(c claim, level float64) float64 { return c.weight * level })
	raise(func(c claim, level float64) float64 { return level * (1 - min(c.weight, 1)) }) // weight 0 gets what is left
	return shares
}

// shares are what the tenants of a plain world are due at one moment.
type shares struct {
	*view
	// kind is the only one. With several it is cpu, which serves to compare within a leaf, where all is of one size.
	kind     int
	several  bool
	asked    []start
	standing holdings
	// grain divides the size of all that runs or is asked for.
	grain   size
	demands map[tenant]bounds
	due     map[tenant]bounds
}

// tenant is a leaf, or one user in it.
type tenant struct {
	leaf *queue
	user string
}

// bounds is a span in each kind.
type bounds struct{ least, most amounts }

func (b bounds) in(r int) span { return span{b.least[r], b.most[r]} }

func (o *oracle) shares(v *view) *shares {
	s := &shares{view: v, several: o.Several, asked: v.asked(), standing: v.standing(), demands: map[tenant]bounds{}, due: map[tenant]bounds{}}
	if !s.several && slices.ContainsFunc(v.nodes, func(n *model.Node) bool { return sizeOf(n.Resources)[gpu] > 0 }) {
		s.kind = gpu
	}
	include := func(each size) {
		for r, amount := range each {
			for amount != 0 {
				s.grain[r], amount = amount, s.grain[r]%amount
			}
		}
	}
	for _, h := range slices.Concat(v.running, v.planned) {
		include(h.size)
	}
	for _, st := range s.asked {
		include(st.size())
	}
	return s
}

func (s *shares) amount(held holdings) float64 { return float64(held.sum()[s.kind]) }

func once(known map[tenant]bounds, t tenant, work func(*queue, string) bounds) bounds {
	if _, found := known[t]; !found {
		known[t] = work(t.leaf, t.user)
	}
	return known[t]
}

func (s *shares) demand(leaf *queue, user string) bounds {
	return once(s.demands, tenant{leaf, user}, s.workOutDemand)
}

func (s *shares) entitlement(leaf *queue) bounds {
	if s.several {
		return once(s.due, tenant{leaf: leaf}, s.workOutByDominantShares)
	}
	return once(s.due, tenant{leaf: leaf}, s.workOutEntitlement)
}

// userLimit is the larger of an equal, weighted, demand-aware split of what the leaf holds, and minUserPercent of it.
func (s *shares) userLimit(leaf *queue, user string) span {
	return once(s.due, tenant{leaf, user}, s.workOutUserLimit).in(s.kind)
}

func (s *shares) workOutDemand(leaf *queue, user string) bounds {
	all := slices.Concat(s.running, s.planned).under(onlyPool, leaf.path)
	held, limit := all.where(func(h *holding) bool { return user == "" || h.app.Spec.User == user }).sum().amounts(), s.of(onlyPool, leaf).max
	room := limit.plus(held, -1)
	var more bounds
	counts, empty := map[size]int{}, s.rooms(nil)
	for _, st := range s.asked {
		if st.app.Queue != leaf.path || (user != "" && st.app.Spec.User != user) {
			continue
		}
		each := st.size()
		if !passes(nil, each, limit) && !slices.ContainsFunc(st.members, func(r *model.Request) bool { return places(empty, r, 1) == 0 }) {
			more.most = more.most.plus(each.amounts(), float64(st.count))
		}
		if s.couldRun(st, nil) {
			alike := len(all.where(func(h *holding) bool { return h.size == sizeOf(st.members[0].Resources) }))
			count := (places(empty, st.members[0], (counts[each]+st.count)*len(st.members)+alike) - alike) / len(st.members)
			counts[each] = max(counts[each], min(count, int(room.holds(each.amounts()))))
		}
	}
	for each, count := range counts {
		more.least = more.least.plus(each.amounts(), float64(count))
	}
	return bounds{held.plus(more.least, min(room.holds(more.least), 1)), held.plus(more.most, min(room.holds(more.most), 1))}
}

// usable returns how much of a max whole containers can surely use.
func (s *shares) usable(limit float64, r int) float64 {
	return limit - math.Mod(limit+0.01, float64(max(s.grain[r], 1)))
}

// claimOf returns a queue's claim, with the most demand in the leaves of which that is asked, and the least in the others.
func (s *shares) claimOf(q *queue, most func(leaf *queue) bool) claim {
	f := s.of(onlyPool, q)
	c := claim{weight: q.Weight, guarantee: math.Floor(f.guarantee[s.kind] + 0.01)}
	for _, child := range q.children {
		below := s.claimOf(child, most)
		c.floor, c.demand = c.floor+below.floor, c.demand+below.demand
	}
	if len(q.children) == 0 {
		if c.floor = s.amount(s.standing.under(onlyPool, q.path)); q.preemptible {
			c.floor = min(c.floor, c.guarantee)
		}
		demand := s.demand(q, "").in(s.kind)
		if c.demand = demand.least; most(q) {
			c.demand = demand.most
		}
	}
	if c.demand = min(c.demand, f.max[s.kind]); !most(q) {
		c.demand = min(c.demand, s.usable(f.max[s.kind], s.kind))
	}
	return c
}

func (s *shares) workOutEntitlement(leaf *queue, _ string) (due bounds) {
	var given func(q *queue, most func(*queue) bool) float64
	given = func(q *queue, most func(*queue) bool) float64 {
		if q.parent == nil {
			return float64(s.capacity(onlyPool)[s.kind])
		}
		var claims []claim
		for _, sibling := range q.parent.children {
			claims = append(claims, s.claimOf(sibling, most))
		}
		return divide(given(q.parent, most), claims)[slices.Index(q.parent.children, q)]
	}
	due.least[s.kind] = given(leaf, func(q *queue) bool { return !within(leaf.path, q.path) }) - slack
	due.most[s.kind] = given(leaf, func(q *queue) bool { return within(leaf.path, q.path) }) + slack
	return due
}

func (s *shares) workOutUserLimit(leaf *queue, user string) (limit bounds) {
	held := s.amount(s.standing.under(onlyPool, leaf.path))
	own := s.demand(leaf, user).in(s.kind)
	low, high := []claim{{weight: leaf.userWeight(user), demand: own.least}}, []claim{{weight: leaf.userWeight(user), demand: own.most}}
	seen := []string{user}
	for _, app := range s.apps {
		if other := app.Spec.User; app.Queue == leaf.path && !slices.Contains(seen, other) {
			demand := s.demand(leaf, other).in(s.kind)
			seen = append(seen, other)
			low, high = append(low, claim{weight: leaf.userWeight(other), demand: demand.most}), append(high, claim{weight: leaf.userWeight(other), demand: demand.least})
		}
	}
	floor := held * min(leaf.MinUserPercent*leaf.userWeight(user), 100) / 100
	limit.least[s.kind], limit.most[s.kind] = max(divide(held, low)[0], floor)-slack, max(divide(held, high)[0], floor)+slack
	return limit
}
