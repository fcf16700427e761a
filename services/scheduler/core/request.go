package core

import (
	"cmp"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// What an application may ask for.

// complete fills in what the submission leaves to its queue, in copies of the caller's requests.
func complete(spec *model.AppSpec, leaf *queue) {
	spec.Priority = new(valueOr(spec.Priority, leaf.settings.DefaultPriority))
	spec.Requests = slices.Clone(spec.Requests)
	for i := range spec.Requests {
		completeRequest(&spec.Requests[i], leaf)
	}
	if spec.Master != nil {
		master := *spec.Master
		master.Name, master.Count, master.Gang, master.After = model.MasterRequest, 1, false, 0
		completeRequest(&master, leaf)
		spec.Master = &master
	}
}

func completeRequest(r *model.Request, leaf *queue) {
	pool, _ := inherited(leaf, func(s *config.Queue) (string, bool) { return s.Pool, s.Pool != "" })
	r.Name, r.Pool = cmp.Or(r.Name, DefaultRequest), poolName(cmp.Or(r.Pool, pool))
}

// checkRequests refuses what could never run or could overflow a sum. For a
// change to a live application, existing is that application.
func (c *Core) checkRequests(spec *model.AppSpec, leaf *queue, existing *app) error {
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
		case r.Name == model.MasterRequest:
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

func (c *Core) checkRequest(r *model.Request, leaf *queue, master *model.Request) error {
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
		need, with := float64(amount.Value)*float64(members), ""
		if master != nil && master.Pool == r.Pool && master.Resources.Get(name) > 0 {
			need, with = need+float64(master.Resources.Get(name)), " with its master"
		}
		if most, by := c.absoluteMax(leaf, r.Pool, name); need > most*(1+tolerance) {
			return refuse(ErrInvalid, "request %s can never start: it needs %s at once%s, and the max of %s in pool %s is %s",
				r.Name, quantity(name, whole(need)), with, by.path, r.Pool, resource.Format(name, whole(most)))
		}
	}
	return nil
}

// absoluteMax returns the queue's max of a resource however large the pool
// grows, which may be infinite, and the queue that sets it.
func (c *Core) absoluteMax(q *queue, pool, name string) (most float64, by *queue) {
	most = math.Inf(1)
	if q.parent != nil {
		most, by = c.absoluteMax(q.parent, pool, name)
	}
	stated := q.shareIn(pool).Max
	if own := applyMax(stated, name, most); own < most && c.binds(stated, name) {
		return own, q
	}
	return most, by
}

func (c *Core) checkTotal(spec *model.AppSpec, existing *app) error {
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
func totalOf(spec *model.AppSpec, finished func(request int) int) (total resource.List, tooMuch string) {
	add := func(r *model.Request, count int) {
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

// promise adds what the application may still ask for to the cluster's total (sign 1), or takes it out (-1).
func (c *Core) promise(a *app, sign int64) {
	if sign > 0 {
		a.promised, _ = totalOf(a.Spec, a.finishedOf)
	}
	for _, amount := range a.promised {
		if c.promised[amount.Name] += sign * amount.Value; c.promised[amount.Name] == 0 {
			delete(c.promised, amount.Name)
		}
	}
}

func (a *app) finishedOf(request int) int {
	if a == nil || request >= len(a.tasks) {
		return 0
	}
	return a.tasks[request].finishedCount
}
