package preempt

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/entitle"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Search looks for victims whose room would let one start of a unit pass every
// check. It may be used again and again, and keeps its scratch space.
type Search struct {
	Claim
	// Exhaustive switches off all that only saves time. Tests set it.
	Exhaustive bool
	// freed has the nodes of the latest victims that suppose has taken.
	freed []*state.Node

	rule   Rule
	pruner pruner
	trial  state.Trial
	// masters is set once tasks alone have proved not to be enough.
	masters bool
	pricing pricing
	// blocking is the account whose limit is in the way, and limitsShort what is short there and above.
	blocking    *state.Account
	limitsShort vec.Kinds

	groups []Group
	// victims is where the groups keep theirs. Those that are rolled back stay valid until the next take.
	victims []*state.Container
	spots   []state.Spot
	// parts are the claim's, in the order in which they are placed.
	parts []state.Part
	// part is the one that is being placed, of which missing members have no spot yet. If within is set, it has the nodes to use.
	part    *state.Part
	missing int
	within  map[*state.Node]bool
	// lowestInDomains is that of all domains together, so that their prices compare.
	lowestInDomains lowestPriorities

	sources                  []source
	heap, cleared            options
	partial                  bool
	mostSources, mostPerUser int
	lowestPriority           lowestPriorities
	candidates               []candidate
	// slack is by how much the candidates could free more than is needed.
	slack  vec.Vec
	effort effort
	cheap  cheapRoom
}

// Find returns the plan that the rule allows for the unit's next start, if there is one.
// The reader's entitlements must be up to date.
func (s *Search) Find(u *state.Unit, rule Rule, of state.Reader) (proposal state.Proposal, found bool) {
	s.judge(u, of)
	s.rule, s.pruner, s.effort.each = rule, s.prunerOf(rule), unbounded
	if _, ordinary := rule.(Fairness); !ordinary {
		s.view.Ends = 0
	} else if !s.allotEffort() || s.beyondThrift() {
		return proposal, false
	} else if len(s.leaf.Active) > 1 && s.Config.Preemption.WithinQueues {
		s.Work += entitle.LimitUsers(s.leaf, of)
	}
	if s.lowestPriority == nil {
		s.lowestPriority = lowestPriorities{}
	}
	for _, s.masters = range [...]bool{false, true} {
		if s.masters && s.Root.Masters == 0 {
			break
		}
		if best := s.cheapest(); best.found {
			proposal, found = best.Proposal, true
			break
		}
	}
	if s.cheap.wasted += s.Work; found {
		s.cheap.wasted = 0
	} else {
		s.noteWaste()
	}
	return proposal, found
}

// suppose lets the searches that follow count on a plan that is made only in a trial.
func (s *Search) suppose(trial *state.Trial, proposal state.Proposal) {
	const latest = 64 // what earlier victims left has been used by now
	trial.Commit(proposal)
	for _, v := range proposal.Victims {
		s.freed = append(s.freed, v.Node)
	}
	s.freed = s.freed[max(len(s.freed)-max(latest, len(proposal.Victims)), 0):]
}

// way is one way to make room, if found is set.
type way struct {
	state.Proposal
	cost  price
	found bool
}

func cheaper(first, second way) way {
	if second.found && (!first.found || second.cost.compare(first.cost) < 0) {
		return second
	}
	return first
}

// cheapest makes room in the pool, or for a gang that must stay within one domain, in the one where that costs least.
func (s *Search) cheapest() (best way) {
	for _, s.within = range s.domains() {
		here := s.propose(byLoss)
		// Under a limit, several victims that each lose little may lose more than a large one.
		if s.blocking != nil && len(here.Victims) > 1 && !s.goodEnough(here.cost) {
			here = cheaper(here, s.propose(byLossForRoom))
		}
		// Leaves that are above only their guarantee matter where that can save enough.
		if s.backing == whollyGuaranteed && (!here.found || here.cost.tier > 0 || here.cost.work > s.ShareOf(s.part.Size)*worthwhile.Seconds()) {
			s.reluctantly = true
			here = cheaper(here, s.propose(byLoss))
			s.reluctantly = false
		}
		best = cheaper(best, here)
	}
	return best
}

var wholePool = []map[*state.Node]bool{nil}

func (s *Search) domains() (domains []map[*state.Node]bool) {
	label := s.Unit.Shape.Within
	if label == "" {
		return wholePool
	}
	s.lowestInDomains = lowestPriorities{}
	for _, d := range s.Unit.Domains(s.NodeList, label, s.view) {
		if d.Labelled {
			nodes := make(map[*state.Node]bool, len(d.Nodes))
			for _, n := range d.Nodes {
				nodes[n] = true
			}
			domains = append(domains, nodes)
			s.notePriorities(s.lowestInDomains, d.Nodes)
		}
	}
	s.Work += len(s.NodeList)
	return domains
}

func (s *Search) propose(first pricing) way {
	defer s.rollback(mark{})
	if !s.makeRoomAnyWay(first) {
		return way{}
	}
	s.spareNeedless(mark{})
	if s.spareByMoving(); !s.stillPermitted() {
		return way{}
	}
	proposal := state.Proposal{Unit: s.Unit, Spots: slices.Clone(s.spots)}
	for _, g := range s.groups {
		for _, v := range g.Victims {
			proposal.Victims = append(proposal.Victims, state.Victim{Container: v, Reason: g.Reason, Thrifty: g.ForFairness})
		}
	}
	return way{proposal, s.priceSince(mark{}), true}
}

// makeRoomAnyWay tries the orders of the parts and of the victims from the first on, until one makes room.
func (s *Search) makeRoomAnyWay(first pricing) bool {
	for s.parts = range s.Unit.Shape.PartOrders() {
		for s.pricing = first; s.pricing <= roomiestFirst; s.pricing++ {
			s.rollback(mark{})
			if s.part = &s.parts[0]; s.makeRoom() {
				s.priceByLoss()
				return true
			}
			if !s.orderMayMatter() {
				break
			}
		}
	}
	s.pricing = byLoss
	return false
}

// orderMayMatter reports whether victims that fell short might do in the next order. A rule applies before
// each victim, so the last may cross a line that the first may not. On one node, clearNode tries each order.
func (s *Search) orderMayMatter() bool {
	members := s.Unit.Shape.Members
	return len(s.groups) > 0 && members <= mostMoved && (s.blocking != nil || members > 1)
}

func (s *Search) priceByLoss() {
	if s.pricing != byLoss {
		s.pricing = byLoss
		for i, g := range s.groups {
			s.groups[i].price = s.priceOf(g.Lead, g.Cost, g.Verdict)
		}
	}
}

// makeRoom chooses victims until the claim fits under its limits and on nodes.
func (s *Search) makeRoom() bool {
	s.blocking, s.limitsShort = s.Unit.Obstacle(s.view).At, s.shortUnderLimits()
	if s.blocking != nil {
		// The victims under the limit may leave room enough on their nodes.
		if !s.relieveLimits() {
			return false
		}
		if s.placeParts(false) {
			return true
		}
		s.rollback(mark{})
	}
	return s.placeParts(true) && s.relieveLimits()
}

// relieveLimits takes victims under each limit that blocks, on any node.
func (s *Search) relieveLimits() bool {
	defer func() { s.atMasterLimit = false }()
	for o := s.Unit.Obstacle(s.view); o.At != nil; o = s.Unit.Obstacle(s.view) {
		if s.atMasterLimit = o.Cause == model.CauseMasterLimit; o.Ledger == nil || (s.atMasterLimit && !s.masters) || !s.relieve(o) {
			return false
		}
	}
	return true
}

func (s *Search) relieve(o state.Obstacle) bool {
	s.renewEffort(s.Unit.Shape.Members)
	for round := 0; ; round++ {
		partial := s.offer(o.At, round)
		for len(s.heap) > 0 {
			v := s.next().victim
			// A cap always leaves one master and one task, so any container may be in its way.
			helps := v.Request.Kinds&o.Short != 0 || o.Cause == model.CauseUserLimit
			if s.atMasterLimit {
				helps = v.Request.Unit.Master
			}
			if !helps || !s.take(v, s.shortUnderLimits()) {
				continue
			}
			next := s.Unit.Obstacle(s.view)
			if o.Short = next.Short; next.Ledger != o.Ledger {
				return true
			}
		}
		if !partial {
			return false
		}
	}
}

// mark is a place to roll back to.
type mark struct{ trial, groups, victims, spots int }

func (s *Search) mark() mark {
	return mark{s.trial.Mark(), len(s.groups), len(s.victims), len(s.spots)}
}

func (s *Search) rollback(to mark) {
	s.trial.Rollback(to.trial)
	for _, spot := range s.spots[to.spots:] {
		s.missing += spot.Count
	}
	s.groups, s.victims, s.spots = s.groups[:to.groups], s.victims[:to.victims], s.spots[:to.spots]
	if s.spent = 0; to.groups > 0 {
		s.spent = s.groups[to.groups-1].spentWith
	}
}

func (s *Search) priceSince(from mark) (sum price) {
	for _, g := range s.groups[from.groups:] {
		sum = sum.plus(g.price)
	}
	return sum
}

// appendGroup appends v with all that must go with it and is not going already.
func appendGroup(list []*state.Container, v *state.Container) []*state.Container {
	var others []*state.Container
	u := v.Request.Unit
	if u.Master {
		others = u.App.Containers()
	} else if u.Gang {
		others = u.Containers()
	}
	for _, other := range others {
		if !other.Taken() && !other.Leaving && (other != v || !u.Master) {
			list = append(list, other)
		}
	}
	if !u.Gang { // a master goes last
		list = append(list, v)
	}
	return list
}

// considers reports whether v is the kind of container that the search may take at all.
func (s *Search) considers(v *state.Container) bool {
	if v.Request == nil || v.Leaving || v.Taken() {
		return false
	}
	u := v.Request.Unit
	switch {
	case u.App == s.Unit.App:
		return false
	case u.Master: // others may be being killed for containers that cannot start without it
		return s.masters && !slices.ContainsFunc(u.App.Units, func(u *state.Unit) bool { return u.Planned > 0 })
	}
	return !u.Gang || u.Planned == 0
}

// take adds v's group to the victims, for the sake of the kinds that are short, if the rule allows.
func (s *Search) take(v *state.Container, short vec.Kinds) bool {
	if s.Work++; !s.considers(v) {
		return false
	}
	u := v.Request.Unit
	if (u.Gang || u.Master) && s.permits(v, short, nil).Reason == "" {
		return false
	}
	victims := appendGroup(s.victims, v)
	g := Group{Lead: v, Victims: victims[len(s.victims):], short: short, atMasterLimit: s.atMasterLimit}
	for _, victim := range g.Victims {
		if victim.Node.Row.State != model.NodeReady {
			return false // the warning could not reach it
		}
		g.Cost += victim.Cost()
	}
	s.Work += len(g.Victims)
	s.groups = append(s.groups, g)
	if !s.admit(&s.groups[len(s.groups)-1]) {
		s.groups = s.groups[:len(s.groups)-1]
		return false
	}
	s.victims = victims
	return true
}

// admit judges a group, and if it may go, takes it in the trial.
func (s *Search) admit(g *Group) bool {
	v := g.Lead
	size := v.Size()
	if len(g.Victims) > 1 {
		size = make(vec.Vec, len(size))
		for _, victim := range g.Victims {
			if victim.Request.Unit.Account == v.Request.Unit.Account {
				size.Add(victim.Size(), 1)
			}
		}
	}
	if g.Verdict = s.permits(v, g.short, size); g.Reason == "" || s.rule.Protects(&s.Claim, g) {
		return false
	}
	g.price = s.priceOf(v, g.Cost, g.Verdict)
	for _, victim := range g.Victims {
		s.trial.Take(victim)
	}
	if g.ForFairness {
		s.spent += g.Cost
	}
	g.spentWith = s.spent
	return true
}

func (s *Search) permits(v *state.Container, short vec.Kinds, size vec.Vec) Verdict {
	return s.rule.Permits(&s.Claim, v.Request.Unit, s.counted(short)&v.Request.Kinds, size)
}
