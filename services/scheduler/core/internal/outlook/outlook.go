// Package outlook says when and where a unit would find room, if containers end
// as they are expected to and nothing else starts. It changes nothing.
package outlook

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/internal/timers"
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

// endings has containers by their expected ends. Most searches need only the first few.
type endings struct {
	timers.Heap[model.Time, *state.Container]
	all []timers.Timer[*state.Container]
}

func (e *endings) reset() {
	e.Clear()
	e.all = e.all[:0]
}

// Search may be used again and again, and keeps its scratch space.
type Search struct {
	Outlook
	unit    *state.Unit
	horizon model.Time
	view    state.View
	trial   state.Trial

	endings        endings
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
		s.endings.reset()
		s.addBelow(o.At, o.Cause == model.CauseMasterLimit)
		for _, e := range s.endings.all {
			s.await(e.Value)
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

func (s *Search) add(c *state.Container) {
	if s.Work++; c.Request == nil || c.Leaving || c.Taken() || c == s.unit.App.RunningMaster {
		return
	}
	if e, at := &s.endings, c.ExpectedEnd(); at <= s.horizon {
		e.all = append(e.all, timers.Timer[*state.Container]{Value: c})
		e.SetTied(&e.all[len(e.all)-1], at, uint64(c.Row.ID))
	}
}

// next takes the first of the endings, or returns nil, and puts the start off until then.
func (s *Search) next() *state.Container {
	at, _ := s.endings.Next()
	s.Start = max(s.Start, at)
	return s.endings.Pop(at)
}

func (s *Search) await(c *state.Container) {
	s.trial.Take(c)
	s.Awaited = append(s.Awaited, c)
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
		s.endings.reset()
		s.addBelow(o.At, o.Cause == model.CauseMasterLimit)
		for s.unit.Obstacle(s.view).Ledger == o.Ledger {
			c := s.next()
			if c == nil {
				return false
			}
			s.await(c)
		}
	}
}

func (s *Search) addBelow(a *state.Account, onlyMasters bool) {
	for child := a.FirstHolder(); child != nil; child = child.NextHolder() {
		s.addBelow(child, onlyMasters)
	}
	for _, u := range a.Units {
		for _, r := range u.Requests {
			if u.Master || !onlyMasters {
				for c := range r.Containers() {
					s.add(c)
				}
			}
		}
	}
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
	s.endings.reset()
	for _, n := range nodes {
		for _, c := range n.Containers {
			s.add(c)
		}
	}
	if !s.mayBeEnough() {
		return false
	}
	places := 0
	for _, n := range nodes {
		places += holds(n)
	}
	for stride := 1; ; {
		// Containers that end together are awaited together.
		at, more := s.endings.Next()
		later := at > s.Start
		if places >= part.Count && (len(s.Awaited) == 0 || !more || later) && s.arrange(nodes) {
			return true
		}
		if !more {
			return false
		}
		if places >= part.Count && later { // its other parts, or one domain, are the trouble
			stride *= 2
		}
		for range stride {
			if c := s.next(); c != nil {
				places -= holds(c.Node)
				s.await(c)
				places += holds(c.Node)
			}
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
		for _, e := range s.endings.all {
			room += e.Value.Request.Size[r]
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
		suits := func(part state.Part) bool { return n.Limit.Covers(part.Size) && shape.Suits(&part, n) }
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
		ordered = slices.DeleteFunc(ordered, func(n *state.Node) bool { return n.Short(s.unit.Shape.Total, s.view) != 0 })
		slices.SortStableFunc(ordered, func(a, b *state.Node) int { return cmp.Compare(p.ShareOf(b.Free), p.ShareOf(a.Free)) })
	}
	s.Work += len(nodes)
	s.Spots, s.ordered = s.unit.Arrange(ordered, s.view, false), ordered
	return s.Spots != nil
}
