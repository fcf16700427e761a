package core

import (
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// unsaved holds the durable rows written since the last Flush; nil is a removal.
type unsaved struct {
	apps   changes[model.AppID, model.App]
	queues changes[string, model.Queue]
	nodes  changes[string, model.Node]
}

type changes[Key model.AppID | string, Row any] map[Key]*Row

func (ch *changes[Key, Row]) note(key Key, row *Row) {
	if *ch == nil {
		*ch = changes[Key, Row]{}
	}
	(*ch)[key] = row
}

func (ch *changes[Key, Row]) take() (written []*Row, removed []Key) {
	if len(*ch) == 0 {
		return nil, nil
	}
	for _, key := range slices.Sorted(maps.Keys(*ch)) {
		if row := (*ch)[key]; row != nil {
			written = append(written, row)
		} else {
			removed = append(removed, key)
		}
	}
	*ch = nil
	return written, removed
}

// Flush returns what has happened since the last call.
func (c *Core) Flush() Output {
	c.writeChanged()
	out := c.out
	c.out = Output{}
	out.Durable.Apps, out.Durable.RemovedApps = c.unsaved.apps.take()
	out.Durable.Queues, out.Durable.RemovedQueues = c.unsaved.queues.take()
	out.Durable.Nodes, out.Durable.RemovedNodes = c.unsaved.nodes.take()
	return out
}

// touch notes that the application's row must be written again. A batch in
// which many of its tasks finish then writes it once.
func (c *Core) touch(a *app) {
	if !a.changed {
		a.changed = true
		c.changed = append(c.changed, a)
	}
}

func (c *Core) writeChanged() {
	for _, a := range c.changed {
		c.writeApp(a)
	}
	clear(c.changed)
	c.changed = c.changed[:0]
}

// writeApp brings the application's row up to date and returns it.
func (c *Core) writeApp(a *app) *model.App {
	if !a.changed {
		return a.row
	}
	row := a.App
	row.Progress = make([]model.Progress, len(a.tasks))
	copy(row.Progress, a.row.Progress)
	for i, k := range a.tasks {
		if k.progressed {
			row.Progress[i] = model.Progress{Finished: slices.Clone(k.finished), Failures: maps.Clone(k.failures)}
			k.progressed = false
		}
	}
	a.row, a.changed = &row, false
	c.store.Put(a.row)
	c.unsaved.apps.note(a.ID, a.row)
	return a.row
}

func (c *Core) emit(event Event) {
	event.At = c.now
	c.out.Events = append(c.out.Events, event)
}

func (c *Core) order(kind OrderType, row *model.Container) {
	c.out.Orders = append(c.out.Orders, Order{Type: kind, Container: row})
}
