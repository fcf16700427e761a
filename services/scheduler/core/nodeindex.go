package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// nodeIndex finds a node with room without visiting those that have none.
//
// Nodes are shelved by the kinds that they still have free. A search takes the
// shelves with the fewest kinds first, so work goes where it strands least, and
// empty nodes after those in use, so that they stay whole. Within a shelf the
// fullest node comes first.
type nodeIndex struct {
	nodes   []*node
	shelves []*shelf
	classes map[string]*class
	// freed has the nodes that have gained room since placement last ran.
	freed   []*node
	opening opening
	visit   uint64 // marks the nodes that a search has seen
}

type shelf struct {
	rank.Tree[*node]
	kinds vec.Kinds
	empty bool
}

// class is what nodes of equal capacity have in common.
type class struct {
	capacity vec.Vec
	// device is the kind that it has least of, such as GPUs.
	device int
	refs   int
}

func (x *nodeIndex) init() { x.classes = map[string]*class{} }

func (x *nodeIndex) retainClass(capacity vec.Vec) *class {
	key := vecKey(capacity)
	cl := x.classes[key]
	if cl == nil {
		cl = &class{capacity: capacity, device: capacity.Kinds().First()}
		for r := range capacity.Kinds().All() {
			if capacity[r] <= capacity[cl.device] {
				cl.device = r
			}
		}
		x.classes[key] = cl
	}
	cl.refs++
	return cl
}

func (x *nodeIndex) releaseClass(cl *class) {
	if cl.refs--; cl.refs == 0 {
		delete(x.classes, vecKey(cl.capacity))
	}
}

// fullnessBands groups nodes coarsely, and within a band they are sorted by the
// kind that is tightest. Neighbours then lack the same thing, which is what
// lets a search skip them together.
const fullnessBands = 4

// reindex files a node under the room that it has now.
func (p *pool) reindex(n *node) {
	gained, tightest, least := false, 0, 2.0
	for r := range n.free {
		free := int64(0)
		if n.usable() {
			free = max(n.room(r, present, nil), 0)
		}
		gained = gained || free > n.free[r]
		if n.free[r] = free; free > 0 {
			if part := float64(free) / float64(n.limit[r]); part < least {
				tightest, least = r, part
			}
		}
	}
	if gained {
		p.noteFreed(n)
	}
	p.opening.update(n)
	kinds, empty := n.free.Kinds(), len(n.containers) == 0
	if kinds == 0 {
		n.entry.Remove()
		return
	}
	if n.shelf == nil || n.shelf.kinds != kinds || n.shelf.empty != empty {
		n.shelf = p.shelf(kinds, empty)
	}
	band := float64(int(least * fullnessBands))
	key := rank.Key{Ranks: [4]float64{band, float64(tightest), float64(n.free[tightest])}, Serial: n.serial}
	n.shelf.Put(&n.entry, key, n.selectors, n.free)
}

func (p *pool) noteFreed(n *node) {
	if !n.freed {
		n.freed, p.freed = true, append(p.freed, n)
		p.eased, p.stirred = true, true
	}
}

func (x *nodeIndex) shelf(kinds vec.Kinds, empty bool) *shelf {
	order := func(kinds vec.Kinds, empty bool) int {
		if empty {
			return 2*kinds.Len() + 1
		}
		return 2 * kinds.Len()
	}
	i, found := slices.BinarySearchFunc(x.shelves, kinds, func(s *shelf, kinds vec.Kinds) int {
		return cmp.Or(order(s.kinds, s.empty)-order(kinds, empty), cmp.Compare(s.kinds, kinds))
	})
	if !found {
		x.shelves = slices.Insert(x.shelves, i, &shelf{kinds: kinds, empty: empty})
	}
	return x.shelves[i]
}

// searchNodes visits, best first, the matching nodes that have size free at
// present, until visit returns true. It reports whether one did.
func (x *nodeIndex) searchNodes(sel *selector, size vec.Vec, visit func(*node) bool) bool {
	kinds := size.Kinds()
	matching := func(n *node) bool { return sel.matches(n) && visit(n) }
	for _, s := range x.shelves {
		if s.kinds&kinds == kinds && s.Search(sel.bit, size, matching) {
			return true
		}
	}
	return false
}

// mostFree returns the most that any one node has free of kind r.
func (x *nodeIndex) mostFree(r int) (most int64) {
	for _, s := range x.shelves {
		if !s.Empty() {
			most = max(most, s.Most()[r])
		}
	}
	return most
}
