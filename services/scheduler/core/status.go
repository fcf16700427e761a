package core

import (
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Live figures are read from the same ledgers that placement uses, so they are
// asked of the writer. Each costs little: a reader picks a page of rows from a
// snapshot, and has only that page filled in.

// AppStatus returns an application's figures.
func (c *Core) AppStatus(id model.AppID) (AppStatus, bool) {
	a := c.apps[id]
	if a == nil {
		row := c.store.Read().App(id)
		if row == nil {
			return AppStatus{}, false
		}
		return EndedStatus(row), true
	}
	c.settleAll()
	status := AppStatus{App: c.writeApp(a), Counts: Counts{Running: a.running, Finished: a.finished, Preempted: a.Preempted}}
	status.Used = c.sumUsed(a.accounts)
	for _, k := range a.asks() {
		status.Requests = append(status.Requests, RequestStatus{Name: k.request.Name, Running: k.running, Pending: k.pending, Finished: k.finishedCount, Waited: k.waited(c.now)})
		status.Pending += k.pending
		if k.pending > 0 {
			if cause, _ := c.cause(k); status.WaitingFor == "" || slices.Index(causes, cause) < slices.Index(causes, status.WaitingFor) {
				status.WaitingFor = cause
			}
		}
	}
	return status, true
}

// EndedStatus returns the figures of an application that has ended and has no containers left.
func EndedStatus(row *model.App) AppStatus {
	status := AppStatus{App: row, Counts: Counts{Preempted: row.Preempted}}
	if row.Spec.Master != nil {
		status.Requests = append(status.Requests, RequestStatus{Name: model.MasterRequest})
	}
	for i, progress := range row.Progress {
		status.Requests = append(status.Requests, RequestStatus{Name: row.Spec.Requests[i].Name, Finished: progress.Finished.Len()})
		status.Finished += progress.Finished.Len()
	}
	return status
}

func (c *Core) settleAll() {
	for _, p := range c.pools {
		c.settle(p)
	}
}

func (c *Core) sumUsed(accounts []*account) resource.List {
	if len(accounts) == 1 {
		return c.kinds.list(accounts[0].used)
	}
	used := make(vec.Vec, c.kinds.width())
	for _, a := range accounts {
		used.Add(a.used, 1)
	}
	return c.kinds.list(used)
}

// waitingIn returns what an account's containers that are in line or planned would take.
func (c *Core) waitingIn(a *account) resource.List {
	waiting := a.pool.scratch(a.asked)
	waiting.Add(a.reserved, 1)
	return c.kinds.list(waiting)
}

func sumCounts(accounts []*account) (running, pending int) {
	for _, a := range accounts {
		running, pending = running+a.running, pending+a.pending
	}
	return running, pending
}

// Headroom returns how much more the application could hold in its queue's
// pool before it met its user's cap, a queue's max or the pool's size.
func (c *Core) Headroom(id model.AppID) resource.List {
	owner := c.apps[id]
	if owner == nil || owner.State.Ended() {
		return nil
	}
	var usual model.Request
	completeRequest(&usual, owner.queue)
	if len(owner.tasks) > 0 {
		usual.Pool = owner.tasks[0].request.Pool
	}
	i, found := c.findPool(usual.Pool)
	if !found {
		return nil
	}
	p := c.pools[i]
	c.settle(p)
	a := p.accounts[owner.queue]
	if user := accountIn(p, owner.member.accounts); user != nil {
		a = user
	}
	room := slices.Clone(p.capacity)
	for ; a != nil; a = a.parent {
		for r := range room {
			room[r] = min(room[r], a.max[r]-a.used[r]-a.claimed[r])
		}
	}
	return c.kinds.list(room)
}

// NodeStatus returns a node's figures.
func (c *Core) NodeStatus(name string) (NodeStatus, bool) {
	n := c.nodes[name]
	if n == nil {
		return NodeStatus{}, false
	}
	kept := n.pool.room
	for r := range kept {
		kept[r] = n.limit[r] - n.used[r] - max(n.room(r, present, nil), 0)
	}
	return NodeStatus{Node: n.row, Running: len(n.containers), Used: c.kinds.list(n.used), Reserved: c.kinds.list(kept)}, true
}

// QueueStatus returns a queue's figures.
func (c *Core) QueueStatus(path string) (QueueStatus, error) {
	q, err := c.queue(path)
	if err != nil {
		return QueueStatus{}, err
	}
	return c.queueStatus(q, c.shownPools()), nil
}

// Queues returns every queue's figures, parents before their children.
func (c *Core) Queues() []QueueStatus {
	pools, all := c.shownPools(), make([]QueueStatus, 0, len(c.queues))
	for q := range c.root.walk() {
		all = append(all, c.queueStatus(q, pools))
	}
	return all
}

// shownPools brings the pools' figures up to date, and leaves out an unused default pool.
func (c *Core) shownPools() []*pool {
	return slices.DeleteFunc(slices.Clone(c.pools), func(p *pool) bool {
		c.settle(p)
		c.entitle(p)
		return p.name == config.DefaultPool && len(c.pools) > 1 && len(p.nodes)+p.asks == 0
	})
}

func (c *Core) queueStatus(q *queue, pools []*pool) QueueStatus {
	status := QueueStatus{
		Path: q.path, Settings: q.settings, Leaf: q.leaf, Dynamic: q.dynamic, Preemptible: q.preemptible, Stopped: q.stopped,
		RunningApps: q.runningApps, WaitingApps: q.waitingApps,
	}
	list, accounts := c.kinds.list, make([]*account, len(pools))
	for i, p := range pools {
		a := p.accounts[q]
		figures := QueuePool{
			Pool: p.name, Used: list(a.used), Asked: c.waitingIn(a),
			Guarantee: list(a.guarantee), Entitlement: list(a.entitlement), Max: list(a.max), MasterUsed: list(a.mastersUsed),
		}
		if q.leaf {
			figures.MasterLimit = list(a.masterLimit)
			if a.usersStale || a.usersSkipped > 0 || a.usersMoved() {
				c.limitUsers(a)
			}
		}
		accounts[i], status.Pools = a, append(status.Pools, figures)
	}
	status.Used = c.sumUsed(accounts)
	status.Running, status.Pending = sumCounts(accounts)
	for _, name := range slices.Sorted(maps.Keys(q.members)) {
		status.Users = append(status.Users, c.userStatus(q, q.members[name], pools))
	}
	return status
}

func (c *Core) userStatus(leaf *queue, m *member, pools []*pool) UserStatus {
	status := UserStatus{
		Name: m.name, Weight: leaf.userWeight(m.name), RunningApps: m.runningApps, WaitingApps: m.waitingApps,
		Used: c.sumUsed(m.accounts),
	}
	status.Running, status.Pending = sumCounts(m.accounts)
	for _, p := range pools {
		a, list := accountIn(p, m.accounts), c.kinds.list
		if a == nil {
			continue
		}
		for r := range p.room {
			p.room[r] = a.mostForMasters(r)
		}
		status.Pools = append(status.Pools, UserPool{
			Pool: p.name, Used: list(a.used), Limit: list(a.entitlement), Cap: list(a.max),
			MasterUsed: list(a.mastersUsed), MasterLimit: list(p.room),
		})
	}
	return status
}

// Cluster sums up the cluster.
func (c *Core) Cluster() ClusterStatus {
	status := ClusterStatus{
		Recovering: c.recovering(), Nodes: len(c.nodes), Draining: c.draining, Disconnected: c.disconnected, Awaited: c.awaited,
		RunningApps: c.root.runningApps, WaitingApps: c.root.waitingApps, SubmittedApps: c.submitted,
		FinishedApps: c.endings[model.AppFinished], FailedApps: c.endings[model.AppFailed], KilledApps: c.endings[model.AppKilled],
		Plans: len(c.plans),
	}
	capacity := make(vec.Vec, c.kinds.width())
	var roots []*account
	for _, p := range c.pools {
		capacity.Add(p.capacity, 1)
		roots, status.Holds = append(roots, p.root), status.Holds+len(p.holds)
		if len(p.nodes)+p.asks > 0 || len(c.pools) == 1 {
			status.Pools = append(status.Pools, PoolStatus{Name: p.name, Nodes: len(p.nodes), Capacity: c.kinds.list(p.capacity), Used: c.kinds.list(p.root.used)})
		}
	}
	status.Capacity, status.Used = c.kinds.list(capacity), c.sumUsed(roots)
	status.Running, status.Pending = sumCounts(roots)
	return status
}

// ChangedStandings returns the queues whose standing may have changed since the
// last call, and all of them at the first. It costs only what has changed.
func (c *Core) ChangedStandings() []Standing {
	if !c.tracking {
		c.tracking = true
		for _, p := range c.pools {
			p.unsettle()
		}
	}
	c.settleAll()
	standings := make([]Standing, len(c.moved))
	for i, a := range c.moved {
		a.moved = false
		standings[i] = Standing{Queue: a.queue.path, Pool: a.pool.name, Used: c.kinds.list(a.used), Asked: c.waitingIn(a), Guarantee: c.kinds.list(a.guarantee)}
	}
	clear(c.moved)
	c.moved = c.moved[:0]
	return standings
}
