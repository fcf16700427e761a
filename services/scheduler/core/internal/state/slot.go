package state

import (
	"encoding/binary"
	"math"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// slot is the bit that stands for a shape in the line's masks. While few shapes
// wait, each has its own. Further ones share a slot with those of about their
// size, so that no number of shapes can make the line slow.
type slot struct {
	pool  *Pool
	index int
	key   string
	// only is its shape, unless it is shared.
	only *Shape
	// No container or unit in it is smaller than these, and all are within the selector.
	least, leastTotal vec.Vec
	selector          *nodetype.Selector
	units             []*Unit

	// full is set while none of its units is known to find room, and doubtful if
	// that holds only until the next review. aside has those that alone found none.
	full, doubtful bool
	aside          []*Unit
	inBlocked      bag.Index
	// A slot that was full, and was opened for a freed node, can use only the freed nodes from freedFrom on.
	reopened  bool
	freedFrom int

	tries int
	// soonest is the shortest expected run among its units, or zero if that is out of date.
	soonest time.Duration
}

// ExactSlots is how many shapes get a slot of their own. Only tests change it.
var ExactSlots = 384

const (
	// Past mostSlots, further shapes share a slot whatever their size.
	mostSlots = 1024
	// triesPerSlot bounds the units of a slot that are set aside one by one between reviews.
	triesPerSlot = 8
)

// slotTable is a pool's slots.
type slotTable struct {
	slots       []*slot
	freeSlots   []int
	sharedSlots map[string]*slot
	fullSlots   rank.Mask
	// blocked has the slots that are full or have units set aside.
	blocked, reopened []*slot
	// freed has the nodes that have gained room since placement last ran dry; the first freedSeen have opened their slots.
	freed     []*Node
	freedSeen int
	// Reviewing is set, by the caller, during a review. No slot is given up for the effort then.
	Reviewing bool
}

// LinedShapes returns about how many different shapes are in line.
func (t *slotTable) LinedShapes() int {
	return len(t.slots) - len(t.freeSlots) + len(t.sharedSlots)
}

// MayBePassed reports whether anything is in line that could start where the unit cannot.
func (u *Unit) MayBePassed() bool {
	own := u.Shape.slot
	return slices.ContainsFunc(u.Account.Pool.slots, func(s *slot) bool {
		return len(s.units) > 0 && (s != own || s.only == nil) && (len(u.Shape.Parts) > 1 || u.Shape.Within != "" || !s.leastTotal.Covers(u.Shape.Total) || !s.least.Covers(own.least))
	})
}

func (p *Pool) slotFor(s *Shape) *slot {
	key, selector := "", &p.types.Any
	if len(s.Parts) == 1 {
		selector = s.Parts[0].Selector
	}
	switch inUse := len(p.slots) - len(p.freeSlots); {
	case inUse >= mostSlots:
		key, selector = string(s.appendTo(nil)), &p.types.Any
	case inUse >= ExactSlots:
		rough := binary.AppendUvarint(s.appendTo(nil), selector.ID)
		for _, amount := range s.Total { // the exponent and one more bit
			rough = binary.AppendUvarint(rough, math.Float64bits(float64(amount))>>51)
		}
		key = string(rough)
	}
	if shared := p.sharedSlots[key]; shared != nil {
		return shared
	}
	made := &slot{pool: p, key: key, selector: selector, index: len(p.slots), least: slices.Clone(s.Total), leastTotal: slices.Clone(s.Total)}
	if free := len(p.freeSlots); free > 0 {
		made.index, p.freeSlots = p.freeSlots[free-1], p.freeSlots[:free-1]
		p.slots[made.index] = made
	} else {
		p.slots = append(p.slots, made)
	}
	if key == "" {
		made.only = s
	} else {
		p.sharedSlots[key] = made
	}
	return made
}

func indexInSlot(u *Unit) *bag.Index { return &u.inSlot }

func (u *Unit) enterSlot() {
	p, s := u.Account.Pool, u.Shape
	if s.lined++; s.lined == 1 {
		s.slot = p.slotFor(s)
	}
	slot := s.slot
	for r := range slot.least {
		slot.leastTotal[r] = min(slot.leastTotal[r], s.Total[r])
		for _, part := range s.Parts {
			slot.least[r] = min(slot.least[r], part.Size[r])
		}
	}
	bag.Set(&slot.units, u, true, indexInSlot)
	if slot.soonest != 0 {
		slot.soonest = min(slot.soonest, u.Expected())
	}
	if slot.only == nil || slot.doubtful { // it may differ from those that found no room
		slot.setFull(false)
		slot.reopened, slot.tries = false, 0
	}
	u.reopenAbove(Placing)
}

func (u *Unit) leaveSlot() {
	p, slot := u.Account.Pool, u.Shape.slot
	u.Shape.lined--
	if bag.Set(&slot.units, u, false, indexInSlot); len(slot.units) > 0 {
		return
	}
	slot.aside, slot.reopened = nil, false
	slot.setFull(false)
	delete(p.sharedSlots, slot.key)
	p.freeSlots = append(p.freeSlots, slot.index)
}

func (s *slot) setFull(full bool) {
	p := s.pool
	if s.full = full; full {
		p.fullSlots.Set(Placing.bit(s.index))
	} else {
		p.fullSlots.Clear(Placing.bit(s.index))
	}
	bag.Set(&p.blocked, s, full || len(s.aside) > 0, func(s *slot) *bag.Index { return &s.inBlocked })
}

// KnownFull reports whether the unit, which is in line, is known to find no room.
func (u *Unit) KnownFull() bool { return u.Shape.slot.full && !u.Shape.slot.doubtful }

// ShutForRoom keeps placement away from a unit that has found no room, and from all others that would find none.
func (u *Unit) ShutForRoom() {
	p, s := u.Account.Pool, u.Shape.slot
	switch {
	case s.full:
	case len(p.Kept) == 0 && s.only != nil:
		s.doubtful = s.only.avoids != nil
		s.setFull(true)
	case !s.mayFit(u) || s.tiresOut():
		s.doubtful = true
		s.setFull(true)
	default:
		u.SetAside()
	}
}

// SetAside keeps placement away from the unit until there is more room for it, or until the next review.
func (u *Unit) SetAside() {
	s := u.Shape.slot
	s.aside = append(s.aside, u)
	s.setFull(s.full)
	u.setAside(Placing)
}

// mayFit reports whether another unit of the slot may find the room that u has not.
func (s *slot) mayFit(u *Unit) bool {
	p, view := s.pool, View{}
	if len(p.Kept) > 0 {
		view.Ends = s.soonestEnd()
	}
	if s.only == nil {
		return p.SearchNodes(s.selector, s.least, func(n *Node) bool { return n.Ledger.Short(s.least, view) == 0 })
	}
	return slices.ContainsFunc(p.Kept, func(r *Reservation) bool { return view.Ends <= r.Start }) && u.Fit(view, 1) != nil
}

// soonestEnd returns when the shortest of its units would end, if it started now.
func (s *slot) soonestEnd() model.Time {
	if s.soonest == 0 {
		s.soonest = s.units[0].Expected()
		for _, u := range s.units[1:] {
			s.soonest = min(s.soonest, u.Expected())
		}
	}
	return s.pool.Now.Add(s.soonest)
}

// TooLongToBackfill reports whether room is kept from the unit, which is in line, that a shorter one of its shape may use.
func (u *Unit) TooLongToBackfill() bool {
	ends := u.View().Ends
	return slices.ContainsFunc(u.Account.Pool.Kept, func(r *Reservation) bool {
		return r.Unit != u && r.Start < ends && u.Shape.slot.soonestEnd() <= r.Start
	})
}

// tiresOut counts a unit that failed alone, and reports whether the rest are left to the next review.
func (s *slot) tiresOut() bool {
	if s.tries++; s.pool.Reviewing || s.tries <= triesPerSlot {
		return false
	}
	s.tries = 0
	s.pool.Changed(Reconsider)
	return true
}

func (p *Pool) noteFreed(n *Node) {
	if n.freedIndex <= p.freedSeen {
		p.freed = append(p.freed, n)
		n.freedIndex = len(p.freed)
	}
	if len(p.plannedShapes) > 0 && !n.vacated {
		n.vacated, p.vacated = true, append(p.vacated, n)
	}
	p.Changed(Reconsider)
}

// followFreed opens the slots that fit on a freed node, and shuts them again
// once those have been refilled, which spares each a search that would fail.
func (p *Pool) followFreed() {
	if seen := p.freedSeen; seen < len(p.freed) {
		p.freedSeen = len(p.freed)
		for i := len(p.blocked) - 1; i >= 0; i-- {
			s, from := p.blocked[i], seen
			if s.reopened && !s.full { // it has yet to use up the nodes that were freed before
				from = s.freedFrom
			}
			if s.fitsFreed(from) {
				if s.full && !s.reopened {
					s.reopened, p.reopened = true, append(p.reopened, s)
				}
				s.open()
			}
		}
	}
	kept := p.reopened[:0]
	for _, s := range p.reopened {
		if s.reopened && !s.full && !s.fitsFreed(s.freedFrom) {
			s.setFull(true)
		}
		if s.reopened = s.reopened && !s.full; s.reopened {
			kept = append(kept, s)
		}
	}
	p.reopened = kept
}

func (s *slot) fitsFreed(from int) bool {
	for s.freedFrom = from; s.freedFrom < len(s.pool.freed); s.freedFrom++ {
		if n := s.pool.freed[s.freedFrom]; n.Free.Covers(s.least) && s.selector.Matches(n.Type) {
			return true
		}
	}
	return false
}

func (s *slot) open() {
	s.aside = bringBack(s.aside, Placing)
	s.setFull(false)
}

// freedUsedUp forgets the freed nodes once placement has run dry.
func (p *Pool) freedUsedUp(pass Pass) {
	if pass != Placing {
		return
	}
	for _, s := range p.reopened {
		s.reopened = false
	}
	for _, n := range p.freed {
		n.freedIndex = 0
	}
	p.reopened, p.freed, p.freedSeen = p.reopened[:0], p.freed[:0], 0
}

// reopenDoubtful opens the slots and units that kept room, or a limit on effort, had shut.
func (p *Pool) reopenDoubtful() (work int) {
	for _, s := range p.reopened {
		s.reopened = s.reopened && !s.doubtful
	}
	for _, s := range p.slots {
		full := s.full && !s.doubtful
		work += 1 + len(s.aside)
		s.open()
		s.setFull(full)
		s.doubtful, s.tries, s.soonest = false, 0, 0
	}
	return work
}
