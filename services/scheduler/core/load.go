package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// load builds everything that is derived, from the rows alone. The names are
// resources to make room for beyond those that the rows have.
func (c *Core) load(names []string) {
	rows := c.store.Snapshot().Read()
	c.cfg = rows.Config()
	c.derived = derived{
		queues: map[string]*queue{}, queueNames: map[string][]*queue{}, users: map[string]*user{},
		nodes: map[string]*node{}, apps: map[model.AppID]*app{}, requestIDs: map[requestKey]model.AppID{},
		containers: map[model.ContainerID]*container{}, plans: map[model.PlanID]*plan{}, promised: map[string]int64{},
	}
	occupied := map[model.AppID]bool{}
	for row := range rows.Containers(0) {
		occupied[row.App] = occupied[row.App] || row.Queue != ""
		c.lastContainer = max(c.lastContainer, row.ID)
	}
	c.kinds.names = namesInUse(rows, names)
	c.kinds.count(c.cfg.CountedResources)
	c.loadQueues(rows)
	c.pool(config.DefaultPool)
	for row := range rows.Nodes("") {
		c.openNode(row)
	}
	c.loadApps(rows, occupied)
	c.loadContainers(rows)
	for _, a := range c.appsByAge() {
		c.activate(a)
	}
	for _, p := range c.pools {
		c.settle(p)
	}
	for q := range c.root.walk() {
		c.watchIdle(q)
	}
	c.watchRecovery()
}

func (c *Core) loadQueues(rows store.Reader) {
	c.attach(newQueue(nil, config.RootName, &c.cfg.Root, false), 0)
	c.reshapeTree(c.root, &c.cfg.Root)
	dynamic := slices.SortedFunc(rows.Queues(), func(a, b *model.Queue) int { return cmp.Compare(a.Serial, b.Serial) })
	for _, row := range dynamic {
		// A journal that was cut off within a group may have a queue without its parent or template.
		if q := c.draft(row.Path, !row.Parent); c.isDraft(q) {
			c.create(q.parent)
			c.attach(q, row.Serial)
		} else if q == nil || !q.dynamic {
			c.forgetDynamic(&queue{path: row.Path})
		}
	}
}

// loadApps opens the applications that are live or occupy room.
func (c *Core) loadApps(rows store.Reader, occupied map[model.AppID]bool) {
	var ended []*model.App
	for row := range rows.Apps(0) {
		c.lastApp = max(c.lastApp, row.ID)
		c.rememberRequest(row)
		leaf := c.draft(row.Queue, true)
		if !row.State.Ended() && (leaf == nil || !leaf.leaf) {
			row = new(*row)
			row.State, row.Ended, row.Message = model.AppFailed, c.now, fmt.Sprintf("its queue %s no longer exists", row.Queue)
			c.store.Put(row)
			c.unsaved.apps.note(row.ID, row)
		}
		if row.State.Ended() && !occupied[row.ID] {
			ended = append(ended, row)
			continue
		}
		c.create(leaf)
		c.openApp(row)
	}
	slices.SortStableFunc(ended, func(a, b *model.App) int { return cmp.Compare(a.Ended, b.Ended) })
	for _, row := range ended {
		c.ended = append(c.ended, row.ID)
	}
}

func (c *Core) loadContainers(rows store.Reader) {
	for row := range rows.Plans() {
		c.newPlan(model.Warning{Plan: row.ID, Reason: row.Reason, For: row.App, Deadline: row.Deadline})
		c.lastPlan = max(c.lastPlan, row.ID)
	}
	for row := range rows.Containers(0) {
		var k *ask
		if row.Queue != "" {
			k = c.apps[row.App].ask(row.Request)
		}
		v := c.charge(row, k, c.nodes[row.Node])
		if row.Warning != nil {
			c.plans[row.Warning.Plan].addVictim(v)
		}
	}
	for row := range rows.Plans() {
		pl, beneficiary := c.plans[row.ID], c.apps[row.App]
		if row.Request == "" {
			if beneficiary != nil {
				beneficiary.inheritedPlans = append(beneficiary.inheritedPlans, pl)
			}
			continue
		}
		var spots []spot
		for _, name := range row.Nodes {
			if len(spots) == 0 || spots[len(spots)-1].node.row.Name != name {
				spots = append(spots, spot{node: c.nodes[name]})
			}
			spots[len(spots)-1].count++
		}
		k := beneficiary.ask(row.Request)
		if k.members() != k.shape.members {
			c.reshape(k)
		}
		c.reserve(pl, k, spots)
	}
	for _, p := range c.pools {
		for _, n := range p.nodes {
			p.reindex(n)
		}
	}
}

// reload rebuilds everything with room for new kinds of resource, and carries
// over what the rows do not record. Holds are given up; they form again.
func (c *Core) reload(names []string) {
	c.writeChanged()
	old := c.apps
	c.load(names)
	for _, a := range c.appsByAge() {
		was := old[a.ID]
		if a.dormant = was.dormant; a.dormant {
			a.turn.Remove()
			c.timers.cancel(&a.expiry)
		} else if was.admitted {
			c.setAdmitted(a, true)
		}
		c.syncApp(a)
		for i, k := range a.asks() {
			c.carryOver(k, was.asks()[i])
		}
	}
}

func (c *Core) carryOver(k, was *ask) {
	if was.wanted && k.wanted {
		k.wantedSince = was.wantedSince
	}
	if was.waiting && k.waiting {
		k.since, k.observed = was.since, was.observed
	}
	for _, task := range slices.Sorted(maps.Keys(was.backoffs)) {
		k.taken.Add(task)
		k.takenCount++
		c.backOff(k, task, 1)
		c.timers.set(k.backoffs[task], was.backoffs[task].at)
	}
	c.sync(k)
}
