package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Preemption is an operator's choice of victims: the containers that match every field that is set.
type Preemption struct {
	Containers []model.ContainerID
	App        string
	Queue      string
	Node       string
	// Count bounds the victims, lowest priority and newest first; with For, the
	// containers to make room for. Zero is no bound. A gang, or a master with
	// its tasks, still goes whole.
	Count int
	// For names a waiting application. Only victims that make room for it are
	// taken, and the room is reserved.
	For    string
	DryRun bool
}

// operator is the policy of an operator's plans: whatever was named may go.
type operator struct {
	everywhere
	containers map[model.ContainerID]bool
	app        *app
	queue      *queue
	node       *node
}

func (operator) permits(*search, *account, vec.Kinds, vec.Vec) model.Reason {
	return model.ReasonOperator
}

func (o operator) names(v *container) bool {
	return v.ask != nil && !v.leaving() &&
		(o.containers == nil || o.containers[v.row.ID]) &&
		(o.app == nil || v.ask.app == o.app) &&
		(o.queue == nil || v.ask.app.queue.within(o.queue)) &&
		(o.node == nil || v.node == o.node)
}

// Preempt warns the containers that an operator names, whatever the preemption
// settings say, and returns them with their warnings.
func (c *Core) Preempt(p Preemption) ([]*model.Container, error) {
	named, err := c.resolvePreemption(p)
	if err != nil {
		return nil, err
	}
	if c.recovering() {
		return nil, refuse(ErrConflict, "the scheduler is waiting for its nodes to report after a restart; try again shortly")
	}
	if p.For == "" {
		return c.evict(named, p.Count, p.DryRun), nil
	}
	beneficiary, err := c.liveApp(p.For)
	if err != nil {
		return nil, err
	}
	return c.makeRoomFor(beneficiary, named, p.Count, p.DryRun)
}

func (c *Core) resolvePreemption(p Preemption) (named operator, err error) {
	if len(p.Containers) == 0 && p.App == "" && p.Queue == "" && p.Node == "" && p.For == "" {
		return named, refuse(ErrInvalid, "name containers, an application, a queue or a node to preempt, or an application to make room for")
	}
	for _, id := range p.Containers {
		if c.containers[id] == nil {
			return named, refuse(ErrNotFound, "container %s is not running", id)
		}
		if named.containers == nil {
			named.containers = map[model.ContainerID]bool{}
		}
		named.containers[id] = true
	}
	if p.App != "" {
		named.app, err = c.liveApp(p.App)
	}
	if p.Queue != "" && err == nil {
		named.queue, err = c.queue(p.Queue)
	}
	if p.Node != "" && err == nil {
		named.node, err = c.node(p.Node)
	}
	return named, err
}

// evict warns named containers for nobody in particular.
func (c *Core) evict(named operator, count int, dryRun bool) []*model.Container {
	candidates := slices.DeleteFunc(c.containersNear(named), func(v *container) bool { return !named.names(v) })
	slices.SortFunc(candidates, func(a, b *container) int {
		if a.ask.isMaster != b.ask.isMaster {
			return lastIf(a.ask.isMaster)
		}
		return cmp.Or(cmp.Compare(a.ask.app.priority, b.ask.app.priority), cmp.Compare(b.row.ID, a.row.ID))
	})
	var victims []victim
	for _, v := range candidates {
		if !v.chosen && (count == 0 || len(victims) < count) {
			for _, member := range unitOf(v).members {
				member.chosen, victims = true, append(victims, victim{member, model.ReasonOperator})
			}
		}
	}
	for _, v := range victims {
		v.chosen = false
	}
	if dryRun || len(victims) == 0 {
		return c.warnedRows(victims, 0, nil)
	}
	return rowsOf(c.commit(nil, nil, victims, nil).victims)
}

// containersNear returns, in no order, a short list that has all the named containers.
func (c *Core) containersNear(named operator) (near []*container) {
	switch {
	case named.node != nil:
		return slices.Clone(named.node.containers)
	case named.app != nil:
		return named.app.containers()
	case named.containers != nil:
		for id := range named.containers {
			near = append(near, c.containers[id])
		}
	default:
		for _, v := range c.containers {
			near = append(near, v)
		}
	}
	return near
}

func (c *Core) makeRoomFor(beneficiary *app, named operator, count int, dryRun bool) (warned []*model.Container, err error) {
	served := 0
	for _, k := range beneficiary.asks() {
		c.settle(k.account.pool)
		c.entitle(k.account.pool)
		for left := k.lined; left > 0 && (count == 0 || served < count); left -= k.shape.members {
			found, ok := c.newSearch(k, &named).run()
			if !ok {
				break
			}
			served += k.shape.members
			if dryRun {
				c.pretend(found, 1)
				defer c.pretend(found, -1) //nolint:gocritic,revive // every search must see the earlier ones
				warned = append(warned, c.warnedRows(found.victims(), 0, beneficiary)...)
			} else {
				pl := c.commit(k, found.spots, found.victims(), beneficiary)
				pl.byOperator, warned = true, append(warned, rowsOf(pl.victims)...)
			}
		}
	}
	if served == 0 {
		return nil, refuse(ErrConflict, "no choice among those containers makes room for %s; explain says what it waits for", beneficiary.Spec.Name)
	}
	return warned, nil
}
