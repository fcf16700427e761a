package state

import (
	"math"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Ledger keeps the books of anything that has a limit: a node, a queue's max, a
// user's cap, a master limit. Placement, preemption and explanations all ask it
// whether a size fits, so they cannot disagree.
type Ledger struct {
	Limit vec.Vec
	// Used is the sum of the containers, until their exits are confirmed.
	Used vec.Vec
	// Leaving is the part of Used that has been warned or told to stop.
	Leaving vec.Vec
	// Reserved is what plans will start.
	Reserved vec.Vec
	// Earmarked is the part of Reserved that the plans' own victims will not
	// provide, and so must be kept out of the free room.
	Earmarked vec.Vec
	// trial is what a Trial would free, less what it would place. No figure ever includes it.
	trial vec.Vec

	// plans have a stake here, and so may kept room.
	plans PlanList
	kept  []*stake
	// node is set for a node's ledger.
	node *Node
	// touched is set while the pool's list of that name has it.
	touched bool
}

// View says as of when a ledger is read, and for whom.
type View struct {
	// Later is once victims have left and plans have started.
	Later bool
	// Unit may use the room that is kept for itself, and any that is not needed
	// before Ends. So the zero View may use all that is not kept for a plan.
	Unit *Unit
	Ends model.Time
	// Guaranteed lets it use what is kept for other leaves too.
	Guaranteed bool
}

// Never is later than any other time.
const Never = model.Time(math.MaxInt64)

func (s *stake) binds(v View) bool {
	owner := s.owner.Unit
	return v.Ends > s.owner.Start && v.Unit != owner && (!v.Guaranteed || v.Unit.Leaf == owner.Leaf)
}

// keepsAll reports whether the owner could not start beside u, whatever its size. A cap leaves one master beside one task.
func (s *stake) keepsAll(u *Unit) bool {
	return s.alone && (u == nil || !u.Master || s.owner.Unit.Master || u.Account.Parent.Masters > 0)
}

// KeptFrom returns a reservation whose kept room here the view may not use, or nil.
func (l *Ledger) KeptFrom(v View) *Reservation {
	for _, s := range l.kept {
		if s.binds(v) {
			return s.owner
		}
	}
	return nil
}

// Room returns how much of kind r is free. It may be negative.
func (l *Ledger) Room(r int, v View) int64 {
	free := l.Limit[r] - l.Used[r]
	if v.Later {
		free += l.Leaving[r] - l.Reserved[r]
	} else {
		free -= l.Earmarked[r]
	}
	// A reservation keeps what it has gathered; nobody is killed to fill it.
	kept := int64(0)
	for _, s := range l.kept {
		switch {
		case !s.binds(v):
		case s.keepsAll(v.Unit):
			kept = max(kept, free)
		default:
			kept = max(kept, min(s.lacks[r], free))
		}
	}
	free -= kept
	return free + l.trial[r]
}

// Short returns the kinds of which there is too little for need.
func (l *Ledger) Short(need vec.Vec, v View) (short vec.Kinds) {
	for r, amount := range need {
		if amount > 0 && amount > l.Room(r, v) {
			short |= 1 << r
		}
	}
	return short
}

// Holds returns how many of size fit, up to most.
func (l *Ledger) Holds(size vec.Vec, v View, most int) int {
	for r, amount := range size {
		if amount > 0 && most > 0 {
			most = int(min(int64(most), l.Room(r, v)/amount))
		}
	}
	return max(most, 0)
}

// Standing returns what counts as held for fairness: room reserved by plans is
// held, and warned victims are gone.
func (l *Ledger) Standing(r int) int64 {
	return l.Used[r] - l.Leaving[r] + l.Reserved[r] - l.trial[r]
}

// posting is a change to a ledger, in containers of one size.
type posting struct{ used, leaving, reserved int }

func (l *Ledger) post(size vec.Vec, change posting) {
	for r, amount := range size {
		l.Used[r] += amount * int64(change.used)
		l.Leaving[r] += amount * int64(change.leaving)
		l.Reserved[r] += amount * int64(change.reserved)
	}
}

// noteRelease gives kept room first call on the room that a container has left.
func (l *Ledger) noteRelease(size vec.Vec) {
	for _, s := range l.kept {
		for r, amount := range size {
			s.lacks[r] = min(s.lacks[r]+amount, s.need[r])
		}
	}
}

// noteStart lets kept room count on a container that will have left in time.
func (l *Ledger) noteStart(size vec.Vec, count int, v View) {
	for _, s := range l.kept {
		if !s.binds(v) {
			s.lacks.Add(size, -count)
		}
	}
}
