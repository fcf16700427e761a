// Package bag keeps items in a slice, in no fixed order, so that adding and
// removing take constant time. Each item has an Index for each bag that it may be in.
package bag

import "slices"

// Index is an item's position in one bag. The zero Index is outside.
type Index int32

// In reports whether the item is in the bag.
func (p Index) In() bool { return p != 0 }

// Set puts an item in the bag or takes it out. It is safe to repeat.
func Set[T any](bag *[]*T, item *T, in bool, indexOf func(*T) *Index) {
	switch index, items := indexOf(item), *bag; {
	case in && !index.In():
		*bag = append(*bag, item)
		*index = Index(len(*bag))
	case !in && index.In():
		last := len(items) - 1
		items[*index-1], *indexOf(items[last]) = items[last], *index
		items[last], *bag, *index = nil, items[:last], 0
	}
}

// Sort puts the items in order, which lasts until one is taken out.
func Sort[T any](bag []*T, compare func(a, b *T) int, indexOf func(*T) *Index) {
	slices.SortFunc(bag, compare)
	for i, item := range bag {
		*indexOf(item) = Index(i + 1)
	}
}

// Has reports whether the item is where its index says.
func Has[T any](bag []*T, item *T, index Index) bool {
	return index.In() && int(index) <= len(bag) && bag[index-1] == item
}
