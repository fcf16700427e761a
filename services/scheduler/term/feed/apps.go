package feed

import (
	"sort"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// appLogs keeps the events of the applications that someone has asked about, each
// on its own. Reading one costs nothing for the others' events, and its cursor
// does not go stale because of applications that nobody follows, or of one other user's.
type appLogs struct {
	logs    map[model.AppID]*appLog
	users   map[string]*userLogs
	bytes   int
	waiters map[model.AppID]chan struct{}
}

// userLogs exists while a user's logs have events.
type userLogs struct {
	// order has an entry for each of those events, oldest first, to drop them by.
	order []*appLog
	bytes int
}

type appLog struct {
	id   model.AppID
	user string
	// entries has all of the application's events since start.
	start   Position
	entries []entry
	ended   bool
}

type entry struct {
	// after is the position that follows the event.
	after Position
	bytes int
	event model.Event
}

func newAppLogs() appLogs {
	return appLogs{logs: map[model.AppID]*appLog{}, users: map[string]*userLogs{}, waiters: map[model.AppID]chan struct{}{}}
}

// Follow starts to keep an application's events, if they are not kept already. The
// application must have events to come: it is live, or still has containers.
func (f *Feed) Follow(app *model.App) {
	if f.apps.logs[app.ID] == nil {
		f.apps.logs[app.ID] = &appLog{id: app.ID, user: app.Spec.User, start: f.all.end, ended: app.State.Ended()}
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

func (a *appLogs) add(e entry) {
	var id model.AppID
	switch {
	case e.event.Container != nil:
		id = e.event.Container.App
	case e.event.App != nil:
		id = e.event.App.ID
	}
	a.wake(id)
	l := a.logs[id]
	if l == nil {
		return
	}
	u := a.users[l.user]
	if u == nil {
		u = &userLogs{}
		a.users[l.user] = u
	}
	l.ended = l.ended || e.event.App != nil && e.event.App.State.Ended()
	l.entries, u.order = append(l.entries, e), append(u.order, l)
	u.bytes, a.bytes = u.bytes+e.bytes, a.bytes+e.bytes
	for u.bytes > keptBytes {
		a.dropOldest(u)
	}
	if a.bytes > 2*keptBytes {
		a.dropOldestOfAll(e.after)
	}
}

// dropOldestOfAll frees an eighth of the bound, since it visits every user.
func (a *appLogs) dropOldestOfAll(end Position) {
	cut := end
	for _, u := range a.users {
		cut = min(cut, u.oldest())
	}
	for a.bytes > 2*keptBytes*7/8 {
		cut += (end-cut)/16 + 1
		for _, u := range a.users {
			for len(u.order) > 0 && u.oldest() < cut {
				a.dropOldest(u)
			}
		}
	}
}

func (u *userLogs) oldest() Position { return u.order[0].entries[0].after }

func (a *appLogs) dropOldest(u *userLogs) {
	l := u.order[0]
	if u.order[0], u.order = nil, u.order[1:]; len(u.order) == 0 {
		delete(a.users, l.user)
	}
	dropped := l.entries[0]
	l.start, u.bytes, a.bytes = dropped.after, u.bytes-dropped.bytes, a.bytes-dropped.bytes
	l.entries[0], l.entries = entry{}, l.entries[1:]
	if len(l.entries) == 0 {
		l.entries = nil
		if l.ended {
			delete(a.logs, l.id)
		}
	}
}
