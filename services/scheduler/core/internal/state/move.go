package state

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Move puts the application, with all that it holds and wants, in another leaf, which may be a draft.
// The spec may differ in time limits. Warnings stand, so that moving is no escape from preemption.
func (a *App) Move(leaf *Queue, spec *model.AppSpec) {
	s, containers := a.state, a.Containers()
	a.giveUpRoom()
	a.Respecify(spec)
	for _, c := range containers {
		c.touchLedgers()
	}
	a.book()
	a.RecheckWait()
	a.leaveQueue()
	s.create(leaf, a.Spec.User)
	a.enterQueue(leaf)

	restaked := map[*Reservation]bool{}
	for _, c := range containers {
		c.edit(func(row *model.Container) { row.Origin = c.Request.originWith(row.Resources) })
		c.touchLedgers()
		if plan := c.Plan; c.Row.Warning != nil && plan.Unit != nil && !restaked[plan] {
			restaked[plan] = true
			plan.restake() // its victims now leave room under other limits
		}
	}
	a.watchLifetime()
	a.sync()
}

func (a *App) leaveQueue() {
	for _, u := range a.Units {
		u.setLined(0, 0)
		u.setDue(false)
		u.ready = false // the delay starts again
		u.postRunning(-1)
	}
	a.setAdmitted(false, true)
	a.count(-1)
	a.closeAccounts()
}

func (a *App) enterQueue(leaf *Queue) {
	s := a.state
	a.Queue, a.App.Queue, a.User, a.Accounts = leaf, leaf.Path, s.leafUser(leaf, a.Spec.User), nil
	s.timers.Cancel(&leaf.idle)
	a.count(1)
	a.noteLimits()
	a.updateAdmitted(true)
	for _, u := range a.Units {
		u.enter(u.Account.Pool)
		for _, r := range u.Requests {
			r.Origin = a.originOf(r.Spec)
		}
		u.postRunning(1)
		u.Account.Pool.Changed(DemandChanged)
	}
}

// postRunning adds the unit's containers to its accounts (sign 1) or takes them out (-1).
func (u *Unit) postRunning(sign int) {
	for _, r := range u.Requests {
		for c := range r.Containers() {
			r.post(c.Size(), posting{used: sign, leaving: sign * count(c.Leaving)})
		}
	}
	u.Account.refresh()
}

// Whether what an application holds would fit in another leaf, which may be a draft.
// The queues above both leaves count it already.

// ReachedLimitIn returns a limit on running applications that would not admit this one to the leaf.
func (a *App) ReachedLimitIn(leaf *Queue) (AppLimit, bool) {
	if a.State != model.AppRunning {
		return AppLimit{}, false
	}
	for limit := range a.state.AppLimits(leaf, a.userIn(leaf)) {
		counted := limit.Queue == nil || (limit.User == "" && a.Queue.Within(limit.Queue))
		if !counted && limit.Free() == 0 {
			return limit, true
		}
	}
	return AppLimit{}, false
}

// userIn returns the application's user in a leaf, or what that would start as.
func (a *App) userIn(leaf *Queue) *LeafUser {
	if m := leaf.Users[a.Spec.User]; m != nil {
		return m
	}
	return &LeafUser{Name: a.Spec.User, Everywhere: a.User.Everywhere}
}

// ObstacleIn returns the first limit that the containers of an application's account would pass in the leaf.
func (a *Account) ObstacleIn(leaf *Queue) Obstacle {
	if a.Running == 0 {
		return Obstacle{}
	}
	p, m := a.Pool, a.App.userIn(leaf)
	user := p.AccountIn(m.Accounts)
	if user == nil {
		user = p.openAccount(p.preview(leaf), UserLevel)
		user.User = m
		user.resolveUser()
	}
	tiny, tasks, master := 0, 0, vec.Vec(nil)
	for _, u := range a.Units {
		for _, r := range u.Requests {
			tiny += r.Running * count(r.tiny)
		}
		switch running := u.Running(); {
		case u.Master && running > 0:
			master = u.Requests[0].Size
		case u.Gang:
			tasks += min(running, 1)
		default:
			tasks += running
		}
	}
	for _, at := range [...]*Account{user.Parent, user} {
		if held, most := at.Tiny(); tiny > 0 && held+tiny > most {
			return Obstacle{Cause: at.cause(), At: at}
		}
		if master != nil && at.Masters > 0 { // the first passes whatever its size
			if short := at.MasterLedger().Short(master, View{}); short != 0 {
				return Obstacle{model.CauseMasterLimit, at, &at.masters, short}
			}
		}
	}
	first := user
	if user.Masters+user.Tasks == 0 && tasks <= 1 { // which a cap always leaves
		first = user.Parent
	}
	for at := first; !a.Within(at); at = at.Parent {
		if short := at.Short(a.Used, View{}); at.Limited && short != 0 {
			return Obstacle{at.cause(), at, &at.Ledger, short}
		}
	}
	return Obstacle{}
}

// preview returns a queue's account or, for a draft, one that has the limits it would get and is in no books.
func (p *Pool) preview(q *Queue) *Account {
	if a := p.Accounts[q]; a != nil {
		return a
	}
	a := p.openAccount(p.preview(q.Parent), QueueLevel)
	a.Queue, a.exact = q, newExactShares(p.Catalog.Width())
	unpromised := slices.Clone(a.Parent.exact.unpromised)
	a.promiseFromTemplate()
	copy(a.Parent.exact.unpromised, unpromised)
	a.resolveQueue()
	return a
}
