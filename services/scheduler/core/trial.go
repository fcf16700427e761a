package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// A search's trial: the victims and spots chosen so far. It lives in the
// ledgers' scratch vectors, never in their totals, and can be rolled back.

// unit is victims that go together: a task, a gang, or a master with its tasks.
type unit struct {
	lead    *container
	members []*container
	reason  model.Reason
	// short is what the claim lacked when the unit was chosen.
	short vec.Kinds
}

// checkpoint is a place to roll back to.
type checkpoint struct{ units, spots int }

func (s *search) checkpoint() checkpoint { return checkpoint{len(s.units), len(s.spots)} }

func (s *search) rollBack(to checkpoint) {
	for _, u := range s.units[to.units:] {
		u.apply(-1)
	}
	for _, sp := range s.spots[to.spots:] {
		sp.node.trial.Add(s.ask.size, sp.count)
		s.missing, sp.node.occupied = s.missing+sp.count, sp.node.occupied-sp.count
	}
	if to.units < len(s.units) {
		s.refused.ask = nil
	}
	s.units, s.spots = s.units[:to.units], s.spots[:to.spots]
}

// occupy puts count of the claim's containers on n.
func (s *search) occupy(n *node, count int) {
	if count > 0 {
		n.trial.Add(s.ask.size, -count)
		n.occupied += count
		s.spots, s.missing = append(s.spots, spot{n, count}), s.missing-count
	}
}

// apply takes the unit's members (sign 1) or puts them back (-1).
func (u *unit) apply(sign int) {
	for _, v := range u.members {
		v.chosen = sign > 0
	}
	u.charge(sign)
}

// charge adds the members' room to the trial (sign 1) or takes it out (-1).
func (u *unit) charge(sign int) {
	for _, v := range u.members {
		k := v.ask
		v.node.trial.Add(k.size, sign)
		for a := k.account; a != nil; a = a.parent {
			a.trial.Add(k.size, sign)
		}
		if k.isMaster {
			k.countGoingMaster(sign)
		}
	}
}

// unitOf returns v with all that must go with it and is not going already.
func unitOf(v *container) unit {
	k, u := v.ask, unit{lead: v}
	if !k.isMaster && !k.request.Gang {
		u.members = []*container{v}
		return u
	}
	u.members = slices.DeleteFunc(k.app.containers(), func(other *container) bool {
		return other.chosen || other.leaving() || (!k.isMaster && other.ask != k)
	})
	return u
}

// considers reports whether v is the kind of container that the search may take at all.
func (s *search) considers(v *container) bool {
	k := v.ask
	if k == nil || v.chosen || k.app == s.ask.app || (k.isMaster && !s.masters) || v.leaving() {
		return false
	}
	named, byOperator := s.policy.(*operator)
	return !byOperator || named.names(v)
}

// take adds v's unit to the victims if the policy permits it and none of it is protected.
func (s *search) take(v *container) bool {
	k := v.ask
	if s.work++; !s.considers(v) || s.permit(&unit{lead: v}) == "" {
		return false
	}
	planned := func(task *ask) bool { return task.planned > 0 }
	if (k.request.Gang && planned(k)) || (k.isMaster && slices.ContainsFunc(k.app.tasks, planned)) {
		return false // others are being killed for containers that cannot start without it
	}
	u := unitOf(v)
	s.work += len(u.members)
	if u.short, u.reason = s.short, s.permit(&u); u.reason == "" || slices.ContainsFunc(u.members, s.protects) {
		return false
	}
	if _, ordinary := s.policy.(fairness); ordinary && u.reason != model.ReasonGuarantee && slices.ContainsFunc(u.members, func(v *container) bool { return v.favoured }) {
		s.met.favoured = true
		return false
	}
	if until := k.turnUntil; s.now < until && yieldsToTurn(u.reason) && k.running <= len(u.members) && k.needsTurn() {
		s.met.turnUntil = min(cmp.Or(s.met.turnUntil, until), until)
		return false
	}
	u.apply(1)
	s.units = append(s.units, u)
	return true
}

// permit asks the policy about a unit, or about as little as may be if it has no members yet.
func (s *search) permit(u *unit) model.Reason {
	k := u.lead.ask
	var size vec.Vec
	if len(u.members) == 1 {
		size = k.size
	} else if len(u.members) > 1 {
		size = make(vec.Vec, len(k.size))
		for _, v := range u.members {
			if v.ask.account == k.account {
				size.Add(v.ask.size, 1)
			}
		}
	}
	return s.policy.permits(s, k.account, s.judged(s.short)&k.shape.kinds, size)
}

// protects reports whether a container is safe from this search whatever the shares are.
func (s *search) protects(v *container) bool {
	if v.node.row.State != model.NodeReady {
		return true // the warning could not reach it
	}
	if _, byOperator := s.policy.(*operator); byOperator {
		return false
	}
	if ripeAt := v.row.Started.Add(s.cfg.Preemption.MinRuntime); ripeAt > s.now && !s.forecast {
		if s.met.youngUntil == 0 || ripeAt < s.met.youngUntil {
			s.met.youngUntil = ripeAt
		}
		return true
	}
	// The backstop for P6, argued in preempt.go.
	if _, ordinary := s.policy.(fairness); ordinary && v.shieldedAt == s.inputs {
		s.met.shielded = true
		return true
	}
	return false
}

// spareNeedless puts back, last chosen first, every unit without which the claim still fits.
func (s *search) spareNeedless() {
	for i := len(s.units) - 1; i >= 0; i-- {
		u := s.units[i]
		if master := u.lead.ask.app.runningMaster; master != nil && master != u.lead && master.chosen {
			continue
		}
		u.apply(-1)
		if slices.ContainsFunc(u.members, s.crowdsClaim) || s.limitInWay().at != nil {
			u.apply(1)
		} else {
			s.units = slices.Delete(s.units, i, i+1)
		}
	}
}

// crowdsClaim reports whether the claim has a spot on v's node that no longer has room.
func (s *search) crowdsClaim(v *container) bool {
	for r := range s.ask.shape.kinds.All() {
		if v.node.occupied > 0 && v.node.room(r, future, s.ask) < 0 {
			return true
		}
	}
	return false
}

// stillPermitted judges the final victims afresh, each with only those before it gone.
func (s *search) stillPermitted() bool {
	for _, u := range s.units {
		u.apply(-1)
	}
	permitted := true
	for i := range s.units {
		u := &s.units[i]
		s.short = u.short
		u.reason = s.permit(u)
		permitted = permitted && u.reason != ""
		u.apply(1)
	}
	return permitted
}

// outcome is what a successful search found.
type outcome struct {
	ask   *ask
	spots []spot
	units []unit
}

// conclude rolls the trial back and returns what it had chosen.
func (s *search) conclude() outcome {
	found := outcome{ask: s.ask, units: slices.Clone(s.units)}
	places := make(map[*node]int, len(s.spots))
	for _, sp := range s.spots {
		if i, known := places[sp.node]; known {
			found.spots[i].count += sp.count
		} else {
			places[sp.node], found.spots = len(found.spots), append(found.spots, sp)
		}
	}
	s.rollBack(checkpoint{})
	return found
}

func (o outcome) victims() []victim {
	var victims []victim
	for _, u := range o.units {
		for _, v := range u.members {
			victims = append(victims, victim{v, u.reason})
		}
	}
	return victims
}

// pretend makes the line and later searches see the outcome as if it had been
// committed (sign 1), or stops that (-1). It serves observeOnly and dry runs.
func (c *Core) pretend(o outcome, sign int) {
	o.apply(sign)
	c.refresh(o.ask.account)
	for _, v := range o.victims() {
		c.refresh(v.ask.account)
		for a := v.ask.account; a != nil; a = a.parent {
			a.markUnranked()
		}
	}
}

func (o outcome) apply(sign int) {
	for _, u := range o.units {
		u.apply(sign)
	}
	for _, sp := range o.spots {
		sp.node.trial.Add(o.ask.size, -sign*sp.count)
	}
	for a := o.ask.account; a != nil; a = a.parent {
		a.trial.Add(o.ask.shape.total, -sign)
	}
}
