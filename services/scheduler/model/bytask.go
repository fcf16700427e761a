package model

import "encoding/json"

// ByTask holds a figure for each of a request's tasks, most of which have zero.
// A copy is never affected by a later Set, so a row can take one at no cost,
// however many tasks have failed. Equal contents have equal shapes.
type ByTask[V ~int | ~int64] struct{ root *taskNode[V] }

// A task's index is read four bits at a time, from the top.
const taskBits, topShift = 4, 28

type taskNode[V any] struct {
	below *[1 << taskBits]*taskNode[V]
	value V
}

// ByTaskOf returns the figures of a map.
func ByTaskOf[V ~int | ~int64](figures map[int]V) (b ByTask[V]) {
	for task, value := range figures {
		b.Set(task, value)
	}
	return b
}

// Of returns a task's figure.
func (b ByTask[V]) Of(task int) V {
	n := b.root
	for shift := topShift; n != nil; shift -= taskBits {
		if n.below == nil {
			return n.value
		}
		n = n.below[task>>shift%(1<<taskBits)]
	}
	return 0
}

// Set changes a task's figure.
func (b *ByTask[V]) Set(task int, value V) {
	if b.Of(task) != value {
		b.root = withTask(b.root, task, topShift, value)
	}
}

func withTask[V ~int | ~int64](n *taskNode[V], task, shift int, value V) *taskNode[V] {
	if shift < 0 {
		if value == 0 {
			return nil
		}
		return &taskNode[V]{value: value}
	}
	var below [1 << taskBits]*taskNode[V]
	if n != nil {
		below = *n.below
	}
	i := task >> shift % (1 << taskBits)
	if below[i] = withTask(below[i], task, shift-taskBits, value); below == [1 << taskBits]*taskNode[V]{} {
		return nil
	}
	return &taskNode[V]{below: &below}
}

func (n *taskNode[V]) each(prefix int, yield func(int, V) bool) bool {
	if n == nil {
		return true
	}
	if n.below == nil {
		return yield(prefix, n.value)
	}
	for i, child := range n.below {
		if !child.each(prefix<<taskBits|i, yield) {
			return false
		}
	}
	return true
}

// Map returns the figures that are not zero, or nil.
func (b ByTask[V]) Map() map[int]V {
	if b.root == nil {
		return nil
	}
	figures := map[int]V{}
	b.root.each(0, func(task int, value V) bool {
		figures[task] = value
		return true
	})
	return figures
}

// MarshalJSON writes the figures as an object.
func (b ByTask[V]) MarshalJSON() ([]byte, error) { return json.Marshal(b.Map()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (b *ByTask[V]) UnmarshalJSON(text []byte) error {
	var figures map[int]V
	err := json.Unmarshal(text, &figures)
	*b = ByTaskOf(figures)
	return err
}
