package nodetype

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Part is containers of one size that must all run at once.
type Part struct {
	Size     vec.Vec
	Selector *Selector
	Count    int
	// Request is for the caller to tell parts apart by.
	Request int
}

// Hold reports whether the empty nodes of the types could hold all parts together, if one node of
// the type taken, which may be nil, has only rest free. Where that is too hard to tell, it says yes.
func Hold(types []*Type, parts []Part, taken *Type, rest vec.Vec) bool {
	members := 0
	for _, part := range parts {
		members += part.Count
	}
	p := packing{steps: mostSteps}
	for _, part := range parts {
		places, nodes := 0, 0
		for i := 0; i < len(types) && nodes <= members; i++ {
			if t, each := types[i], types[i].Places(part.Selector, part.Size); each > 0 {
				if places, nodes = places+each*t.Nodes, nodes+t.Nodes; t == taken {
					places -= each - t.Holds(rest, part.Size)
				}
			}
		}
		if places < part.Count {
			return false
		}
		if nodes <= members { // or else each member finds a node to itself, wherever the others go
			p.missing = append(p.missing, part)
		}
	}
	if len(p.missing) < 2 {
		return true
	}
	p.gather(types, taken, rest)
	return p.fill(0, 0)
}

// mostSteps bounds the search, which is bin packing.
const mostSteps = 1 << 12

type packing struct {
	missing []Part
	nodes   []emptyNode
	steps   int
}

type emptyNode struct {
	*Type
	// onward is the room of this node and all after it.
	room, onward vec.Vec
}

// gather lists the nodes that could hold something, in an order that does not depend on that of the types.
func (p *packing) gather(types []*Type, taken *Type, rest vec.Vec) {
	useless := func(t *Type) bool {
		return !slices.ContainsFunc(p.missing, func(part Part) bool { return t.Places(part.Selector, part.Size) > 0 })
	}
	types = slices.DeleteFunc(slices.Clone(types), useless)
	slices.SortFunc(types, func(a, b *Type) int {
		return cmp.Or(slices.Compare(a.Capacity, b.Capacity), cmp.Compare(a.LabelHash, b.LabelHash))
	})
	onward := make(vec.Vec, len(types[0].Capacity))
	for _, t := range types {
		for i := range t.Nodes {
			room := t.Capacity
			if t == taken && i == 0 {
				room = rest
			}
			onward.Add(room, 1)
			p.nodes = append(p.nodes, emptyNode{t, slices.Clone(room), slices.Clone(onward)})
		}
	}
	slices.Reverse(p.nodes)
}

// fill tries each number of a part's members on a node, the most first, and goes on with the next part or node.
func (p *packing) fill(node, part int) bool {
	if part == len(p.missing) {
		node, part = node+1, 0
	}
	if part == 0 {
		need := make(vec.Vec, len(p.missing[0].Size))
		for _, m := range p.missing {
			need.Add(m.Size, m.Count)
		}
		if done := need.Kinds() == 0; done || node == len(p.nodes) || !p.nodes[node].onward.Covers(need) {
			return done
		}
	}
	if p.steps--; p.steps < 0 {
		return true
	}
	n, m, most := &p.nodes[node], &p.missing[part], 0
	if m.Selector.Matches(n.Type) {
		most = min(n.Holds(n.room, m.Size), m.Count)
	}
	for members := most; members == most || (members >= 0 && part < len(p.missing)-1); members-- { // nothing needs what the last part leaves
		n.room.Add(m.Size, -members)
		if m.Count -= members; p.fill(node, part+1) {
			return true
		}
		n.room.Add(m.Size, members)
		m.Count += members
	}
	return false
}
