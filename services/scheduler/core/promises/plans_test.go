package promises

import (
	"cmp"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// P3: no futile kill. P4: no needless victim.

// promise is what is remembered of a plan.
type promise struct {
	app    model.AppID
	madeAt model.Time
	// owed is set while its beneficiary has yet to start, and killed once a victim has left.
	owed, killed bool
	// touched is set from an input that may cost it its room or its purpose, until the next rest.
	touched bool
}

// checkPlans judges each new plan by the rows as they were without it.
func (o *oracle) checkPlans(v *view, events []model.Event) {
	for _, plan := range slices.Backward(v.plans) {
		if o.plans[plan.Plan] != nil {
			continue
		}
		o.plans[plan.Plan], o.shielded[plan.Plan] = &promise{app: plan.App, madeAt: v.now, owed: len(plan.Spots) > 0}, true
		if slices.ContainsFunc(events, func(e model.Event) bool { return e.Type == model.EventAdopt }) {
			continue // an earlier leader made it
		}
		before, victims := v.before(plan.Plan)
		if members := v.planned.without(before.planned); len(members) > 0 {
			o.checkPlan(before, plan, members, victims)
		}
		o.checkVictims(before, plan, victims)
		o.lost += v.loss(victims.holdings)
		v = before
	}
}

// victims are a plan's, as they were before it, each with its warning.
type victims struct {
	holdings
	warning map[*holding]*model.Warning
}

func (v *view) before(plan model.PlanID) (*view, victims) {
	before, taken := new(*v), victims{warning: map[*holding]*model.Warning{}}
	before.running, before.planned = slices.Clone(v.running), v.planned.where(func(h *holding) bool { return h.plan != plan })
	before.betweenReviews = true
	for i, h := range before.running {
		if warning := h.row.Warning; warning != nil && warning.Plan == plan {
			h = new(*h)
			h.row = new(*h.row)
			h.row.Warning = nil
			before.running[i], taken.holdings, taken.warning[h] = h, append(taken.holdings, h), warning
		}
	}
	return before, taken
}

func (o *oracle) checkPlan(v *view, plan *model.Reservation, members holdings, taken victims) {
	s, rest := startOf(members), v.standing().without(taken.holdings)
	o.checkRoom(v, "P3", members, rest)
	o.require(v, v.overLimit(s, rest) == "", "P3: %s passes %s", s, v.overLimit(s, rest))
	o.require(v, o.last.hasPlace(o.last.app(s.app.ID)) || !v.overAppLimit(s.app, runs), "P3: %s passes a limit on applications", s)
	o.require(v, !v.overUserMasterLimit(s, rest), "P3: %s passes its user's master limit", s)
	// Room that was kept for a victim's application is given up with the plan.
	kept := append(v.keptFrom(s, false), slices.DeleteFunc(slices.Clone(o.last.waiting), func(r model.Reservation) bool {
		return len(taken.ofApp(v.app(r.App))) == 0
	})...)
	for _, group := range groups(taken.holdings) {
		if group[0].app != s.app { // a master that is moved is its own victim
			o.require(v, !v.fits(s, slices.Concat(rest, group), kept), "P4: %s (%s) could do without %v, of %v", s, plan.Reason, group, taken.holdings)
		}
	}
	if len(taken.holdings) == 0 || plan.ByOperator || plan.Reason == model.ReasonMasterDeadlock {
		return
	}
	waitedBefore := s.app.Started != 0 || slices.ContainsFunc(o.last.plans, func(r *model.Reservation) bool { return r.App == s.app.ID })
	o.require(v, waitedBefore || v.now.Sub(s.app.Submitted) >= v.cfg.Preemption.Delay, "P2: %s gets a plan before its delay", s)
	if o.Plain {
		sh := o.shares(v)
		o.checkShares(sh, s, taken)
		o.checkLoss(sh, s, taken)
	}
}

// lowestFirst narrows a rule to the lowest priority of each leaf.
func lowestFirst(v *view, allowed rule) rule {
	return func(group, held holdings) bool {
		from := group[0].app
		return allowed(group, held) && !slices.ContainsFunc(v.running, func(h *holding) bool { return h.app != nil && h.app.Queue == from.Queue && outranks(from, h.app) })
	}
}

// payers returns who surely may pay for a plan's start, and for what reason. The rule is nil if that is not known.
func (o *oracle) payers(sh *shares, s start, taken victims) (model.Reason, rule) {
	inLeaf := len(taken.under(onlyPool, s.app.Queue))
	switch {
	case inLeaf == 0 && sh.withinGuarantee(s, sh.queue(s.app.Queue)):
		return model.ReasonGuarantee, sh.fromBorrowers(s)
	case inLeaf == 0 && sh.cfg.Preemption.Scope == config.ScopeFairShare && sh.entitled(s):
		return model.ReasonFairShare, o.thrifty(sh.view, sh.forFairShare(s))
	case inLeaf > 0 && sh.withinUserLimit(s):
		return model.ReasonUserLimit, o.thrifty(sh.view, sh.forUserLimit(s))
	}
	return "", nil
}

// checkLoss compares a plan with the least that it could lose. Losses within a quarter
// of each other are alike. No search is exact where several victims are needed, so those count in the sum.
func (o *oracle) checkLoss(sh *shares, s start, taken victims) {
	reason, payers := o.payers(sh, s, taken)
	if payers == nil {
		return
	}
	v := sh.view
	allowed, loss, kept := lowestFirst(v, payers), v.loss(taken.holdings), v.keptFrom(s, reason == model.ReasonGuarantee)
	best, found := o.cheapest(v, s, kept, allowed, math.MaxInt)
	if !found {
		return
	}
	o.loss[reason] += loss
	o.leastLoss[reason] += min(best.loss, loss)
	if o.youngIsCheap && loss.Seconds() <= young.Seconds()*v.share(onlyPool, s.size().amounts(), 1) {
		return
	}
	if single, found := o.cheapest(v, s, kept, allowed, 1); found && len(s.members) == 1 {
		o.require(v, loss <= single.loss*5/4+1, "P4: %s takes %v and loses %s, where %v would lose %s", s, taken.holdings, loss, single.victims, single.loss)
	}
}

// checkKills notes what becomes of each plan, and of its victims.
func (o *oracle) checkKills(v *view, events []model.Event) {
	for _, e := range events {
		switch c := e.Container; {
		case e.Type == model.EventAllocate && c.Plan != 0:
			o.require(v, o.plans[c.Plan].app == c.App, "P3: %s starts in the room of another's plan", c.ID)
			o.plans[c.Plan].owed = false
		case e.Type == model.EventReprieve:
			o.reached("reprieve", true)
		case e.Outcome == model.OutcomePreempted && c.Warning != nil:
			o.plans[c.Warning.Plan].killed = true
			o.checkLossIsKept(v, c)
		}
	}
	for _, h := range v.running {
		if w := h.row.Warning; w != nil && w.For != 0 {
			o.require(v, !v.app(w.For).State.Ended(), "P3: %s is not reprieved, though %s has ended", h, w.ForApp)
		}
	}
}

// checkLossIsKept requires a preempted task to use up no retry, and its application to know why it went.
func (o *oracle) checkLossIsKept(v *view, c *model.Container) {
	app, was := v.app(c.App), o.last.app(c.App)
	if was.State.Ended() || app.Spec.AtMostOnce {
		return
	}
	o.require(v, !app.State.Ended() && app.MasterRestarts == was.MasterRestarts && slices.EqualFunc(app.Progress, was.Progress, func(a, b model.Progress) bool {
		return a.Failures.Of(int(c.Task)) == b.Failures.Of(int(c.Task))
	}), "P5: the preemption of %s uses up a retry", c.ID)
	last := slices.MaxFunc(app.Losses, func(a, b model.Loss) int { return cmp.Compare(count(a.Container == c.ID), count(b.Container == c.ID)) })
	o.require(v, last.Container == c.ID && last.Warning == *c.Warning && last.Ran == unsaved(c, v.now), "P9: the loss of %s is recorded as %+v", c.ID, last)
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
