package state

import (
	"maps"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Container links a container's row to its request and node.
type Container struct {
	Row *model.Container
	// Request is nil for a stray: one that a node reported and no live task
	// accounts for. A stray is charged to its node alone, and told to stop.
	Request *Request
	Node    *Node
	// Plan is the last plan that warned it.
	Plan *Reservation
	// foot is nil if the container takes just its request's size.
	foot *vec.Vec
	// newer and Older link the containers of one request.
	newer, Older *Container
	// shieldedAt is the value of Inputs when the plan that started it was made.
	shieldedAt uint64
	onNode     bag.Index
	taken      int8 // by a trial
	// Leaving is set once it has been warned or told to stop.
	Leaving bool
	// Favoured is set if an operator made its room.
	Favoured bool
	gone     bool
}

// Foot returns what the container takes in its node's ledger.
func (c *Container) Foot() vec.Vec {
	if c.foot != nil {
		return *c.foot
	}
	return c.Request.Size
}

// Size returns what a task's or a master's container holds. That is its request's size, unless that has since been rounded up to whole devices.
func (c *Container) Size() vec.Vec { return c.Foot()[:len(c.Request.Size)] }

// Shielded reports whether a plan killed for the container, and no input has come since.
func (c *Container) Shielded() bool { return c.shieldedAt == c.Node.Pool.Inputs }

// Cost returns the seconds of the whole pool that would be lost if the container were warned now.
func (c *Container) Cost() float64 {
	p := c.Node.Pool
	return c.costAt(p.Now.Add(p.Config.Preemption.Grace))
}

func (c *Container) costAt(deadline model.Time) float64 {
	return float64(c.Node.Pool.ShareOf(c.Size()) * (c.LostWork(deadline) + time.Second).Seconds())
}

// Adopt charges a container that an agent has reported. The request is nil for a stray.
func (n *Node) Adopt(row *model.Container, r *Request) *Container {
	p := n.Pool
	if r != nil {
		r.endBackoff(int(row.Task))
		row.Origin, row.Saved, row.ProtectedUntil = r.originWith(row.Resources), r.progress.Saved.Of(int(row.Task)), r.progress.ProtectedUntil
		row.Attempt = r.LatestAttempt(row.Task)
	}
	c := n.charge(row, r)
	p.Rows.Put(c.Row)
	p.Emit(model.Event{Type: model.EventAdopt, Container: c.Row})
	p.Inputs++
	p.Changed(DemandChanged)
	c.touchLedgers()
	if n.reindex(); r != nil {
		r.Unit.changed()
	}
	return c
}

// charge enters in the books a container that runs already, and gives it devices if it names none.
func (n *Node) charge(row *model.Container, r *Request) *Container {
	size, _ := n.Pool.Catalog.Vector(row.Resources)
	foot := n.footOf(size, row.Devices)
	if devices := n.devicesOf(foot); !maps.EqualFunc(devices, row.Devices, slices.Equal) {
		row = new(*row)
		row.Devices = devices
	}
	c := n.link(row, r, foot)
	change := posting{used: 1, leaving: count(c.Leaving)}
	if n.post(foot, change); r != nil {
		r.post(c.Size(), change)
		r.meterShortfall(c, 1, 0)
		r.Leaving += change.leaving
		c.Favoured = slices.Contains(r.Unit.App.Favoured, row.ID)
	}
	return c
}

func indexOnNode(c *Container) *bag.Index { return &c.onNode }

// link makes a container known to its node and its request. The caller posts it.
func (n *Node) link(row *model.Container, r *Request, foot vec.Vec) *Container {
	c := &Container{Row: row, Request: r, Node: n, Leaving: row.Warning != nil || row.Stopping}
	n.Pool.Containers.Add(row.ID, c)
	bag.Set(&n.Containers, c, true, indexOnNode)
	if r == nil || !slices.Equal(foot, r.Size) {
		c.foot = new(foot)
	}
	if r == nil {
		return c
	}
	r.take(int(row.Task))
	r.meterStart()
	r.Running++
	r.Unit.App.Running++
	if r.insert(c); r.Unit.Master {
		r.Unit.App.RunningMaster = c
	}
	if row.TimeLimit > 0 {
		n.Pool.timers.SetBy(&r.overrun, c.OverrunsAt())
	}
	return c
}

// overrunSlack is how long after its time limit a container is left to its agent, which keeps the timer.
const overrunSlack = time.Minute

// OverrunsAt returns when a container with a time limit is stopped, if its agent has not done that.
func (c *Container) OverrunsAt() model.Time {
	return c.Row.Started.Add(min(c.Row.TimeLimit, longestRun) + overrunSlack)
}

// Overrunning returns a container that has passed its time limit, or else watches for the next.
func (r *Request) Overrunning() *Container {
	oldest := r.Oldest()
	if oldest == nil || oldest.OverrunsAt() <= oldest.Node.Pool.Now {
		return oldest
	}
	oldest.Node.Pool.timers.Set(&r.overrun, oldest.OverrunsAt())
	return nil
}

// Release frees a container's room, publishes that with an outcome, and gives its task a fate.
func (c *Container) Release(outcome model.Outcome, status *model.ExitStatus, fate Fate) {
	n, r, row := c.Node, c.Request, c.Row
	p, change := n.Pool, posting{used: -1, leaving: -count(c.Leaving)}
	bag.Set(&n.Containers, c, false, indexOnNode)
	p.Containers.Remove(row.ID)
	p.Rows.Delete(row)
	n.post(c.Foot(), change)
	c.eachLedger(func(l *Ledger, size vec.Vec) {
		l.noteRelease(size)
		p.touch(l)
	})
	if c.gone = true; row.Warning != nil {
		c.Plan.victimLeft(c)
	}
	n.reindex()
	p.Emit(model.Event{Type: model.EventRelease, Container: row, Outcome: outcome, Status: status})
	if r == nil {
		return
	}
	app := r.Unit.App
	r.remove(c)
	r.post(c.Size(), change)
	r.meterExit(c, outcome)
	r.Running, r.Leaving, app.Running, app.lastExit = r.Running-1, r.Leaving+change.leaving, app.Running-1, p.Now
	if r.Running == 0 {
		p.timers.Cancel(&r.overrun)
	}
	if r.Unit.Master {
		app.RunningMaster = nil
	}
	if outcome == model.OutcomeFinished {
		r.noteRun(p.Now.Sub(row.Started) + row.Saved)
	} else if !app.State.Ended() {
		r.save(c, p.Now)
	}
	r.SetFate(int(row.Task), fate)
	for _, account := range app.Accounts { // it may have stalled, in any of its pools
		account.Pool.Changed(Reconsider)
	}
}

// eachLedger visits the ledgers with a limit that the container counts in, with what it takes there.
func (c *Container) eachLedger(visit func(*Ledger, vec.Vec)) {
	visit(&c.Node.Ledger, c.Foot())
	if r := c.Request; r != nil {
		for o := range r.Unit.Limits() {
			visit(o.Ledger, c.Size())
		}
	}
}

func (c *Container) touchLedgers() { c.eachLedger(func(l *Ledger, _ vec.Vec) { c.Node.Pool.touch(l) }) }

// edit writes a changed copy of the container's row.
func (c *Container) edit(change func(*model.Container)) {
	c.Row = new(*c.Row)
	change(c.Row)
	c.Node.Pool.Rows.Put(c.Row)
}

// rewrite is edit for a change to a container's warning, or its order to stop. The caller syncs its unit.
func (c *Container) rewrite(edit func(*model.Container)) {
	c.edit(edit)
	r, leaving := c.Request, c.Row.Warning != nil || c.Row.Stopping
	change := posting{leaving: count(leaving) - count(c.Leaving)}
	if change.leaving == 0 {
		return
	}
	if r != nil {
		r.remove(c)
	}
	c.Leaving = leaving
	if c.Node.post(c.Foot(), change); r != nil {
		r.insert(c)
		r.post(c.Size(), change)
		r.Leaving += change.leaving
	}
	c.touchLedgers()
	c.Node.reindex()
}

// Stop tells the containers' agents to kill them now.
func Stop(containers ...*Container) {
	for _, c := range containers {
		c.stop()
	}
	syncOwners(containers)
}

// Judge records a framework's verdict on a container, and tells its agent to kill it now.
func (c *Container) Judge(verdict model.Verdict) {
	c.edit(func(row *model.Container) { row.Verdict = verdict })
	Stop(c)
}

func (c *Container) stop() {
	if !c.Row.Stopping {
		c.rewrite(func(row *model.Container) { row.Stopping = true })
		c.Node.Pool.Order(model.OrderStop, c.Row)
	}
}

// syncOwners syncs the units of containers that have been warned, reprieved or stopped.
func syncOwners(changed []*Container) {
	var last *Unit
	for _, c := range changed {
		if r := c.Request; r != nil && r.Unit != last && !r.Unit.App.closed {
			last = r.Unit
			last.changed()
		}
	}
}
