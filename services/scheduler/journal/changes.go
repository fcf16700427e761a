package journal

import (
	"cmp"
	"maps"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// changes holds the latest version of each row that has changed, or nil for one that has gone.
type changes struct {
	config, fileConfig *config.Config
	apps               map[model.AppID]*model.App
	queues             map[string]*model.Queue
	nodes              map[string]*model.Node
}

func newChanges() *changes {
	return &changes{apps: map[model.AppID]*model.App{}, queues: map[string]*model.Queue{}, nodes: map[string]*model.Node{}}
}

func (c *changes) add(d model.Durable) {
	c.config = cmp.Or(d.Config, c.config)
	for _, id := range d.RemovedApps {
		c.apps[id] = nil
	}
	for _, path := range d.RemovedQueues {
		c.queues[path] = nil
	}
	for _, name := range d.RemovedNodes {
		c.nodes[name] = nil
	}
	for _, app := range d.Apps {
		c.apps[app.ID] = app
	}
	for _, queue := range d.Queues {
		c.queues[queue.Path] = queue
	}
	for _, node := range d.Nodes {
		c.nodes[node.Name] = node
	}
}

func (c *changes) merge(later *changes) {
	c.config = cmp.Or(later.config, c.config)
	c.fileConfig = cmp.Or(later.fileConfig, c.fileConfig)
	maps.Copy(c.apps, later.apps)
	maps.Copy(c.queues, later.queues)
	maps.Copy(c.nodes, later.nodes)
}

// storedSpecs has each application's spec as the backend has it. Rows are
// immutable, so the same pointer is the same spec.
type storedSpecs map[model.AppID]*model.AppSpec

func (s storedSpecs) update(written *changes) {
	for id, app := range written.apps {
		if app == nil {
			delete(s, id)
		} else {
			s[id] = app.Spec
		}
	}
}

func (c *changes) encode(stored storedSpecs) Records {
	records := make(Records, 2*len(c.apps)+len(c.queues)+len(c.nodes))
	put := func(key string, value any) { records[key] = seal(key, value) }
	if c.config != nil {
		put(keyConfig, config.Marshal(c.config))
	}
	if c.fileConfig != nil {
		put(keyFileConfig, config.Marshal(c.fileConfig))
	}
	for id, app := range c.apps {
		if app == nil {
			records[appKey(prefixApp, id)], records[appKey(prefixSpec, id)] = nil, nil
			continue
		}
		put(appKey(prefixApp, id), recordApp(app))
		if stored[id] != app.Spec {
			put(appKey(prefixSpec, id), recordSpec(app.Spec))
		}
	}
	encodeNamed(records, prefixQueue, c.queues, recordQueue)
	encodeNamed(records, prefixNode, c.nodes, recordNode)
	return records
}

func encodeNamed[Row, Record any](records Records, prefix string, rows map[string]*Row, record func(*Row) Record) {
	for name, row := range rows {
		if key := prefix + name; row == nil {
			records[key] = nil
		} else {
			records[key] = seal(key, record(row))
		}
	}
}
