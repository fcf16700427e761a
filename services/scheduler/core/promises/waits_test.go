package promises

import (
	"math"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// P2: entitlement is delivered. P6: it comes to rest. P7: no hang, and no idle room.

func (o *oracle) checkNoIdleRoom(v *view) {
	o.reached("reservation", len(v.waiting) > 0)
	for _, s := range v.asked() {
		o.require(v, !v.fits(s, slices.Concat(v.running, v.planned), v.keptFrom(s, false)), "P7: %s fits, and waits", s)
	}
}

// checkDelivered requires, once all that waits in a leaf has waited the delay, that no victims could make room for what is owed.
func (o *oracle) checkDelivered(v *view) {
	var sh *shares
	if o.Plain {
		sh = o.shares(v)
	}
	asked := v.asked()
	for _, s := range asked {
		if v.barred(s.pool()) || slices.ContainsFunc(asked, func(other start) bool { return other.app.Queue == s.app.Queue && v.isNew(other) }) {
			continue
		}
		owed := func(what string, guaranteed bool, allowed rule) {
			o.reached(what+" waits", true)
			best, found := o.cheapest(v, s, v.keptFrom(s, guaranteed), allowed, math.MaxInt)
			if found {
				o.require(v, false, "P2: %s waits for %s, and %v would make room: %v", what, s, best.victims, o.explain(s.app))
			}
		}
		leaf := v.queue(s.app.Queue)
		if v.withinGuarantee(s, leaf) {
			if owed("a guarantee", true, v.forGuarantee(s)); o.Plain {
				owed("a guarantee", true, sh.fromBorrowers(s))
			}
		}
		// Nobody in its own leaf need go for room that other plans are about to leave over.
		withinLeaf := v.cfg.Preemption.WithinQueues && (len(v.plans) == 0 || !v.fits(s, v.standing(), nil))
		if withinLeaf {
			owed("a priority", false, v.forPriority(s))
		}
		if !o.Plain {
			continue
		}
		if v.cfg.Preemption.Scope == config.ScopeFairShare && sh.entitled(s) {
			owed("an entitlement", false, o.thrifty(v, sh.forFairShare(s)))
		}
		if withinLeaf && sh.withinUserLimit(s) {
			owed("a user", false, o.thrifty(v, sh.forUserLimit(s)))
		}
		if withinLeaf && leaf.Order == config.OrderFair {
			owed("an application", false, o.thrifty(v, sh.forLevelling(s)))
		}
	}
}

// isNew reports whether the start's application has a request that has yet to wait the delay.
func (v *view) isNew(s start) bool {
	return slices.ContainsFunc(v.rows.Waits(s.app.ID).Requests, func(w model.RequestWait) bool { return v.now.Sub(w.Lined) < v.cfg.Preemption.Delay })
}

// checkComesToRest lets an hour pass with no input, which is too short for turns. Churn would take some task over and over.
func (o *oracle) checkComesToRest() {
	type task struct {
		app, request string
		index        int32
	}
	from, taken := len(o.Events), map[task]int{}
	o.Wait(time.Hour)
	for _, e := range o.Events[from:] {
		if c := e.Container; e.Outcome == model.OutcomePreempted {
			t := task{c.AppName, c.Request, c.Task}
			taken[t]++
			o.require(o.last, taken[t] <= 6, "P6: %v is preempted over and over", t)
		}
	}
}

// checkAllFinish lets every task finish, and requires that only what could not run in the empty cluster is left.
func (o *oracle) checkAllFinish() {
	for _, app := range o.LiveApps() {
		if app.Spec.Open {
			require.NoError(o.T, o.Finish(app.ID, ""))
		} else if status, _ := o.AppStatus(app.ID); app.Held && !status.State.Ended() {
			require.NoError(o.T, o.Update(app.ID, core.Update{Held: new(false)}))
		}
	}
	for idle := time.Duration(0); idle < 20*time.Minute; {
		idle += max(idle, 5*time.Second)
		o.Wait(idle)
		for _, row := range o.Running() {
			if row.Request != model.MasterRequest && !row.Stopping {
				o.Exit(row, model.OutcomeFinished)
				idle = 0
			}
		}
	}
	v := look(o.WholeSnapshot(), o.Now)
	for _, app := range v.apps {
		couldRun := !app.State.Ended() && len(app.Awaits) == 0 && slices.ContainsFunc(v.nodes, func(n *model.Node) bool {
			master := app.Spec.Master
			return v.tasksCouldRun(app, n) && (master == nil || (len(roomOn(n, nil).ways(master)) > 0 && v.couldRun(start{app, []*model.Request{master}, 1}, nil)))
		})
		o.require(v, !couldRun, "P7: %s fits the empty cluster, and never finishes: %v", app.Spec.Name, o.explain(app))
	}
}

func (o *oracle) explain(app *model.App) (waits []string) {
	explanation, _ := o.Explain(app.ID)
	for _, wait := range explanation.Waits {
		waits = append(waits, wait.Text)
	}
	return waits
}
