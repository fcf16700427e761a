// Package nodetype groups a pool's nodes by all that a request can tell apart:
// their capacity, and the labels that requests have named. Selectors match types,
// so no request costs a visit to every node.
//
// It knows nothing of the nodes themselves, or of what they hold. Exported fields
// are for reading. Nothing here is safe for concurrent use.
package nodetype

import (
	"hash/fnv"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Type is what some nodes have in common.
type Type struct {
	Capacity vec.Vec
	// Limit is Capacity, and then each device's.
	Limit   vec.Vec
	Devices []Span
	Labels  map[string]string
	// Nodes counts those that are not draining, and all counts every one.
	Nodes, all int
	// ID is small, and goes to another type once this one has no nodes.
	ID int
	// LabelHash tells types of one capacity apart. Unlike ID, it does not depend on which types there have been.
	LabelHash uint64
	// Mask is for an index of nodes, which a selector's Mask searches.
	Mask rank.Mask

	key     string
	inTable bag.Index
}

// maskBits bounds the masks. Further types share bits, which only costs speed.
const maskBits = 256

// Places returns how many containers an empty node of the type could hold, or zero if all are draining.
func (t *Type) Places(s *Selector, size vec.Vec) int {
	if t.Nodes == 0 || !s.Matches(t) {
		return 0
	}
	return t.Holds(t.Capacity, size)
}

// Table is a pool's types and selectors.
type Table struct {
	All []*Type
	// Any is the selector that allows any node.
	Any Selector
	// Version changes whenever a node joins or leaves a type. It is never zero.
	Version uint64
	// Added counts the times that a type has gained its first node, of which Newest was the last.
	Added  uint64
	Newest *Type

	devices vec.Kinds
	retype  func(label string)
	byKey   map[string]*Type
	byLabel map[label][]*Type
	freeIDs []int
	// For each name of a label: how many nodes have it, how many requests name it, and whether types have it.
	labelled, wanted map[string]int
	typed            map[string]bool

	selectors    map[string]*Selector
	lastSelector uint64
}

type label struct{ name, value string }

// NewTable returns an empty table. When types come to differ by a further
// label it calls retype, which has each node with that label leave and join again.
func NewTable(devices vec.Kinds, retype func(label string)) *Table {
	return &Table{
		Version: 1, devices: devices, retype: retype, byKey: map[string]*Type{}, byLabel: map[label][]*Type{},
		labelled: map[string]int{}, wanted: map[string]int{}, typed: map[string]bool{}, selectors: map[string]*Selector{},
	}
}

func indexInTable(t *Type) *bag.Index { return &t.inTable }

// Join counts a node, and returns its type.
func (tb *Table) Join(capacity vec.Vec, node *model.Node) *Type {
	key, labels := capacity.AppendTo(nil), map[string]string(nil)
	labelsFrom := len(key)
	for _, name := range slices.Sorted(maps.Keys(node.Labels)) {
		if tb.labelled[name]++; tb.wanted[name] > 0 {
			tb.typed[name] = true
		}
		if tb.typed[name] {
			if labels == nil {
				labels = map[string]string{}
			}
			labels[name], key = node.Labels[name], strconv.AppendQuote(strconv.AppendQuote(key, name), node.Labels[name])
		}
	}
	t := tb.byKey[string(key)]
	if t == nil {
		t = tb.newType(string(key), capacity, labels)
		hash := fnv.New64a()
		hash.Write(key[labelsFrom:])
		t.LabelHash = hash.Sum64()
	}
	if t.all++; !node.Draining {
		if t.Nodes++; t.Nodes == 1 {
			tb.Newest, tb.Added = t, tb.Added+1
		}
	}
	tb.Version++
	return t
}

func (tb *Table) newType(key string, capacity vec.Vec, labels map[string]string) *Type {
	t := &Type{Capacity: capacity, Limit: slices.Clone(capacity), Labels: labels, key: key, ID: len(tb.All)}
	if free := len(tb.freeIDs); free > 0 {
		t.ID, tb.freeIDs = tb.freeIDs[free-1], tb.freeIDs[:free-1]
	}
	for kind := range (tb.devices & capacity.Kinds()).All() {
		span := Span{Kind: kind, From: len(t.Limit)}
		for left := min(capacity[kind], model.MaxDevices*Device); left > 0; left -= Device {
			t.Limit = append(t.Limit, min(left, Device))
		}
		span.To = len(t.Limit)
		t.Devices = append(t.Devices, span)
	}
	for key := range eachLabel(labels) {
		t.Mask.Set(t.ID % maskBits)
		tb.byLabel[key] = append(tb.byLabel[key], t)
	}
	for _, s := range tb.selectors {
		s.consider(t)
	}
	tb.byKey[key] = t
	bag.Set(&tb.All, t, true, indexInTable)
	return t
}

// Leave undoes the Join of a node.
func (tb *Table) Leave(t *Type, node *model.Node) {
	for name := range node.Labels {
		if tb.labelled[name]--; tb.labelled[name] == 0 {
			delete(tb.labelled, name)
		}
	}
	if tb.Version++; !node.Draining {
		t.Nodes--
	}
	if t.all--; t.all > 0 {
		return
	}
	for key := range eachLabel(t.Labels) {
		if tb.byLabel[key] = slices.DeleteFunc(tb.byLabel[key], func(other *Type) bool { return other == t }); len(tb.byLabel[key]) == 0 {
			delete(tb.byLabel, key)
		}
	}
	delete(tb.byKey, t.key)
	bag.Set(&tb.All, t, false, indexInTable)
	tb.freeIDs = append(tb.freeIDs, t.ID)
}

// eachLabel yields the pairs by which selectors find a node.
func eachLabel(labels map[string]string) iter.Seq[label] {
	return func(yield func(label) bool) {
		for name, whole := range labels {
			for value := range model.LabelValues(name, whole) {
				if !yield(label{name, value}) {
					return
				}
			}
		}
	}
}

// HasLabel reports whether any node has a label.
func (tb *Table) HasLabel(name string) bool { return tb.labelled[name] > 0 }

// WantLabel counts a request that names a label (sign 1), or no longer does (-1). The first tells the nodes apart by it from then on.
func (tb *Table) WantLabel(name string, sign int) {
	if name == "" {
		return
	}
	if tb.wanted[name] += sign; tb.wanted[name] == 0 {
		delete(tb.wanted, name)
	}
	if sign > 0 && tb.HasLabel(name) {
		tb.TypeBy(name)
	}
}

// TypeBy tells the nodes apart by a label from now on.
func (tb *Table) TypeBy(name string) {
	if !tb.typed[name] {
		tb.typed[name] = true
		tb.retype(name)
	}
}

// TypedBy returns the labels that the nodes are told apart by.
func (tb *Table) TypedBy() []string { return slices.Sorted(maps.Keys(tb.typed)) }
