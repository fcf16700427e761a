package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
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

// ReportNode adds a node, or reconciles it with its agent's whole inventory:
// the containers that run, and the exits that have not been acknowledged.
//
// The inventory must be newer than every launch that can still reach the node.
// So the driver binds the agent's new stream in the same step, and the agent
// drops older streams before it takes stock.
func (c *Core) ReportNode(spec model.NodeSpec, running []Reported, exits []Exit) error {
	spec.Pool = poolName(spec.Pool)
	names, err := c.checkNode(&spec, running)
	if err != nil {
		return err
	}
	if !slices.Equal(names, c.kinds.names) {
		c.reload(names)
	}
	for _, exit := range exits {
		c.Exited(spec.Name, exit)
	}
	n, row := c.nodes[spec.Name], model.Node{NodeSpec: spec, State: model.NodeReady}
	if n != nil {
		row.Draining = n.row.Draining
	}
	if n != nil && n.row.Pool != spec.Pool {
		c.removeNode(n)
		n = nil
	}
	if n == nil {
		n = c.addNode(&row)
	} else {
		c.updateNode(n, row)
	}
	c.reconcile(n, running)
	c.endRecoveryIfComplete()
	return nil
}

// checkNode returns the resource names that there would be with the node.
func (c *Core) checkNode(spec *model.NodeSpec, running []Reported) ([]string, error) {
	if n := c.nodes[spec.Name]; n != nil && n.row.Owner != spec.Owner && n.row.Owner != "" && spec.Owner != "" {
		return nil, refuse(ErrExists, "node %s belongs to another agent", spec.Name)
	}
	if len(spec.Resources) == 0 {
		return nil, refuse(ErrInvalid, "node %s has no resources", spec.Name)
	}
	own, held := withNames(nil, spec.Resources), map[string]int64{}
	for _, r := range running {
		own = withNames(own, r.Resources)
		for _, amount := range r.Resources {
			if held[amount.Name] += amount.Value; held[amount.Name] > resource.MaxValue || len(own) > MaxResourceKinds {
				return nil, refuse(ErrInvalid, "node %s reports containers that hold more than any node can have", spec.Name)
			}
		}
	}
	names := c.kinds.names
	for _, name := range own {
		names = withName(names, name)
	}
	if len(names) > MaxResourceKinds { // some may have left with their nodes
		names = namesInUse(c.Snapshot().Read(), own)
	}
	if len(names) > MaxResourceKinds {
		return nil, refuse(ErrFull, "node %s would bring the cluster past its limit of %d kinds of resource", spec.Name, MaxResourceKinds)
	}
	for _, amount := range spec.Resources {
		if r, known := slices.BinarySearch(c.kinds.names, amount.Name); known && c.totalCapacity(r) > maxClusterTotal/2-amount.Value {
			return nil, refuse(ErrFull, "node %s would bring the cluster past %s, which could overflow a sum", spec.Name, quantity(amount.Name, maxClusterTotal/2))
		}
	}
	return names, c.checkPools(spec.Pool)
}

func (c *Core) totalCapacity(r int) (total int64) {
	for _, p := range c.pools {
		total += p.capacity[r]
	}
	return total
}

func (c *Core) addNode(row *model.Node) *node {
	c.store.Put(row)
	c.unsaved.nodes.note(row.Name, row)
	c.inputs++
	c.emit(Event{Type: EventNode, Node: row})
	return c.openNode(row)
}

// reconcile brings the core and a node's agent level.
func (c *Core) reconcile(n *node, running []Reported) {
	running = slices.SortedFunc(slices.Values(running), func(a, b Reported) int { return cmp.Compare(a.ID, b.ID) })
	for _, v := range slices.Backward(sortedByID(slices.Clone(n.containers))) {
		_, found := slices.BinarySearchFunc(running, v.row.ID, func(r Reported, id model.ContainerID) int { return cmp.Compare(r.ID, id) })
		if !found {
			c.release(v, missingOutcome(v))
		}
	}
	for _, r := range running {
		switch v := c.containers[r.ID]; {
		case v == nil:
			c.adopt(n, r)
		case v.node != n:
		case v.row.Stopping:
			c.order(OrderStop, v.row)
		case v.row.Warning != nil:
			c.order(OrderPreempt, v.row)
		case r.Warning != nil:
			c.order(OrderReprieve, v.row)
		}
	}
	n.pool.reindex(n)
}

func missingOutcome(v *container) model.Outcome {
	if v.row.Stopping {
		return model.OutcomeKilled
	}
	return model.OutcomeNodeLost
}

// adopt charges a container that the core did not know. If its task is pending
// it runs on, even above a limit. Otherwise it is a stray, and is stopped: of
// two copies of a task, the one that the core knew first stays.
func (c *Core) adopt(n *node, r Reported) {
	row := &model.Container{ID: r.ID, Node: n.row.Name, Task: r.Task, Started: min(r.Started, c.now)}
	k := c.adopter(n, r)
	if k != nil {
		c.endBackoff(k, int(r.Task))
		row.Origin = k.origin
		if k.app.State == model.AppWaiting {
			c.resume(k.app)
		}
	} else {
		row.Origin = &model.Origin{App: r.App, Request: r.Request, Resources: r.Resources}
		if owner := c.store.Read().App(r.App); owner != nil {
			row.AppName, row.User = owner.Spec.Name, owner.Spec.User
		}
	}
	c.store.Put(row)
	v := c.charge(row, k, n)
	c.emit(Event{Type: EventAdopt, Container: row})
	n.pool.plansInDoubt, n.pool.stirred = true, true
	c.inputs++
	if k == nil {
		c.stop(v)
		return
	}
	if r.Warning != nil {
		c.adoptWarning(v, *r.Warning)
	}
	c.syncAfterChange(k)
}

// adopter returns the ask whose pending task a reported container is, or nil.
func (c *Core) adopter(n *node, r Reported) *ask {
	k := c.askOf(r.App, r.Request, r.Task)
	switch {
	case k == nil || k.app.dormant || k.account.pool != n.pool || !slices.Equal(k.request.Resources, r.Resources):
		return nil
	case k.taken.Has(int(r.Task)) && k.backoffs[int(r.Task)] == nil:
		return nil
	case !k.isMaster && k.app.master != nil && k.app.runningMaster == nil && !c.recovering():
		return nil
	}
	return k
}

// adoptWarning keeps an earlier leader's warning, so that its room counts as
// coming and no second set of victims is chosen.
func (c *Core) adoptWarning(v *container, warning model.Warning) {
	beneficiary, _ := c.appByID(warning.For)
	pl := c.plans[warning.Plan]
	if (warning.For != 0 && beneficiary == nil) || warning.Plan == 0 || (pl != nil && pl.ask != nil) {
		c.order(OrderReprieve, v.row)
		return
	}
	if beneficiary != nil {
		warning.ForApp, warning.ForQueue = beneficiary.Spec.Name, beneficiary.Queue
	}
	c.rewrite(v, &warning, false)
	if pl == nil {
		pl = c.newPlan(warning)
		c.store.Put(pl.row())
		if beneficiary != nil {
			beneficiary.inheritedPlans = append(beneficiary.inheritedPlans, pl)
			c.syncApp(beneficiary)
		}
	}
	pl.addVictim(v)
}
