package core

import (
	"maps"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// ask is a request as the scheduler works on it: a count, never a row for each task.
type ask struct {
	app      *app
	account  *account // the application's, in the request's pool
	request  *model.Request
	origin   *model.Origin
	index    int // in the application's requests; -1 for the master
	isMaster bool
	size     vec.Vec
	selector *selector
	racks    *selector // nil without preferred racks
	shape    *shape

	// taken has the tasks that are finished, running or backing off.
	taken, finished           model.IndexSet
	takenCount, finishedCount int
	failures                  map[int]int
	backoffs                  map[int]*timer
	progressed                bool // since the row was written

	// These count containers. Of the pending ones, those that could start now
	// are either planned or lined.
	running, leaving, pending, planned, lined int

	linedIndex int
	tally      *tally
	aside      [planes]bool
	// It is wanted while it has pending containers that its own application is
	// ready for, waiting while they are in line or planned, and due once it has
	// been waiting for the delay.
	wanted, waiting, due bool
	wantedSince, since   model.Time
	wake                 timer
	everDue              bool
	observed             bool // its plans have been reported under observeOnly

	plans []*plan // oldest first

	hold     *hold
	patience time.Duration
	// No hold is made before restUntil. See giveTurn for turn and turnUntil.
	lapsedAt, restUntil, turnUntil model.Time
	turn                           time.Duration
}

// tally counts one user's lined containers of one shape.
type tally struct {
	shape *shape
	count int
	index int
}

func (c *Core) newAsk(owner *app, request *model.Request, index int, progress model.Progress) *ask {
	p := c.pool(request.Pool)
	size, known := c.kinds.vector(request.Resources)
	k := &ask{
		app: owner, account: c.appAccount(p, owner), request: request, index: index, isMaster: index < 0,
		size: size, selector: p.retainSelector(request.Selector),
		origin: &model.Origin{
			App: owner.ID, AppName: owner.Spec.Name, Queue: owner.Queue, User: owner.Spec.User,
			Request: request.Name, Resources: request.Resources, Payload: request.Payload,
		},
		taken: slices.Clone(progress.Finished), finished: slices.Clone(progress.Finished),
		takenCount: progress.Finished.Len(), finishedCount: progress.Finished.Len(),
		failures: maps.Clone(progress.Failures),
	}
	if len(request.PreferRacks) > 0 {
		k.racks = p.retainSelector(map[string][]string{rackLabel: request.PreferRacks})
	}
	k.shape = p.retainShape(shapeKey{vecKey(size), k.selector, k.members(), k.isMaster, !known}, size)
	k.wake.fire = func() { c.sync(k) }
	k.account.asks = append(k.account.asks, k)
	p.asks++
	return k
}

// closeAsk lets go of an ask that has nothing running or pending.
func (c *Core) closeAsk(k *ask) {
	p := k.account.pool
	p.releaseShape(k.shape)
	p.releaseSelector(k.selector)
	if k.racks != nil {
		p.releaseSelector(k.racks)
	}
	p.asks--
}

// unstarted returns how many tasks need a container and are not backing off.
func (k *ask) unstarted() int { return max(k.request.Count-k.takenCount, 0) }

func (k *ask) waited(now model.Time) time.Duration {
	if !k.wanted {
		return 0
	}
	return now.Sub(k.wantedSince)
}

// members returns how many containers must start together. A gang that has
// lost some members starts their replacements together.
func (k *ask) members() int {
	if k.request.Gang {
		return max(k.unstarted(), 1)
	}
	return 1
}

// holdup returns what keeps the ask out of the line, if anything, and the time
// at which that passes, if it is known.
func (c *Core) holdup(k *ask) (Cause, model.Time) {
	owner := k.app
	switch {
	case k.shape.places < k.shape.members:
		return CauseNoMatchingNode, 0
	case !owner.admitted:
		return CauseAppLimit, 0
	case !k.account.leaf().max.Covers(k.shape.total):
		return CauseQueueMax, 0
	case k.request.Gang && len(k.backoffs) > 0:
		return CauseBackoff, 0
	case k.request.Gang && k.leaving > 0:
		return CausePreemption, 0
	case k.isMaster:
		return "", 0
	}
	from := owner.Submitted
	if owner.master != nil {
		if owner.runningMaster == nil || owner.runningMaster.leaving() {
			return CauseMaster, 0
		}
		from = owner.runningMaster.row.Started
	}
	if at := from.Add(k.request.After); at > c.now {
		return CauseAfter, at
	}
	return "", 0
}

func (c *Core) delay() time.Duration {
	if c.forecast {
		return 0
	}
	return c.cfg.Preemption.Delay
}

// sync brings the line, the plans and the timers into agreement with what the
// ask needs now. Whatever changes an ask ends by calling it.
func (c *Core) sync(k *ask) {
	if k.members() != k.shape.members {
		c.reshape(k)
	}
	pending, ready, wakeAt := 0, 0, model.Time(0)
	if !k.app.State.Ended() {
		pending = max(k.request.Count-k.takenCount+len(k.backoffs), 0)
	}
	wanted := false
	if pending > 0 {
		var cause Cause
		if cause, wakeAt = c.holdup(k); cause == "" {
			ready = k.unstarted()
		}
		wanted = cause != CauseMaster && cause != CauseAfter && (k.isMaster || k.app.master == nil || k.app.runningMaster != nil)
	}
	if wanted && !k.wanted {
		k.wantedSince = c.now
	}
	k.wanted = wanted
	for k.planned > ready {
		c.withdraw(k.plans[len(k.plans)-1])
	}
	if ready > 0 && !k.waiting {
		k.since, k.observed = c.now, false
	}
	k.waiting = ready > 0
	if k.app.awaitsInheritedRoom() { // it waited the delay under an earlier leader
		k.since = min(k.since, c.now.Add(-c.delay()))
	}
	dueAt := k.since.Add(c.delay())
	if k.waiting && dueAt > c.now {
		wakeAt = dueAt
	}
	if wakeAt != 0 {
		c.timers.set(&k.wake, wakeAt)
	} else {
		c.timers.cancel(&k.wake)
	}
	c.setLined(k, ready-k.planned, pending)
	c.setDue(k, k.lined > 0 && dueAt <= c.now)
	if k.hold != nil && !k.due {
		c.dropHold(k.hold)
	}
	c.refresh(k.account)
}

// syncAfterChange is sync for an ask whose containers have changed. What a
// master's tasks may do depends on it.
func (c *Core) syncAfterChange(k *ask) {
	if k.isMaster {
		c.syncApp(k.app)
	} else {
		c.sync(k)
	}
}

func (c *Core) setLined(k *ask, lined, pending int) {
	p, user, more := k.account.pool, k.account.parent, lined-k.lined
	if more == 0 && pending == k.pending {
		return
	}
	c.post(k, entry{asked: more, pending: pending - k.pending})
	k.pending = pending
	if more == 0 {
		return
	}
	if k.lined == 0 {
		p.enterLine(k)
		k.reopenAbove(placing, holding)
		k.tally = user.tallyOf(k.shape)
	}
	k.lined, k.tally.count = lined, k.tally.count+more
	if k.tally.count == 0 {
		user.dropTally(k.tally)
	}
	if lined == 0 {
		c.leaveLine(p, k)
	}
}

func (c *Core) setDue(k *ask, due bool) {
	p := k.account.pool
	switch {
	case due && !k.due:
		if p.due++; !k.everDue { // the end of a submission's delay is the last part of that input
			k.everDue = true
			c.inputs++
			p.review.wanted = true
		}
		k.reopenAbove(claiming)
		p.stirred = true
	case k.due && !due:
		p.due--
	}
	k.due = due
}

// reshape gives a gang the shape of the members that it now lacks.
func (c *Core) reshape(k *ask) {
	p := k.account.pool
	for len(k.plans) > 0 {
		c.withdraw(k.plans[0])
	}
	if k.hold != nil {
		c.dropHold(k.hold)
	}
	c.setLined(k, 0, k.pending)
	c.setDue(k, false)
	old, key := k.shape, k.shape.key
	key.members = k.members()
	k.shape = p.retainShape(key, k.size)
	p.releaseShape(old)
}

func (a *account) tallyOf(s *shape) *tally {
	t := a.talliesByShape[s]
	if t == nil {
		if a.talliesByShape == nil {
			a.talliesByShape = map[*shape]*tally{}
		}
		t = &tally{shape: s, index: len(a.tallies)}
		a.talliesByShape[s], a.tallies = t, append(a.tallies, t)
	}
	return t
}

func (a *account) dropTally(t *tally) {
	delete(a.talliesByShape, t.shape)
	a.tallies = cut(a.tallies, t.index, func(moved *tally) *int { return &moved.index })
}
