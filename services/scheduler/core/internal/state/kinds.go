package state

import (
	"encoding/binary"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Kinds numbers the resources that nodes have, so that the policy works on
// vectors and knows none by name. Requests add no kinds: one that names an
// unknown resource matches no node until such a node arrives.
type Kinds struct {
	Names []string // sorted
	// Devices are the kinds that are counted in devices.
	Devices vec.Kinds
}

func (k *Kinds) width() int { return len(k.Names) }

func (k *Kinds) named(names []string) (set vec.Kinds) {
	for r, name := range k.Names {
		if slices.Contains(names, name) {
			set |= 1 << r
		}
	}
	return set
}

// Vector converts a list, and reports whether all its resources are known.
func (k *Kinds) Vector(list resource.List) (v vec.Vec, known bool) {
	v, known = make(vec.Vec, k.width()), true
	for _, amount := range list {
		if r, found := slices.BinarySearch(k.Names, amount.Name); found {
			v[r] = amount.Value
		} else {
			known = false
		}
	}
	return v, known
}

// List converts a vector, leaving out kinds of which it has nothing.
func (k *Kinds) List(v vec.Vec) resource.List {
	v = v[:k.width()]
	list := make(resource.List, 0, v.Kinds().Len())
	for r, value := range v {
		if value > 0 {
			list = append(list, resource.Amount{Name: k.Names[r], Value: value})
		}
	}
	return list
}

// WithNames returns the sorted names together with the list's, and leaves the original as it is.
func WithNames(names []string, list resource.List) []string {
	for _, amount := range list {
		if i, found := slices.BinarySearch(names, amount.Name); !found {
			names = slices.Insert(slices.Clip(names), i, amount.Name)
		}
	}
	return names
}

// NamesInUse returns the names together with those of all nodes and containers.
func NamesInUse(rows store.Reader, names []string) []string {
	for row := range rows.Nodes("") {
		names = WithNames(names, row.Resources)
	}
	for row := range rows.Containers(0) {
		names = WithNames(names, row.Resources)
	}
	return names
}

func appendVec(key []byte, v vec.Vec) []byte {
	for _, amount := range v {
		key = binary.AppendVarint(key, amount)
	}
	return key
}
