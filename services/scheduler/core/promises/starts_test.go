package promises

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// P1: limits hold.

// checkStarts judges each start beside all that ran before it.
func (o *oracle) checkStarts(v *view, events []model.Event) {
	var started holdings
	for _, e := range events {
		if e.Type == model.EventAllocate {
			started = append(started, v.running.where(func(h *holding) bool { return h.row.ID == e.Container.ID })...)
		}
	}
	for len(started) > 0 {
		members, before := started.where(func(h *holding) bool { return together(h, started[0]) }), v.running.without(started)
		o.checkStart(v, members, before)
		started = started.without(members)
	}
}

func (o *oracle) checkStart(v *view, members, before holdings) {
	s, app := startOf(members), members[0].app
	o.checkRoom(v, "P1", members, before)
	// The one task that a cap leaves is the one that was planned first.
	beside := before
	if plan := o.plans[members[0].row.Plan]; plan != nil && v.overLimit(s, before) == userCap {
		beside = before.where(func(h *holding) bool { return h.master() || h.row.Started < plan.madeAt })
	}
	o.require(v, v.overLimit(s, beside) == "", "P1: %s passes %s", s, v.overLimit(s, beside))
	// A user's master limit falls with each new user. A plan is judged by it when it is made.
	planned := slices.ContainsFunc(o.last.planned, func(h *holding) bool { return h.app.ID == app.ID })
	o.require(v, planned || !v.overUserMasterLimit(s, before), "P1: %s passes its user's master limit", s)
	if !slices.ContainsFunc(o.last.planned, func(h *holding) bool { return h.app.ID == app.ID && h.request.Name == s.members[0].Name }) { // P3 has promised it the room
		o.checkBackfill(v, members, before)
	}
	was := o.last.app(app.ID)
	o.require(v, (was != nil && o.last.hasPlace(was)) || !v.overAppLimit(app, runs), "P1: %s passes a limit on applications", s)

	o.require(v, !app.Held && len(app.Awaits) == 0, "P1: %s starts though it is held, or before what it depends on has finished", s)
	own, from := before.ofApp(app), app.Submitted
	masters := own.where((*holding).master)
	if s.master() {
		o.require(v, len(masters) == 0, "P1: %s starts beside another master", s)
		return
	}
	if app.Spec.Master != nil {
		o.require(v, len(masters) == 1, "P1: %s starts without its master", s)
		from = masters[0].row.Started
	}
	o.require(v, !app.State.Ended() && slices.ContainsFunc(unstarted(app, own), func(asked start) bool { return slices.Equal(asked.members, s.members) }),
		"P1: %s is not what was asked for, or not the whole gang", s)
	for _, h := range members {
		index := slices.IndexFunc(app.Spec.Requests, func(r model.Request) bool { return r.Name == h.request.Name })
		copies := v.running.where(func(other *holding) bool { return other.request == h.request && other.row.Task == h.row.Task })
		o.require(v, len(copies) == 1 && !app.Progress[index].Finished.Has(int(h.row.Task)), "P1: the task of %s runs or has finished", h)
		o.require(v, from.Add(h.request.After) <= v.now, "P1: %s starts before it is asked for", h)
	}
}

// checkRoom requires containers, or a plan's reserved room, to have their place beside what else is held.
func (o *oracle) checkRoom(v *view, promise string, members, beside holdings) {
	s := startOf(members)
	for _, h := range members {
		rest := roomOn(h.node, slices.Concat(beside, members))
		o.require(v, suits(h.node, h.request) && h.node.State == model.NodeReady, "%s: %s may not run on %s", promise, h, h.node.Name)
		o.require(v, !rest.overfull(h), "%s: %s overfills %s", promise, h, h.node.Name)
		o.require(v, int64(len(h.devices)) == (h.size[gpu]+device-1)/device, "%s: %s has the wrong number of devices", promise, h)
		o.require(v, h.node.Labels[s.within()] == members[0].node.Labels[s.within()], "%s: %s is not within one %s", promise, s, s.within())
		o.reached("device shared", len(h.devices) == 1 && rest.devices[h.devices[0]] < device-h.size[gpu])
	}
	o.reached("gang within a rack", s.within() != "")
}

// checkWhole requires each task that stays to have its master, and each member of a batch gang all the others.
func (o *oracle) checkWhole(v *view) {
	staying := v.running.where(func(h *holding) bool { return !h.leaving() })
	for _, h := range staying {
		o.require(v, h.app != nil && !h.app.State.Ended(), "P1: %s runs on, and nobody asks for it", h)
		own := staying.ofApp(h.app)
		o.require(v, h.app.Spec.Master == nil || slices.ContainsFunc(v.running.ofApp(h.app), (*holding).master), "P1: %s runs on without its master", h)
		if isGang(h.app, h.request) && !h.app.Spec.Open {
			o.require(v, !slices.ContainsFunc(unstarted(h.app, own), func(s start) bool { return h.app.Spec.Gang || s.members[0] == h.request }),
				"P1: the gang of %s runs in part", h)
		}
	}
}
