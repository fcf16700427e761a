package promises

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// P5: protection, and the part of P10 that protects.

// checkVictims applies the rules that need no entitlement.
func (o *oracle) checkVictims(v *view, plan *model.Reservation, taken victims) {
	settings, app := v.cfg.Preemption, v.app(plan.App)
	for _, h := range taken.holdings {
		warning, leaf := taken.warning[h], v.queue(h.app.Queue)
		o.reached(string(warning.Reason), true)
		o.reached("gang preempted", isGang(h.app, h.request))
		o.reached("master preempted", h.master())
		o.require(v, warning.Deadline == v.now.Add(settings.Grace), "P5: %s does not get its grace", h)
		o.require(v, warning.For == plan.App && (app != nil || warning.Reason == model.ReasonOperator), "P9: %s has no beneficiary", h)
		left := v.standing().without(taken.holdings).where(func(other *holding) bool {
			return other.row != nil && (together(h, other) || (h.master() && other.app == h.app))
		})
		o.require(v, len(left) == 0, "P4: %s goes without %v", h, left)
		if warning.Reason == model.ReasonOperator {
			continue
		}
		o.require(v, v.now.Sub(h.row.Started) >= settings.MinRuntime, "P5: %s is warned within minRuntime", h)
		if warning.Reason == model.ReasonMasterDeadlock {
			o.require(v, h.master() && len(v.running.ofApp(h.app)) == 1, "P7: %s is no master without tasks", h)
			continue
		}
		o.require(v, !v.barred(v.node(plan.Spots[0].Node).Pool) && leaf.preemptible, "P5: the settings protect %s", h)
		o.require(v, warning.Reason == model.ReasonGuarantee || !favoured(holdings{h}), "P13: %s loses what an operator gave it", h)
		if leaf.path == app.Queue {
			o.checkWithinLeaf(v, app, h, warning.Reason)
			continue
		}
		o.require(v, warning.Reason == model.ReasonGuarantee || (warning.Reason == model.ReasonFairShare && settings.Scope == config.ScopeFairShare),
			"P5: another queue takes %s for %s", h, warning.Reason)
		pool := v.node(plan.Spots[0].Node).Pool
		o.require(v, beforeEach(v, taken.under(pool, leaf.path), func(held holdings) bool {
			above := v.aboveGuarantee(pool, leaf, held)
			return slices.ContainsFunc(plan.Spots, func(spot model.Spot) bool {
				return start{members: []*model.Request{requestOf(app, spot.Request)}}.needsSome(func(r int) bool { return above[r] })
			})
		}), "P5: %s is not above its guarantee, and loses %v to %s", leaf.path, taken.holdings, app.Spec.Name)
	}
}

// beforeEach reports whether a test that gets no easier as victims go can apply before each of them. The last may cross the line.
func beforeEach(v *view, taken holdings, test func(held holdings) bool) bool {
	return len(taken) == 0 || slices.ContainsFunc(groups(taken), func(last holdings) bool { return test(v.standing().without(taken.without(last))) })
}

func (o *oracle) checkWithinLeaf(v *view, app *model.App, h *holding, reason model.Reason) {
	leaf, allowed := v.queue(app.Queue), false
	switch reason {
	case model.ReasonPriority:
		allowed = outranks(app, h.app)
	case model.ReasonUserLimit:
		allowed = h.app.Spec.User != app.Spec.User && (leaf.PreemptionOrder != config.PriorityFirst || !outranks(h.app, app))
		masters := v.standing().under(h.node.Pool, leaf.path).ofUser(h.app.Spec.User).where((*holding).master)
		o.require(v, !h.master() || len(masters) > 1, "P2: the user limit takes %s, its user's only master", h)
	case model.ReasonFairShare:
		allowed = leaf.Order == config.OrderFair && !outranks(h.app, app)
	default:
	}
	o.require(v, allowed && v.cfg.Preemption.WithinQueues && h.app != app, "P5: %s takes %s for %s", app.Spec.Name, h, reason)
}

// checkShares applies the rules that need entitlements.
func (o *oracle) checkShares(sh *shares, s start, taken victims) {
	v, own := sh.view, sh.queue(s.app.Queue)
	for _, h := range taken.holdings {
		leaf, reason := v.queue(h.app.Queue), taken.warning[h].Reason
		if leaf == own {
			o.checkUserLimit(sh, s, h, taken)
			continue
		}
		o.reached("a kill is judged by dominant shares", sh.several && sh.entitlement(leaf) != anything)
		borrows := beforeEach(v, taken.under(onlyPool, leaf.path), func(held holdings) bool {
			above, used := v.aboveGuarantee(onlyPool, leaf, held), held.under(onlyPool, leaf.path).sum().amounts()
			return s.needsSome(func(r int) bool {
				return above[r] && used[r] > sh.entitlement(leaf).least[r]+toTheLine*sh.rounding()[r]
			})
		})
		if reason == model.ReasonFairShare {
			o.require(v, borrows, "P5: %s is not above its entitlement of %.0f, and loses %v to %s", leaf.path, sh.entitlement(leaf), taken.holdings, s)
			entitled := !passes(sh.standing.under(onlyPool, own.path), v.surelyShort(s), sh.entitlement(own).most)
			debtor := model.HistoryKey{Pool: onlyPool, Queue: leaf.branch(own).path}
			o.require(v, entitled || v.inDebt(debtor), "P5: %s passes its entitlement of %.0f, and takes %v", s, sh.entitlement(own), taken.holdings)
			if !v.backs(s, own.branch(leaf)) {
				o.checkThrift(v, h, debtor)
			}
			continue
		}
		o.require(v, v.backs(s, own), "P5: %s passes its guarantee, and takes %s for it", s, h)
		if borrows {
			continue
		}
		o.reached("above only its guarantee", true)
		o.require(v, s.needsSome(func(r int) bool { return v.aboveGuarantee(onlyPool, leaf.branch(own), sh.standing)[r] }), "P5: %s pays for %s, though its branch is within its guarantee", h, s)
		other, found := o.cheapest(v, s, v.keptFrom(s, true), lowestFirst(v, sh.fromBorrowers(s)), 1)
		farMore := 10*v.loss(taken.holdings) + time.Duration(v.share(onlyPool, s.size().amounts(), float64(4*time.Hour)))
		o.require(v, !found || other.loss*5/4 > farMore, "P5: %s is within its entitlement, and pays for %s where %v would lose little more", h, s, other.victims)
	}
}

// surelyShort returns what a start needs of the kinds that no node has enough of. One that needs a single kind lacks that.
func (v *view) surelyShort(s start) (short size) {
	rooms := v.rooms(v.standing())
	for r, need := range s.size() {
		only := !s.needsSome(func(other int) bool { return other != r })
		if only || !slices.ContainsFunc(rooms, func(rest room) bool { return rest.free[r] >= sizeOf(s.members[0].Resources)[r] }) {
			short[r] = need
		}
	}
	return short
}

// backs reports whether a queue stays within its guarantee of something that the start needs. A guarantee extends to the rest.
func (v *view) backs(s start, q *queue) bool {
	with := v.standing().under(s.pool(), q.path).sum().plus(s.size(), 1).amounts()
	return s.needsSome(func(r int) bool { return with[r] <= v.of(s.pool(), q).guarantee[r]+0.01 })
}

func (o *oracle) checkUserLimit(sh *shares, s start, h *holding, taken victims) {
	v, leaf, user, reason := sh.view, sh.queue(s.app.Queue), h.app.Spec.User, taken.warning[h].Reason
	held := func(all holdings, user string) float64 { return sh.amount(all.under(onlyPool, leaf.path).ofUser(user)) }
	debtor := model.HistoryKey{Pool: onlyPool, Queue: leaf.path, User: user}
	same := taken.under(onlyPool, leaf.path).ofUser(user).where(func(other *holding) bool { return taken.warning[other].Reason == reason })
	switch limit := sh.userLimit(leaf, user); {
	case reason == model.ReasonUserLimit:
		o.require(v, beforeEach(v, same, func(all holdings) bool { return held(all, user) > limit.least+toTheLine*slack }), "P5: %s is not above the limit of %v, and loses %v", user, limit, same)
		entitled := held(sh.standing.without(taken.holdings), s.app.Spec.User)+float64(s.size()[sh.kind]) <= sh.userLimit(leaf, s.app.Spec.User).most
		o.require(v, entitled || v.inDebt(debtor), "P5: %s passes its user's limit, and takes %s for it", s, h)
		o.checkThrift(v, h, debtor)
	case reason == model.ReasonPriority && user != s.app.Spec.User && leaf.PreemptionOrder == config.UserLimitFirst:
		o.require(v, held(sh.standing.without(same), user) >= limit.least, "P5: the priority of %s takes %s below the limit of %v", s, user, limit)
		o.checkThrift(v, h, debtor)
	case reason == model.ReasonFairShare:
		o.checkThrift(v, h, debtor)
	}
}

// inDebt reports whether a tenant has long held more than its share while others waited, so that its turn may end (P11).
func (v *view) inDebt(tenant model.HistoryKey) bool {
	return slices.ContainsFunc(slices.Collect(v.rows.Histories()), func(h *model.History) bool { return h.HistoryKey == tenant && h.Credit <= -2*time.Hour.Seconds() })
}

// checkThrift judges a kill that serves only fairness.
func (o *oracle) checkThrift(v *view, h *holding, debtor model.HistoryKey) {
	o.require(v, h.row.ProtectedUntil <= v.now || v.inDebt(debtor), "P10: %s started on credit, and is taken for fairness", h)
	endsSoon := v.endsSoon(h) && unsaved(h.row, v.now) > young
	o.require(v, !endsSoon || !v.cfg.Preemption.Thrift, "P10: %s is old and ends soon, and is taken for fairness", h)
}
