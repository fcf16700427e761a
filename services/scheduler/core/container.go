package core

import (
	"cmp"
	"iter"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// container links a container's row to its ask and node.
type container struct {
	row *model.Container
	// ask is nil for a stray: one that a node reported and no live task accounts
	// for. A stray is charged to its node alone, and told to stop.
	ask  *ask
	node *node
	// newer and older link the tasks of one account.
	newer, older *container
	// plan is the last plan that warned it.
	plan *plan
	// shieldedAt is the value of Core.inputs when the plan that started it was made.
	shieldedAt uint64
	index      int32 // in node.containers
	// favoured is set if an operator made its room. Only a guarantee takes that back.
	favoured bool
	going    bool // as its row says; a search need not fetch that
	chosen   bool // by the search in progress
	gone     bool // from among its plan's victims
}

func (v *container) leaving() bool { return v.going }

func (v *container) setRow(row *model.Container) {
	v.row, v.going = row, row.Warning != nil || row.Stopping
}

func (c *Core) sizeOf(v *container) vec.Vec {
	if v.ask != nil {
		return v.ask.size
	}
	size, _ := c.kinds.vector(v.row.Resources)
	return size
}

// tasks lists an application account's task containers, newest first and then those that are leaving.
func (a *account) tasks() iter.Seq[*container] {
	return func(yield func(*container) bool) {
		for _, v := range [...]*container{a.newest, a.going} {
			for ; v != nil; v = v.older {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// containers lists the application's tasks and then its master.
func (a *app) containers() []*container {
	var all []*container
	for _, account := range a.accounts {
		all = slices.AppendSeq(all, account.tasks())
	}
	if a.runningMaster != nil {
		all = append(all, a.runningMaster)
	}
	return all
}

// charge enters a container in the books. The caller reindexes the node and syncs the ask.
func (c *Core) charge(row *model.Container, k *ask, n *node) *container {
	v := &container{ask: k, node: n, index: int32(len(n.containers))}
	v.setRow(row)
	c.containers[row.ID], n.containers = v, append(n.containers, v)
	n.used.Add(c.sizeOf(v), 1)
	if k != nil {
		if k.taken.Add(int(row.Task)) {
			k.takenCount++
		}
		k.running++
		k.app.running++
		if k.isMaster {
			k.app.runningMaster = v
		} else {
			k.account.link(v)
		}
		c.post(k, entry{used: 1})
	}
	if v.leaving() {
		c.countLeaving(v, 1)
	}
	return v
}

// discharge undoes charge, but leaves the task taken: its outcome decides that.
func (c *Core) discharge(v *container) {
	if v.leaving() {
		c.countLeaving(v, -1)
	}
	n, size := v.node, c.sizeOf(v)
	n.pool.ripening = n.pool.ripening || v.leaving() || n.plans.newest() != nil
	last := len(n.containers) - 1
	n.containers[v.index], n.containers[last].index = n.containers[last], v.index
	n.containers[last], n.containers = nil, n.containers[:last]
	delete(c.containers, v.row.ID)
	n.used.Add(size, -1)
	n.noteRelease(size, c.now)
	n.pool.eased, n.pool.stirred, n.pool.review.wanted = true, true, true
	k := v.ask
	if k == nil {
		return
	}
	k.running--
	k.app.running--
	if k.isMaster {
		k.app.runningMaster = nil
	} else {
		k.account.unlink(v)
	}
	for a := k.account; a != nil; a = a.parent {
		a.noteRelease(size, c.now)
		if k.isMaster && a.level != appLevel && a.masterHold != nil {
			a.masterHold.gainedAt = c.now
		}
		if a.limited && a.plans.newest() != nil {
			n.pool.easedLimits, n.pool.ripening = append(n.pool.easedLimits, a), true
		}
	}
	c.post(k, entry{used: -1})
	if k.app.running == 1 { // it may have stalled, in any of its pools
		for _, a := range k.app.accounts {
			a.pool.stirred, a.pool.review.wanted = true, true
		}
	}
}

func (a *account) listOf(v *container) **container {
	if v.leaving() {
		return &a.going
	}
	return &a.newest
}

// link files a task. Those that stay are kept by id, which is by age. One that
// is adopted or reprieved may belong far down, and is left for sortTasks.
func (a *account) link(v *container) {
	const longestWalk = 64
	head := a.listOf(v)
	v.older = *head
	for walked := 0; !v.leaving() && !a.unsorted && v.older != nil && v.older.row.ID > v.row.ID; walked++ {
		v.newer, v.older, a.unsorted = v.older, v.older.older, walked == longestWalk
	}
	if v.newer != nil {
		v.newer.older = v
	} else {
		*head = v
	}
	if v.older != nil {
		v.older.newer = v
	}
}

func (a *account) sortTasks() {
	staying := slices.DeleteFunc(slices.Collect(a.tasks()), (*container).leaving)
	a.newest, a.unsorted = nil, false
	for _, v := range sortedByID(staying) {
		v.newer = nil
		a.link(v)
	}
}

func (a *account) unlink(v *container) {
	if v.newer != nil {
		v.newer.older = v.older
	} else {
		*a.listOf(v) = v.older
	}
	if v.older != nil {
		v.older.newer = v.newer
	}
	v.newer, v.older = nil, nil
}

func (c *Core) countLeaving(v *container, delta int) {
	v.node.leaving.Add(c.sizeOf(v), delta)
	if k := v.ask; k != nil {
		k.leaving += delta
		if k.isMaster {
			k.countGoingMaster(delta)
		}
		c.post(k, entry{leaving: delta})
	}
}

// rewrite changes a container's warning and its order to stop. The caller syncs its ask.
func (c *Core) rewrite(v *container, warning *model.Warning, stopping bool) {
	was, row := v.leaving(), *v.row
	row.Warning, row.Stopping = warning, stopping
	if v.ask != nil && !v.ask.isMaster {
		v.ask.account.unlink(v)
		defer v.ask.account.link(v)
	}
	v.setRow(&row)
	c.store.Put(v.row)
	switch {
	case v.leaving() && !was:
		c.countLeaving(v, 1)
	case was && !v.leaving():
		c.countLeaving(v, -1)
	}
	v.node.pool.reindex(v.node)
}

// stop tells a container's agent to kill it now. The caller syncs its ask.
func (c *Core) stop(v *container) {
	if !v.row.Stopping {
		c.rewrite(v, v.row.Warning, true)
		c.order(OrderStop, v.row)
	}
}

// Containers returns an application's containers, by id.
func (c *Core) Containers(id model.AppID) []*model.Container {
	owner := c.apps[id]
	if owner == nil {
		return nil
	}
	return rowsOf(sortedByID(owner.containers()))
}

func sortedByID(list []*container) []*container {
	slices.SortFunc(list, func(a, b *container) int { return cmp.Compare(a.row.ID, b.row.ID) })
	return list
}

func rowsOf(list []*container) []*model.Container {
	rows := make([]*model.Container, len(list))
	for i, v := range list {
		rows[i] = v.row
	}
	return rows
}
