package feed

import (
	"sort"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// appLogs keeps the events of the applications that someone has asked about, each
// on its own. Reading one costs nothing for the others' events, and its cursor
// does not go stale because of applications that nobody follows.
type appLogs struct {
	logs map[model.AppID]*appLog
	// order has an entry for each event in logs, oldest first, to drop them by.
	order   []*appLog
	waiters map[model.AppID]chan struct{}
}

type appLog struct {
	id model.AppID
	// entries has all of the application's events since start.
	start   Position
	entries []entry
	ended   bool
}

type entry struct {
	// after is the position that follows the event.
	after Position
	event model.Event
}

func newAppLogs() appLogs {
	return appLogs{logs: map[model.AppID]*appLog{}, waiters: map[model.AppID]chan struct{}{}}
}

// Follow starts to keep an application's events, if they are not kept already. The
// application must have events to come: it is live, or still has containers.
func (f *Feed) Follow(app *model.App) {
	if f.apps.logs[app.ID] == nil {
		f.apps.logs[app.ID] = &appLog{id: app.ID, start: f.all.end, ended: app.State.Ended()}
	}
}

// AppSince returns at most limit of an application's events that follow a position,
// the position to continue from, and whether more are there. It is not ok if some
// of those events are not kept.
func (f *Feed) AppSince(id model.AppID, at Position, limit int) (events []model.Event, next Position, more, ok bool) {
	l := f.apps.logs[id]
	if l == nil {
		return nil, at, false, at == f.all.end
	}
	if at < l.start || at > f.all.end {
		return nil, at, false, false
	}
	entries := l.entries[sort.Search(len(l.entries), func(i int) bool { return l.entries[i].after > at }):]
	next, more = f.all.end, len(entries) > limit
	if more {
		entries = entries[:limit]
		next = entries[limit-1].after
	}
	events = make([]model.Event, len(entries))
	for i := range entries {
		events[i] = entries[i].event
	}
	return events, next, more, true
}

// AppChanged returns a channel that is closed at the application's next event,
// which must be bound to come, as for Follow.
func (f *Feed) AppChanged(id model.AppID) <-chan struct{} {
	if f.apps.waiters[id] == nil {
		f.apps.waiters[id] = make(chan struct{})
	}
	return f.apps.waiters[id]
}

// Forget lets go of applications that no longer exist, and wakes those who wait for
// them. A submission that the journal could not take goes without any event.
func (f *Feed) Forget(ids []model.AppID) {
	for _, id := range ids {
		f.apps.wake(id)
		delete(f.apps.logs, id)
	}
}

func (a *appLogs) wake(id model.AppID) {
	if waiter := a.waiters[id]; waiter != nil {
		close(waiter)
		delete(a.waiters, id)
	}
}

func (a *appLogs) publish(at Position, events []model.Event) {
	if len(a.logs)+len(a.waiters) == 0 {
		return
	}
	for i := range events {
		event := &events[i]
		var id model.AppID
		switch {
		case event.Container != nil:
			id = event.Container.App
		case event.App != nil:
			id = event.App.ID
		}
		a.wake(id)
		if l := a.logs[id]; l != nil {
			l.ended = l.ended || event.App != nil && event.App.State.Ended()
			l.entries = append(l.entries, entry{at + Position(i) + 1, *event})
			if a.order = append(a.order, l); len(a.order) > Kept {
				a.dropOldest()
			}
		}
	}
}

func (a *appLogs) dropOldest() {
	l := a.order[0]
	a.order[0], a.order = nil, a.order[1:]
	l.start = l.entries[0].after
	l.entries[0], l.entries = entry{}, l.entries[1:]
	if len(l.entries) == 0 {
		l.entries = nil
		if l.ended {
			delete(a.logs, l.id)
		}
	}
}
