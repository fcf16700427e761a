package core

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

var (
	seeds     = flag.Uint64("seeds", 40, "how many random worlds to try")
	firstSeed = flag.Uint64("first-seed", 0, "the first of them")
)

// TestPromises takes random worlds through random inputs one decision at a time,
// and checks every promise, and every total against the rows, after each.
func TestPromises(t *testing.T) {
	usualSlots := maxSlots
	t.Cleanup(func() { maxSlots = usualSlots })
	var seen coverage
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			if maxSlots = usualSlots; seed%4 == 3 {
				maxSlots = 3 // so that most shapes take the slow way
			}
			j := newJudge(newWorld(t, seed), &seen)
			t.Cleanup(j.logLastEvents)
			for range 120 {
				j.act()
				if j.chance(0.7) {
					j.step()
					j.nothingThatFitsWaits()
				}
			}
			j.comesToRest()
			j.entitlementsAreDelivered()
			j.explanationsAreTrue()
			j.copyAgrees()
			j.everythingFinishes()
		})
	}
	if *seeds >= 40 {
		require.NotContains(t, seen[:], 0, "the worlds never reached something that they are meant to test")
	}
}

// coverage counts what the worlds got as far as.
type coverage [7]int

const (
	sawPlan = iota
	sawPlanStart
	sawReprieve
	sawHold
	sawDeadlock
	sawLiftedLimit
	sawGangVictim
)

// judge watches a world's events, and reads its rows, to check the promises.
type judge struct {
	*world
	seen *coverage
	// owed has the plans that have killed for a beneficiary and not yet started it.
	owed map[model.PlanID]bool
	// leastCapPlans has those that were made for the one task that any cap allows.
	leastCapPlans map[model.PlanID]bool
	// hadHolds is set if there was a hold before this step.
	hadHolds bool
}

func newJudge(w *world, seen *coverage) *judge {
	j := &judge{world: w, seen: seen, owed: map[model.PlanID]bool{}, leastCapPlans: map[model.PlanID]bool{}}
	w.stride, w.observe = 1, j.judge
	w.disrupted = func() {
		w.collect()
		for id := range w.plans {
			j.owed[id] = false
		}
	}
	return j
}

func (j *judge) judge(events []Event) {
	var newest *plan
	for _, event := range events {
		row := event.Container
		switch event.Type {
		case EventAllocate:
			j.limitsHold(row)
			if j.owed[row.Plan] {
				j.seen[sawPlanStart]++
			}
			j.owed[row.Plan] = false
		case EventPreempt:
			j.victimIsUnprotected(row)
			newest = j.plans[row.Warning.Plan]
		case EventReprieve:
			j.seen[sawReprieve]++
		case EventRelease:
			if w := row.Warning; w != nil && w.For != 0 {
				_, decided := j.owed[w.Plan]
				j.owed[w.Plan] = j.owed[w.Plan] || !decided && j.plans[w.Plan] != nil && j.plans[w.Plan].ask != nil
			}
		}
	}
	if newest != nil && newest.ask != nil && newest.id == j.lastPlan {
		j.noNeedlessVictim(newest)
	}
	for id, pl := range j.plans {
		j.leastCapPlans[id] = pl.withinLeastCap
	}
	j.hadHolds = j.Cluster().Holds > 0
	reprieved := slices.ContainsFunc(events, func(e Event) bool { return e.Type == EventReprieve })
	for id, owed := range j.owed {
		if owed && j.plans[id] == nil {
			// P3: only a plan that found room elsewhere, or lost the room of one that did, may end without its start.
			require.True(j.t, reprieved || slices.ContainsFunc(events, func(e Event) bool { return e.Type == EventAllocate }),
				"plan %s killed and started nothing", id)
			j.owed[id] = false
		}
	}
}

// limitsHold is P1, for a container that has just started.
func (j *judge) limitsHold(row *model.Container) {
	v := j.containers[row.ID]
	k, n := v.ask, v.node
	require.True(j.t, n.usable() && n.row.Pool == k.request.Pool, "%s started on a node that it may not use", row.ID)
	for label, values := range k.request.Selector {
		require.Contains(j.t, values, n.row.Labels[label])
	}
	for r := range k.shape.kinds.All() {
		require.LessOrEqual(j.t, n.used[r], n.limit[r], "%s overfills %s", row.ID, row.Node)
		for a := k.account.parent; a != nil; a = a.parent {
			leastCap := a.level == userLevel && a.running <= 1+max(k.running, 1) && (k.request.Gang || k.running == 1)
			// A master's own tasks may have started in the same step. They are judged by their own events.
			firstOfUser := k.isMaster && a.running == k.account.running
			leastCap = leastCap || (a.level == userLevel && (firstOfUser || j.leastCapPlans[row.Plan]))
			if !leastCap && a.limit[r] != vec.Unlimited {
				require.LessOrEqual(j.t, a.used[r], a.max[r], "%s passes a max in %s", row.ID, a.queue.path)
			}
		}
	}
	require.True(j.t, k.app.master == nil || k.app.runningMaster != nil, "%s has no master", row.ID)
	require.True(j.t, !k.request.Gang || k.unstarted() == 0, "the gang of %s started in part", row.ID)
	require.LessOrEqual(j.t, k.takenCount, k.request.Count, "%s was not asked for", row.ID)
	if leaf := k.account.leaf(); k.isMaster && leaf.masterCount > 1 && row.Plan == 0 {
		for r := range (k.shape.kinds & j.kinds.counted).All() {
			require.LessOrEqual(j.t, leaf.mastersUsed[r], leaf.masterLimit[r], "%s passes the master limit", row.ID)
		}
	}
	j.seen[sawHold] += len(n.pool.holds)
}

// victimIsUnprotected is P5, for a container that has just been warned.
func (j *judge) victimIsUnprotected(row *model.Container) {
	w, settings, k := row.Warning, j.cfg.Preemption, j.containers[row.ID].ask
	require.Equal(j.t, j.now.Add(settings.Grace), w.Deadline)
	if k.request.Gang {
		require.True(j.t, k.leaving == k.running || j.containers[row.ID].row.Warning == nil, "the gang of %s is preempted in part", row.ID)
		j.seen[sawGangVictim]++
	}
	if w.Reason == model.ReasonOperator {
		return
	}
	require.GreaterOrEqual(j.t, j.now.Sub(row.Started), settings.MinRuntime)
	if w.Reason == model.ReasonMasterDeadlock {
		require.True(j.t, k.isMaster && k.app.running == 1, "%s is not a stalled master", row.ID)
		j.seen[sawDeadlock]++
		return
	}
	j.seen[sawPlan]++
	if j.plans[w.Plan] == nil {
		return // a hold that it ended had room for it after all
	}
	claimant := j.plans[w.Plan].ask
	require.True(j.t, settings.Scope != config.ScopeOff && !settings.ObserveOnly && k.app.queue.preemptible)
	require.True(j.t, j.now.Sub(claimant.since) >= settings.Delay, "plan %s came before the delay", w.Plan)
	if leaf := k.account.leaf(); w.ForQueue != row.Queue && leaf.pool == claimant.account.pool {
		require.False(j.t, leaf.guarantee.Covers(leaf.used), "%s is taken from within a guarantee", row.ID)
		require.False(j.t, settings.Scope == config.ScopeGuarantee && w.Reason != model.ReasonGuarantee)
	}
}

// noNeedlessVictim is P4: with any one task, gang or master put back, the newest plan does not fit.
func (j *judge) noNeedlessVictim(pl *plan) {
	require.True(j.t, j.passes(pl, promised), "plan %s could not start once its victims have left", pl.id)
	if j.hadHolds || len(pl.ask.account.pool.holds) > 0 {
		return // which count for a search, and not for passes
	}
	// Victims may be what brought the user within the least cap, so that is judged afresh.
	defer func(was bool) { pl.withinLeastCap = was }(pl.withinLeastCap)
	pl.withinLeastCap = false
	for _, v := range pl.victims {
		if master := v.ask.app.runningMaster; master != nil && master != v && pl.hasVictim(master) {
			continue
		}
		u := unit{members: slices.DeleteFunc(slices.Clone(pl.victims), func(other *container) bool {
			together := other == v || (v.ask.request.Gang && other.ask == v.ask) || (v.ask.isMaster && other.ask.app == v.ask.app)
			return !together
		})}
		u.charge(-1)
		fits := j.passes(pl, promised)
		pl.setAside(-1)
		fits = fits && j.masterObstacle(pl.ask, promised).at == nil // a new plan has no leniency
		pl.setAside(1)
		u.charge(1)
		require.False(j.t, fits, "plan %s could have spared %s", pl.id, v.row.ID)
	}
}

func (j *judge) eachLined(visit func(*ask)) {
	for _, a := range j.appsByAge() {
		for _, k := range a.asks() {
			if k.lined > 0 {
				visit(k)
			}
		}
	}
}

// nothingThatFitsWaits is the last part of P7, by trying every ask on every node.
func (j *judge) nothingThatFitsWaits() {
	j.eachLined(func(k *ask) {
		places := 0
		for _, n := range k.account.pool.nodes {
			if n.usable() && k.selector.matches(n) {
				places += n.holds(k, present, k.shape.members)
			}
		}
		require.False(j.t, places >= k.shape.members && j.obstacle(k).at == nil, "%s/%s fits and waits", k.app.Spec.Name, k.request.Name)
	})
	for _, a := range j.appsByAge() {
		_, reached := j.reachedLimit(a)
		require.True(j.t, a.admitted || reached || !a.couldBegin() || a.State.Ended(), "%s could be admitted", a.Spec.Name)
	}
}

func TestSameInputsGiveTheSameEvents(t *testing.T) {
	history := func() (lines []string) {
		w := newWorld(t, 7)
		for range 300 {
			w.act()
			w.step()
		}
		for _, event := range w.events {
			if row := event.Container; row != nil {
				lines = append(lines, fmt.Sprint(event.At, event.Type, row.ID, row.AppName, row.Node))
			}
		}
		return lines
	}
	first := history()
	require.Greater(t, len(first), 200)
	require.Equal(t, first, history())
}

func (j *judge) logLastEvents() {
	for _, event := range j.events[max(len(j.events)-25, 0):] {
		if row := event.Container; row != nil && j.t.Failed() {
			j.t.Log(time.Duration(event.At), event.Type, event.Outcome, row.ID, row.AppName, row.Queue, row.User, row.Request, row.Resources, row.Node, row.Plan, row.Warning)
		}
	}
}
