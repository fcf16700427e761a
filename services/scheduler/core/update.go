package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/explain"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Update is a change to an application. What is left out stays as it is.
type Update struct {
	Priority *int32
	Queue    string
	Held     *bool
	// By and Groups are the caller, who must be able to submit to the queue, as must the application's user. By is empty for an operator.
	By     string
	Groups []string
}

// Update changes an application that has not ended, within the rights and limits of a submission. It is safe to repeat.
func (c *Core) Update(id model.AppID, u Update) error {
	a, err := c.appByID(id)
	switch {
	case err != nil:
		return err
	case a == nil:
		return hasEnded(c.rows().App(id))
	}
	leaf, spec, priority := a.Queue, a.Spec, state.ValueOr(u.Priority, a.Priority)
	if named, _ := c.queue(cmp.Or(u.Queue, leaf.Path)); named != leaf {
		if leaf, spec, err = c.destination(a, u); err != nil {
			return err
		}
	}
	moves, reorders, holds := leaf != a.Queue, priority != a.Priority, state.ValueOr(u.Held, a.Held) != a.Held
	if moves || reorders {
		if err := checkPriority(priority, leaf); err != nil {
			return err
		}
	}
	if moves {
		if err := c.checkMove(a, leaf, spec); err != nil {
			return err
		}
		a.Move(leaf, spec)
	}
	if reorders {
		a.SetPriority(priority)
	}
	if holds {
		a.SetHeld(!a.Held)
	}
	if moves || reorders || holds {
		c.state.Emit(model.Event{Type: model.EventApp, App: a.Row()})
		c.moveOn(a, "") // it may be able to start no more
	}
	return nil
}

// destination returns the leaf that an update names, and the spec that the application would have there.
func (c *Core) destination(a *state.App, u Update) (*state.Queue, *model.AppSpec, error) {
	spec := *a.Spec
	if spec.Queue = u.Queue; u.By == spec.User {
		spec.Groups = u.Groups // which may have changed since the submission
	}
	leaf, err := c.chooseQueue(&spec)
	switch {
	case err != nil:
		return nil, nil, err
	case !strings.HasSuffix("."+leaf.Path, "."+u.Queue):
		return nil, nil, model.Refuse(model.ErrDenied, "the placement rules send this application to %s when it asks for %s", leaf.Path, u.Queue)
	case u.By != "" && !maySubmit(leaf, u.By, u.Groups):
		return nil, nil, model.Refuse(model.ErrDenied, "user %s may not submit to %s, and so may not move an application there", u.By, leaf.Path)
	}
	spec.Requests = slices.Clone(spec.Requests)
	for i, r := range a.Requests {
		if r.Running == 0 { // only an agent that is told at the launch keeps a time limit
			completeRequest(&spec.Requests[i], leaf)
		}
	}
	return leaf, &spec, nil
}

// checkMove refuses what the leaf would refuse of a submission, and containers that it would not have started.
func (c *Core) checkMove(a *state.App, leaf *state.Queue, spec *model.AppSpec) error {
	if c.state.Recovering { // what it holds is not yet known
		return errRecovering
	}
	if lifetime := a.LifetimeIn(leaf); lifetime > 0 && a.Submitted.Add(lifetime) <= c.state.Now {
		return model.Refuse(model.ErrConflict, "%s is older than the lifetime of %s that it would have in %s", spec.Name, lifetime, leaf.Path)
	}
	if a.State == model.AppWaiting {
		if err := c.checkWaiting(spec.User, leaf, a.Queue); err != nil {
			return err
		}
	}
	// Its user has room for all but what the spec grows by.
	return cmp.Or(c.checkMovedRequests(a, leaf, spec), c.checkDraft(spec.User, leaf),
		c.checkBytes(spec.Bytes(), "", leaf), c.checkBytes(spec.Bytes()-a.Spec.Bytes(), spec.User, leaf), c.checkRoom(a, leaf))
}

func (c *Core) checkMovedRequests(a *state.App, leaf *state.Queue, spec *model.AppSpec) error {
	if spec.Master != nil {
		if err := c.checkRequest(spec.Master, leaf, nil); err != nil {
			return err
		}
	}
	for i, r := range spec.Requests {
		if longest := maxTimeLimit(leaf); longest > 0 && r.TimeLimit == 0 {
			return model.Refuse(model.ErrConflict, "request %s runs with no time limit, and the maxTimeLimit of %s is %s", r.Name, leaf.Path, longest)
		}
		if r.Gang = r.Gang || spec.Gang; spec.Open {
			r.Count -= a.Requests[i].Finished
		}
		if err := c.checkRequest(&r, leaf, spec.Master); err != nil {
			return err
		}
	}
	return nil
}

// checkRoom refuses a move that would take the leaf, the user there or a queue above it past a limit.
func (c *Core) checkRoom(a *state.App, leaf *state.Queue) error {
	refuse := func(why string) error {
		return model.Refuse(model.ErrConflict, "%s cannot move to %s while it runs: %s", a.Spec.Name, leaf.Path, why)
	}
	if limit, reached := a.ReachedLimitIn(leaf); reached {
		return refuse(fmt.Sprintf("%s has reached its limit of %s", holder(limit.Queue, limit.User), plural.Of(*limit.Most, "running application")))
	}
	c.state.Settle()
	for _, account := range a.Accounts {
		o := account.ObstacleIn(leaf)
		if o.At == nil {
			continue
		}
		who := holder(o.At.Queue, "")
		if o.At.Level == state.UserLevel {
			who = holder(o.At.Queue, a.Spec.User)
		}
		if o.Ledger == nil {
			return refuse(who + " would pass its limit on tiny containers")
		}
		r := o.Short.First()
		name, room := c.state.Catalog.Names[r], max(o.Ledger.Room(r, state.View{}), 0)
		return refuse(fmt.Sprintf("it holds %s, and %s has room for %s more (%s)", explain.Quantity(name, account.Used[r]), who, resource.Brief(name, room), o.Cause))
	}
	return nil
}

func holder(q *state.Queue, user string) string {
	if user == "" {
		return q.Path
	}
	return fmt.Sprintf("user %s in %s", user, q.Path)
}
