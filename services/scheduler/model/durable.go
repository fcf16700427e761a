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
	Usage     []*Usage
	// UsageUntil is the time up to which Usage is complete, or zero if that has not changed.
	UsageUntil Time

	RemovedApps      []AppID
	RemovedQueues    []string
	RemovedNodes     []string
	RemovedHistories []HistoryKey
	RemovedUsage     []UsageKey
}

// Empty reports whether there is nothing to write.
func (d *Durable) Empty() bool {
	return d.Config == nil && d.UsageUntil == 0 && len(d.Histories)+len(d.RemovedHistories)+len(d.Usage)+len(d.RemovedUsage) == 0 &&
		len(d.Apps)+len(d.Queues)+len(d.Nodes)+len(d.RemovedApps)+len(d.RemovedQueues)+len(d.RemovedNodes) == 0
}
