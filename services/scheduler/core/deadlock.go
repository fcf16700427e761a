package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Masters can fill the room that their own tasks need. Then nothing finishes,
// and no rule of fairness helps. A deadlock plan requeues newer masters that
// have no task running, so that the oldest application can go on. It is made
// whatever the preemption settings say.

// stalled reports whether the application holds only a master, and has tasks waiting with no plan.
func (a *app) stalled() bool {
	if a.runningMaster == nil || a.running > 1 {
		return false
	}
	waits := false
	for _, k := range a.tasks {
		if k.planned > 0 {
			return false
		}
		waits = waits || k.pending > 0
	}
	return waits
}

// deadlocked reports whether waiting longer is of no use to k.
func (c *Core) deadlocked(k *ask) bool {
	if k.isMaster || !k.app.stalled() {
		return false
	}
	p := k.account.pool
	if k.quietScope() {
		return true
	}
	// Tasks are running, but they may be the kind that never ends.
	if at := max(k.since, k.account.lastRelease).Add(firstPatience); at > c.now {
		c.timers.setBy(&p.review.later, at)
		return false
	}
	return k.account.leaf().taskCount == 0 || k.jammed()
}

// quietScope reports whether no task runs under the limit that blocks k, or in its pool.
func (k *ask) quietScope() bool {
	if o := k.maxObstacle(future); o.at != nil {
		return o.at.taskCount == 0
	}
	return k.account.pool.root.taskCount == 0
}

// jammed reports whether stalled masters alone leave too few places for k.
func (k *ask) jammed() bool {
	p, places := k.account.pool, 0
	for _, n := range p.nodes {
		if !n.usable() || !n.limit.Covers(k.size) || !k.selector.matches(n) {
			continue
		}
		room := p.scratch(n.limit)
		for _, v := range n.containers {
			if v.ask != nil && v.ask.isMaster && v.ask.app.stalled() {
				room.Add(v.ask.size, -1)
			}
		}
		if places += room.Holds(k.size); places >= k.shape.members {
			return false
		}
	}
	return true
}

func (c *Core) breakDeadlock(k *ask) bool {
	if master := k.app.runningMaster; master.ask.account == k.account && master.ask.crowdsOutTasks(master.node) {
		return c.moveMaster(master)
	}
	return c.plan(k, deadlock{anyLeaf: k.quietScope() || k.jammed()})
}

// moveMaster requeues a master that sits where its own tasks must go, once there is room for it elsewhere.
func (c *Core) moveMaster(master *container) bool {
	k := master.ask
	if !master.node.pool.searchNodes(k.selector, k.size, func(n *node) bool { return !k.crowdsOutTasks(n) }) {
		return false
	}
	c.commit(nil, nil, []victim{{master, store.ReasonMasterDeadlock}}, k.app)
	return true
}

// deadlock is the policy of deadlock plans. Unless anyLeaf is set, it spares
// leaves that have tasks running, which are making progress.
type deadlock struct {
	everywhere
	anyLeaf bool
}

func (d deadlock) permits(s *search, from *account, _ vec.Kinds, _ vec.Vec) store.Reason {
	mine, theirs := s.ask.app, from.app
	if !theirs.stalled() || (!d.anyLeaf && from.leaf().taskCount > 0) {
		return ""
	}
	newer := theirs.priority < mine.priority || (theirs.priority == mine.priority && theirs.ID > mine.ID)
	if newer || !slices.ContainsFunc(theirs.tasks, (*ask).couldStart) {
		return store.ReasonMasterDeadlock
	}
	return ""
}

func (deadlock) explores(s *search, _ *account) bool { return s.masters }

// couldStart reports whether the ask has pending work that the empty pool could hold.
func (k *ask) couldStart() bool {
	return k.pending > 0 && k.shape.places >= k.shape.members && k.account.leaf().max.Covers(k.shape.total)
}
