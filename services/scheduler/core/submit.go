package core

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/placement"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Names for what a submission leaves out.
const (
	DefaultUser    = "nobody"
	DefaultRequest = "tasks"
)

// requestKey scopes a request id to its user, so that nobody can fetch another's application by it.
type requestKey struct{ user, id string }

func requestKeyOf(spec *store.AppSpec) requestKey { return requestKey{spec.User, spec.RequestID} }

// Submit accepts an application, which is dormant until Activate. A repeat of a
// RequestID returns the first application for as long as that is kept.
func (c *Core) Submit(spec store.AppSpec) (*store.App, error) {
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
	row := &store.App{
		ID: c.lastApp, Spec: &spec, Queue: leaf.path, State: store.AppWaiting, Submitted: c.now,
		Progress: make([]store.Progress, len(spec.Requests)),
	}
	c.create(leaf)
	c.store.AddApp(row)
	c.unsaved.apps.note(row.ID, row)
	c.rememberRequest(row)
	c.openApp(row)
	return row, nil
}

func (c *Core) rememberRequest(row *store.App) {
	if row.Spec.RequestID != "" {
		c.requestIDs[requestKeyOf(row.Spec)] = row.ID
	}
}

func (c *Core) repeat(id store.AppID, name string) (*store.App, error) {
	c.writeChanged()
	first := c.store.Read().App(id)
	if name != "" && name != first.Spec.Name {
		return nil, refuse(ErrInvalid, "request id %q was already used to submit %s", first.Spec.RequestID, first.Spec.Name)
	}
	return first, nil
}

// Activate makes a submission schedulable. It is safe to repeat.
func (c *Core) Activate(id store.AppID) {
	if a := c.apps[id]; a != nil && a.dormant && !a.State.Ended() {
		c.submitted++
		c.inputs++
		c.emit(Event{Type: EventApp, App: c.writeApp(a)})
		c.activate(a)
	}
}

// Discard removes a submission that is still dormant, when the journal has failed to take it.
func (c *Core) Discard(id store.AppID) {
	if a := c.apps[id]; a != nil && a.dormant {
		row := c.writeApp(a)
		a.State = store.AppKilled // so that its asks want nothing
		c.syncApp(a)
		a.State = row.State
		c.closeApp(a)
		c.forget(row)
	}
}

// chooseQueue returns the leaf that the application may enter, which may be a draft.
func (c *Core) chooseQueue(spec *store.AppSpec) (*queue, error) {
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
			return nil, refuse(ErrFull, "%s has reached its limit of %s", q.path, plural(most, "waiting application"))
		}
		if c.isDraft(q) && q.parent.dynamicChildren >= q.parent.settings.MaxDynamicQueues {
			return nil, refuse(ErrFull, "%s has reached its limit of %s", q.parent.path, plural(q.parent.settings.MaxDynamicQueues, "dynamic queue"))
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
func (c *Core) MayAdminister(app *store.App, user string, groups []string) bool {
	_, granted := inherited(cmp.Or(c.queues[app.Queue], c.root), func(s *config.Queue) (struct{}, bool) {
		return struct{}{}, s.Admin.Admits(user, groups)
	})
	return granted || app.Spec.User == user
}

// complete fills in what the submission leaves to its queue, in copies of the caller's requests.
func complete(spec *store.AppSpec, leaf *queue) {
	spec.Priority = new(valueOr(spec.Priority, leaf.settings.DefaultPriority))
	spec.Requests = slices.Clone(spec.Requests)
	for i := range spec.Requests {
		completeRequest(&spec.Requests[i], leaf)
	}
	if spec.Master != nil {
		master := *spec.Master
		master.Name, master.Count, master.Gang, master.After = store.MasterRequest, 1, false, 0
		completeRequest(&master, leaf)
		spec.Master = &master
	}
}

func completeRequest(r *store.Request, leaf *queue) {
	pool, _ := inherited(leaf, func(s *config.Queue) (string, bool) { return s.Pool, s.Pool != "" })
	r.Name, r.Pool = cmp.Or(r.Name, DefaultRequest), poolName(cmp.Or(r.Pool, pool))
}

// checkRequests refuses what could never run or could overflow a sum. For a
// change to a live application, existing is that application.
func (c *Core) checkRequests(spec *store.AppSpec, leaf *queue, existing *app) error {
	if len(spec.Requests) > MaxRequests {
		return refuse(ErrInvalid, "%d requests are more than the limit of %d", len(spec.Requests), MaxRequests)
	}
	var pools []string
	if spec.Master != nil && existing == nil {
		if err := c.checkRequest(spec.Master, leaf, nil); err != nil {
			return err
		}
		pools = append(pools, spec.Master.Pool)
	}
	tasks, names := 0, make(map[string]bool, min(len(spec.Requests), 8))
	for i := range spec.Requests {
		r := &spec.Requests[i]
		switch {
		case r.Name == store.MasterRequest:
			return refuse(ErrInvalid, "the request name %q is kept for the master", r.Name)
		case names[r.Name]:
			return refuse(ErrInvalid, "two requests are named %q; give each its own name", r.Name)
		case r.Count < 0 || r.Count > math.MaxInt32 || r.Count-existing.finishedOf(i) > MaxTasks-tasks:
			return refuse(ErrInvalid, "request %s: an application has from 0 to %d tasks", r.Name, MaxTasks)
		}
		names[r.Name], tasks = true, tasks+max(r.Count-existing.finishedOf(i), 0)
		if existing != nil && i < len(existing.tasks) && (!r.Gang || r.Count <= existing.tasks[i].request.Count) {
			continue // accepted before, perhaps under other limits
		}
		unfinished := *r
		unfinished.Count -= existing.finishedOf(i)
		if err := c.checkRequest(&unfinished, leaf, spec.Master); err != nil {
			return err
		}
		pools = append(pools, r.Pool)
	}
	if tasks == 0 && !spec.Open {
		return refuse(ErrInvalid, "the application asks for no tasks; give it a request with a count, or submit it as open")
	}
	return cmp.Or(c.checkTotal(spec, existing), c.checkPools(pools...))
}

func (c *Core) checkRequest(r *store.Request, leaf *queue, master *store.Request) error {
	if len(r.Resources) == 0 || len(r.Resources) > MaxResourceKinds {
		return refuse(ErrInvalid, "request %s must ask for 1 to %d resources, such as cpu=1", r.Name, MaxResourceKinds)
	}
	members := 1
	if r.Gang {
		if members = r.Count; members > MaxGang {
			return refuse(ErrInvalid, "request %s: a gang has at most %d members", r.Name, MaxGang)
		}
	}
	for _, amount := range r.Resources {
		name := amount.Name
		largest, capped := inherited(leaf, func(s *config.Queue) (config.Term, bool) { return s.MaxContainer.Term(name) })
		if capped && amount.Value > largest.Value {
			return refuse(ErrInvalid, "request %s asks for %s, and a container in %s may have at most %s",
				r.Name, quantity(name, amount.Value), leaf.path, resource.Format(name, largest.Value))
		}
		if counted := c.cfg.CountedResources; len(counted) > 0 && !slices.Contains(counted, name) {
			continue
		}
		need, with := float64(amount.Value)*float64(members), ""
		if master != nil && master.Pool == r.Pool && master.Resources.Get(name) > 0 {
			need, with = need+float64(master.Resources.Get(name)), " with its master"
		}
		if most, by := leaf.absoluteMax(r.Pool, name); need > most*(1+tolerance) {
			return refuse(ErrInvalid, "request %s can never start: it needs %s at once%s, and the max of %s in pool %s is %s",
				r.Name, quantity(name, whole(need)), with, by.path, r.Pool, resource.Format(name, whole(most)))
		}
	}
	return nil
}

// absoluteMax returns the queue's max of a resource however large the pool
// grows, which may be infinite, and the queue that sets it.
func (q *queue) absoluteMax(pool, name string) (most float64, by *queue) {
	most = math.Inf(1)
	if q.parent != nil {
		most, by = q.parent.absoluteMax(pool, name)
	}
	if own := applyMax(q.shareIn(pool).Max, name, most); own < most {
		return own, q
	}
	return most, by
}

func (c *Core) checkTotal(spec *store.AppSpec, existing *app) error {
	total, tooMuch := totalOf(spec, existing.finishedOf)
	if tooMuch != "" {
		return refuse(ErrInvalid, "the application asks for more than %s in all, which could overflow a sum", quantity(tooMuch, maxAppTotal))
	}
	for _, amount := range total {
		if c.promised[amount.Name] > maxClusterTotal-amount.Value {
			return refuse(ErrFull, "applications already ask for %s in all; more could overflow a sum", quantity(amount.Name, c.promised[amount.Name]))
		}
	}
	return nil
}

// totalOf returns what the master and all unfinished tasks would hold at once,
// or else the name of a resource of which that is more than maxAppTotal.
func totalOf(spec *store.AppSpec, finished func(request int) int) (total resource.List, tooMuch string) {
	add := func(r *store.Request, count int) {
		for _, amount := range r.Resources {
			i, found := slices.BinarySearchFunc(total, amount.Name, func(a resource.Amount, name string) int { return cmp.Compare(a.Name, name) })
			if !found {
				total = slices.Insert(total, i, resource.Amount{Name: amount.Name})
			}
			if count > 0 && amount.Value > (maxAppTotal-total[i].Value)/int64(count) {
				tooMuch = amount.Name
				return
			}
			total[i].Value += amount.Value * int64(max(count, 0))
		}
	}
	if spec.Master != nil {
		add(spec.Master, 1)
	}
	for i := range spec.Requests {
		add(&spec.Requests[i], spec.Requests[i].Count-finished(i))
	}
	return total, tooMuch
}
