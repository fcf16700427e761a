package promises

import (
	"math"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// P8: numbers are true. P9: every wait has a reason.

func (o *oracle) checkNumbers(v *view) {
	sums := func(what string, used resource.List, running int, held holdings) {
		o.require(v, sizeOf(used) == held.sum() && running == len(held), "P8: %s shows %d containers and %s", what, running, used)
	}
	cluster := o.Cluster()
	sums("the cluster", cluster.Used, cluster.Running, v.running)
	for _, n := range v.nodes {
		status, _ := o.NodeStatus(n.Name)
		sums(n.Name, status.Used, status.Running, v.running.where(func(h *holding) bool { return h.node == n }))
	}
	var sh *shares
	if o.Plain {
		sh = o.shares(v)
	}
	for _, status := range o.Queues() {
		q := v.queue(status.Path)
		held := v.running.where(func(h *holding) bool { return within(h.app.Queue, q.path) })
		sums(q.path, status.Used, status.Running, held)
		for _, user := range status.Users {
			sums(user.Name+" in "+q.path, user.Used, user.Running, held.ofUser(user.Name))
		}
		for _, pool := range status.Pools {
			f := v.of(pool.Pool, q)
			o.require(v, sizeOf(pool.Used) == held.under(pool.Pool, q.path).sum(), "P8: %s shows %s in %s", q.path, pool.Used, pool.Pool)
			o.require(v, near(pool.Guarantee, f.guarantee) && near(pool.Max, f.max), "P8: %s shows a guarantee of %s and a max of %s, not %v", q.path, pool.Guarantee, pool.Max, f)
			if o.Plain && status.Leaf {
				o.checkEntitlement(sh, q, pool.Entitlement)
			}
		}
	}
	for _, app := range v.apps {
		status, _ := o.AppStatus(app.ID)
		sums(app.Spec.Name, status.Used, status.Running, v.running.ofApp(app))
	}
}

func (o *oracle) checkEntitlement(sh *shares, leaf *queue, shown resource.List) {
	due := sh.entitlement(leaf)
	for r, amount := range sizeOf(shown).amounts() {
		o.require(sh.view, due.least[r] <= amount && amount <= due.most[r], "P8: %s shows an entitlement of %s, not %.0f", leaf.path, shown, due)
	}
	if sh.several && sh.demand(leaf, "").most != (amounts{}) {
		o.reached("an entitlement is left open", due == anything)
		o.reached("dominant shares hold a leaf back", due.most.holds(sh.demand(leaf, "").least) < 1)
	}
}

func near(shown resource.List, exact amounts) bool {
	for r, amount := range sizeOf(shown) {
		if math.Abs(float64(amount)-exact[r]) > slack {
			return false
		}
	}
	return true
}

func (v *view) keepsRoomUnder(path string) bool {
	return slices.ContainsFunc(v.planned, func(h *holding) bool { return within(h.app.Queue, path) }) ||
		slices.ContainsFunc(v.waiting, func(r model.Reservation) bool { return within(v.app(r.App).Queue, path) })
}

func (o *oracle) checkReasons(v *view) {
	for _, s := range v.asked() {
		explanation, _ := o.Explain(s.app.ID)
		i := slices.IndexFunc(explanation.Waits, func(w model.Wait) bool { return w.Request == s.members[0].Name })
		o.require(v, i >= 0 && explanation.App.WaitingFor != "", "P9: %s waits for no reason", s)
		wait, limit, truthful := explanation.Waits[i], explanation.Waits[i].Limit, true
		switch wait.Cause {
		case "", model.CauseTurn, model.CauseRecovery, model.CauseAfter:
			truthful = false
		case model.CauseNoMatchingNode:
			truthful = !s.fitsIn(v.rooms(nil))
		case model.CauseAppLimit:
			truthful = v.overAppLimit(s.app, v.hasPlace)
		case model.CauseMasterLimit, model.CauseUserLimit, model.CauseQueueMax:
			truthful = limit != nil && within(s.app.Queue, limit.Queue) && (limit.Used+limit.Needed > limit.Max || v.keepsRoomUnder(limit.Queue))
		default:
		}
		o.require(v, truthful && wait.Text != "", "P9: %s waits for %q: %s", s, wait.Cause, wait.Text)
	}
}
