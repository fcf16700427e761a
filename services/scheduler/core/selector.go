package core

import (
	"fmt"
	"maps"
	"slices"
)

// rackLabel is the label that Request.PreferRacks refers to.
const rackLabel = "rack"

// selector is a node selector that requests share. Matching nodes carry its bit
// in the node index, so a search visits no others.
type selector struct {
	terms []term
	// bit 0 is on every node. Selectors past maxSelectorBits use it, and only lose speed.
	bit int
	// classes counts the matching nodes that are not draining.
	classes map[*class]int
	refs    int
}

type term struct {
	label  string
	values []string
}

type label struct{ name, value string }

const (
	maxSelectorBits = 1024
	// Unused selectors are kept up to this number, since making one visits its nodes.
	maxUnusedSelectors = 128
)

// selectors is a pool's table of selectors.
type selectors struct {
	selectorsByKey map[string]*selector
	anyNode        *selector
	unused         int
	freeBits       []int
	lastBit        int
	labelled       map[label]map[*node]struct{}
}

func (t *selectors) init() {
	t.anyNode = &selector{classes: map[*class]int{}, refs: 1}
	t.selectorsByKey = map[string]*selector{"": t.anyNode}
	t.labelled = map[label]map[*node]struct{}{}
}

func (s *selector) matches(n *node) bool {
	if s.bit != 0 {
		return n.selectors.Has(s.bit)
	}
	return s.matchesLabels(n)
}

func (s *selector) matchesLabels(n *node) bool {
	for _, t := range s.terms {
		if value, ok := n.row.Labels[t.label]; !ok || !slices.Contains(t.values, value) {
			return false
		}
	}
	return true
}

func (p *pool) retainSelector(allowed map[string][]string) *selector {
	if len(allowed) == 0 {
		p.anyNode.refs++
		return p.anyNode
	}
	var terms []term
	for _, name := range slices.Sorted(maps.Keys(allowed)) {
		terms = append(terms, term{name, slices.Compact(slices.Sorted(slices.Values(allowed[name])))})
	}
	key := fmt.Sprintf("%q", terms)
	s := p.selectorsByKey[key]
	if s == nil {
		s = &selector{terms: terms, bit: p.takeBit(), classes: map[*class]int{}}
		p.selectorsByKey[key] = s
		p.eachMatch(s, func(n *node) {
			s.count(n, 1)
			n.selectors.Set(s.bit)
			p.reindex(n)
		})
	} else if s.refs == 0 {
		p.unused--
	}
	s.refs++
	return s
}

func (t *selectors) takeBit() (bit int) {
	if free := len(t.freeBits); free > 0 {
		bit, t.freeBits = t.freeBits[free-1], t.freeBits[:free-1]
	} else if t.lastBit+1 < maxSelectorBits {
		t.lastBit++
		bit = t.lastBit
	}
	return bit
}

func (p *pool) releaseSelector(s *selector) {
	if s.refs--; s.refs > 0 {
		return
	}
	if p.unused++; p.unused <= maxUnusedSelectors {
		return
	}
	p.unused = 0
	for key, s := range p.selectorsByKey {
		if s.refs > 0 {
			continue
		}
		delete(p.selectorsByKey, key)
		if s.bit != 0 {
			p.freeBits = append(p.freeBits, s.bit)
			p.eachMatch(s, func(n *node) {
				n.selectors.Clear(s.bit)
				p.reindex(n)
			})
		}
	}
	slices.Sort(p.freeBits)
}

// eachMatch visits the selector's nodes in no order, so visit must not depend on one.
func (t *selectors) eachMatch(s *selector, visit func(*node)) {
	for _, value := range s.terms[0].values {
		for n := range t.labelled[label{s.terms[0].label, value}] {
			if s.matchesLabels(n) {
				visit(n)
			}
		}
	}
}

func (s *selector) count(n *node, delta int) {
	if n.row.Draining {
		return
	}
	if s.classes[n.class] += delta; s.classes[n.class] == 0 {
		delete(s.classes, n.class)
	}
}

// enrol adds a node to the selectors that it matches (delta 1), or removes it (-1).
func (t *selectors) enrol(n *node, delta int) {
	n.selectors = n.selectors[:0]
	for _, s := range t.selectorsByKey {
		if s.matchesLabels(n) {
			s.count(n, delta)
			n.selectors.Set(s.bit)
		}
	}
	for name, value := range n.row.Labels {
		key := label{name, value}
		if t.labelled[key] == nil {
			t.labelled[key] = map[*node]struct{}{}
		}
		if t.labelled[key][n] = struct{}{}; delta < 0 {
			if delete(t.labelled[key], n); len(t.labelled[key]) == 0 {
				delete(t.labelled, key)
			}
		}
	}
}
