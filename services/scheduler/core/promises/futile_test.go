package promises

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// P3: a plan that has killed is given up only for an input that touches it.

func (o *oracle) checkGivenUp(v *view, events []model.Event) {
	for again := true; again; { // plans count on each other's victims
		again = false
		for _, was := range o.last.plans {
			if p := o.plans[was.Plan]; o.leader != o.Core { // only its warnings outlast a leader
				p.owed, p.touched = false, true
			} else if !p.touched && o.touches(v, events, was) {
				p.touched, again = true, true
			}
		}
	}
	for _, was := range o.last.plans {
		if p := o.plans[was.Plan]; p.owed && p.killed && !slices.ContainsFunc(v.plans, func(r *model.Reservation) bool { return r.Plan == was.Plan }) {
			o.reached("a plan that has killed is given up", true)
			o.require(o.last, p.touched, "P3: %s has killed, and is given up: %v", was.Plan, describe(events))
		}
	}
}

// touches reports whether what has happened since the last look reaches a plan's beneficiary, its nodes, the limits above it or its right to its victims.
func (o *oracle) touches(v *view, events []model.Event, plan *model.Reservation) bool {
	was, app := o.last.app(plan.App), v.app(plan.App)
	if was != nil && (app.State.Ended() || app.Held || app.Queue != was.Queue || *app.Spec.Priority < *was.Spec.Priority) {
		return true
	}
	if v.cfg != o.last.cfg && slices.ContainsFunc(o.last.running, func(h *holding) bool {
		return h.row.Warning != nil && h.row.Warning.Plan == plan.Plan && v.settingsProtect(h, h.row.Warning)
	}) {
		return true
	}
	members := o.last.planned.where(func(h *holding) bool { return h.plan == plan.Plan })
	if len(members) == 0 {
		return false
	}
	onItsNodes := func(node string) bool {
		return slices.ContainsFunc(plan.Spots, func(spot model.Spot) bool { return spot.Node == node })
	}
	if slices.ContainsFunc(events, func(e model.Event) bool { return e.Node != nil && onItsNodes(e.Node.Name) }) || o.asksOtherwise(v, members[0]) {
		return true
	}
	// The rest matters only where the room is then gone.
	spared := o.last.running.where(func(h *holding) bool {
		now := v.container(h.row.ID)
		return h.row.Warning != nil && o.plans[h.row.Warning.Plan].touched && now != nil && !now.leaving()
	})
	s, others := startOf(members), v.standing().where(func(h *holding) bool { return h.plan != plan.Plan })
	if slices.ContainsFunc(members, func(h *holding) bool {
		return len(spared.where(func(other *holding) bool { return other.node == h.node })) > 0 &&
			roomOn(h.node, append(o.last.standing(), spared...)).overfull(h)
	}) {
		return true
	}
	moved := slices.ContainsFunc(events, func(e model.Event) bool {
		return e.App != nil && o.last.app(e.App.ID) != nil && o.last.app(e.App.ID).Queue != e.App.Queue
	})
	// A dynamic queue that is removed passes its guarantee on, and with that comes a cap.
	resized := v.cfg != o.last.cfg || v.capacity(s.pool()) != o.last.capacity(s.pool()) ||
		v.of(s.pool(), v.queue(app.Queue)).guarantee != o.last.of(s.pool(), o.last.queue(app.Queue)).guarantee
	return (moved || resized || len(spared) > 0) && v.overLimit(s, others) != ""
}

// asksOtherwise reports whether a planned container's request has a new count, or has lost its master or part of its gang.
// Of all plans only an operator's may do that to it.
func (o *oracle) asksOtherwise(v *view, member *holding) bool {
	return requestOf(v.app(member.app.ID), member.request.Name).Count != member.request.Count ||
		slices.ContainsFunc(o.last.running.ofApp(member.app), func(h *holding) bool {
			now := v.container(h.row.ID)
			goes := now == nil || now.row.Stopping || (now.leaving() && now.row.Warning.Reason == model.ReasonOperator)
			return (h.master() || together(h, member)) && !h.leaving() && goes
		})
}

// settingsProtect reports whether the configuration rules out a warning that is given already.
func (v *view) settingsProtect(h *holding, w *model.Warning) bool {
	settings, leaf := v.cfg.Preemption, v.queue(h.app.Queue)
	switch {
	case w.Reason == model.ReasonOperator || w.Reason == model.ReasonMasterDeadlock:
		return false
	case settings.Scope == config.ScopeOff || settings.ObserveOnly || !leaf.preemptible:
		return true
	case leaf.path == w.ForQueue:
		return !settings.WithinQueues
	}
	return v.aboveGuarantee(h.node.Pool, leaf, v.running) == [len(kinds)]bool{} || (settings.Scope == config.ScopeGuarantee && w.Reason == model.ReasonFairShare)
}
