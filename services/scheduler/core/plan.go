package core

import (
	"cmp"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// plan is one preemption in progress: victims that have been warned, and room
// reserved for one container or gang of the beneficiary.
//
// A plan may have no victims of its own, when those of earlier plans free more
// than they need. It may have no ask, when an operator made it or an agent
// reported it after a restart.
type plan struct {
	id model.PlanID
	// warning is that of its first victim.
	warning model.Warning
	ask     *ask
	spots   []spot
	members int
	// stakes has one for each spot, and then one for each limit. For a gang, stakeOn finds a node's.
	stakeOn map[*node]int
	stakes  []stake

	victims     []*container // some may have left
	staying     int
	tookVictims bool
	madeAt      model.Time
	inputs      uint64 // Core.inputs when it was made
	lookedOver  bool   // for needless victims, since it was made
	byOperator  bool
	// A plan on many nodes is tried and thinned once in each round of Core.rescues.
	triedAt, thinnedAt uint64
	// withinLeastCap is set if it is for the one task or master that any cap allows.
	withinLeastCap bool
	over           bool
}

func (pl *plan) madeRoom(now model.Time) bool { return pl.tookVictims || pl.madeAt < now }

func (pl *plan) hasVictim(v *container) bool {
	return v.plan == pl && v.row.Warning != nil && !v.gone
}

// victim is a container with the rule that lets it be taken.
type victim struct {
	*container
	reason model.Reason
}

// commit warns the victims and reserves the spots for k, which may be nil, in one step.
func (c *Core) commit(k *ask, spots []spot, victims []victim, beneficiary *app) *plan {
	c.lastPlan++
	pl := c.newPlan(*c.warning(c.lastPlan, "", beneficiary))
	for i, row := range c.warnedRows(victims, pl.id, beneficiary) {
		v := victims[i].container
		c.rewrite(v, row.Warning, false)
		pl.addVictim(v)
		c.emit(Event{Type: EventPreempt, Container: v.row})
		c.order(OrderPreempt, v.row)
	}
	if k != nil {
		c.reserve(pl, k, spots)
	}
	c.store.Put(pl.row())
	c.syncOwners(pl.victims)
	if k != nil {
		c.sync(k)
	}
	return pl
}

func (c *Core) warning(id model.PlanID, reason model.Reason, beneficiary *app) *model.Warning {
	warning := &model.Warning{Plan: id, Reason: reason, Deadline: c.now.Add(c.cfg.Preemption.Grace)}
	if beneficiary != nil {
		warning.For, warning.ForApp, warning.ForQueue = beneficiary.ID, beneficiary.Spec.Name, beneficiary.Queue
	}
	return warning
}

// warnedRows returns the victims' rows as a plan would leave them.
func (c *Core) warnedRows(victims []victim, id model.PlanID, beneficiary *app) []*model.Container {
	rows := make([]*model.Container, len(victims))
	var warning *model.Warning
	for i, v := range victims {
		if warning == nil || warning.Reason != v.reason {
			warning = c.warning(id, v.reason, beneficiary)
		}
		row := *v.row
		row.Warning, rows[i] = warning, &row
	}
	return rows
}

func (c *Core) newPlan(warning model.Warning) *plan {
	pl := &plan{id: warning.Plan, warning: warning, madeAt: c.now, inputs: c.inputs}
	c.plans[pl.id] = pl
	return pl
}

func (pl *plan) addVictim(v *container) {
	if !pl.tookVictims {
		pl.warning = *v.row.Warning
	}
	v.plan, pl.victims, pl.staying, pl.tookVictims = pl, append(pl.victims, v), pl.staying+1, true
}

func (pl *plan) row() *model.Plan {
	row := &model.Plan{ID: pl.id, Reason: pl.warning.Reason, App: pl.warning.For, Deadline: pl.warning.Deadline}
	if pl.ask != nil {
		row.Request = pl.ask.request.Name
	}
	for _, s := range pl.spots {
		for range s.count {
			row.Nodes = append(row.Nodes, s.node.row.Name)
		}
	}
	return row
}

// syncOwners syncs the asks of containers that have been warned, reprieved or stopped.
func (c *Core) syncOwners(changed []*container) {
	var last *ask
	for _, v := range changed {
		if v.ask != nil && v.ask != last && !v.ask.app.retired {
			last = v.ask
			c.syncAfterChange(last)
		}
	}
}

// closePlan frees the plan's reservation and reprieves its victims that still
// run. The caller reindexes its nodes and syncs its ask.
func (c *Core) closePlan(pl *plan) {
	pl.over = true
	delete(c.plans, pl.id)
	c.store.Delete(&model.Plan{ID: pl.id})
	if k := pl.ask; k != nil {
		c.unstake(pl)
		c.book(pl, -1)
		k.dropPlan(pl)
		k.account.pool.ripening = true
	}
	var spared []*container
	for _, v := range pl.victims {
		if pl.hasVictim(v) {
			c.reprieve(v)
			spared = append(spared, v)
		}
	}
	pl.victims = nil
	c.syncOwners(spared)
}

func (k *ask) dropPlan(pl *plan) {
	if k.plans[0] == pl { // the usual case, and the one that must not copy
		k.plans[0], k.plans = nil, k.plans[1:]
		return
	}
	i, _ := slices.BinarySearchFunc(k.plans, pl, byAge)
	k.plans = slices.Delete(k.plans, i, i+1)
}

func byAge(a, b *plan) int { return cmp.Compare(a.id, b.id) }

func (c *Core) reprieve(v *container) {
	c.rewrite(v, nil, v.row.Stopping)
	c.emit(Event{Type: EventReprieve, Container: v.row})
	if owner := v.ask.app; owner.master != nil && owner.runningMaster == nil {
		c.stop(v) // its master has gone meanwhile
	} else if !v.row.Stopping {
		c.order(OrderReprieve, v.row)
	}
	// Later plans may have counted on its room, or be waiting for it to leave.
	p := v.node.pool
	p.plansInDoubt = p.plansInDoubt || c.overpromised(v)
	p.ripening, p.stirred, p.review.wanted = true, true, true
}

// withdraw gives a plan up. The caller syncs its ask.
func (c *Core) withdraw(pl *plan) {
	c.closePlan(pl)
	for _, s := range pl.spots {
		s.node.pool.reindex(s.node)
	}
}

// cancel withdraws a plan and returns its containers to the line.
func (c *Core) cancel(pl *plan) {
	c.withdraw(pl)
	if pl.ask != nil {
		c.sync(pl.ask)
	}
}

func (c *Core) plansByAge() []*plan { return slices.SortedFunc(maps.Values(c.plans), byAge) }
