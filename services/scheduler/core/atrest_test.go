package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The promises that are judged once the inputs have stopped.

// comesToRest is P6.
func (j *judge) comesToRest() {
	j.wait(3 * time.Hour)
	warned := j.count(EventPreempt)
	j.wait(48 * time.Hour)
	require.Equal(j.t, warned, j.count(EventPreempt), "preemption goes on with no input")
	_, wakes := j.NextWake()
	require.False(j.t, wakes, "a cluster at rest still sets timers")
	require.Empty(j.t, j.plans)
}

// entitlementsAreDelivered is P2: at rest, a fresh search finds no plan that the line has skipped.
func (j *judge) entitlementsAreDelivered() {
	j.eachLined(func(k *ask) {
		if p := k.account.pool; j.preemptionBarred(p) == "" && !j.cfg.Preemption.ObserveOnly && (!k.isMaster || !k.app.hopeless()) {
			j.entitle(p)
			plan, found := j.newSearch(k, fairness{}).run()
			for _, v := range plan.victims() {
				j.t.Log(v.row.ID, v.row.AppName, v.row.Queue, v.row.User, v.row.Resources, v.reason)
			}
			require.False(j.t, found, "%s/%s of %s in %s is owed a plan", k.app.Spec.Name, k.request.Name, k.app.Spec.User, k.app.Queue)
		}
	})
}

// explanationsAreTrue is P9: lifting the limit that is named changes the outcome or the reason.
func (j *judge) explanationsAreTrue() {
	for _, a := range j.appsByAge() {
		explanation, err := j.Explain(a.ID)
		require.NoError(j.t, err)
		for _, wait := range explanation.Waits {
			require.NotEqual(j.t, CauseTurn, wait.Cause, wait.Text)
			lifted := open(j.Snapshot().Fork(), j.opts, j.now)
			if !j.lift(lifted, a.ask(wait.Request), wait) {
				continue
			}
			j.seen[sawLiftedLimit]++
			lifted.admit()
			after, err := lifted.Explain(a.ID)
			require.NoError(j.t, err)
			for _, now := range after.Waits {
				same := now.Request == wait.Request && now.Cause == wait.Cause
				if same && wait.Limit != nil {
					same = now.Limit.Queue == wait.Limit.Queue && now.Limit.User == wait.Limit.User
				}
				require.False(j.t, same, "%s\nstill holds once lifted:\n%s", wait.Text, now.Text)
			}
		}
	}
}

// lift removes, in a copy of the core, what a wait names, and reports whether it names anything.
func (j *judge) lift(c *Core, k *ask, wait Wait) bool {
	if wait.Cause == CauseRoom || wait.Cause == CauseNoMatchingNode {
		for i := range k.shape.members {
			labels := map[string]string{}
			for label, values := range k.request.Selector {
				labels[label] = values[0]
			}
			spec := model.NodeSpec{Name: fmt.Sprint("extra", i), Resources: k.request.Resources, Pool: k.request.Pool, Labels: labels}
			require.NoError(j.t, c.ReportNode(spec, nil, nil))
		}
		return true
	}
	if wait.Limit == nil {
		return false
	}
	cfg := parse(j.t, string(config.Marshal(j.cfg)))
	named := j.queues[wait.Limit.Queue].settings
	var paths []string
	for path, settings := range j.cfg.Walk() {
		if settings == named {
			paths = append(paths, path)
		}
	}
	for path, settings := range cfg.Walk() {
		switch {
		case !slices.Contains(paths, path):
		case wait.Cause == CauseQueueMax:
			settings.Max, settings.Pools = config.Share{}, nil
		case wait.Cause == CauseUserLimit:
			settings.UserLimitFactor = 0
		case wait.Cause == CauseMasterLimit:
			settings.MaxMasterPercent, settings.MinUserPercent = 1e6, 100
		case wait.Limit.User != "":
			settings.MaxRunningAppsPerUser = nil
		default:
			settings.MaxRunningApps = nil
		}
	}
	require.NoError(j.t, c.Configure(cfg))
	return true
}

// copyAgrees is P8 once more: a core built from the rows alone reports the same usage.
func (j *judge) copyAgrees() {
	rebuilt := open(j.Snapshot().Fork(), j.opts, j.now)
	require.NoError(j.t, rebuilt.Check())
	want, got := j.Queues(), rebuilt.Queues()
	require.Len(j.t, got, len(want))
	for i, q := range want {
		require.Equal(j.t, []any{q.Path, q.Used, q.Running, q.Pending}, []any{got[i].Path, got[i].Used, got[i].Running, got[i].Pending})
		for p, figures := range q.Pools {
			require.Equal(j.t, figures.Guarantee, got[i].Pools[p].Guarantee, q.Path)
		}
	}
}

// everythingFinishes is the first part of P7. All that could run in the empty
// cluster must finish, beside masters whose tasks never can, and leave nothing behind.
func (j *judge) everythingFinishes() {
	j.disrupted()
	j.stride, j.observe = 50, nil
	// A master that must leave its tasks' node moves only to free room, which idlers may hold.
	mayHaveToMove := slices.ContainsFunc(j.appsByAge(), func(a *app) bool { return a.master != nil && a.master.mayCrowdOutTasks() })
	var idlers []model.AppID
	for _, a := range j.appsByAge() {
		switch {
		case !mayHaveToMove && j.idlesForEver(a):
			idlers = append(idlers, a.ID)
		case a.Spec.Open || !j.fitsEmptyCluster(a):
			require.NoError(j.t, j.Kill(a.ID, ""))
		}
	}
	for rounds := 0; len(j.apps) > len(idlers); rounds++ {
		if rounds == 1000 {
			for _, a := range j.appsByAge() {
				j.t.Log(a.Spec.Name, a.Queue, a.Spec.User, j.nodesOf(a.ID), j.explain(a.ID))
			}
			require.Fail(j.t, "the cluster hangs", string(config.Marshal(j.cfg)))
		}
		j.wait(time.Minute)
		for _, row := range j.containersByID() {
			if row.Request != model.MasterRequest && j.now.Sub(row.Started) >= time.Minute {
				j.exit(row, model.OutcomeFinished)
			}
		}
	}
	for _, id := range idlers {
		require.NoError(j.t, j.Kill(id, ""))
	}
	j.wait(time.Hour)
	require.Empty(j.t, j.Cluster().Used)
	require.Len(j.t, j.queues, 7, "dynamic queues outlive their applications")
	require.Empty(j.t, j.promised)
	require.Empty(j.t, j.users)
	for _, p := range j.pools {
		require.Empty(j.t, p.shapeList)
	}
}

// idlesForEver reports whether an application has a master and no task that could
// start. One under maxRunningApps is left out: it keeps its place as endless work would.
func (j *judge) idlesForEver(a *app) bool {
	counted := slices.ContainsFunc(j.appLimits(a), func(limit appLimit) bool { return limit.most != nil })
	busy := slices.ContainsFunc(a.tasks, func(k *ask) bool { return k.running > 0 || k.couldStart() })
	return a.master != nil && !a.Spec.Open && !a.State.Ended() && !counted && !busy
}

// fitsEmptyCluster reports whether each request fits within the hard limits, beside its master on some node.
func (j *judge) fitsEmptyCluster(a *app) bool {
	for _, k := range a.asks() {
		members, total := 1, make(vec.Vec, len(k.size))
		if k.request.Gang {
			members = k.request.Count - k.finishedCount
		}
		if total.Add(k.size, members); a.master != nil && !k.isMaster && a.master.account == k.account {
			total.Add(a.master.size, 1)
		}
		if k.finishedCount < k.request.Count && (k.shape.places < members || !k.account.leaf().max.Covers(total) || (k.request.Gang && a.master != nil && k.shape.places < members+2)) {
			return false
		}
	}
	return a.master == nil || slices.ContainsFunc(a.master.account.pool.nodes, func(n *node) bool {
		return n.usable() && n.limit.Covers(a.master.size) && !a.master.crowdsOutTasks(n)
	})
}
