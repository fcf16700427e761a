package state

import (
	"iter"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Reservation is room set aside for one start of a unit, from an expected time.
//
// It counts on some containers to have left by then, and keeps out of the free
// room whatever more it needs. A plan counts on victims, and its start is
// certain: it has left the line, and is held to be its tenant's already. Any
// other is kept room, which counts on containers that are expected to end. Its unit
// stays in line, and work that will have left in time uses the room meanwhile.
type Reservation struct {
	// Unit is nil for a plan that an operator made for nobody, or that an agent reported after a restart.
	Unit  *Unit
	Spots []Spot
	Start model.Time
	// stakes has one for each node and each limit. With many, stakeIndex finds a ledger's.
	stakes     []stake
	stakeIndex map[*Ledger]int
	// idle is the share of the pool that kept room is charged for.
	idle float64
	over bool

	plan
}

// stake is a reservation's interest in one ledger.
type stake struct {
	owner  *Reservation
	ledger *Ledger
	// lacks is need, less what the containers that it counts on will free. Where it is positive, it is kept.
	need, lacks vec.Vec
	// limit is the one whose ledger it is, if that is not a node's.
	limit Obstacle
	// alone is set for kept room that passes its limit only as the one start that the limit always leaves.
	alone bool
}

// lenient reports whether the stake is in a user's master limit, which falls with each new user. That is no cause to waste the kills.
func (s *stake) lenient() bool {
	return s.limit.Cause == model.CauseMasterLimit && s.limit.At.Level == UserLevel
}

// exempt reports whether a plan passes the stake's limit whatever its size. Tasks
// that have started since, and hold none of what it passes the limit in, do not end that.
func (s *stake) exempt(v View) bool {
	a, u := s.limit.At, s.owner.Unit
	if a == nil {
		return false
	}
	masters, _ := a.counts(v)
	passes, rivals := false, 0
	for k, need := range s.need {
		all, ofMasters := a.Used[k], a.masters.Used[k]
		if v.Later {
			all, ofMasters = a.Standing(k)-need, a.masters.Standing(k)-need*int64(count(u.Master))
		}
		if need > 0 && s.ledger.Room(k, View{Later: true}) < 0 {
			passes, rivals = true, rivals+count(all > ofMasters)
		}
	}
	return passes && u.exempt(s.limit, v, masters-count(u.Master), rivals)
}

// Keep reserves the spots, and room under each limit, from a time at which the awaited containers will have left.
// Without spots it keeps room under the limits alone.
func (u *Unit) Keep(spots []Spot, start model.Time, awaited []*Container) {
	p := u.Account.Pool
	r := &Reservation{Unit: u, Spots: slices.Clone(spots), Start: start}
	r.stake(slices.Values(awaited))
	idle := make(vec.Vec, len(p.Capacity))
	for i := range r.stakes {
		s := &r.stakes[i]
		s.alone = s.ledger.node == nil && s.ledger.Short(s.lacks, View{Later: true}) != 0
		if s.ledger.kept = append(s.ledger.kept, s); s.ledger.node != nil {
			for k := range idle {
				idle[k] += max(min(s.lacks[k], s.ledger.Room(k, View{})), 0)
			}
		}
	}
	r.idle = p.ShareOf(idle)
	u.Account.chargeIdle(r.idle)
	u.Kept, p.Kept = r, append(p.Kept, r)
	u.App.reservations++
	u.App.updateAdmitted(false)
}

// KeepForRestart gives a gang, whose members have been told to stop, first call on the room that it had.
func (u *Unit) KeepForRestart(members []*Container) {
	u.firstCall = true
	if u.Kept != nil {
		return
	}
	var spots []Spot
	for _, c := range members {
		if c.Node.Usable() && len(c.Node.kept) == 0 {
			spots = append(spots, Spot{c.Node, c.Request, 1, c.Foot()})
		}
	}
	u.Keep(spots, u.Account.Pool.Now, members)
}

// DropKept gives up the kept room of the units that are in line, for a review to make again.
func (p *Pool) DropKept() {
	for _, r := range slices.Clone(p.Kept) {
		if r.Unit.Lined > 0 {
			r.lapse()
		}
	}
}

// drop gives up kept room for good, so what it kept out need not wait for a review.
func (r *Reservation) drop() {
	p := r.Unit.Account.Pool
	if r.lapse(); !p.Reviewing {
		for _, spot := range r.Spots {
			p.noteFreed(spot.Node)
		}
	}
}

func (r *Reservation) lapse() {
	u := r.Unit
	p := u.Account.Pool
	for i := range r.stakes {
		l := r.stakes[i].ledger
		l.kept = slices.DeleteFunc(l.kept, func(s *stake) bool { return s.owner == r })
	}
	r.over, u.Kept = true, nil
	p.Kept = slices.DeleteFunc(p.Kept, func(other *Reservation) bool { return other == r })
	u.Account.chargeIdle(-r.idle)
	u.App.reservations--
	// A review drops them all, and must not set off another pool's, which would set off its own.
	u.App.updateAdmitted(false)
	p.Changed(Reconsider)
}

// stake works out what the reservation must keep in each ledger.
func (r *Reservation) stake(awaited iter.Seq[*Container]) {
	r.stakes, r.stakeIndex = slices.Grow(r.stakes[:0], len(r.Spots)), nil
	if len(r.Spots) > 4 {
		r.stakeIndex = make(map[*Ledger]int, len(r.Spots))
	}
	add := func(l *Ledger, size vec.Vec, members int) *stake {
		s := r.stakeOn(l)
		if s == nil {
			if r.stakeIndex != nil {
				r.stakeIndex[l] = len(r.stakes)
			}
			r.stakes = append(r.stakes, stake{owner: r, ledger: l})
			s = &r.stakes[len(r.stakes)-1]
			vec.Carve(len(l.Used), &s.need, &s.lacks)
		}
		s.need.Add(size, members)
		s.lacks.Add(size, members)
		return s
	}
	for _, spot := range r.Spots {
		add(&spot.Node.Ledger, spot.Foot, spot.Count)
	}
	for o := range r.Unit.Limits() {
		if len(r.Spots) == 0 {
			add(o.Ledger, r.Unit.Shape.Total, 1)
		}
		for _, spot := range r.Spots {
			add(o.Ledger, spot.Request.Size, spot.Count).limit = o
		}
	}
	for c := range awaited {
		r.eachStakeOver(c, func(s *stake, size vec.Vec) { s.lacks.Add(size, -1) })
	}
}

func (r *Reservation) stakeOn(l *Ledger) *stake {
	if r.stakeIndex != nil {
		if i, found := r.stakeIndex[l]; found {
			return &r.stakes[i]
		}
		return nil
	}
	for i := range r.stakes {
		if r.stakes[i].ledger == l {
			return &r.stakes[i]
		}
	}
	return nil
}

// eachStakeOver visits the stakes that a container's room counts toward.
func (r *Reservation) eachStakeOver(c *Container, visit func(*stake, vec.Vec)) {
	c.eachLedger(func(l *Ledger, size vec.Vec) {
		if s := r.stakeOn(l); s != nil {
			visit(s, size)
		}
	})
}

// Over reports whether the reservation has been used or given up.
func (r *Reservation) Over() bool { return r.over }

func (r *Reservation) row() *model.Reservation {
	row := &model.Reservation{Plan: r.ID, Reason: r.Warning.Reason, App: r.Warning.For, Start: r.Start, Made: r.madeAt, Killed: r.Killed, ByOperator: r.ByOperator}
	if r.Unit != nil {
		row.App, row.Request = r.Unit.App.ID, r.Unit.Requests[0].Spec.Name
	}
	for _, spot := range r.Spots {
		row.Spots = append(row.Spots, model.Spot{Node: spot.Node.Row.Name, Request: spot.Request.Spec.Name, Count: spot.Count, Devices: spot.Node.devicesOf(spot.Foot)})
	}
	return row
}
