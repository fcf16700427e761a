// Package rank keeps entries in order and finds the first that qualifies
// without visiting those that cannot.
//
// An entry carries a mask and, optionally, a vector of room. Each subtree knows
// the union of its masks and the most room of each kind, so a search skips
// subtrees whole. The tree is a treap whose priorities are a hash of the order
// of arrival: it is deterministic, and entries move without allocation.
package rank

import (
	"iter"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Key orders entries by each of Ranks in turn, lowest first, and then by Serial.
type Key struct {
	Ranks  [4]float64
	Serial uint64
}

// Less reports whether k goes before other.
func (k *Key) Less(other *Key) bool {
	for i := range k.Ranks {
		if k.Ranks[i] != other.Ranks[i] {
			return k.Ranks[i] < other.Ranks[i]
		}
	}
	return k.Serial < other.Serial
}

// Entry is a value's place in at most one tree. Its owner embeds it.
type Entry[T any] struct {
	// Searches wait mostly for memory, so what is read together lies together.
	left, right, parent *Entry[T]
	key                 Key
	union               Mask
	most                vec.Vec
	priority            uint64
	tree                *Tree[T]
	// words is where union and mask start out.
	words [2][2]uint64
	mask  Mask
	room  vec.Vec
	Value T
}

// Key returns the key that the entry was last put with.
func (e *Entry[T]) Key() *Key { return &e.key }

// Mask returns the mask that the entry was last put with.
func (e *Entry[T]) Mask() Mask { return e.mask }

// In returns the tree that the entry is in, or nil.
func (e *Entry[T]) In() *Tree[T] { return e.tree }

// Tree is an ordered set of entries. The zero Tree is empty.
type Tree[T any] struct {
	root, first *Entry[T]
	arrivals    uint64
}

// Empty reports whether the tree has no entries.
func (t *Tree[T]) Empty() bool { return t.root == nil }

// Union returns the union of all masks. The caller must not change it.
func (t *Tree[T]) Union() Mask {
	if t.root == nil {
		return nil
	}
	return t.root.union
}

// Most returns the most room of each kind that any entry has, or nil.
func (t *Tree[T]) Most() vec.Vec {
	if t.root == nil {
		return nil
	}
	return t.root.most
}

// Put inserts e, or moves it, with copies of mask and room.
func (t *Tree[T]) Put(e *Entry[T], key Key, mask Mask, room vec.Vec) {
	if e.tree != t || (key != e.key && !e.staysBetweenNeighbours(&key)) {
		e.Remove()
	}
	if e.key = key; e.mask == nil {
		e.union, e.mask = e.words[0][:0], e.words[1][:0]
	}
	changed := e.mask.Assign(mask)
	if len(room) != len(e.room) {
		vec.Carve(len(room), &e.room, &e.most)
	}
	if !slices.Equal(e.room, room) {
		copy(e.room, room)
		changed = true
	}
	if e.tree == nil {
		t.insert(e)
	} else if changed {
		e.summarizeUpwards()
	}
}

// Remask gives e a copy of another mask, and reports whether that changed the union of its tree.
func (e *Entry[T]) Remask(mask Mask) bool { return e.mask.Assign(mask) && e.summarizeUpwards() }

// Rekey gives e a new key, and leaves it where it is. Its tree may not be used until Resort.
func (e *Entry[T]) Rekey(key Key) { e.key = key }

// Resort follows Rekey. Where keys drift together, that moves far fewer entries than a Put of each would.
func (t *Tree[T]) Resort() {
	var last, moved *Entry[T]
	for e := t.first; e != nil; {
		next := e.Next()
		if (last != nil && e.key.Less(&last.key)) || (next != nil && next.key.Less(&e.key)) {
			e.Remove()
			e.right, moved = moved, e
		} else {
			last = e
		}
		e = next
	}
	for moved != nil {
		e := moved
		moved, e.right = e.right, nil
		t.insert(e)
	}
}

// Remove takes e out of its tree, if it is in one.
func (e *Entry[T]) Remove() {
	t := e.tree
	if t == nil {
		return
	}
	if t.first == e {
		t.first = e.Next()
	}
	above := e.parent
	for e.left != nil && e.right != nil {
		child := e.left
		if e.right.priority > child.priority {
			child = e.right
		}
		t.rotateUp(child)
	}
	child := e.left
	if child == nil {
		child = e.right
	}
	t.replace(e, child)
	for passed := e.parent; passed != above; passed = passed.parent {
		passed.summarize()
	}
	above.summarizeUpwards()
	e.left, e.right, e.parent, e.tree = nil, nil, nil, nil
}

// First returns the first entry, or nil.
func (t *Tree[T]) First() *Entry[T] { return t.first }

// All lists the values in order. The tree must not change meanwhile.
func (t *Tree[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for e := t.First(); e != nil; e = e.Next() {
			if !yield(e.Value) {
				return
			}
		}
	}
}

// FirstMeeting returns the first entry whose mask meets mask, or nil.
func (t *Tree[T]) FirstMeeting(mask Mask) *Entry[T] {
	for e := t.root; e != nil; {
		switch {
		case e.left != nil && e.left.union.Meets(mask):
			e = e.left
		case e.mask.Meets(mask):
			return e
		default:
			e = e.right
		}
	}
	return nil
}

// Query chooses the entries that have room for Size and, unless Mask is nil, a mask that meets it.
type Query struct {
	Mask Mask
	Size vec.Vec
	// Skip passes over the entries that have its ranks. A visit may set it.
	Skip *Key
}

// Search visits, in order, the entries that q chooses, until visit returns true. It reports whether one did.
func (t *Tree[T]) Search(q *Query, visit func(T) bool) bool { return t.root.search(q, visit) }

func (e *Entry[T]) search(q *Query, visit func(T) bool) bool {
	skipped := func(e *Entry[T]) bool { return q.Skip != nil && q.Skip.Ranks == e.key.Ranks }
	for ; e != nil && e.most.Covers(q.Size) && (q.Mask == nil || e.union.Meets(q.Mask)); e = e.right {
		if !skipped(e) && e.left != nil && e.left.search(q, visit) {
			return true
		}
		if !skipped(e) && e.room.Covers(q.Size) && (q.Mask == nil || e.mask.Meets(q.Mask)) && visit(e.Value) {
			return true
		}
	}
	return false
}

func (t *Tree[T]) insert(e *Entry[T]) {
	if e.priority == 0 {
		t.arrivals++
		e.priority = scramble(t.arrivals ^ e.key.Serial<<20)
	}
	e.tree = t
	link := &t.root
	for *link != nil {
		e.parent = *link
		if e.key.Less(&e.parent.key) {
			link = &e.parent.left
		} else {
			link = &e.parent.right
		}
	}
	if t.first == nil || link == &t.first.left {
		t.first = e
	}
	*link = e
	for e.parent != nil && e.priority > e.parent.priority {
		passed := e.parent
		t.rotateUp(e)
		passed.summarize()
	}
	e.summarize()
	e.parent.summarizeUpwards()
}

// rotateUp makes e the parent of its parent, and leaves their summaries stale.
func (t *Tree[T]) rotateUp(e *Entry[T]) {
	parent := e.parent
	t.replace(parent, e)
	var moved *Entry[T]
	if parent.left == e {
		moved, parent.left, e.right = e.right, e.right, parent
	} else {
		moved, parent.right, e.left = e.left, e.left, parent
	}
	parent.parent = e
	if moved != nil {
		moved.parent = parent
	}
}

// replace hangs with where old hangs.
func (t *Tree[T]) replace(old, with *Entry[T]) {
	switch parent := old.parent; {
	case parent == nil:
		t.root = with
	case parent.left == old:
		parent.left = with
	default:
		parent.right = with
	}
	if with != nil {
		with.parent = old.parent
	}
}

// summarizeUpwards reports whether the change reached the root.
func (e *Entry[T]) summarizeUpwards() bool {
	for e != nil && e.summarize() {
		e = e.parent
	}
	return e == nil
}

// summarize recomputes e's union and most, and reports whether either changed.
func (e *Entry[T]) summarize() bool {
	// A missing child stands in as e itself, which changes neither result.
	leftMask, rightMask, leftMost, rightMost := e.mask, e.mask, e.room, e.room
	if e.left != nil {
		leftMask, leftMost = e.left.union, e.left.most
	}
	if e.right != nil {
		rightMask, rightMost = e.right.union, e.right.most
	}
	var changed uint64
	e.union.grow(max(len(e.mask), len(leftMask), len(rightMask)))
	for i, old := range e.union {
		word := e.mask.word(i) | leftMask.word(i) | rightMask.word(i)
		changed |= word ^ old
		e.union[i] = word
	}
	for r, old := range e.most {
		most := max(e.room[r], leftMost[r], rightMost[r])
		changed |= uint64(most ^ old)
		e.most[r] = most
	}
	return changed != 0
}

func (e *Entry[T]) staysBetweenNeighbours(key *Key) bool {
	if e.key.Less(key) {
		next := e.Next()
		return next == nil || key.Less(&next.key)
	}
	previous := e.previous()
	return previous == nil || previous.key.Less(key)
}

func (e *Entry[T]) leftmost() *Entry[T] {
	for e.left != nil {
		e = e.left
	}
	return e
}

// Next returns the following entry, or nil.
func (e *Entry[T]) Next() *Entry[T] {
	if e.right != nil {
		return e.right.leftmost()
	}
	for e.parent != nil && e.parent.right == e {
		e = e.parent
	}
	return e.parent
}

func (e *Entry[T]) previous() *Entry[T] {
	if e.left != nil {
		last := e.left
		for last.right != nil {
			last = last.right
		}
		return last
	}
	for e.parent != nil && e.parent.left == e {
		e = e.parent
	}
	return e.parent
}

// scramble spreads consecutive numbers over all 64 bits, and never returns zero.
func scramble(n uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 divided by the golden ratio
	n *= odd
	n = (n ^ n>>32) * odd
	return (n^n>>29)*odd | 1
}
