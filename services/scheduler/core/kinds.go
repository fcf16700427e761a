package core

import (
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// kinds numbers the resources that nodes have, so that the policy works on
// vectors and knows none by name. Requests add no kinds: one that names an
// unknown resource matches no node until such a node arrives.
type kinds struct {
	names []string // sorted
	// counted are the kinds that shares and limits apply to.
	counted vec.Kinds
}

func (k *kinds) width() int { return len(k.names) }

func (k *kinds) count(only []string) {
	k.counted = 0
	for r, name := range k.names {
		if len(only) == 0 || slices.Contains(only, name) {
			k.counted |= 1 << r
		}
	}
}

// vector converts a list, and reports whether all its resources are known.
func (k *kinds) vector(list resource.List) (v vec.Vec, known bool) {
	v, known = make(vec.Vec, k.width()), true
	for _, amount := range list {
		if r, found := slices.BinarySearch(k.names, amount.Name); found {
			v[r] = amount.Value
		} else {
			known = false
		}
	}
	return v, known
}

// list converts a vector, leaving out kinds of which it has nothing.
func (k *kinds) list(v vec.Vec) resource.List {
	list := make(resource.List, 0, v.Kinds().Len())
	for r, value := range v {
		if value > 0 {
			list = append(list, resource.Amount{Name: k.names[r], Value: value})
		}
	}
	return list
}

// withName returns the sorted names with one more, and leaves the original as it is.
func withName(names []string, name string) []string {
	i, found := slices.BinarySearch(names, name)
	if found {
		return names
	}
	return slices.Insert(slices.Clip(names), i, name)
}

func withNames(names []string, list resource.List) []string {
	for _, amount := range list {
		names = withName(names, amount.Name)
	}
	return names
}

// namesInUse returns the names together with those of all nodes and containers.
func namesInUse(rows store.Reader, names []string) []string {
	for row := range rows.Nodes("") {
		names = withNames(names, row.Resources)
	}
	for row := range rows.Containers(0) {
		names = withNames(names, row.Resources)
	}
	return names
}

func (k *kinds) namesOf(set vec.Kinds) (names []string) {
	for r := range set.All() {
		names = append(names, k.names[r])
	}
	return names
}
