package core

import (
	"cmp"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Ask sets how many containers of one request an open application wants.
type Ask struct {
	// Request.Count is the total wanted, running plus pending. A new name adds a
	// request. For a known one Resources may be left empty; otherwise the
	// description must be unchanged.
	model.Request
	// SeenFinished is how many of its tasks the caller knows to have finished.
	// Any that have finished since count against the total, so that a repeat
	// starts nothing extra. Nil means all.
	SeenFinished *int
}

// Allocate changes an open application's asks and stops the containers that it
// releases; unknown ones are ignored. A task that finishes lowers the total by
// one. One that is released, fails or is preempted is asked for again while the
// total says so. Lowering a total stops nothing. It renews the lease.
func (c *Core) Allocate(id model.AppID, asks []Ask, release []model.ContainerID, verdicts ...Judgement) error {
	a, err := c.appByID(id)
	switch {
	case err != nil:
		return err
	case len(asks)+len(release)+len(verdicts) == 0:
		c.Renew(id)
		return nil
	case a == nil:
		return hasEnded(c.rows().App(id))
	case !a.Spec.Open:
		return model.Refuse(model.ErrConflict, "%s is a batch application, whose requests are fixed; submit an open one to change them", a.Spec.Name)
	}
	spec, err := c.amend(a, asks)
	if err != nil {
		return err
	}
	if spec != a.Spec {
		a.Respecify(spec)
	}
	a.Renew()
	for _, judgement := range verdicts {
		c.judge(a, judgement)
	}
	for _, containerID := range release {
		if v := c.taskOf(a, containerID); v != nil {
			state.Stop(v)
			c.state.Inputs++
		}
	}
	return nil
}

// taskOf returns a container if it runs one of the application's tasks, and otherwise nil.
func (c *Core) taskOf(a *state.App, id model.ContainerID) *state.Container {
	if v := c.state.Containers.Get(id); v != nil && v.Request != nil && v.Request.Unit.App == a && !v.Request.Unit.Master {
		return v
	}
	return nil
}

// amend returns the application's spec with the asks applied: the same one if they change nothing.
func (c *Core) amend(a *state.App, asks []Ask) (*model.AppSpec, error) {
	spec := a.Spec
	edit := func() {
		if spec == a.Spec {
			spec = new(*a.Spec)
			spec.Requests = slices.Clone(spec.Requests)
		}
	}
	for _, change := range asks {
		request := change.Request
		r := a.Request(cmp.Or(request.Name, defaultRequest))
		if request.Count < 0 || request.Count > model.MaxTasks {
			return nil, invalid("request %s: an application has from 0 to %d tasks", request.Name, model.MaxTasks)
		}
		if r == nil || r.Unit.Master {
			completeRequest(&request, a.Queue)
			edit()
			spec.Requests = append(spec.Requests, request)
			continue
		}
		if len(request.Resources) > 0 && !c.sameContainers(&request, r.Spec) {
			return nil, invalid("request %s cannot change its containers; ask for the new kind under another name", r.Spec.Name)
		}
		if count := request.Count + min(max(state.ValueOr(change.SeenFinished, r.Finished), 0), r.Finished); count != spec.Requests[r.Index].Count {
			edit()
			spec.Requests[r.Index].Count = count
		}
	}
	if spec == a.Spec {
		return spec, nil
	}
	if len(spec.Requests) > len(a.Requests) {
		if err := cmp.Or(spec.CheckSize(), c.checkBytes(spec.Bytes()-a.Spec.Bytes(), spec.User, a.Queue)); err != nil {
			return nil, err
		}
	}
	return spec, c.checkRequests(spec, a.Queue, a)
}

func (c *Core) sameContainers(asked, known *model.Request) bool {
	return slices.Equal(nodetype.RoundToDevices(asked.Resources, c.state.Config.Devices), known.Resources) && asked.Gang == known.Gang &&
		asked.Within == known.Within && asked.Checkpoint == known.Checkpoint && cmp.Or(asked.TimeLimit, known.TimeLimit) == known.TimeLimit &&
		cmp.Or(asked.Pool, known.Pool) == known.Pool && slices.Equal(asked.Payload, known.Payload) &&
		maps.EqualFunc(asked.Selector, known.Selector, slices.Equal)
}
