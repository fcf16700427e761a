package state

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// plan is what a reservation has besides if it is a plan. A plan may have no
// victims of its own, when those of earlier plans free more than they need.
type plan struct {
	ID model.PlanID
	// Warning is that of its first victim.
	Warning model.Warning
	Victims []*Container // some may have left
	// Staying counts the victims that still run.
	Staying int
	// Killed is set once a victim has left.
	Killed bool
	// Moves is the victim that is the unit's own master, which starts again on the spot.
	Moves      *Container
	ByOperator bool

	state       *State
	shape       *Shape
	tookVictims bool
	// awaitsNode is set if it has no victims left, and lacks room on a node whose books have not changed since.
	awaitsNode bool
	madeAt     model.Time
	inputs     uint64 // Inputs when it was made. One that was loaded has none, since an input caused that.
}

// Proposal is a plan that has yet to be made.
type Proposal struct {
	// Unit is nil if the room is for nobody.
	Unit *Unit
	// Admits is set in place of Unit if the victims make way under a limit on applications, and leave it no room.
	Admits     *Unit
	Spots      []Spot
	Victims    []Victim
	ByOperator bool
}

// Victim is a container with the rule that lets it be taken.
type Victim struct {
	*Container
	Reason model.Reason
	// Thrifty is set if its work counts against the pool's allowance.
	Thrifty bool
}

// WarnedRows returns the victims' rows as a plan with the id would leave them.
func (s *State) WarnedRows(proposal Proposal, id model.PlanID) (rows []*model.Container) {
	for v, warning := range s.warnings(proposal, id) {
		row := *v.Row
		row.Warning, rows = warning, append(rows, &row)
	}
	return rows
}

// warnings lists the victims with their warnings, which neighbours with one reason share.
func (s *State) warnings(proposal Proposal, id model.PlanID) iter.Seq2[Victim, *model.Warning] {
	return func(yield func(Victim, *model.Warning) bool) {
		var warning *model.Warning
		for _, v := range proposal.Victims {
			if warning == nil || warning.Reason != v.Reason {
				warning = new(s.warning(id, v.Reason, cmp.Or(proposal.Unit, proposal.Admits)))
			}
			if !yield(v, warning) {
				return
			}
		}
	}
}

func (s *State) warning(id model.PlanID, reason model.Reason, u *Unit) model.Warning {
	warning := model.Warning{Plan: id, Reason: reason, Deadline: s.Now.Add(s.Config.Preemption.Grace)}
	if u != nil {
		warning.For, warning.ForApp, warning.ForQueue = u.App.ID, u.App.Spec.Name, u.App.Queue.Path
	}
	return warning
}

// Commit warns the victims and reserves the spots, in one step.
func (s *State) Commit(proposal Proposal) *Reservation {
	u, beneficiary := proposal.Unit, cmp.Or(proposal.Unit, proposal.Admits)
	r := s.newPlan(s.warning(s.NextPlanID(), "", beneficiary))
	r.ByOperator, r.inputs = proposal.ByOperator, s.Inputs
	for v, warning := range s.warnings(proposal, r.ID) {
		if v.Thrifty {
			v.Node.Pool.lose(v.Cost())
		}
		v.rewrite(func(row *model.Container) { row.Warning, row.Thrifty = warning, v.Thrifty })
		r.addVictim(v.Container)
		s.Emit(model.Event{Type: model.EventPreempt, Container: v.Row})
		s.Order(model.OrderPreempt, v.Row)
	}
	if u != nil {
		r.reserve(u, proposal.Spots)
	} else if beneficiary != nil {
		beneficiary.App.inherited = append(beneficiary.App.inherited, r)
	}
	if syncOwners(r.Victims); u != nil {
		p := u.Account.Pool
		p.starting = true
		u.sync()
		p.starting = false
		p.Changed(Reconsider)
	}
	return r
}

func (s *State) newPlan(warning model.Warning) *Reservation {
	r := &Reservation{Start: warning.Deadline, plan: plan{ID: warning.Plan, Warning: warning, state: s, madeAt: s.Now}}
	s.Plans[r.ID] = r
	return r
}

// AdoptWarning keeps an earlier leader's warning, so that its room counts as
// coming and no second set of victims is chosen. The beneficiary may be nil.
func (c *Container) AdoptWarning(warning model.Warning, beneficiary *App) {
	s := c.Node.Pool.State
	c.rewrite(func(row *model.Container) { row.Warning = &warning })
	r := s.Plans[warning.Plan]
	if r == nil {
		r = s.newPlan(warning)
		if beneficiary != nil {
			beneficiary.inherited = append(beneficiary.inherited, r)
			beneficiary.sync()
		}
	}
	r.addVictim(c)
	c.Request.Unit.changed()
}

func (r *Reservation) addVictim(c *Container) {
	if !r.tookVictims {
		r.Warning = *c.Row.Warning
	}
	c.Plan, r.Victims, r.Staying, r.tookVictims = r, append(r.Victims, c), r.Staying+1, true
}

// HasVictim reports whether the container still runs under the plan's warning.
func (r *Reservation) HasVictim(c *Container) bool {
	return c.Plan == r && c.Row.Warning != nil && !c.gone
}

// Remaining lists the victims that still run.
func (r *Reservation) Remaining() iter.Seq[*Container] {
	return func(yield func(*Container) bool) {
		for _, c := range r.Victims {
			if r.HasVictim(c) && !yield(c) {
				return
			}
		}
	}
}

// IsNew reports whether the plan was made at this instant.
func (r *Reservation) IsNew() bool { return r.madeAt == r.state.Now }

// reserve books the spots, and room under each limit above the unit. The caller syncs it.
func (r *Reservation) reserve(u *Unit, spots []Spot) {
	p := u.Account.Pool
	r.Unit, r.Spots, r.shape = u, spots, u.Shape
	if master := u.App.RunningMaster; u.Master && master != nil {
		r.Moves = master
	}
	if u.Kept != nil {
		u.Kept.drop()
	}
	u.Plans = append(u.Plans, r)
	p.plans.add(r)
	if r.shape.plans.add(r); !r.shape.planned {
		r.shape.planned, p.plannedShapes = true, append(p.plannedShapes, r.shape)
	}
	if r.Staying == 0 {
		p.addReady(r)
	}
	r.book(1)
	r.restake()
}

// book adds the plan's containers to what is reserved (sign 1) or takes them out (-1).
func (r *Reservation) book(sign int) {
	u := r.Unit
	u.Planned += sign
	u.App.reservations += sign
	for _, spot := range r.Spots {
		spot.Node.post(spot.Foot, posting{reserved: sign * spot.Count})
		spot.Request.post(spot.Request.Size, posting{reserved: sign * spot.Count})
	}
	u.App.updateAdmitted(true)
}

// restake works out afresh what the plan must keep of the room that is free already.
func (r *Reservation) restake() {
	r.earmark(-1)
	r.stake(r.Remaining())
	for i := range r.stakes {
		r.stakes[i].ledger.plans.add(r)
	}
	r.earmark(1)
}

// earmark adds the plan's stakes to their ledgers (sign 1) or takes them out (-1).
func (r *Reservation) earmark(sign int64) {
	for i := range r.stakes {
		s := &r.stakes[i]
		s.earmark(sign)
		if r.Unit.Account.Pool.touch(s.ledger); s.ledger.node != nil {
			s.ledger.node.reindex()
		}
	}
}

func (s *stake) earmark(sign int64) {
	for k, amount := range s.lacks {
		s.ledger.Earmarked[k] += sign * max(amount, 0)
	}
}

// forgo turns the room that a victim has freed, or will not free after all, into an earmark.
func (r *Reservation) forgo(c *Container) {
	r.eachStakeOver(c, func(s *stake, size vec.Vec) {
		s.earmark(-1)
		s.lacks.Add(size, 1)
		s.earmark(1)
	})
	if r.Staying--; r.Staying == 0 && r.Unit != nil {
		r.Unit.Account.Pool.addReady(r)
	}
}

func (r *Reservation) victimLeft(c *Container) {
	r.Killed = true
	if r.forgo(c); r.Staying == 0 && r.Unit == nil {
		r.withdraw()
	}
}

// Spare reprieves some of the plan's victims.
func (r *Reservation) Spare(victims []*Container) {
	for _, c := range victims {
		r.forgo(c)
		c.reprieve()
		c.Node.reindex() // the earmark has grown, even if it is to stop all the same
	}
	r.Victims = slices.DeleteFunc(r.Victims, func(c *Container) bool { return !r.HasVictim(c) })
	syncOwners(victims)
}

func (c *Container) reprieve() {
	p, app := c.Node.Pool, c.Request.Unit.App
	if c.Row.Thrifty {
		p.lose(-c.costAt(c.Row.Warning.Deadline))
	}
	c.rewrite(func(row *model.Container) { row.Warning, row.Thrifty = nil, false })
	p.Emit(model.Event{Type: model.EventReprieve, Container: c.Row})
	if u := c.Request.Unit; !p.Recovering && ((app.Master != nil && app.RunningMaster == nil) || (u.Gang && u.Pending > 0)) {
		c.stop() // its master, or a member of its gang, has gone meanwhile
	} else if !c.Row.Stopping {
		p.Order(model.OrderReprieve, c.Row)
	}
}

// followMaster keeps a victim's warning, under the plan that takes its master.
func (c *Container) followMaster(master *Container) {
	warning := *master.Row.Warning
	warning.Deadline = c.Row.Warning.Deadline
	c.rewrite(func(row *model.Container) { row.Warning = &warning })
	c.Node.Pool.Order(model.OrderPreempt, c.Row)
	if master.Plan.addVictim(c); master.Plan.Unit != nil {
		master.Plan.restake()
	}
}

// shield marks a container that the plan has started.
func (r *Reservation) shield(c *Container) {
	if r.tookVictims {
		c.shieldedAt = r.inputs
	}
	if app := r.Unit.App; r.ByOperator {
		c.Favoured, app.Favoured = true, append(app.Favoured, c.Row.ID)
		app.Touch()
	}
}

// Cancel gives a plan up: its victims that still run are reprieved, and its start returns to the line.
func (r *Reservation) Cancel() {
	if r.over {
		return
	}
	if r.withdraw(); r.Unit != nil {
		r.Unit.sync()
	}
}

// withdraw is Cancel for a caller that syncs the unit.
func (r *Reservation) withdraw() {
	s := r.state
	r.over = true
	delete(s.Plans, r.ID)
	if u := r.Unit; u != nil {
		r.book(-1)
		r.earmark(-1)
		if u.Plans[0] == r { // the usual case, and the one that must not copy
			u.Plans[0], u.Plans = nil, u.Plans[1:]
		} else {
			i, _ := slices.BinarySearchFunc(u.Plans, r, byAge)
			u.Plans = slices.Delete(u.Plans, i, i+1)
		}
	} else if app := s.Apps[r.Warning.For]; app != nil {
		app.inherited = slices.DeleteFunc(slices.Clone(app.inherited), (*Reservation).Over)
	}
	spared := SortedByID(slices.Collect(r.Remaining())) // as after a reload
	for _, c := range spared {
		if master := c.Request.Unit.App.RunningMaster; master != nil && master.Plan != r && master.Row.Warning != nil {
			c.followMaster(master)
		} else {
			c.reprieve()
		}
	}
	r.Victims, r.stakes, r.stakeIndex = nil, nil, nil
	syncOwners(spared)
}

func byAge(a, b *Reservation) int { return cmp.Compare(a.ID, b.ID) }

// PlansByAge returns all plans, oldest first.
func (s *State) PlansByAge() []*Reservation { return slices.SortedFunc(maps.Values(s.Plans), byAge) }
