package state

import (
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Node links a node's row to its pool and its containers. Its ledger has each
// kind, and then each device.
type Node struct {
	// Free is the largest container that it has room for, kept room included; none if it is not usable.
	Free vec.Vec
	Ledger
	Row        *model.Node
	Pool       *Pool
	Type       *nodetype.Type
	Containers []*Container

	entry          rank.Entry[*Node]
	bucket         *bucket
	visited        uint64
	inVacating     *rank.Entry[*Node]
	inPool, inType bag.Index
	// freedIndex is its place in the pool's freed, from 1.
	freedIndex      int
	vacated, usable bool
}

// NodeCounts counts the nodes that are not simply ready.
type NodeCounts struct{ Draining, Disconnected, Awaited int }

func (counts *NodeCounts) countNode(row *model.Node, sign int) {
	counts.Draining += sign * count(row.Draining)
	counts.Disconnected += sign * count(row.State == model.NodeDisconnected)
	counts.Awaited += sign * count(row.State == model.NodeAwaited)
}

// Usable reports whether containers may start on the node.
func (n *Node) Usable() bool { return n.usable }

func (n *Node) setRow(row *model.Node) {
	n.Row, n.usable = row, row.State == model.NodeReady && !row.Draining
}

// Visit reports whether the node is met for the first time since the pool's last NewVisit.
func (n *Node) Visit() bool {
	first := n.visited != n.Pool.visit
	n.visited = n.Pool.visit
	return first
}

// NewVisit starts a walk in which each node is met once. Fit starts one too.
func (p *Pool) NewVisit() { p.visit++ }

// AddNode adds a node whose resources are known, and its pool if that is new.
func (s *State) AddNode(row model.Node) *Node {
	row.Serial = s.nextSerial()
	s.Rows.Put(&row)
	s.nodes.note(row.Name, &row)
	s.Inputs++
	s.Emit(model.Event{Type: model.EventNode, Node: &row})
	return s.openNode(&row)
}

func indexOfNode(n *Node) *bag.Index { return &n.inPool }

func (s *State) openNode(row *model.Node) *Node {
	p := s.openPool(row.Pool)
	n := &Node{Pool: p}
	n.entry.Value, n.node = n, n
	n.setRow(row)
	s.Nodes[row.Name], s.lastSerial = n, max(s.lastSerial, row.Serial)
	bag.Set(&p.NodeList, n, true, indexOfNode)
	n.enrol(1)
	return n
}

// enrol adds the node, as its row describes it, to its pool (sign 1) or takes it out (-1).
func (n *Node) enrol(sign int) {
	p := n.Pool
	p.countNode(n.Row, sign)
	if sign > 0 {
		n.joinType()
		n.recount()
	} else {
		n.entry.Remove()
		n.leaveType()
	}
	if n.Row.Draining {
		p.unavailable.Add(n.Type.Capacity, sign)
	} else {
		p.Capacity.Add(n.Type.Capacity, sign)
	}
	p.shrunk = p.shrunk || sign < 0
	p.Changed(LimitsChanged)
}

func indexInType(n *Node) *bag.Index { return &n.inType }

func (n *Node) joinType() {
	p := n.Pool
	capacity, _ := p.Catalog.Vector(n.Row.Resources)
	if n.Type = p.types.Join(capacity, n.Row); n.Type.ID == len(p.nodesByType) {
		p.nodesByType = append(p.nodesByType, nil)
	}
	bag.Set(&p.nodesByType[n.Type.ID], n, true, indexInType)
}

func (n *Node) leaveType() {
	bag.Set(&n.Pool.nodesByType[n.Type.ID], n, false, indexInType)
	n.Pool.types.Leave(n.Type, n.Row)
}

// retype tells the nodes apart by a further label.
func (p *Pool) retype(label string) {
	for _, n := range p.NodeList {
		if _, has := n.Row.Labels[label]; has {
			n.leaveType()
			n.joinType()
			n.reindex()
		}
	}
}

// recount gives the node a ledger that suits its type. It has no reservations.
func (n *Node) recount() {
	n.Limit, n.Free = n.Type.Limit, make(vec.Vec, len(n.Type.Capacity))
	vec.Carve(len(n.Limit), &n.Used, &n.Leaving, &n.Reserved, &n.Earmarked, &n.trial)
	for _, c := range n.Containers {
		foot := n.footOf(c.Foot()[:len(n.Free)], c.Row.Devices)
		c.foot = &foot
		n.post(foot, posting{used: 1, leaving: count(c.Leaving)})
	}
	n.reindex()
}

// Update writes a node's new row, whose pool is the same.
func (n *Node) Update(row model.Node) {
	p, old := n.Pool, n.Row
	same := slices.Equal(row.Resources, old.Resources) && maps.Equal(row.Labels, old.Labels) && row.Owner == old.Owner && row.Draining == old.Draining
	if same && row.State == old.State {
		return
	}
	n.abandonReservations()
	if row.Serial = old.Serial; same {
		p.countNode(old, -1)
		n.setRow(&row)
		p.countNode(n.Row, 1)
		n.reindex()
	} else {
		n.enrol(-1)
		n.setRow(&row)
		n.enrol(1)
		p.nodes.note(row.Name, n.Row)
	}
	p.Rows.Put(n.Row)
	p.Inputs++
	p.Changed(Reconsider)
	p.Emit(model.Event{Type: model.EventNode, Node: n.Row})
}

func (n *Node) abandonReservations() {
	for len(n.kept) > 0 {
		n.kept[0].owner.drop()
	}
	for r := n.plans.Newest(); r != nil; r = n.plans.Newest() {
		r.Cancel()
	}
}

// Remove takes a node out of the cluster, once release has seen to each of its containers.
func (n *Node) Remove(release func(*Container)) {
	p := n.Pool
	n.usable = false
	n.abandonReservations()
	// Newest first, so that tasks go before their master, which would stop them.
	for _, c := range slices.Backward(SortedByID(slices.Clone(n.Containers))) {
		release(c)
	}
	n.reindex()
	n.enrol(-1)
	bag.Set(&p.NodeList, n, false, indexOfNode)
	delete(p.Nodes, n.Row.Name)
	p.Rows.Delete(n.Row)
	p.nodes.note(n.Row.Name, nil)
	p.Inputs++
	p.Emit(model.Event{Type: model.EventNodeRemoved, Node: n.Row})
}
