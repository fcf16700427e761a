package preempt

import (
	"math"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
)

// Where a search stops short of the best there is. Unlike pruning, this can change what it finds.

// LargePool is the most nodes that a pool has which is searched in full. Only tests change it.
var LargePool = 64

const (
	// Where a node needs several victims, a search compares so many such nodes, and looks no further than so many victims after the first.
	nodesCompared = 8
	victimsTried  = 128
	// It first compares a sample of the requests that may pay: those of the branches with the highest shares, and the newest of each user.
	// Where that makes no room, it takes four times as many.
	sampled        = 48
	sampledInLarge = 12
	sampledPerUser = 12

	// In a large pool, a claim for fairness alone gives up after so much work without a spot,
	// and is not tried once claims of its shape have wasted wastedPerShape since anything changed.
	effortPerSpot  = 512
	wastedPerShape = 8 * effortPerSpot
)

// effort is how much more work a search may do.
type effort struct {
	each, until int
	// wasted has the work of the bounded searches that have failed, as of a moment.
	wasted     map[*state.Shape]int
	wastedAsOf state.Moment
}

func (s *Search) inLargePool() bool { return len(s.NodeList) > LargePool && !s.Exhaustive }

// goodEnough reports whether a way to make a spot is not worth comparing with others.
func (s *Search) goodEnough(p price) bool {
	return s.inLargePool() && p.tier == 0 && p.priority == 0 && p.work <= s.ShareOf(s.part.Size)*Young.Seconds()
}

// sample returns how many sources to gather in a round, in all and from one user.
func (s *Search) sample(round int) (all, perUser int) {
	growth := 1 << (2 * round)
	switch {
	case s.Exhaustive:
		return unbounded, unbounded
	case s.inLargePool():
		return sampledInLarge * growth, sampledPerUser * growth
	}
	return sampled * growth, sampledPerUser * growth
}

const unbounded = math.MaxInt / 2

// allotEffort sets what the claim is worth, and reports whether that is anything.
func (s *Search) allotEffort() bool {
	if s.effort.each = unbounded; !s.inLargePool() || !s.onlyForFairness() {
		return true
	}
	if s.effort.each = effortPerSpot; s.effort.wastedAsOf != s.Moment(s.of) {
		s.effort.wastedAsOf, s.effort.wasted = s.Moment(s.of), nil
	}
	return s.effort.wasted[s.Unit.Shape] < wastedPerShape
}

// renewEffort starts a step that is to find so many spots.
func (s *Search) renewEffort(spots int) { s.effort.until = s.Work + s.effort.each + 4*spots }

func (s *Search) outOfEffort() bool { return s.Work > s.effort.until }

// noteWaste counts a failed search against its shape, unless it was short or its claimant had little right.
func (s *Search) noteWaste() {
	if s.effort.each == unbounded || !s.entitled || s.Work < victimsTried {
		return
	}
	if s.effort.wasted == nil {
		s.effort.wasted = map[*state.Shape]int{}
	}
	s.effort.wasted[s.Unit.Shape] += s.Work
}
