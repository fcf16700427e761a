package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// app is an application that is live, or has ended and still has containers.
type app struct {
	// App is the next version of row, apart from Progress, which the asks have.
	model.App
	row     *model.App
	changed bool

	priority int32
	queue    *queue
	member   *member
	accounts []*account // one for each pool that it uses

	master        *ask
	tasks         []*ask
	tasksByName   map[string]*ask // only if there are many
	runningMaster *container
	// running counts containers; finished counts tasks, out of total.
	running, finished, total int
	promised                 resource.List // its part of Core.promised

	// movedAt is the value of Core.inputs when its master last made way for its own tasks.
	movedAt uint64

	// An application is dormant until it is durable, and then waits to be admitted.
	dormant, admitted, retired bool
	turn                       rank.Entry[*app]
	expiry                     timer
	inheritedPlans             []*plan // made for it before a restart
}

// asks returns the master's ask, if there is one, and then the tasks'.
func (a *app) asks() []*ask {
	if a.master == nil {
		return a.tasks
	}
	return append([]*ask{a.master}, a.tasks...)
}

func (a *app) ask(name string) *ask {
	if name == model.MasterRequest {
		return a.master
	}
	if a.tasksByName != nil {
		return a.tasksByName[name]
	}
	for _, k := range a.tasks {
		if k.request.Name == name {
			return k
		}
	}
	return nil
}

func (a *app) awaitsInheritedRoom() bool {
	a.inheritedPlans = slices.DeleteFunc(a.inheritedPlans, func(pl *plan) bool { return pl.over })
	return len(a.inheritedPlans) > 0
}

// openApp derives a dormant application from its row. Its queue must exist.
func (c *Core) openApp(row *model.App) {
	a := &app{App: *row, row: row, priority: *row.Spec.Priority, queue: c.queues[row.Queue], dormant: true}
	a.turn.Value = a
	a.expiry.fire = func() {
		c.end(a, model.AppKilled, fmt.Sprintf("it reached its lifetime of %s", a.lifetime()))
		c.retireIfEmpty(a)
	}
	c.apps[a.ID], a.member = a, c.member(a.queue, a.Spec.User)
	c.countApp(a, 1)
	c.timers.cancel(&a.queue.idle)
	if a.Spec.Master != nil {
		a.master = c.newAsk(a, a.Spec.Master, -1, model.Progress{})
	}
	for i := range a.Spec.Requests {
		c.addTasks(a, row.Progress[i])
	}
	c.promise(a, 1)
}

// addTasks derives the next of the application's requests.
func (c *Core) addTasks(a *app, progress model.Progress) {
	const few = 8
	k := c.newAsk(a, &a.Spec.Requests[len(a.tasks)], len(a.tasks), progress)
	a.tasks, a.finished, a.total = append(a.tasks, k), a.finished+k.finishedCount, a.total+k.request.Count
	if len(a.tasks) > few {
		if a.tasksByName == nil {
			a.tasksByName = map[string]*ask{}
		}
		for _, k := range a.tasks[len(a.tasksByName):] {
			a.tasksByName[k.request.Name] = k
		}
	}
}

func (c *Core) member(leaf *queue, name string) *member {
	m := leaf.members[name]
	if m == nil {
		if c.users[name] == nil {
			c.users[name] = &user{name: name}
		}
		if leaf.members == nil {
			leaf.members = map[string]*member{}
		}
		c.lastSerial++
		m = &member{name: name, serial: c.lastSerial, user: c.users[name]}
		leaf.members[name] = m
	}
	return m
}

// countApp adds the application, in its present state, to every count (delta 1) or takes it out (-1).
func (c *Core) countApp(a *app, delta int) {
	for _, counts := range c.appLimits(a) {
		counts.apps += delta
		switch a.State {
		case model.AppWaiting:
			counts.waitingApps += delta
		case model.AppRunning:
			counts.runningApps += delta
		}
	}
}

// activate makes a dormant application schedulable.
func (c *Core) activate(a *app) {
	a.dormant = false
	c.setAdmitted(a, a.State == model.AppRunning)
	c.reconsider(a)
	c.syncApp(a)
}

// reconsider applies the configuration's lifetimes and application limits to a live application.
func (c *Core) reconsider(a *app) {
	if a.dormant || a.State.Ended() {
		return
	}
	if lifetime := a.lifetime(); lifetime > 0 {
		c.timers.set(&a.expiry, a.Submitted.Add(lifetime))
	} else {
		c.timers.cancel(&a.expiry)
	}
	if !a.admitted {
		a.waitOn(&c.arrivals)
	}
}

// lifetime returns how long after submission the application is killed, or zero.
func (a *app) lifetime() time.Duration {
	usual, _ := inherited(a.queue, func(s *config.Queue) (*time.Duration, bool) { return s.DefaultLifetime, s.DefaultLifetime != nil })
	longest, _ := inherited(a.queue, func(s *config.Queue) (*time.Duration, bool) { return s.MaxLifetime, s.MaxLifetime != nil })
	lifetime, most := cmp.Or(a.Spec.Lifetime, valueOr(usual, 0)), valueOr(longest, 0)
	if most > 0 && (lifetime == 0 || lifetime > most) {
		return most
	}
	return lifetime
}

func (c *Core) syncApp(a *app) {
	if a.master != nil {
		c.sync(a.master)
	}
	for _, k := range a.tasks {
		c.sync(k)
	}
}

func (c *Core) setState(a *app, state model.AppState) {
	c.countApp(a, -1)
	a.State = state
	c.countApp(a, 1)
	if state.Ended() {
		a.Ended = c.now
		c.endings[state]++
	} else {
		a.Started = c.now
	}
	c.touch(a)
	c.emit(Event{Type: EventApp, App: c.writeApp(a)})
}

// resume marks an application as running on an agent's word, whatever the limits say now.
func (c *Core) resume(a *app) {
	c.setState(a, model.AppRunning)
	c.setAdmitted(a, true)
	c.syncApp(a)
}
