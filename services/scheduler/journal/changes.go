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
	histories          map[model.HistoryKey]*model.History
	usage              map[model.UsageKey]*model.Usage
	usageUntil         model.Time
}

func newChanges() *changes {
	return &changes{
		apps: map[model.AppID]*model.App{}, queues: map[string]*model.Queue{}, nodes: map[string]*model.Node{},
		histories: map[model.HistoryKey]*model.History{}, usage: map[model.UsageKey]*model.Usage{},
	}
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
	for _, key := range d.RemovedHistories {
		c.histories[key] = nil
	}
	for _, key := range d.RemovedUsage {
		c.usage[key] = nil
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
	for _, history := range d.Histories {
		c.histories[history.HistoryKey] = history
	}
	for _, usage := range d.Usage {
		c.usage[usage.UsageKey] = usage
	}
	c.usageUntil = cmp.Or(d.UsageUntil, c.usageUntil)
}

func (c *changes) merge(later *changes) {
	c.config = cmp.Or(later.config, c.config)
	c.fileConfig = cmp.Or(later.fileConfig, c.fileConfig)
	maps.Copy(c.apps, later.apps)
	maps.Copy(c.queues, later.queues)
	maps.Copy(c.nodes, later.nodes)
	maps.Copy(c.histories, later.histories)
	maps.Copy(c.usage, later.usage)
	c.usageUntil = cmp.Or(later.usageUntil, c.usageUntil)
}

func (c *changes) encode(stored storedSpecs) Records {
	records := make(Records, 2*len(c.apps)+len(c.queues)+len(c.nodes)+len(c.histories))
	put := func(key string, value any) { records[key] = seal(key, value) }
	if c.config != nil {
		put(keyConfig, config.Marshal(c.config))
	}
	if c.fileConfig != nil {
		put(keyFileConfig, config.Marshal(c.fileConfig))
	}
	for id, app := range c.apps {
		stored[id].encode(records, id, app)
	}
	encodeRows(records, c.queues, func(path string) string { return prefixQueue + path }, recordQueue)
	encodeRows(records, c.nodes, func(name string) string { return prefixNode + name }, recordNode)
	encodeRows(records, c.histories, func(k model.HistoryKey) string { return prefixHistory + historyName(k) }, recordHistory)
	encodeRows(records, c.usage, func(k model.UsageKey) string { return prefixUsage + usageName(k) }, recordUsage)
	if c.usageUntil != 0 {
		put(keyUsageUntil, int64(c.usageUntil))
	}
	return records
}

func encodeRows[Name comparable, Row, Record any](records Records, rows map[Name]*Row, keyOf func(Name) string, record func(*Row) Record) {
	for name, row := range rows {
		if key := keyOf(name); row == nil {
			records[key] = nil
		} else {
			records[key] = seal(key, record(row))
		}
	}
}
