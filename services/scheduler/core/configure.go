package core

import (
	"slices"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Configure applies a validated configuration, or refuses it whole. It kills
// nothing: work above a lowered limit runs on, and only new starts stop.
func (c *Core) Configure(cfg *config.Config) error {
	if err := checkKept(c.root, &cfg.Root); err != nil {
		return err
	}
	c.cfg, c.out.Durable.Config = cfg, cfg
	c.store.Put(cfg)
	c.kinds.count(cfg.CountedResources)
	for _, p := range c.pools {
		p.unsettle()
		p.reconfigured, p.review.notBefore = true, 0
	}
	c.reshapeTree(c.root, &cfg.Root)
	c.inputs++
	c.emit(Event{Type: EventConfig})
	for _, p := range c.pools {
		c.settle(p)
	}
	for _, pl := range c.plansByAge() {
		if !pl.over && c.outdated(pl) {
			c.cancel(pl)
		}
	}
	for _, a := range c.appsByAge() {
		c.reconsider(a)
	}
	return nil
}

// successor returns the settings that an existing child has under its parent's
// new ones, or nil if they have no place for it.
func successor(child *queue, parent *config.Queue, configured map[string]*config.Queue) (settings *config.Queue, dynamic bool) {
	if settings := configured[child.name]; settings != nil {
		return settings, false
	}
	// A configured leaf that is left out lives on under a template while it has work.
	if t := parent.Template; t != nil && (child.dynamic || child.apps > 0) && (child.leaf || t.Template != nil) {
		return t, true
	}
	return nil, false
}

func childrenByName(settings *config.Queue) map[string]*config.Queue {
	children := make(map[string]*config.Queue, len(settings.Queues))
	for _, child := range settings.Queues {
		children[child.Name] = child
	}
	return children
}

// checkKept refuses settings under which an application would lose its leaf.
func checkKept(q *queue, settings *config.Queue) error {
	configured := childrenByName(settings)
	for _, child := range q.children {
		if child.apps == 0 {
			continue
		}
		next, dynamic := successor(child, settings, configured)
		switch {
		case next == nil:
			return refuse(ErrConflict, "%s still has %s and cannot be removed; set stopped: true and let it drain first", child.path, plural.Of(child.apps, "application"))
		case child.leaf && !dynamic && next.IsParent():
			return refuse(ErrConflict, "%s still has %s and cannot become a parent; set stopped: true and let it drain first", child.path, plural.Of(child.apps, "application"))
		}
		if err := checkKept(child, next); err != nil {
			return err
		}
	}
	return nil
}

// reshapeTree gives q new settings, and adds and removes queues below it to match.
func (c *Core) reshapeTree(q *queue, settings *config.Queue) {
	q.apply(settings)
	configured := childrenByName(settings)
	var dynamic []*queue
	for _, child := range slices.Clone(q.children) {
		next, isDynamic := successor(child, settings, configured)
		if next == nil {
			c.removeBranch(child)
			continue
		}
		if isDynamic != child.dynamic {
			if child.dynamic = isDynamic; isDynamic {
				c.saveDynamic(child)
			} else {
				c.forgetDynamic(child)
			}
		}
		if isDynamic {
			dynamic = append(dynamic, child)
			c.reshapeTree(child, next)
		}
	}
	children := make([]*queue, 0, len(settings.Queues)+len(dynamic))
	for _, next := range settings.Queues {
		child := c.queues[q.path+"."+next.Name]
		if child == nil {
			child = newQueue(q, next.Name, next, false)
			c.attach(child, c.lastSerial+1)
		}
		c.reshapeTree(child, next)
		child.leaf, children = !next.IsParent(), append(children, child)
	}
	slices.SortFunc(dynamic, func(a, b *queue) int { return int(a.serial) - int(b.serial) })
	q.children, q.dynamicChildren = slices.Concat(children, dynamic), len(dynamic)
	c.timers.cancel(&q.idle)
	c.watchIdle(q)
}

func (c *Core) removeBranch(q *queue) {
	for len(q.children) > 0 {
		c.removeBranch(q.children[len(q.children)-1])
	}
	c.detach(q)
}

// outdated reports whether the configuration now protects a plan's victims.
func (c *Core) outdated(pl *plan) bool {
	reason, settings := pl.warning.Reason, c.cfg.Preemption
	if reason == model.ReasonOperator || reason == model.ReasonMasterDeadlock || pl.staying == 0 {
		return false
	}
	if settings.Scope == config.ScopeOff || settings.ObserveOnly {
		return true
	}
	return slices.ContainsFunc(pl.victims, func(v *container) bool {
		if !pl.hasVictim(v) || v.ask == nil {
			return false
		}
		leaf := v.ask.account.leaf()
		if leaf.queue.path == pl.warning.ForQueue {
			return !leaf.queue.preemptible || !settings.WithinQueues
		}
		return !leaf.queue.preemptible || leaf.guarantee.Covers(leaf.used) ||
			(settings.Scope == config.ScopeGuarantee && v.row.Warning.Reason == model.ReasonFairShare)
	})
}
