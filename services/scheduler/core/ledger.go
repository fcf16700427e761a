package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// ledger keeps the books of anything that has a limit: a node, a queue's max, a
// user's cap. Placement and preemption both ask it whether a size fits, so they
// cannot disagree.
type ledger struct {
	limit vec.Vec
	// used is the sum of the containers, until their exits are confirmed.
	used vec.Vec
	// leaving is the part of used that has been warned or told to stop.
	leaving vec.Vec
	// reserved is what plans will start.
	reserved vec.Vec
	// claimed is the part of reserved that the plans' own victims will not
	// provide, and so must be kept out of the free room.
	claimed vec.Vec
	// trial is a search's scratch: what its victims would free, less what it
	// would place. It is zero between searches, and no figure ever includes it.
	trial vec.Vec

	// plans have a stake here.
	plans planList

	// held is the room that hold keeps here, if there is one.
	hold *hold
	held vec.Vec
	// lastRelease is when room was last freed here.
	lastRelease model.Time
}

// horizon says as of when a ledger is read, and whose promises are honoured.
type horizon uint8

const (
	// present is for placement: all claims and others' holds are honoured.
	present horizon = iota
	// ripe is for starting a plan, which outranks holds.
	ripe
	// physical is for starting the oldest plan, which outranks all others.
	physical
	// future is for planning: victims have left and plans have started.
	future
	// promised is future without holds, for checking a plan that has been made.
	promised
)

func (when horizon) afterVictims() bool { return when == future || when == promised }

// room returns how much of kind r is free for k. It may be negative.
func (l *ledger) room(r int, when horizon, k *ask) int64 {
	free := l.limit[r] - l.used[r]
	held := l.hold != nil && l.hold.ask != k
	switch when {
	case present:
		if held {
			free -= l.held[r]
		}
		return free - l.claimed[r]
	case ripe:
		return free - l.claimed[r]
	case future, promised:
		free += l.leaving[r] - l.reserved[r]
		if held && when == future && !l.hold.overruled && free > 0 {
			// A hold keeps what it has gathered; nobody is killed to fill it.
			free = max(free-l.held[r], 0)
		}
		return free + l.trial[r]
	default:
		return free
	}
}

// short returns the kinds of which there is too little for need.
func (l *ledger) short(need vec.Vec, when horizon, k *ask) vec.Kinds {
	var short vec.Kinds
	for r, amount := range need {
		if amount > 0 && amount > l.room(r, when, k) {
			short |= 1 << r
		}
	}
	return short
}

// holds returns how many of k's containers fit, up to most.
func (l *ledger) holds(k *ask, when horizon, most int) int {
	for r, amount := range k.size {
		if amount > 0 {
			most = int(min(int64(most), l.room(r, when, k)/amount))
		}
	}
	return max(most, 0)
}

// overpromised reports whether the plans here could not all start once their victims had left.
func (l *ledger) overpromised() bool {
	for r := range l.reserved.Kinds().All() {
		if l.room(r, promised, nil) < 0 {
			return true
		}
	}
	return false
}

// standing returns what counts as held for fairness: reserved room is held, and
// warned victims are gone.
func (l *ledger) standing(r int) int64 {
	return l.used[r] - l.leaving[r] + l.reserved[r] - l.trial[r]
}
