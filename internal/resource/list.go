// Package resource names and measures what nodes offer and containers use.
//
// Amounts are integers, so sums are exact. Most resources are counted in
// thousandths; those that are sizes in bytes are counted in bytes, because the
// thousandths of a large cluster's memory would not fit in 64 bits. That choice
// of unit is the only place where Heddle knows a resource by name.
package resource

import (
	"maps"
	"slices"
	"strings"
)

// Amount is a quantity of one resource, in that resource's unit (see PerWhole).
type Amount struct {
	Name  string
	Value int64
}

// List holds amounts sorted by name. A missing name is zero. Lists are shared
// freely and never modified.
type List []Amount

// Of builds a list from values in each resource's unit, leaving out zeros.
func Of(values map[string]int64) List {
	var list List
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != 0 {
			list = append(list, Amount{name, values[name]})
		}
	}
	return list
}

// Values is the inverse of Of. The map is the caller's.
func (l List) Values() map[string]int64 {
	values := make(map[string]int64, len(l))
	for _, a := range l {
		values[a.Name] = a.Value
	}
	return values
}

// Get returns the amount of the named resource.
func (l List) Get(name string) int64 {
	for _, a := range l {
		if a.Name == name {
			return a.Value
		}
	}
	return 0
}

// Strings returns each amount as a quantity that ParseMap reads back exactly.
func (l List) Strings() map[string]string {
	texts := make(map[string]string, len(l))
	for _, a := range l {
		texts[a.Name] = Format(a.Name, a.Value)
	}
	return texts
}

// String returns the list as ParseList reads it: "cpu=2,memory=4Gi".
func (l List) String() string { return l.join(Format) }

// Brief returns the list for a sentence, with long sizes rounded.
func (l List) Brief() string { return l.join(Brief) }

func (l List) join(format func(name string, value int64) string) string {
	parts := make([]string, len(l))
	for i, a := range l {
		parts[i] = a.Name + "=" + format(a.Name, a.Value)
	}
	return strings.Join(parts, ",")
}
