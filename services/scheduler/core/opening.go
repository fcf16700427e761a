package core

import "github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"

// opening lists the nodes on which a plan could find room that placement cannot,
// because victims are leaving or a hold keeps it. Every search goes through the
// list, so their room is kept side by side.
type opening struct {
	nodes []*node
	rooms vec.Vec // each node's future room, holds aside
}

func (o *opening) room(i, width int) vec.Vec { return o.rooms[i*width : (i+1)*width] }

// update lists or unlists a node whose books have changed.
func (o *opening) update(n *node) {
	width, opens := len(n.free), n.hold != nil
	for r := range width {
		opens = opens || n.leaving[r]+n.claimed[r] > n.reserved[r]
	}
	switch {
	case opens && !n.removed:
		if n.openingPlace == 0 {
			o.nodes, o.rooms = append(o.nodes, n), append(o.rooms, n.free...)
			n.openingPlace = len(o.nodes)
		}
		for r := range width {
			o.room(n.openingPlace-1, width)[r] = n.limit[r] - n.used[r] + n.leaving[r] - n.reserved[r]
		}
	case n.openingPlace != 0:
		i, last := n.openingPlace-1, len(o.nodes)-1
		copy(o.room(i, width), o.room(last, width))
		o.nodes[i], o.nodes[last].openingPlace = o.nodes[last], i+1
		o.nodes[last], n.openingPlace = nil, 0
		o.nodes, o.rooms = o.nodes[:last], o.rooms[:last*width]
	}
}

// search visits the nodes that may have room for size, until visit returns true. It reports whether one did.
func (o *opening) search(size vec.Vec, visit func(*node) bool) bool {
	for i, n := range o.nodes {
		if o.room(i, len(size)).Covers(size) && visit(n) {
			return true
		}
	}
	return false
}
