package core

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/suggest"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Finding what a command names.

// App returns the latest application with the name.
func (c *Core) App(name string) (*model.App, error) {
	row := c.store.Read().AppByName(name)
	if row == nil {
		return nil, refuse(ErrNotFound, "no such application: %s%s", name, c.appHint(name))
	}
	if a := c.apps[row.ID]; a != nil {
		return c.writeApp(a), nil
	}
	return row, nil
}

// Container returns a container that has not ended, or nil.
func (c *Core) Container(id model.ContainerID) *model.Container { return c.store.Read().Container(id) }

// hintLimit bounds the names that are searched for a likely misspelling.
const hintLimit = 2000

func (c *Core) appHint(name string) string {
	var names []string
	if len(c.apps) <= hintLimit {
		for _, a := range c.appsByAge() {
			names = append(names, a.Spec.Name)
		}
	}
	return suggest.Hint(name, names)
}

func (c *Core) liveApp(name string) (*app, error) {
	row, err := c.App(name)
	if err != nil {
		return nil, err
	}
	if row.State.Ended() {
		return nil, refuse(ErrConflict, "application %s has ended: it is %s", name, row.State)
	}
	return c.apps[row.ID], nil
}

func (c *Core) appsByAge() []*app {
	return slices.SortedFunc(maps.Values(c.apps), func(a, b *app) int { return cmp.Compare(a.ID, b.ID) })
}

// appByID returns a live application, or nil with no error for one that has ended.
func (c *Core) appByID(id model.AppID) (*app, error) {
	if a := c.apps[id]; a != nil && !a.State.Ended() {
		return a, nil
	}
	if c.store.Read().App(id) == nil {
		return nil, refuse(ErrNotFound, "no such application: %s", id)
	}
	return nil, nil
}

func (c *Core) node(name string) (*node, error) {
	if n := c.nodes[name]; n != nil {
		return n, nil
	}
	hint := ""
	if len(c.nodes) <= hintLimit {
		hint = suggest.Hint(name, slices.Sorted(maps.Keys(c.nodes)))
	}
	return nil, refuse(ErrNotFound, "no such node: %s%s", name, hint)
}

// queue finds a queue by its path, or by a path without "root.".
func (c *Core) queue(path string) (*queue, error) {
	for _, full := range []string{path, config.RootName + "." + path} {
		if q := c.queues[full]; q != nil {
			return q, nil
		}
	}
	return nil, refuse(ErrNotFound, "no such queue: %s%s", path, c.queueHint(path))
}

func (c *Core) queueHint(path string) string {
	if !strings.HasPrefix(path, config.RootName) {
		path = config.RootName + "." + path
	}
	return suggest.Hint(path, slices.Sorted(maps.Keys(c.queues)))
}
