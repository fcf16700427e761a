package core

import (
	"cmp"
	"maps"
	"slices"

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
// total says so. Lowering a total stops nothing.
func (c *Core) Allocate(id model.AppID, asks []Ask, release []model.ContainerID) error {
	a, err := c.appByID(id)
	switch {
	case err != nil:
		return err
	case len(asks)+len(release) == 0:
		return nil
	case a == nil:
		return refuse(ErrConflict, "the application has ended")
	case !a.Spec.Open:
		return refuse(ErrConflict, "%s is a batch application, whose requests are fixed; submit an open one to change them", a.Spec.Name)
	}
	spec, err := c.amend(a, asks)
	if err != nil {
		return err
	}
	if spec != a.Spec {
		c.respecify(a, spec)
	}
	for _, containerID := range release {
		if v := c.containers[containerID]; v != nil && v.ask != nil && v.ask.app == a && !v.ask.isMaster {
			c.stop(v)
			c.sync(v.ask)
			c.inputs++
		}
	}
	return nil
}

// amend returns the application's spec with the asks applied: the same one if they change nothing.
func (c *Core) amend(a *app, asks []Ask) (*model.AppSpec, error) {
	spec := a.Spec
	edit := func() {
		if spec == a.Spec {
			spec = new(*a.Spec)
			spec.Requests = slices.Clone(spec.Requests)
		}
	}
	for _, change := range asks {
		request := change.Request
		k := a.ask(cmp.Or(request.Name, DefaultRequest))
		if request.Count < 0 || request.Count > MaxTasks {
			return nil, refuse(ErrInvalid, "request %s: an application has from 0 to %d tasks", request.Name, MaxTasks)
		}
		if k == nil || k.isMaster {
			completeRequest(&request, a.queue)
			edit()
			spec.Requests = append(spec.Requests, request)
			continue
		}
		if len(request.Resources) > 0 && !sameContainers(&request, k.request) {
			return nil, refuse(ErrInvalid, "request %s cannot change its containers; ask for the new kind under another name", k.request.Name)
		}
		if count := request.Count + min(max(valueOr(change.SeenFinished, k.finishedCount), 0), k.finishedCount); count != spec.Requests[k.index].Count {
			edit()
			spec.Requests[k.index].Count = count
		}
	}
	if spec == a.Spec {
		return spec, nil
	}
	return spec, c.checkRequests(spec, a.queue, a)
}

func sameContainers(asked, known *model.Request) bool {
	return slices.Equal(asked.Resources, known.Resources) && asked.Gang == known.Gang &&
		cmp.Or(asked.Pool, known.Pool) == known.Pool && slices.Equal(asked.Payload, known.Payload) &&
		maps.EqualFunc(asked.Selector, known.Selector, slices.Equal)
}

func (c *Core) respecify(a *app, spec *model.AppSpec) {
	c.promise(a, -1)
	a.Spec = spec
	for i, k := range a.tasks {
		more := spec.Requests[i].Count - k.request.Count
		if k.request = &spec.Requests[i]; more != 0 {
			a.total += more
			c.sync(k)
		}
	}
	for len(a.tasks) < len(spec.Requests) {
		c.addTasks(a, model.Progress{})
		c.sync(a.tasks[len(a.tasks)-1])
	}
	c.promise(a, 1)
	c.touch(a)
	c.inputs++
}
