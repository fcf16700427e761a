package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Queues that are created from a template on first use, and removed when idle.

func (c *Core) saveDynamic(q *queue) {
	row := &model.Queue{Path: q.path, Serial: q.serial, Parent: !q.leaf}
	c.store.Put(row)
	c.unsaved.queues.note(q.path, row)
}

func (c *Core) forgetDynamic(q *queue) {
	c.store.Delete(&model.Queue{Path: q.path})
	c.unsaved.queues.note(q.path, nil)
}

// draft returns the leaf at path, or nil. If it does not exist but templates
// allow it, it and its missing parents are returned unattached.
func (c *Core) draft(path string, leaf bool) *queue {
	if q := c.queues[path]; q != nil {
		return q
	}
	if config.ParentPath(path) == "" {
		return nil
	}
	parent := c.draft(config.ParentPath(path), false)
	if parent == nil || parent.leaf || parent.settings.Template == nil || (!leaf && parent.settings.Template.Template == nil) {
		return nil
	}
	q := newQueue(parent, config.LastName(path), parent.settings.Template, leaf)
	q.dynamic = true
	return q
}

func (c *Core) isDraft(q *queue) bool { return q != nil && c.queues[q.path] != q }

// create attaches a draft and its missing parents.
func (c *Core) create(q *queue) {
	if !c.isDraft(q) {
		return
	}
	c.create(q.parent)
	c.attach(q, c.lastSerial+1)
	c.saveDynamic(q)
	c.timers.cancel(&q.parent.idle)
	for _, p := range c.pools {
		c.promiseFromTemplate(p.accounts[q])
		c.resolveQueue(p.accounts[q])
		c.noteStanding(p.accounts[q])
	}
}

// watchIdle starts the count to removal for a dynamic queue that has nothing in it.
func (c *Core) watchIdle(q *queue) {
	if q.dynamic && q.apps == 0 && len(q.children) == 0 {
		c.timers.setBy(&q.idle, c.now.Add(q.parent.settings.IdleTimeout))
	} else {
		c.timers.cancel(&q.idle)
	}
}

func (c *Core) removeIdle(q *queue) {
	c.detach(q)
	c.watchIdle(q.parent)
}
