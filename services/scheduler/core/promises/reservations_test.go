package promises

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// P7: room is kept for what does not fit, and only work that will have left by then uses it meanwhile.
// Only a time limit tells the oracle when work ends. Other work counts as ending or as staying, whichever asks less of the core.

const (
	// soon is how near a request's room must be for it to be kept, and a time limit for thrift to wait for it.
	soon = 2 * time.Hour
	// few is how many requests at the front of the line are considered.
	few = 4
)

// leftBy reports whether a start would have reached all its time limits by then.
func (s start) leftBy(now, then model.Time) bool {
	return !slices.ContainsFunc(s.members, func(r *model.Request) bool { return r.TimeLimit == 0 || now.Add(r.TimeLimit) > then })
}

func (h *holding) limited() bool { return h.row != nil && h.row.TimeLimit > 0 }

func (h *holding) leftBy(then model.Time) bool {
	return h.limited() && h.row.Started.Add(h.row.TimeLimit) <= then
}

// unplaced returns a start's containers on no node, where they count only under limits.
func (s start) unplaced() (members holdings) {
	nowhere := &model.Node{NodeSpec: model.NodeSpec{Pool: s.pool()}}
	for _, r := range s.members {
		members = append(members, &holding{app: s.app, request: r, node: nowhere, size: sizeOf(r.Resources)})
	}
	return members
}

// keptBy returns the containers for which a reservation keeps room.
func (v *view) keptBy(r model.Reservation) holdings {
	if len(r.Spots) > 0 {
		return v.onSpots(&r)
	}
	app := v.app(r.App)
	whole := start{app: app, members: []*model.Request{requestOf(app, r.Request)}}
	for _, s := range unstarted(app, nil) {
		if slices.Contains(s.members, whole.members[0]) {
			whole = s
		}
	}
	return whole.unplaced()
}

// checkBackfill requires a start that outlasts the beginning of a reservation to leave it its room, on nodes and under limits.
func (o *oracle) checkBackfill(v *view, members, before holdings) {
	for _, r := range v.waiting {
		stays := func(h *holding) bool { return h.limited() && !h.leftBy(r.Start) && !h.leaving() }
		kept, staying := v.keptBy(r), members.where(stays)
		others := before.where(stays)
		for _, h := range members {
			if slices.ContainsFunc(kept, func(other *holding) bool { return other.node == h.node }) {
				crowds := roomOn(h.node, slices.Concat(others, kept, members)).overfull(h)
				o.reached("backfill", crowds && h.leftBy(r.Start))
				o.reached("a start beside kept room", stays(h))
				o.require(v, !stays(h) || !roomOn(h.node, slices.Concat(others, kept, staying)).overfull(h), "P7: %s runs on in the room that is kept for %s", h, startOf(kept))
			}
		}
		if s := startOf(kept); v.overLimit(s, others) == "" {
			limit := v.overLimit(s, slices.Concat(others, staying))
			o.require(v, limit == "", "P7: %v runs on in the room that is kept for %s under %s", staying, s, limit)
		}
	}
}

// checkRoomIsKept requires a reservation where one of the first few in line, whatever their order, deserves it.
func (o *oracle) checkRoomIsKept(v *view) {
	if len(v.plans) > 0 {
		return
	}
	sh, empty := o.shares(v), v.rooms(nil)
	inLine := slices.DeleteFunc(slices.Clone(sh.asked), func(s start) bool { return places(empty, s.members[0], 1) == 0 })
	// Time alone sets off no review, so the two hours count from the last exit, or from the submission.
	var lastExit model.Time
	for _, e := range o.Events {
		if e.Type == model.EventRelease {
			lastExit = e.At
		}
	}
	others := slices.DeleteFunc(slices.Clone(inLine), func(s start) bool {
		remaining := v.running.where(func(h *holding) bool { return !h.leftBy(max(lastExit, s.app.Submitted).Add(soon)) })
		return !v.isNew(s) && v.fits(s, remaining, nil) && v.withinLimits(s, v.running) &&
			slices.ContainsFunc(inLine, func(other start) bool {
				return other.size().amounts().holds(s.size().amounts()) < 1 && v.couldRun(other, nil)
			}) &&
			sh.entitled(s) && sh.withinUsersPart(s)
	})
	if len(others) < min(few, len(inLine)) {
		o.reached("room must be kept", true)
		o.require(v, len(v.waiting) > 0, "P7: no room is kept, though of %v only %v may go without", inLine, others)
	}
}

// withinUsersPart reports whether a start's user is alone in its leaf, or the start is by itself within that user's part of the leaf's entitlement.
func (s *shares) withinUsersPart(st start) bool {
	leaf, users, weights := s.queue(st.app.Queue), map[string]bool{}, 0.0
	for _, app := range s.apps {
		if user := app.Spec.User; app.Queue == leaf.path && !app.State.Ended() && !users[user] {
			users[user], weights = true, weights+leaf.userWeight(user)
		}
	}
	return len(users) == 1 || s.entitlement(leaf).least[s.kind]*leaf.userWeight(st.app.Spec.User)/weights >= float64(st.size()[s.kind])
}
