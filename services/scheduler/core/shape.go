package core

import (
	"encoding/binary"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// shape is all that decides whether an ask fits. Asks of one shape fit or fail
// together, so one test serves for all.
type shape struct {
	key      shapeKey
	size     vec.Vec // of one container
	total    vec.Vec // of all members
	kinds    vec.Kinds
	selector *selector
	members  int // 1, or the size of a gang
	// places is how many of its containers the empty pool could hold.
	places int

	refs, index int
	plans       planList
	planned     bool // listed in pool.plannedShapes
	// lined has its asks that are in line; slot is their bit in the masks.
	lined []*ask
	slot  int
	// full is set while the shape is known to fit on no node.
	full      bool
	fullIndex int
	// freedFrom is the first of the freed nodes that it may still fit on.
	freedFrom int
}

type shapeKey struct {
	size            string
	selector        *selector
	members         int
	master, unknown bool
}

// shapes is a pool's table of shapes.
type shapes struct {
	shapesByKey map[shapeKey]*shape
	shapeList   []*shape
	slots       []*shape // slot 0 is shared, and stays nil
	freeSlots   []int
	full        []*shape
	fullSlots   rank.Mask
	// leastSlotless is no larger than any waiting shape without a slot. While no
	// node has that much free, slot 0 is shut.
	leastSlotless vec.Vec
	slotless      int
	grain         vec.Vec // nil when out of date
}

func (t *shapes) init() {
	t.shapesByKey, t.slots = map[shapeKey]*shape{}, make([]*shape, 1)
}

func vecKey(v vec.Vec) string {
	key := make([]byte, 0, 64)
	for _, amount := range v {
		key = binary.AppendVarint(key, amount)
	}
	return string(key)
}

func (t *shapes) retainShape(key shapeKey, size vec.Vec) *shape {
	s := t.shapesByKey[key]
	if s == nil {
		s = &shape{
			key: key, size: size, total: make(vec.Vec, len(size)), kinds: size.Kinds(),
			selector: key.selector, members: key.members, index: len(t.shapeList),
		}
		s.total.Add(size, s.members)
		s.countPlaces()
		t.shapesByKey[key], t.shapeList, t.grain = s, append(t.shapeList, s), nil
	}
	s.refs++
	return s
}

func (t *shapes) releaseShape(s *shape) {
	if s.refs--; s.refs == 0 {
		delete(t.shapesByKey, s.key)
		t.shapeList, t.grain = cut(t.shapeList, s.index, func(moved *shape) *int { return &moved.index }), nil
	}
}

func (s *shape) countPlaces() {
	s.places = 0
	if s.key.unknown {
		return
	}
	for class, nodes := range s.selector.classes {
		s.places += nodes * class.capacity.Holds(s.size)
	}
}

// enterLine records that k waits, giving its shape a slot if it is the first.
func (p *pool) enterLine(k *ask) {
	s := k.shape
	if len(s.lined) == 0 {
		if free := len(p.freeSlots); free > 0 {
			s.slot, p.freeSlots = p.freeSlots[free-1], p.freeSlots[:free-1]
			p.slots[s.slot] = s
		} else if len(p.slots) < maxSlots {
			s.slot, p.slots = len(p.slots), append(p.slots, s)
		} else {
			p.addSlotless(s)
		}
	}
	k.linedIndex, s.lined = len(s.lined), append(s.lined, k)
}

func (c *Core) leaveLine(p *pool, k *ask) {
	s := k.shape
	if s.lined = cut(s.lined, k.linedIndex, func(moved *ask) *int { return &moved.linedIndex }); len(s.lined) > 0 {
		return
	}
	c.setFull(p, s, false)
	if s.slot != 0 {
		p.slots[s.slot], p.freeSlots, s.slot = nil, append(p.freeSlots, s.slot), 0
	} else {
		p.slotless--
	}
}

func (t *shapes) addSlotless(s *shape) {
	if t.slotless++; t.slotless == 1 {
		t.leastSlotless = slices.Clone(s.size)
	}
	for r, amount := range s.size {
		t.leastSlotless[r] = min(t.leastSlotless[r], amount)
	}
	t.fullSlots.Clear(placing.bit(0))
}

// shutFull shuts a shape that fits on no node. If that is true of all shapes
// without a slot, it shuts them together, which spares setting each ask aside.
func (c *Core) shutFull(p *pool, s *shape) {
	if s.slot == 0 && !p.searchNodes(p.anyNode, p.leastSlotless, func(*node) bool { return true }) {
		p.fullSlots.Set(placing.bit(0))
		return
	}
	c.setFull(p, s, true)
}

// setFull shuts or opens a shape for the whole pool, according to whether any node has room.
func (c *Core) setFull(p *pool, s *shape, full bool) {
	if s.full == full {
		return
	}
	if s.full = full; full {
		s.fullIndex, p.full = len(p.full), append(p.full, s)
	} else {
		p.full = cut(p.full, s.fullIndex, func(moved *shape) *int { return &moved.fullIndex })
	}
	switch {
	case s.slot == 0:
		for _, k := range s.lined {
			c.refresh(k.account)
		}
	case full:
		p.fullSlots.Set(placing.bit(s.slot))
	default:
		p.fullSlots.Clear(placing.bit(s.slot))
	}
}

// grains returns, for each kind, the amount that every container is a multiple of.
func (t *shapes) grains(width int) vec.Vec {
	if t.grain == nil {
		t.grain = make(vec.Vec, width)
		for _, s := range t.shapeList {
			for r, amount := range s.size {
				for amount != 0 {
					t.grain[r], amount = amount, t.grain[r]%amount
				}
			}
		}
	}
	return t.grain
}

// cut removes list[i] in constant time, by moving the last item there and correcting its index.
func cut[T any](list []*T, i int, index func(moved *T) *int) []*T {
	last := len(list) - 1
	list[i] = list[last]
	*index(list[i]) = i
	list[last] = nil
	return list[:last]
}
