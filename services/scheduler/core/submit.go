package core

import (
	"cmp"
	"errors"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/placement"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Names for what a submission leaves out.
const (
	DefaultUser    = "nobody"
	DefaultRequest = "tasks"
)

// requestKey scopes a request id to its user, so that nobody can fetch another's application by it.
type requestKey struct{ user, id string }

func requestKeyOf(spec *model.AppSpec) requestKey { return requestKey{spec.User, spec.RequestID} }

// Submit accepts an application, which is dormant until Activate. A repeat of a
// RequestID returns the first application for as long as that is kept.
func (c *Core) Submit(spec model.AppSpec) (*model.App, error) {
	spec.User = cmp.Or(spec.User, DefaultUser)
	if id, repeated := c.requestIDs[requestKeyOf(&spec)]; repeated {
		return c.repeat(id, spec.Name)
	}
	if other := c.store.Read().AppByName(spec.Name); other != nil && !other.State.Ended() {
		return nil, refuse(ErrExists, "application %s already exists and is %s", spec.Name, other.State)
	}
	leaf, err := c.chooseQueue(&spec)
	if err != nil {
		return nil, err
	}
	complete(&spec, leaf)
	if err := c.checkRequests(&spec, leaf, nil); err != nil {
		return nil, err
	}
	c.lastApp++
	for spec.Name == "" {
		if name := "app-" + c.lastApp.String()[1:]; c.store.Read().AppByName(name) == nil {
			spec.Name = name
		} else {
			c.lastApp++
		}
	}
	row := &model.App{
		ID: c.lastApp, Spec: &spec, Queue: leaf.path, State: model.AppWaiting, Submitted: c.now,
		Progress: make([]model.Progress, len(spec.Requests)),
	}
	c.create(leaf)
	c.store.AddApp(row)
	c.unsaved.apps.note(row.ID, row)
	c.rememberRequest(row)
	c.openApp(row)
	return row, nil
}

func (c *Core) rememberRequest(row *model.App) {
	if row.Spec.RequestID != "" {
		c.requestIDs[requestKeyOf(row.Spec)] = row.ID
	}
}

func (c *Core) repeat(id model.AppID, name string) (*model.App, error) {
	c.writeChanged()
	first := c.store.Read().App(id)
	if name != "" && name != first.Spec.Name {
		return nil, refuse(ErrInvalid, "request id %q was already used to submit %s", first.Spec.RequestID, first.Spec.Name)
	}
	return first, nil
}

// Activate makes a submission schedulable. It is safe to repeat.
func (c *Core) Activate(id model.AppID) {
	if a := c.apps[id]; a != nil && a.dormant && !a.State.Ended() {
		c.submitted++
		c.inputs++
		c.emit(Event{Type: EventApp, App: c.writeApp(a)})
		c.activate(a)
	}
}

// Discard removes a submission that is still dormant, when the journal has failed to take it.
func (c *Core) Discard(id model.AppID) {
	if a := c.apps[id]; a != nil && a.dormant {
		row := c.writeApp(a)
		a.State = model.AppKilled // so that its asks want nothing
		c.syncApp(a)
		a.State = row.State
		c.closeApp(a)
		c.forget(row)
	}
}

// chooseQueue returns the leaf that the application may enter, which may be a draft.
func (c *Core) chooseQueue(spec *model.AppSpec) (*queue, error) {
	request := placement.Request{User: spec.User, Groups: spec.Groups, App: spec.Name, Queue: spec.Queue}
	path, err := placement.Choose(c.cfg.Placement, request, queueTree{c})
	switch {
	case errors.Is(err, placement.ErrRejected):
		return nil, refuse(ErrDenied, "%v", err)
	case errors.Is(err, placement.ErrNoQueue):
		return nil, refuse(ErrInvalid, "%v%s", err, c.queueHint(cmp.Or(spec.Queue, config.DefaultQueue)))
	case err != nil:
		return nil, refuse(ErrInvalid, "%v", err)
	}
	leaf := c.draft(path, true)
	if !leaf.maySubmit(spec.User, spec.Groups) {
		return nil, refuse(ErrDenied, "user %s may not submit to %s: no submit or admin ACL of that queue or its parents names the user or a group of theirs", spec.User, path)
	}
	if leaf.stopped {
		return nil, refuse(ErrConflict, "%s is stopped and takes no new applications", path)
	}
	for q := leaf; q != nil; q = q.parent {
		most := min(valueOr(q.settings.MaxWaitingApps, MaxWaitingApps), MaxWaitingApps)
		if q.waitingApps >= most {
			return nil, refuse(ErrFull, "%s has reached its limit of %s", q.path, plural.Of(most, "waiting application"))
		}
		if c.isDraft(q) && q.parent.dynamicChildren >= q.parent.settings.MaxDynamicQueues {
			return nil, refuse(ErrFull, "%s has reached its limit of %s", q.parent.path, plural.Of(q.parent.settings.MaxDynamicQueues, "dynamic queue"))
		}
	}
	if c.isDraft(leaf) && len(c.queues) >= MaxQueues {
		return nil, refuse(ErrFull, "the cluster has reached its limit of %d queues", MaxQueues)
	}
	return leaf, nil
}

func (q *queue) maySubmit(user string, groups []string) bool {
	for ; q != nil; q = q.parent {
		s := q.settings
		if s.Submit.Admits(user, groups) || s.Admin.Admits(user, groups) || (q.parent == nil && s.Submit == nil) {
			return true
		}
	}
	return false
}

// MayAdminister reports whether the user owns the application or is in an admin ACL of its queue.
func (c *Core) MayAdminister(app *model.App, user string, groups []string) bool {
	_, granted := inherited(cmp.Or(c.queues[app.Queue], c.root), func(s *config.Queue) (struct{}, bool) {
		return struct{}{}, s.Admin.Admits(user, groups)
	})
	return granted || app.Spec.User == user
}
