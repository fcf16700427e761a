package core

import (
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// node links a node's row to its pool and its containers. Its ledger's limit is its capacity.
type node struct {
	// free is its room at present, as the index knows it; none if it is not usable.
	free vec.Vec
	ledger
	row        *model.Node
	pool       *pool
	class      *class
	containers []*container
	serial     uint64
	index      int // in pool.nodes

	selectors rank.Mask
	entry     rank.Entry[*node]
	shelf     *shelf
	occupied  int // by the claim of the search in progress
	visited   uint64
	// openingPlace is its place in the pool's opening, from 1, or 0.
	openingPlace int
	// freed is set while the pool's list of that name has it.
	freed, removed bool
}

// usable reports whether containers may start on the node.
func (n *node) usable() bool { return n.row.State == model.NodeReady && !n.row.Draining && !n.removed }

func (c *Core) openNode(row *model.Node) *node {
	c.lastSerial++
	p := c.pool(row.Pool)
	n := &node{row: row, pool: p, serial: c.lastSerial, index: len(p.nodes)}
	n.entry.Value, n.lastRelease = n, c.now
	vec.Carve(c.kinds.width(), &n.free, &n.used, &n.leaving, &n.reserved, &n.claimed, &n.trial)
	c.nodes[row.Name], p.nodes = n, append(p.nodes, n)
	c.countNode(n, 1)
	p.reindex(n)
	return n
}

// countNode adds the node, as its row describes it, to its pool (delta 1) or takes it out (-1).
func (c *Core) countNode(n *node, delta int) {
	p := n.pool
	if delta > 0 {
		capacity, _ := c.kinds.vector(n.row.Resources)
		n.class = p.retainClass(capacity)
		n.limit = n.class.capacity
	} else {
		p.releaseClass(n.class)
	}
	p.enrol(n, delta)
	if !n.row.Draining {
		p.capacity.Add(n.limit, delta)
	}
	c.countNodeState(n.row, delta)
	p.unsettle()
}

// nodeCounts counts the nodes that are not simply ready.
type nodeCounts struct{ draining, disconnected, awaited int }

func (counts *nodeCounts) countNodeState(row *model.Node, delta int) {
	switch row.State {
	case model.NodeDisconnected:
		counts.disconnected += delta
	case model.NodeAwaited:
		counts.awaited += delta
	}
	if row.Draining {
		counts.draining += delta
	}
}

// updateNode writes a node's new row, whose pool is the same.
func (c *Core) updateNode(n *node, row model.Node) {
	same := sameNode(&row.NodeSpec, &n.row.NodeSpec) && row.Draining == n.row.Draining
	if same && row.State == n.row.State {
		return
	}
	c.abandonRoom(n)
	if same {
		c.countNodeState(n.row, -1)
		n.row = &row
		c.countNodeState(n.row, 1)
	} else {
		c.countNode(n, -1)
		n.row = &row
		c.countNode(n, 1)
		c.unsaved.nodes.note(row.Name, n.row)
		clear(n.free) // so that all its room counts as new, whatever selector it now matches
	}
	c.store.Put(n.row)
	n.pool.reindex(n)
	n.pool.stirred, n.pool.review.wanted = true, true
	c.inputs++
	c.emit(Event{Type: EventNode, Node: n.row})
}

func sameNode(a, b *model.NodeSpec) bool {
	return slices.Equal(a.Resources, b.Resources) && maps.Equal(a.Labels, b.Labels) && a.Pool == b.Pool && a.Owner == b.Owner
}

// abandonRoom gives up the plans and the hold that would start containers on a node.
func (c *Core) abandonRoom(n *node) {
	if n.hold != nil {
		c.dropHold(n.hold)
	}
	for pl := n.plans.newest(); pl != nil; pl = n.plans.newest() {
		c.cancel(pl)
	}
}

// Disconnect stops placing on a node until it reports again.
func (c *Core) Disconnect(name string) {
	if n := c.nodes[name]; n != nil && n.row.State == model.NodeReady {
		row := *n.row
		row.State = model.NodeDisconnected
		c.updateNode(n, row)
	}
}

// RemoveNode gives a node up, so that its tasks run elsewhere. The driver keeps the heartbeat clock.
func (c *Core) RemoveNode(name string) error {
	n, err := c.node(name)
	if err != nil {
		return err
	}
	c.removeNode(n)
	c.endRecoveryIfComplete()
	return nil
}

func (c *Core) removeNode(n *node) {
	p := n.pool
	n.removed = true
	c.abandonRoom(n)
	// Newest first, so that tasks go before their master, which would stop them.
	for _, v := range slices.Backward(sortedByID(slices.Clone(n.containers))) {
		c.release(v, model.OutcomeNodeLost)
	}
	c.countNode(n, -1)
	p.reindex(n)
	p.nodes = cut(p.nodes, n.index, func(moved *node) *int { return &moved.index })
	delete(c.nodes, n.row.Name)
	c.store.Delete(n.row)
	c.unsaved.nodes.note(n.row.Name, nil)
	c.inputs++
	c.emit(Event{Type: EventNodeRemoved, Node: n.row})
}

// Drain takes a node out of the cluster. With evict its containers are warned,
// and returned; otherwise they run to their end.
func (c *Core) Drain(name string, evict bool) (warned []*model.Container, err error) {
	n, err := c.setDraining(name, true)
	if err != nil || !evict {
		return nil, err
	}
	return c.evict(operator{node: n}, 0, false), nil
}

// Undrain returns a node to the cluster.
func (c *Core) Undrain(name string) error {
	_, err := c.setDraining(name, false)
	return err
}

func (c *Core) setDraining(name string, draining bool) (*node, error) {
	n, err := c.node(name)
	if err == nil {
		row := *n.row
		row.Draining = draining
		c.updateNode(n, row)
	}
	return n, err
}
