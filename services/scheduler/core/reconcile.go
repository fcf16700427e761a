package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Reported is a container in a node's inventory. Agents keep what the launch told them, and echo it.
type Reported struct {
	ID        model.ContainerID
	App       model.AppID
	Request   string
	Task      int32
	Resources resource.List
	// Started is on the scheduler's clock: now, less the age that the agent reports.
	Started model.Time
	// Devices is nil if the agent knows nothing of devices.
	Devices model.Devices
	// Warning has the Plan, Reason, For and Deadline of one that has been warned.
	Warning *model.Warning
}

// reconcile brings the core and a node's agent level.
func (c *Core) reconcile(n *state.Node, running []Reported) {
	running = slices.SortedFunc(slices.Values(running), func(a, b Reported) int { return cmp.Compare(a.ID, b.ID) })
	for _, v := range slices.Backward(state.SortedByID(slices.Clone(n.Containers))) {
		_, found := slices.BinarySearchFunc(running, v.Row.ID, func(r Reported, id model.ContainerID) int { return cmp.Compare(r.ID, id) })
		if v.Row.Withheld { // its launch is still to come
			continue
		}
		if !found && v.Row.Stopping {
			c.release(v, model.OutcomeKilled, nil)
		} else if !found {
			c.release(v, model.OutcomeNodeLost, nil)
		}
	}
	// Those that name their devices go first, and the rest get what is left.
	slices.SortStableFunc(running, func(a, b Reported) int { return cmp.Compare(min(len(b.Devices), 1), min(len(a.Devices), 1)) })
	for _, r := range running {
		switch v := c.state.Containers.Get(r.ID); {
		case v == nil:
			c.adoptContainer(n, r)
		case v.Node != n:
		case v.Row.Stopping:
			c.state.Order(model.OrderStop, v.Row)
		case v.Row.Warning != nil:
			c.state.Order(model.OrderPreempt, v.Row)
		case r.Warning != nil:
			c.state.Order(model.OrderReprieve, v.Row)
		}
	}
}

// adoptContainer charges a container that the core did not know. If its task is
// pending it runs on, even above a limit. Otherwise it is a stray, and is stopped:
// of two copies of a task, the one that the core knew first stays.
func (c *Core) adoptContainer(n *state.Node, reported Reported) {
	row := &model.Container{ID: reported.ID, Node: n.Row.Name, Task: reported.Task, Started: min(reported.Started, c.state.Now), Devices: reported.Devices}
	row.Origin = &model.Origin{App: reported.App, Request: reported.Request, Resources: reported.Resources}
	c.catchUp(reported.ID, reported.App, reported.Request, reported.Resources, model.Period{From: row.Started, To: c.state.Now}, "")
	r := c.adopter(n, reported)
	if r == nil {
		if owner := c.rows().App(reported.App); owner != nil {
			row.AppName, row.User = owner.Spec.Name, owner.Spec.User
		}
		state.Stop(n.Adopt(row, nil))
		return
	}
	if a := r.Unit.App; a.State == model.AppWaiting {
		a.SetState(model.AppRunning)
	}
	if v := n.Adopt(row, r); reported.Warning != nil {
		c.adoptWarning(v, *reported.Warning)
	}
}

// adopter returns the request whose pending task a reported container is, or nil.
// Once recovery is over, no task is adopted without its master, or a member without its gang.
func (c *Core) adopter(n *state.Node, reported Reported) *state.Request {
	r := c.requestOf(reported.App, reported.Request, reported.Task)
	if r == nil || r.Spec.Pool != n.Pool.Name || !slices.EqualFunc(reported.Resources, r.Spec.Resources, fitsIn) {
		return nil
	}
	u := r.Unit
	alone := (u.Gang && (len(u.Requests) > 1 || r.Spec.Count > 1)) || (!u.Master && u.App.Master != nil && u.App.RunningMaster == nil)
	if u.App.Dormant || (alone && !c.state.Recovering) || !ofLatestLaunch(r, reported.ID, reported.Task) || !r.Awaits(int(reported.Task)) {
		return nil
	}
	return r
}

// fitsIn allows for a request that has been rounded up to whole devices since its container started.
func fitsIn(held, asked resource.Amount) bool {
	return held.Name == asked.Name && held.Value <= asked.Value
}

func (c *Core) adoptWarning(v *state.Container, warning model.Warning) {
	beneficiary, _ := c.appByID(warning.For)
	if plan := c.state.Plans[warning.Plan]; (warning.For != 0 && beneficiary == nil) || warning.Plan == 0 || (plan != nil && plan.Unit != nil) {
		c.state.Order(model.OrderReprieve, v.Row)
		return
	}
	if beneficiary != nil {
		warning.ForApp, warning.ForQueue = beneficiary.Spec.Name, beneficiary.Queue.Path
	}
	v.AdoptWarning(warning, beneficiary)
}
