package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Restore starts from a journal's whole state. It places and preempts nothing
// until the roster has reported, or until RecoveryTimeout has passed, when the
// nodes still awaited are removed.
func Restore(state model.Durable, opts Options, now model.Time) (*Core, error) {
	if state.Config == nil {
		return nil, refuse(ErrInvalid, "the stored state has no configuration")
	}
	rows := store.New()
	rows.Put(state.Config)
	for _, row := range state.Queues {
		rows.Put(row)
	}
	var names []string
	for _, row := range state.Nodes {
		awaited := *row
		awaited.State, awaited.Pool = model.NodeAwaited, poolName(row.Pool)
		if names = withNames(names, row.Resources); len(row.Resources) == 0 || len(names) > MaxResourceKinds {
			return nil, refuse(ErrInvalid, "the stored node %s has no resources, or too many kinds", row.Name)
		}
		rows.Put(&awaited)
	}
	// Oldest first, so that a name goes to the latest application that had it.
	for _, row := range slices.SortedFunc(slices.Values(state.Apps), func(a, b *model.App) int { return cmp.Compare(a.ID, b.ID) }) {
		if row.Spec == nil || row.Spec.Priority == nil || len(row.Progress) != len(row.Spec.Requests) {
			return nil, refuse(ErrInvalid, "the stored application %s is incomplete", row.ID)
		}
		rows.AddApp(row)
	}
	c := open(rows, opts, now)
	c.trimEnded()
	if c.awaited > 0 {
		c.recoverBy = now.Add(max(opts.RecoveryTimeout, 1))
		c.watchRecovery()
	}
	return c, nil
}

func (c *Core) recovering() bool { return c.recoverBy != 0 }

func (c *Core) watchRecovery() {
	if c.recovering() {
		c.recovery.fire = c.endRecovery
		c.timers.set(&c.recovery, c.recoverBy)
	}
}

func (c *Core) endRecoveryIfComplete() {
	if c.recovering() && c.awaited == 0 {
		c.endRecovery()
	}
}

func (c *Core) endRecovery() {
	c.recoverBy = 0
	c.timers.cancel(&c.recovery)
	for _, p := range c.pools {
		for _, n := range slices.Clone(p.nodes) {
			if n.row.State == model.NodeAwaited {
				c.removeNode(n)
			}
		}
		p.stirred = true
	}
	for _, a := range c.appsByAge() {
		if a.master == nil || a.runningMaster != nil || a.running == 0 {
			continue
		}
		for _, v := range sortedByID(a.containers()) { // whose master did not come back
			c.stop(v)
		}
		c.syncApp(a)
	}
}
