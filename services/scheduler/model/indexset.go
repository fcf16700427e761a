package model

import (
	"slices"
	"sort"
)

// Range is the task indexes from From up to, but not including, To.
type Range struct{ From, To int }

// IndexSet is a set of task indexes, as sorted ranges that do not touch. Add
// and Remove work in place, so a set taken from a row is cloned first.
type IndexSet []Range

// Len returns the number of indexes in the set.
func (s IndexSet) Len() int {
	n := 0
	for _, r := range s {
		n += r.To - r.From
	}
	return n
}

// Has reports whether index is in the set.
func (s IndexSet) Has(index int) bool {
	i := s.firstEndingAfter(index)
	return i < len(s) && s[i].From <= index
}

// LowestMissing returns the lowest index that is not in the set.
func (s IndexSet) LowestMissing() int {
	if len(s) == 0 || s[0].From > 0 {
		return 0
	}
	return s[0].To
}

// Add inserts index and reports whether it was missing.
func (s *IndexSet) Add(index int) bool {
	set := *s
	i := set.firstEndingAfter(index)
	if i < len(set) && set[i].From <= index {
		return false
	}
	joinsLeft := i > 0 && set[i-1].To == index
	joinsRight := i < len(set) && set[i].From == index+1
	switch {
	case joinsLeft && joinsRight:
		set[i-1].To = set[i].To
		*s = slices.Delete(set, i, i+1)
	case joinsLeft:
		set[i-1].To++
	case joinsRight:
		set[i].From--
	default:
		*s = slices.Insert(set, i, Range{index, index + 1})
	}
	return true
}

// Remove deletes index and reports whether it was present.
func (s *IndexSet) Remove(index int) bool {
	set := *s
	i := set.firstEndingAfter(index)
	if i == len(set) || set[i].From > index {
		return false
	}
	switch r := set[i]; {
	case r.To-r.From == 1:
		*s = slices.Delete(set, i, i+1)
	case r.From == index:
		set[i].From++
	case r.To == index+1:
		set[i].To--
	default:
		set[i].To = index
		*s = slices.Insert(set, i+1, Range{index + 1, r.To})
	}
	return true
}

func (s IndexSet) firstEndingAfter(index int) int {
	return sort.Search(len(s), func(i int) bool { return s[i].To > index })
}
