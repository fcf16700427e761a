package model

import "github.com/heddle-sched/heddle/services/scheduler/config"

// Durable is the part of the state that a restart must find again: what users
// told the scheduler, and what has finished. What is running is known to the
// agents. It is either a whole state, or the changes to one, in which case the
// removals apply first.
type Durable struct {
	// Config is nil if it has not changed.
	Config *config.Config
	Apps   []*App
	Queues []*Queue
	// Nodes is the roster. Their State is not durable.
	Nodes     []*Node
	Histories []*History

	RemovedApps      []AppID
	RemovedQueues    []string
	RemovedNodes     []string
	RemovedHistories []HistoryKey
}

// Empty reports whether there is nothing to write.
func (d *Durable) Empty() bool {
	return d.Config == nil && len(d.Histories)+len(d.RemovedHistories) == 0 &&
		len(d.Apps)+len(d.Queues)+len(d.Nodes)+len(d.RemovedApps)+len(d.RemovedQueues)+len(d.RemovedNodes) == 0
}
