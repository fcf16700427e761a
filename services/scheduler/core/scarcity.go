package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Which kinds are short in a pool.

// noteScarce records which kinds waiting work lacks, so that the line judges
// guarantees as plans do.
func (c *Core) noteScarce(p *pool) {
	p.contended = p.findContended()
	scarce := p.contended
	for r := range p.capacity {
		most := p.mostFree(r)
		for _, s := range p.full {
			if s.size[r] > most {
				scarce |= 1 << r
				break
			}
		}
	}
	if scarce != 0 && scarce != p.scarce {
		p.scarce = scarce
		c.requeueQueues(p.root)
	}
}

func (c *Core) requeueQueues(a *account) {
	if !a.isLeaf() {
		for _, child := range a.children {
			c.requeueQueues(child)
		}
	}
	c.requeue(a)
}

// shapesSampled bounds the shapes that findContended tries.
const shapesSampled = 32

func (p *pool) findContended() (contended vec.Kinds) {
	for _, s := range p.full[:min(len(p.full), shapesSampled)] {
		if s.members > 1 {
			continue
		}
		for r := range (s.kinds &^ contended).All() {
			rest := p.scratch(s.size)
			rest[r] = 0
			if s.kinds.Len() == 1 || p.searchNodes(s.selector, rest, func(n *node) bool { return n.limit.Covers(s.size) }) {
				contended |= 1 << r
			}
		}
	}
	return contended
}
