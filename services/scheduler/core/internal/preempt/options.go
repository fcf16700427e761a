package preempt

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
)

// The order of victims: tasks before masters, other queues before the claimant's
// own leaf, a leaf's lower priorities first, and then the least work lost. Where
// losses are alike, the branch with the highest share pays, and there the newest.

// price says how unwelcome some victims are.
type price struct {
	tier     int
	priority int64 // above the lowest that its leaf offers
	work     float64
}

// pricing is what victims are ordered by. Each is tried only where those before it make no room.
type pricing int8

const (
	// byLossForRoom goes by what it would lose to make room for the whole claim from such victims.
	byLossForRoom pricing = iota - 1
	byLoss
	smallestFirst
	largestFirst
	// roomiestFirst goes by how many members would fit on its node without it, and without its leaf.
	roomiestFirst
)

// A leaf that is above only its guarantee pays where that saves farLess of the
// work, and at least worthwhile of the claim's own size.
const (
	farLess    = 10
	worthwhile = 4 * time.Hour
)

func (p price) plus(other price) price {
	return price{max(p.tier, other.tier), max(p.priority, other.priority), p.work + other.work}
}

// compare takes losses within about a quarter of each other for alike.
func (p price) compare(other price) int {
	const precision = 50 // keeps the exponent and two more bits
	switch {
	case p.tier != other.tier:
		return p.tier - other.tier
	case p.priority != other.priority:
		return cmp.Compare(p.priority, other.priority)
	}
	return cmp.Compare(math.Float64bits(p.work)>>precision, math.Float64bits(other.work)>>precision)
}

func (s *Search) priceOf(v *state.Container, cost float64, verdict Verdict) price {
	u := v.Request.Unit
	switch s.pricing {
	case smallestFirst:
		return price{work: s.ShareOf(u.Shape.Total)}
	case largestFirst:
		return price{work: 1 / s.ShareOf(u.Shape.Total)}
	case roomiestFirst:
		return price{work: 1 / float64(s.placesWithout(v, nil)+s.placesWithout(v, u.Leaf)+1)}
	case byLossForRoom:
		cost *= max(s.ShareOf(s.Unit.Shape.Total)/max(s.ShareOf(u.Shape.Total), math.SmallestNonzeroFloat32), 1)
	case byLoss:
	}
	leaf := u.Leaf
	p := price{work: cost}
	if lowest, known := s.lowestPriority[leaf]; known {
		p.priority = max(int64(u.App.Priority)-int64(lowest), 0)
	}
	for tier, applies := range [...]bool{
		s.blocking != nil && !u.Account.Within(s.blocking), // it does not relieve the limit as well
		leaf == s.leaf,
		s.covered(v.Request),
		u.Master,
	} {
		if applies {
			p.tier |= 1 << tier
		}
	}
	if verdict.Reluctant {
		p.work = float64(farLess*cost) + float64(s.ShareOf(s.part.Size)*worthwhile.Seconds())
	}
	return p
}

// placesWithout returns about how many members would fit on v's node without it, and without some others of a leaf.
func (s *Search) placesWithout(v *state.Container, leaf *state.Account) int {
	room := slices.Clone(v.Size())
	for r := range room {
		room[r] += v.Node.Room(r, s.view)
	}
	for _, other := range v.Node.Containers[:min(len(v.Node.Containers), mostMoved)] {
		if other != v && s.considers(other) && other.Request.Unit.Leaf == leaf {
			room.Add(other.Size(), 1)
		}
	}
	return min(room.Holds(s.part.Size), s.Unit.Shape.Members)
}

// lowestPriorities has the lowest priority on offer in each leaf that has several.
type lowestPriorities map[*state.Account]int32

func (l lowestPriorities) note(u *state.Unit) {
	if leaf, priority := u.Leaf, u.App.Priority; len(leaf.Priorities) > 1 {
		if lowest, known := l[leaf]; !known || priority < lowest {
			l[leaf] = priority
		}
	}
}

// notePriorities adds what the nodes have on offer.
func (s *Search) notePriorities(l lowestPriorities, nodes []*state.Node) {
	for _, n := range nodes {
		for _, v := range n.Containers {
			if s.considers(v) {
				l.note(v.Request.Unit)
			}
		}
	}
}

// option is a victim to start from, at the least that it can cost.
type option struct {
	price
	victim *state.Container
	// source is the index of its request among the sources.
	source  int
	verdict Verdict
	// leads is set if the request's older containers come after it.
	leads bool
}

func (o *option) before(other *option) bool {
	if order := cmp.Or(o.compare(other.price), o.source-other.source); order != 0 {
		return order < 0
	}
	return o.victim.Row.ID > other.victim.Row.ID
}

// options is a heap. The standard one would allocate for each entry.
type options []option

func (h *options) push(o option) {
	*h = append(*h, o)
	for list, i := *h, len(*h)-1; i > 0 && list[i].before(&list[(i-1)/2]); i = (i - 1) / 2 {
		list[i], list[(i-1)/2] = list[(i-1)/2], list[i]
	}
}

func (h *options) pop() option {
	list, last := *h, len(*h)-1
	first := list[0]
	list[0], *h = list[last], list[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && list[child+1].before(&list[child]) {
			child++
		}
		if !list[child].before(&list[i]) {
			break
		}
		list[i], list[child] = list[child], list[i]
	}
	return first
}

// Where age does not order a request's containers, as with checkpoints, so many of them are compared.
const sampledOfRequest = 256

// source is a request that may pay.
type source struct {
	*state.Request
	verdict Verdict
}

// offer fills the heap with the first victim of each request at or below top
// that may pay. It reports whether it has left some to a later round.
func (s *Search) offer(top *state.Account, round int) (partial bool) {
	s.heap, s.sources, s.partial = s.heap[:0], s.sources[:0], false
	s.mostSources, s.mostPerUser = s.sample(round)
	if clear(s.lowestPriority); s.explores(top) {
		s.walk(top)
	}
	for source, from := range s.sources {
		v := from.Newest()
		for i := 0; (from.Spec.Checkpoint > 0 || s.pricing == roomiestFirst) && i < sampledOfRequest && v.Older != nil; i, v = i+1, v.Older {
			s.push(v, source, from.verdict, false)
		}
		s.push(s.pastPaid(v, from.verdict), source, from.verdict, true)
	}
	return s.partial
}

func (s *Search) push(v *state.Container, source int, verdict Verdict, leads bool) {
	s.heap.push(option{s.priceOf(v, leastCost(v), verdict), v, source, verdict, leads})
}

// leastCost returns what taking v costs at least, without going through all that goes with it.
func leastCost(v *state.Container) float64 { return v.Cost() * leastGoing(v) }

// leastGoing returns how many containers of its request go if v does.
func leastGoing(v *state.Container) float64 {
	if r := v.Request; r.Unit.Gang {
		return float64(r.Running - r.Leaving)
	}
	return 1
}

// next takes the first option off the heap.
func (s *Search) next() option {
	o := s.heap.pop()
	s.Work++
	if older := o.victim.Older; o.leads && older != nil && !s.spentOn(o) {
		s.push(s.pastPaid(older, o.verdict), o.source, o.verdict, true)
	}
	return o
}

// spentOn reports whether none of the older containers of an option's request can be taken.
func (s *Search) spentOn(o option) bool {
	_, pays := s.mayPay(o.victim)
	return !pays && !s.Exhaustive && !o.victim.Taken()
}

// mayPay returns what the rule says of v's request, and whether v or any older container there might be taken.
func (s *Search) mayPay(v *state.Container) (Verdict, bool) {
	verdict := s.permits(v, s.Unit.Shape.Kinds&v.Request.Kinds, nil)
	return verdict, verdict.Reason != "" && !s.pruner.sparesAll(s, v, verdict)
}

func (s *Search) explores(a *state.Account) bool {
	return (!s.masters || a.Masters > 0) && s.pruner.explores(s, a)
}

// walk gathers the sources at or below an account. The claimant's own leaf comes last.
func (s *Search) walk(a *state.Account) {
	if s.Work++; a.Level == state.AppLevel {
		s.addSources(a)
		return
	}
	own, before := s.Unit.Account, len(s.sources)
	for own != nil && own.Parent != a {
		own = own.Parent
	}
	for child := a.FirstHolder(); child != nil && !s.outOfEffort(); child = child.NextHolder() {
		if len(s.sources) >= s.mostSources || (a.Level == state.UserLevel && len(s.sources)-before >= s.mostPerUser) {
			s.partial = true
			break
		}
		if s.Work++; child == own && own.IsLeaf() {
			continue
		}
		if child == own {
			own = nil
		} else if s.pruner.givesUp(s, child) {
			break
		}
		if s.explores(child) {
			s.walk(child)
		}
	}
	if own != nil && own.Running > 0 && s.explores(own) {
		s.walk(own)
	}
}

func (s *Search) addSources(a *state.Account) {
	for _, u := range a.Units {
		for _, r := range u.Requests {
			if v := r.Newest(); v != nil && u.App != s.Unit.App && (s.masters || !u.Master) {
				verdict, pays := s.mayPay(v)
				if verdict.Reason != "" { // pruned or not, so that prices are the same
					s.lowestPriority.note(u)
				}
				if pays {
					s.sources = append(s.sources, source{r, verdict})
				}
			}
		}
	}
}
