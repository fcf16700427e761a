package core

import (
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// UsageSnapshot is Snapshot with the usage up to now, which it returns too. It
// takes time in proportion to the applications that run. Epoch 0 keeps no usage.
func (c *Core) UsageSnapshot() (*store.Snapshot, model.Time) {
	return c.state.UsageSnapshot(), c.state.Now
}

// Save has the next Flush return all that is otherwise journaled once a minute. A driver calls it before it stops.
func (c *Core) Save() { c.state.Save() }

// catchUp counts what a container has used since the last leader saved. The outcome is empty if it still runs.
// After recovery nothing is counted: the node has been given up, and its tasks have been started again.
func (c *Core) catchUp(id model.ContainerID, app model.AppID, request string, held resource.List, ran model.Period, outcome model.Outcome) {
	if _, done := c.caughtUp[id]; done || !c.state.Recovering || ran.To == 0 {
		return
	}
	c.caughtUp[id] = struct{}{}
	if owner, spec := c.specOf(app, request); spec != nil {
		if !slices.EqualFunc(held, spec.Resources, fitsIn) { // an exit need not say what it held
			held = spec.Resources
		}
		c.state.CatchUp(owner, spec, held, model.Period{From: max(ran.From, owner.Submitted), To: min(max(ran.To, owner.Submitted), c.state.Now)}, outcome)
	}
}

// specOf finds a request of an application that is live or is still kept.
func (c *Core) specOf(id model.AppID, request string) (*model.App, *model.Request) {
	if a := c.state.Apps[id]; a != nil {
		if r := a.Request(request); r != nil {
			return &a.App, r.Spec
		}
		return nil, nil
	}
	row := c.rows().App(id)
	if row == nil {
		return nil, nil
	}
	if i := slices.IndexFunc(row.Spec.Requests, func(r model.Request) bool { return r.Name == request }); i >= 0 {
		return row, &row.Spec.Requests[i]
	}
	if request == model.MasterRequest {
		return row, row.Spec.Master
	}
	return nil, nil
}
