package preempt

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
)

// How a search picks nodes, and the victims on them.

// placeParts finds spots for all members: in room that is free or on its way, and then, if it may clear nodes, by taking victims.
func (s *Search) placeParts(clears bool) bool {
	for i := range s.parts {
		s.part = &s.parts[i]
		s.missing = s.part.Count
		if s.occupyOpenRoom(); s.missing > 0 && clears {
			// A victim under the limit that blocks serves twice, so its node is tried first.
			if s.blocking != nil && s.within == nil {
				s.clearNodes(s.blocking)
			}
			s.clearNodes(s.Root)
		}
		if s.missing > 0 {
			return false
		}
	}
	return true
}

func (s *Search) suits(n *state.Node) bool {
	return n.Pool == s.Pool && n.Usable() && (s.within == nil || s.within[n]) && n.Limit.Covers(s.part.Size) && s.Unit.Shape.Suits(s.part, n)
}

// occupyOpenRoom gives the part the room that needs no further victim.
func (s *Search) occupyOpenRoom() {
	if s.occupyVacated(s.groups); s.missing == 0 {
		return
	}
	// Only the cycle has just tried to place the unit. Anybody else may come after a release.
	full := s.of == state.Deciding && s.Unit.Lined > 0 && s.Unit.KnownFull() && s.Unit.Shape.Members == 1
	if !s.SearchVacating(s.part.Selector, s.part.Size, s.use) && !slices.ContainsFunc(s.freed, s.use) && !full {
		s.SearchNodes(s.part.Selector, s.part.Size, s.use)
	}
}

// occupyVacated gives the part the room that the groups would free, on any node.
func (s *Search) occupyVacated(groups []Group) {
	for _, g := range groups {
		for _, v := range g.Victims {
			if s.missing == 0 || s.use(v.Node) {
				return
			}
		}
	}
}

// use puts as much of the part on n as fits, and reports whether none is left over.
func (s *Search) use(n *state.Node) bool {
	if n.Pool == s.Pool && n.Short(s.part.Size, s.view) == 0 && s.suits(n) {
		s.occupy(n, n.Holds(s.part.Size, s.view, s.missing))
	}
	return s.missing == 0
}

func (s *Search) occupy(n *state.Node, members int) {
	s.spots, s.missing = s.trial.Occupy(s.spots, n, s.Unit.Requests[s.part.Request], members, s.view), s.missing-members
	s.renewEffort(s.missing)
}

// clearNodes makes spots by taking victims, on the nodes of the containers at or below top.
func (s *Search) clearNodes(top *state.Account) {
	s.renewEffort(s.missing)
	if nodes := s.fewNodes(); nodes != nil {
		s.offerOn(nodes, top)
		s.renewEffort(1)
		s.clearCheapest()
		return
	}
	if s.noNodeToClear() {
		return
	}
	for round, partial := 0, true; partial && s.missing > 0 && !s.outOfEffort(); round++ {
		partial = s.offer(top, round)
		s.clearCheapest()
	}
}

// fewNodes returns the nodes of the domain, or of a selector that matches few in a large pool, or else nil.
func (s *Search) fewNodes() []*state.Node {
	const mostNodes = 32
	if s.within != nil {
		return slices.Collect(maps.Keys(s.within)) // in any order, since the heap's is total
	}
	if !s.inLargePool() {
		return nil
	}
	return s.FewMatching(s.part.Selector, mostNodes)
}

// offerOn fills the heap with all that may pay on the nodes, at or below top.
func (s *Search) offerOn(nodes []*state.Node, top *state.Account) {
	const shareSteps = 1e6
	s.heap = s.heap[:0]
	if clear(s.lowestPriority); s.within != nil {
		maps.Copy(s.lowestPriority, s.lowestInDomains)
	} else {
		s.notePriorities(s.lowestPriority, nodes)
	}
	for _, n := range nodes {
		for _, v := range n.Containers {
			if s.Work++; !s.considers(v) || !v.Request.Unit.Account.Within(top) {
				continue
			}
			if verdict := s.permits(v, s.Unit.Shape.Kinds, nil); verdict.Reason != "" {
				s.push(v, -int(v.Request.Unit.Leaf.Share(nil, 0)*shareSteps), verdict, false)
			}
		}
	}
}

// clearCheapest goes through the heap. A victim that is enough by itself is
// taken at once, since nothing later costs less. A node that needs more is
// priced, and taken when nothing that is left could cost less.
func (s *Search) clearCheapest() {
	s.NewVisit()
	s.cleared = s.cleared[:0]
	for tried := 0; s.missing > 0 && len(s.heap)+len(s.cleared) > 0; {
		enough := !s.Exhaustive && (len(s.cleared) >= nodesCompared || tried >= victimsTried)
		if len(s.cleared) > 0 && (len(s.heap) == 0 || enough || s.cleared[0].compare(s.heap[0].price) <= 0) {
			o, start := s.cleared.pop(), s.mark()
			if tried = 0; s.clearNode(o.victim.Node) {
				s.occupyVacated(s.groups[start.groups:])
				s.priceNode(o)
			}
			continue
		}
		if len(s.cleared) == 0 && s.outOfEffort() {
			return
		}
		o := s.next()
		if len(s.cleared) > 0 {
			tried++
		}
		v, start := o.victim, s.mark()
		short := v.Node.Short(s.part.Size, s.view)
		if v.Request.Kinds&short == 0 || !s.suits(v.Node) || !s.take(v, short|s.limitsShort) {
			continue
		}
		suffices, cost := v.Node.Short(s.part.Size, s.view) == 0, s.priceSince(start)
		if suffices && cost.compare(o.price) <= 0 {
			s.occupyVacated(s.groups[start.groups:])
			continue
		}
		if s.rollback(start); suffices { // what goes with it costs more, so its turn comes later
			s.heap.push(option{cost, v, o.source, o.verdict, false})
		}
		if v.Node.Visit() {
			s.priceNode(o)
		}
	}
}

// priceNode notes what one more spot on the node of an option's victim would cost, if one can be made.
// Spots that are not worth comparing are made at once.
func (s *Search) priceNode(o option) {
	for start := s.mark(); s.missing > 0 && s.clearNode(o.victim.Node); start = s.mark() {
		if o.price = s.priceSince(start); !s.goodEnough(o.price) {
			s.cleared.push(o)
			s.rollback(start)
			return
		}
		s.occupyVacated(s.groups[start.groups:])
	}
}

// candidate is a container on the node that is being cleared.
type candidate struct {
	*state.Container
	verdict Verdict
	price   price
	// bulk is its share of the pool, or its gang's.
	bulk float64
	// Where devices are short, device is its first, and onDevice the price of all candidates there.
	device   int
	onDevice price
}

func byPrice(a, b candidate) int {
	return cmp.Or(a.price.compare(b.price), cmp.Compare(b.Row.ID, a.Row.ID))
}

// A rule applies before each victim, so the order decides both the cost and whether there is a way at all:
// a small victim may use up an excess that a large one alone would have been allowed to cross.
var (
	thriftyOrders = [...]func(a, b candidate) int{
		func(a, b candidate) int { // the least loss, and where devices are short, one device at a time
			if a.device != b.device {
				return cmp.Or(a.onDevice.compare(b.onDevice), cmp.Compare(a.device, b.device))
			}
			return byPrice(a, b)
		},
		func(a, b candidate) int { // the least loss for the room
			a.price.work, b.price.work = a.price.work/a.bulk, b.price.work/b.bulk
			return byPrice(a, b)
		},
	}
	lastOrders = [...]func(a, b candidate) int{
		func(a, b candidate) int { return cmp.Or(cmp.Compare(b.bulk, a.bulk), byPrice(a, b)) },
		func(a, b candidate) int { return cmp.Or(cmp.Compare(a.bulk, b.bulk), byPrice(a, b)) },
	}
)

// clearNode makes a spot for one member on a node, as cheaply as it can, or changes nothing.
func (s *Search) clearNode(n *state.Node) bool {
	if !s.mayClear(n) {
		return false
	}
	s.priceCandidates(n)
	start := s.mark()
	var best func(a, b candidate) int
	var least price
	alike := !slices.ContainsFunc(s.candidates, func(c candidate) bool { return c.bulk != s.candidates[0].bulk })
	for _, order := range thriftyOrders {
		if s.clearInOrder(n, order) {
			cost := s.priceSince(start)
			if alike || s.goodEnough(cost) {
				return true
			}
			if best == nil || cost.compare(least) < 0 {
				best, least = order, cost
			}
			s.rollback(start)
		}
	}
	if best != nil {
		return s.clearInOrder(n, best)
	}
	return !alike && slices.ContainsFunc(lastOrders[:], func(order func(a, b candidate) int) bool { return s.clearInOrder(n, order) })
}

func (s *Search) clearInOrder(n *state.Node, order func(a, b candidate) int) bool {
	slices.SortFunc(s.candidates, order)
	start, short := s.mark(), n.Short(s.part.Size, s.view)
	sake := short | s.limitsShort
	for _, c := range s.candidates {
		if c.Request.Kinds&short != 0 && s.take(c.Container, sake) {
			short = n.Short(s.part.Size, s.view)
		}
	}
	if short != 0 {
		s.rollback(start)
		return false
	}
	s.occupy(n, 1)
	s.spareNeedless(start)
	return true
}

// mayClear reports whether all that might be taken on n could be enough, and if so leaves it in candidates.
func (s *Search) mayClear(n *state.Node) bool {
	short := n.Short(s.part.Size, s.view)
	s.Work += len(n.Containers)
	s.candidates, s.slack = s.candidates[:0], append(s.slack[:0], n.Used[:len(n.Free)]...)
	for r := range short.All() {
		s.slack[r] += n.Room(r, s.view) - s.part.Size[r]
	}
	enough := func() bool { return s.masters || slices.Min(s.slack) >= 0 } // masters take their tasks with them
	var last *state.Request
	var verdict Verdict
	for _, v := range n.Containers {
		considered := s.considers(v)
		if considered && v.Request != last {
			if last, verdict = v.Request, s.permits(v, short|s.limitsShort, nil); verdict.Reason != "" && s.pruner.sparesAll(s, last.Newest(), verdict) {
				verdict = Verdict{}
			}
		}
		if considered && verdict.Reason != "" {
			s.candidates = append(s.candidates, candidate{Container: v, verdict: verdict})
		} else if !considered || len(v.Request.Unit.Requests) == 1 { // or it may go with the rest of its gang
			if s.slack.Add(v.Foot()[:len(s.slack)], -1); !enough() {
				return false
			}
		}
	}
	return enough()
}

// priceCandidates fills in what the candidates on n are ordered by.
func (s *Search) priceCandidates(n *state.Node) {
	byDevice := n.Short(s.part.Size, s.view)&s.Catalog.Devices != 0
	onDevice := map[int]price{}
	for i := range s.candidates {
		c := &s.candidates[i]
		c.price = s.priceOf(c.Container, leastCost(c.Container), c.verdict)
		if c.bulk = max(s.ShareOf(c.Request.Size)*leastGoing(c.Container), math.SmallestNonzeroFloat32); byDevice {
			c.device = c.FirstDevice()
			onDevice[c.device] = onDevice[c.device].plus(c.price)
		}
	}
	for i := 0; len(onDevice) > 0 && i < len(s.candidates); i++ {
		s.candidates[i].onDevice = onDevice[s.candidates[i].device]
	}
}
