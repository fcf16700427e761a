// Package outlook says when and where a unit would find room, if containers end
// as they are expected to and nothing else starts. It changes nothing.
package outlook

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Outlook is the earliest room for one start of a unit.
type Outlook struct {
	Start model.Time
	// Spots is empty if a limit is in the way, and the nodes are yet to be chosen.
	Spots []state.Spot
	// Awaited are the containers that will have left by then.
	Awaited []*state.Container
	// Work is what the search took.
	Work int
}

// nodesWatched bounds the nodes that are looked at for a small unit. They are
// the same each time, so the room that one has gathered is not lost.
const nodesWatched = 256

// A unit has no outlook while more than one in keptAtMost of its nodes is kept
// for others. Large reservations side by side would leave nothing to backfill.
const keptAtMost = 8

// ending is a container with its expected end.
type ending struct {
	*state.Container
	at model.Time
	id model.ContainerID
}

// Search may be used again and again, and keeps its scratch space.
type Search struct {
	Outlook
	unit    *state.Unit
	horizon model.Time
	view    state.View
	trial   state.Trial

	endings        []ending
	nodes, ordered []*state.Node
}

// Of returns the unit's outlook, which is valid until the next call, and whether there is room for it by the horizon.
// It leaves alone what is kept for others, unless the unit would be gone in time.
func (s *Search) Of(u *state.Unit, horizon model.Time) (Outlook, bool) {
	defer s.trial.Rollback(0)
	s.Outlook = Outlook{Start: u.Account.Pool.Now, Awaited: s.Awaited[:0]}
	s.unit, s.horizon, s.view = u, horizon, state.View{Later: true}
	find := s.onNodes
	if u.Obstacle(s.view).At != nil {
		find = s.underLimits
	}
	ok := find()
	if ok {
		s.awaitRest()
	}
	return s.Outlook, ok
}

// awaitRest counts on all else under the unit's limits that will have left by the start, or room would be kept that it does not need.
func (s *Search) awaitRest() {
	s.horizon = s.Start
	for o := range s.unit.Limits() {
		s.endings = s.below(s.endings[:0], o.At, o.Cause == model.CauseMasterLimit)
		for _, e := range s.endings {
			s.await(e)
		}
	}
}

// keptForOthers reports whether the unit would be in the way of a reservation in the ledger.
func (s *Search) keptForOthers(l *state.Ledger) bool {
	ends := state.Never
	if s.horizon != state.Never {
		ends = s.horizon.Add(s.unit.Expected())
	}
	return l.KeptFrom(state.View{Unit: s.unit, Ends: ends}) != nil
}

func (s *Search) add(endings []ending, c *state.Container) []ending {
	if s.Work++; c.Request == nil || c.Leaving || c.Taken() || c == s.unit.App.RunningMaster {
		return endings
	}
	if at := c.ExpectedEnd(); at <= s.horizon {
		return append(endings, ending{c, at, c.Row.ID})
	}
	return endings
}

func byEnd(a, b ending) int {
	if a.at != b.at {
		return cmp.Compare(a.at, b.at)
	}
	return cmp.Compare(a.id, b.id)
}

func (s *Search) await(e ending) {
	s.trial.Take(e.Container)
	s.Start, s.Awaited = max(s.Start, e.at), append(s.Awaited, e.Container)
}

func (s *Search) underLimits() bool {
	for {
		o := s.unit.Obstacle(s.view)
		if o.At == nil {
			return true
		}
		if o.Ledger == nil || s.keptForOthers(o.Ledger) {
			return false
		}
		endings := s.below(nil, o.At, o.Cause == model.CauseMasterLimit)
		slices.SortFunc(endings, byEnd)
		for ; s.unit.Obstacle(s.view).Ledger == o.Ledger; endings = endings[1:] {
			if len(endings) == 0 {
				return false
			}
			s.await(endings[0])
		}
	}
}

func (s *Search) below(endings []ending, a *state.Account, onlyMasters bool) []ending {
	for child := a.FirstHolder(); child != nil; child = child.NextHolder() {
		endings = s.below(endings, child, onlyMasters)
	}
	for _, u := range a.Units {
		for _, r := range u.Requests {
			if u.Master || !onlyMasters {
				for c := range r.Containers() {
					endings = s.add(endings, c)
				}
			}
		}
	}
	return endings
}

func (s *Search) onNodes() bool {
	shape := s.unit.Shape
	nodes, part := s.watchedNodes(), &shape.Parts[0]
	holds := func(n *state.Node) int {
		if !shape.Suits(part, n) {
			return 0
		}
		return n.Holds(part.Size, s.view, part.Count)
	}
	endings, places := s.endings[:0], 0
	for _, n := range nodes {
		places += holds(n)
		for _, c := range n.Containers {
			endings = s.add(endings, c)
		}
	}
	if s.endings = endings; !s.mayBeEnough() {
		return false
	}
	slices.SortFunc(endings, byEnd)
	for next, stride := 0, 1; ; {
		// Containers that end together are awaited together.
		if (places >= part.Count && (next == 0 || next == len(endings) || endings[next].at > s.Start)) && s.arrange(nodes) {
			return true
		}
		if next == len(endings) {
			return false
		}
		if places >= part.Count && endings[next].at > s.Start { // its other parts, or one domain, are the trouble
			stride *= 2
		}
		for last := min(next+stride, len(endings)); next < last; next++ {
			n := endings[next].Node
			places -= holds(n)
			s.await(endings[next])
			places += holds(n)
		}
	}
}

// mayBeEnough reports whether the nodes would have room in sum, once all has ended that will by the horizon.
func (s *Search) mayBeEnough() bool {
	shape := s.unit.Shape
	for r := range shape.Kinds.All() {
		room := int64(0)
		for _, n := range s.nodes {
			room += max(n.Room(r, s.view), 0)
		}
		for _, e := range s.endings {
			room += e.Request.Size[r]
		}
		if room < shape.Total[r] {
			return false
		}
	}
	return true
}

func (s *Search) watchedNodes() []*state.Node {
	shape, nodes, kept := s.unit.Shape, s.nodes[:0], 0
	for _, n := range s.unit.Account.Pool.NodeList {
		suits := func(part state.Part) bool { return shape.Suits(&part, n) && n.Limit.Covers(part.Size) }
		switch {
		case !n.Usable() || !slices.ContainsFunc(shape.Parts, suits):
		case s.keptForOthers(&n.Ledger):
			kept++
		default:
			nodes = append(nodes, n)
		}
		if len(nodes) >= nodesWatched+4*shape.Members && len(shape.Parts) == 1 && shape.Within == "" {
			break
		}
	}
	s.Work += len(nodes)
	if kept*keptAtMost > kept+len(nodes) {
		nodes = nodes[:0]
	}
	s.nodes = nodes
	return nodes
}

// arrange prefers, for a gang, the nodes that come free last, which leaves those that are free already to other work.
func (s *Search) arrange(nodes []*state.Node) bool {
	s.unit.Account.Pool.NewVisit()
	ordered := s.ordered[:0]
	for _, c := range slices.Backward(s.Awaited) {
		if c.Node.Visit() {
			ordered = append(ordered, c.Node)
		}
	}
	for _, n := range nodes {
		if n.Visit() {
			ordered = append(ordered, n)
		}
	}
	if p := s.unit.Account.Pool; s.unit.Shape.Members == 1 { // work may end early, and the emptiest node has least to wait for
		slices.SortStableFunc(ordered, func(a, b *state.Node) int { return cmp.Compare(p.ShareOf(b.Free), p.ShareOf(a.Free)) })
	}
	s.Work += len(nodes)
	s.Spots, s.ordered = s.unit.Arrange(ordered, s.view, false), ordered
	return s.Spots != nil
}
