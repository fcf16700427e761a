package state

import (
	"iter"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Whether the ledgers can keep what plans were promised. Plans may count on
// each other's victims, so each question is asked of a ledger as a whole.

// planTable is a pool's plans.
type planTable struct {
	plans         PlanList
	ready         []*Reservation // whose victims have all left, but for those that await a node
	plannedShapes []*Shape       // that may have plans
	// touched has the ledgers with plans whose books have changed, and vacated the nodes that have gained room.
	touched []*Ledger
	vacated []*Node
}

func (p *Pool) touch(l *Ledger) {
	if !l.touched && l.plans.Newest() != nil {
		l.touched, p.touched = true, append(p.touched, l)
		p.Changed(LookAgain)
	}
}

// NextTouched returns a ledger whose plans must be looked at again, or nil.
func (p *Pool) NextTouched() *Ledger {
	if len(p.touched) == 0 {
		return nil
	}
	l := p.touched[0]
	l.touched, p.touched = false, p.touched[1:]
	for i := 0; l.node != nil && i < len(l.plans); i++ {
		if r := l.plans[i]; r.awaitsNode {
			r.awaitsNode, p.ready = false, append(p.ready, r)
		}
	}
	return l
}

func (p *Pool) addReady(r *Reservation) {
	p.ready = append(p.ready, r)
	p.Changed(LookAgain)
}

// Ready lists, oldest first, the plans whose victims have all left and whose room is free. Each may be started meanwhile.
func (p *Pool) Ready() iter.Seq[*Reservation] {
	return func(yield func(*Reservation) bool) {
		p.plans.trim()
		slices.SortFunc(p.ready, byAge)
		for _, r := range p.ready {
			if !r.over {
				if lacking := r.lacking(true); lacking != nil {
					r.awaitsNode = lacking.node != nil
				} else if r.hasMoved() && !yield(r) {
					break
				}
			}
		}
		p.ready = slices.DeleteFunc(p.ready, func(r *Reservation) bool { return r.over || r.awaitsNode })
	}
}

// MayFitSooner returns the plans of each shape that fits on a node that has gained room since the last call.
func (p *Pool) MayFitSooner() (lists []*PlanList) {
	p.plannedShapes = slices.DeleteFunc(p.plannedShapes, func(s *Shape) bool {
		s.planned = s.plans.Newest() != nil
		if s.planned && slices.ContainsFunc(p.vacated, s.partFitsOn) {
			lists = append(lists, &s.plans)
		}
		return !s.planned
	})
	for _, n := range p.vacated {
		n.vacated = false
	}
	p.vacated = p.vacated[:0]
	slices.SortFunc(lists, func(a, b *PlanList) int { return byAge(a.Newest(), b.Newest()) })
	return lists
}

func (s *Shape) partFitsOn(n *Node) bool {
	return slices.ContainsFunc(s.Parts, func(part Part) bool { return n.Free.Covers(part.Size) && part.Selector.Matches(n.Type) })
}

// Plans lists the plans that have a stake in the ledger, newest first. Any may be given up meanwhile.
func (l *Ledger) Plans() iter.Seq[*Reservation] {
	return func(yield func(*Reservation) bool) {
		l.plans.Newest()
		for i := len(l.plans) - 1; i >= 0; i = min(i, len(l.plans)) - 1 {
			if r := l.plans[i]; !r.over && r.stakeOn(l) != nil && !yield(r) {
				return
			}
		}
	}
}

// IsNode reports whether the ledger is a node's.
func (l *Ledger) IsNode() bool { return l.node != nil }

// overpromised reports whether the plans here could not all start once their victims had left.
func (l *Ledger) overpromised(need vec.Vec) bool {
	for r, amount := range need {
		if amount > 0 && l.Reserved[r] > 0 && l.Room(r, View{Later: true}) < 0 {
			return true
		}
	}
	return false
}

// Impossible returns the newest plan that counts on room here which is not coming, or nil.
func (l *Ledger) Impossible() *Reservation {
	if l.overpromised(l.Reserved) {
		for r := range l.Plans() {
			if s := r.stakeOn(l); !s.lenient() && !s.exempt(View{Later: true}) && l.overpromised(s.need) {
				return r
			}
		}
	}
	return nil
}

// Needed reports whether any plan counts on the room that some victims of one
// plan will free. With abandoned set, that plan itself does not count.
func (r *Reservation) Needed(victims []*Container, abandoned bool) (needed bool) {
	trial := &r.state.trial
	defer trial.Rollback(0)
	if abandoned {
		trial.abandon(r)
	}
	for _, c := range victims {
		if !c.Row.Stopping {
			trial.PutBack(c)
		}
	}
	for _, c := range victims {
		if master := c.Request.Unit.App.RunningMaster; master != nil && master.Leaving && master.Plan != r {
			return true // it goes with its master in any case, and keeps its warning
		}
		// Under a cap, a victim may be needed for its number, and not for its size.
		c.eachLedger(func(l *Ledger, size vec.Vec) {
			needed = needed || (l.plans.Newest() != nil && (l.overpromised(size) || l.Impossible() != nil || l.wouldBeLate(r, size, abandoned)))
		})
	}
	return needed
}

// wouldBeLate reports whether, in the trial, some plan here would have to wait past its own deadline for a later victim.
func (l *Ledger) wouldBeLate(spared *Reservation, size vec.Vec, abandoned bool) bool {
	if l.node == nil { // its victims are on any node, so none that leaves later is counted on
		later := spared.Unit.Account.Pool.plans.Newest().Start > spared.Start
		return later && slices.ContainsFunc(l.plans, func(r *Reservation) bool {
			return !r.over && r.Start <= spared.Start && (r != spared || !abandoned)
		}) && l.lacksNow(size)
	}
	for r := range l.Plans() {
		if r.Start < spared.Start || (r == spared && abandoned) {
			continue
		}
		for k, amount := range size {
			if amount > 0 && r.stakeOn(l).need[k] > 0 && l.roomAt(r.Start, k) < 0 {
				return true
			}
		}
	}
	return false
}

// lacksNow reports whether the plans here need some victim besides their own and those put back.
func (l *Ledger) lacksNow(size vec.Vec) bool {
	for k, amount := range size {
		if amount > 0 && l.Room(k, View{}) < 0 {
			return true
		}
	}
	return false
}

// roomAt returns what a node will have left of kind k once the plans that are due by a time have started.
func (l *Ledger) roomAt(at model.Time, k int) int64 {
	room := l.Room(k, View{Later: true})
	for _, c := range l.node.Containers {
		if foot := c.Foot(); c.Row.Warning != nil && c.taken == 0 && c.Row.Warning.Deadline > at && k < len(foot) {
			room -= foot[k]
		}
	}
	for r := range l.Plans() {
		if r.Start > at {
			room += r.stakeOn(l).need[k]
		}
	}
	return room
}

// CanStartElsewhere reports whether the plan's room under its limits is free now.
func (r *Reservation) CanStartElsewhere() bool { return r.lacking(false) == nil && r.hasMoved() }

func (r *Reservation) hasMoved() bool { return r.Moves == nil || r.Moves.gone }

// lacking returns a ledger in which the plan's room is not yet free, or nil. Nodes count only with onSpots set.
func (r *Reservation) lacking(onSpots bool) *Ledger {
	for i := range r.stakes {
		if s := &r.stakes[i]; (s.ledger.node == nil || onSpots) && !s.free() {
			return s.ledger
		}
	}
	return nil
}

// free reports whether the stake's need is met, without the room that older plans have earmarked.
func (s *stake) free() bool {
	l := s.ledger
	for k, need := range s.need {
		room := l.Limit[k] - l.Used[k] - need
		if need == 0 || room >= l.Earmarked[k]-max(s.lacks[k], 0) || (s.lenient() && l.Leaving[k] == 0) || s.exempt(View{}) {
			continue
		}
		for _, older := range l.plans {
			if older == s.owner || room < 0 {
				break
			}
			if theirs := older.stakeOn(l); !older.over && theirs != nil {
				room -= max(theirs.lacks[k], 0)
			}
		}
		if room < 0 {
			return false
		}
	}
	return true
}

// PlanList holds plans, oldest first. Those that are over are dropped as they
// are met, so that ending a plan need not search every list that has it.
type PlanList []*Reservation

func (l *PlanList) add(r *Reservation) {
	if len(*l) == cap(*l) {
		*l = slices.DeleteFunc(*l, (*Reservation).Over)
		*l = slices.Grow(*l, len(*l)+1)
	}
	if i, found := slices.BinarySearchFunc(*l, r, byAge); !found {
		*l = slices.Insert(*l, i, r)
	}
}

func (l *PlanList) trim() {
	for len(*l) > 0 && (*l)[0].over {
		(*l)[0], *l = nil, (*l)[1:]
	}
}

// Newest returns the newest plan, or nil.
func (l *PlanList) Newest() *Reservation {
	for last := len(*l) - 1; last >= 0; last-- {
		if r := (*l)[last]; !r.over {
			return r
		}
		(*l)[last], *l = nil, (*l)[:last]
	}
	return nil
}
