package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
)

// Admission applies maxRunningApps. An application that a limit stops waits on
// that limit's list, so a freed place goes to the next one without a scan.

// waitingList has applications by priority and then age.
type waitingList = rank.Tree[*app]

// appCounts counts the applications of a queue, of a user, or of a user in a leaf.
type appCounts struct {
	// apps includes ended ones whose containers have yet to exit.
	apps, waitingApps, runningApps int
	admitted                       int
	blocked                        waitingList
}

// user is a user across all queues.
type user struct {
	appCounts
	name string
}

// member is a user in one leaf.
type member struct {
	appCounts
	name     string
	serial   uint64
	user     *user
	accounts []*account
}

// appLimit is one limit on running applications.
type appLimit struct {
	*appCounts
	most        *int // nil for none
	queue, user string
}

func (l appLimit) reached() bool { return l.most != nil && l.admitted >= *l.most }

// appLimits returns every count that an application is part of, with its limit.
func (c *Core) appLimits(a *app) []appLimit {
	m := a.member
	limits := c.limitScratch[:0]
	limits = append(limits,
		appLimit{&m.user.appCounts, cmp.Or(c.cfg.Users[m.name].MaxRunningApps, c.cfg.MaxRunningAppsPerUser), "", m.name},
		appLimit{&m.appCounts, a.queue.settings.MaxRunningAppsPerUser, a.queue.path, m.name})
	for q := a.queue; q != nil; q = q.parent {
		limits = append(limits, appLimit{&q.appCounts, q.settings.MaxRunningApps, q.path, ""})
	}
	c.limitScratch = limits
	return limits
}

// reachedLimit returns the first limit that keeps an application out.
func (c *Core) reachedLimit(a *app) (appLimit, bool) {
	limits := c.appLimits(a)
	if i := slices.IndexFunc(limits, appLimit.reached); i >= 0 {
		return limits[i], true
	}
	return appLimit{}, false
}

func (a *app) waitOn(list *waitingList) {
	list.Put(&a.turn, rank.Key{Ranks: [4]float64{-float64(a.priority)}, Serial: uint64(a.ID)}, nil, nil)
}

// admit lets in, by priority and age, the applications that no limit stops.
func (c *Core) admit() {
	c.settleAll()
	for !c.arrivals.Empty() {
		a := c.arrivals.First().Value
		switch limit, reached := c.reachedLimit(a); {
		case !a.couldBegin():
			a.waitOn(&c.unplaceable)
		case reached:
			a.waitOn(&limit.blocked)
		default:
			c.setAdmitted(a, true)
			c.syncApp(a)
		}
		c.callNext(a)
	}
}

// couldBegin reports whether the present nodes could hold anything that the
// application asks for first. One that they could not takes nobody's place.
func (a *app) couldBegin() bool {
	first := a.tasks
	if a.master != nil {
		first = []*ask{a.master}
	}
	return a.Spec.Open && a.master == nil || slices.ContainsFunc(first, func(k *ask) bool { return k.shape.places >= k.shape.members })
}

// callNext brings back the first waiting application of each of a's limits that has a place free.
func (c *Core) callNext(a *app) {
	for _, limit := range c.appLimits(a) {
		if !limit.blocked.Empty() && !limit.reached() {
			limit.blocked.First().Value.waitOn(&c.arrivals)
		}
	}
}

func (c *Core) setAdmitted(a *app, admitted bool) {
	a.turn.Remove()
	if a.admitted == admitted {
		return
	}
	a.admitted = admitted
	for _, limit := range c.appLimits(a) {
		limit.admitted += sign(admitted)
	}
}

func sign(up bool) int {
	if up {
		return 1
	}
	return -1
}
