package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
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
	if o := c.masterObstacle(k, present); o.at != nil {
		return c.hasHopelessMaster(o.at)
	}
	if k.isMaster || !k.app.stalled() {
		return k.quietScope() && c.hasHopelessMaster(k.account.pool.root)
	}
	// Where tasks are running, they may still be the kind that never ends.
	return k.quietScope() || (c.outOfPatience(k) && (k.account.leaf().taskCount == 0 || k.jammed()))
}

// outOfPatience reports whether k has long waited with nothing ending in its
// application. If not, it arranges a review for that time.
func (c *Core) outOfPatience(k *ask) bool {
	at := max(k.since, k.account.lastRelease).Add(firstPatience)
	if at > c.now {
		c.timers.setBy(&k.account.pool.review.later, at)
	}
	return at <= c.now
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

// hopeless reports whether nothing that the application waits for could run,
// even with only its own master in the pool.
func (a *app) hopeless() bool {
	if master := a.runningMaster; master != nil && master.ask.crowdsOutTasks(master.node) {
		return true
	}
	return !a.Spec.Open && !slices.ContainsFunc(a.tasks, (*ask).couldStart)
}

// hasHopelessMaster looks at or below an account, once in each review.
func (c *Core) hasHopelessMaster(a *account) bool {
	if a.masterCount == 0 {
		return false
	}
	r := &a.pool.review
	if r.work++; a.level == appLevel {
		return a.app.stalled() && a.app.hopeless()
	}
	if a.hopelessAsOf != r.serial {
		c.rankHolders(a.pool)
		a.hopelessAsOf, a.anyHopeless = r.serial, false
		for child := range a.holders.All() {
			if a.anyHopeless = c.hasHopelessMaster(child); a.anyHopeless {
				break
			}
		}
	}
	return a.anyHopeless
}

func (c *Core) breakDeadlock(k *ask) bool {
	if k.isMaster || !k.app.stalled() {
		return !k.app.hopeless() && c.plan(k, deadlock{anyLeaf: true, onlyHopeless: true})
	}
	if master := k.app.runningMaster; master.ask.account == k.account && master.ask.crowdsOutTasks(master.node) {
		return c.moveMaster(master)
	}
	quiet := k.quietScope()
	if c.plan(k, deadlock{anyLeaf: quiet || k.jammed()}) {
		return true
	}
	// The older applications may be stuck for good, say on their own masters.
	return quiet && c.outOfPatience(k) && c.plan(k, deadlock{anyLeaf: true, anyAge: true})
}

// moveMaster requeues a master that sits where its own tasks must go, once there is room for it elsewhere.
func (c *Core) moveMaster(master *container) bool {
	k := master.ask
	if k.app.movedAt == c.inputs { // it did not work, and nothing has changed
		k.account.pool.review.shieldedAt = c.inputs
		return false
	}
	if !master.node.pool.searchNodes(k.selector, k.size, func(n *node) bool { return !k.crowdsOutTasks(n) }) {
		return false
	}
	k.app.movedAt = c.inputs
	c.commit(nil, nil, []victim{{master, model.ReasonMasterDeadlock}}, k.app)
	return true
}

// deadlock is the policy of deadlock plans. Unless anyLeaf is set, it spares
// leaves that have tasks running, which are making progress; unless anyAge is
// set, it spares the applications that are ahead of the claimant. Hopeless
// ones are never spared.
type deadlock struct {
	everywhere
	anyLeaf, anyAge, onlyHopeless bool
}

func (d deadlock) permits(s *search, from *account, _ vec.Kinds, _ vec.Vec) model.Reason {
	mine, theirs := s.ask.app, from.app
	if !theirs.stalled() || (!d.anyLeaf && from.leaf().taskCount > 0) {
		return ""
	}
	newer := theirs.priority < mine.priority || (theirs.priority == mine.priority && theirs.ID > mine.ID)
	if theirs.hopeless() || (!d.onlyHopeless && (newer || d.anyAge)) {
		return model.ReasonMasterDeadlock
	}
	return ""
}

func (deadlock) explores(s *search, _ *account) bool { return s.masters }

// couldStart reports whether the ask has pending work that the empty pool could hold.
func (k *ask) couldStart() bool {
	return k.pending > 0 && k.shape.places >= k.shape.members && k.account.leaf().max.Covers(k.shape.total)
}
