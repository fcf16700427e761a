package runtime

import (
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
)

type node struct {
	name  string
	free  resource.List
	inbox *inbox
	// containers has those that run, and those whose exit is not yet acknowledged.
	containers []*Container
}

// room returns the node's free amount of a resource, or nil if it has no such resource.
func (n *node) room(name string) *int64 {
	for i := range n.free {
		if n.free[i].Name == name {
			return &n.free[i].Value
		}
	}
	return nil
}

// take claims all of the resources, or none if they do not fit.
func (n *node) take(resources resource.List) bool {
	if slices.ContainsFunc(resources, func(a resource.Amount) bool { return a.Value > n.free.Get(a.Name) }) {
		return false
	}
	n.adjust(resources, -1)
	return true
}

func (n *node) adjust(resources resource.List, sign int64) {
	for _, a := range resources {
		if room := n.room(a.Name); room != nil {
			*room += sign * a.Value
		}
	}
}

func (n *node) add(c *Container) {
	c.node, c.slot = n, int32(len(n.containers))
	n.containers = append(n.containers, c)
}

func (n *node) remove(c *Container) {
	last := len(n.containers) - 1
	n.containers[c.slot] = n.containers[last]
	n.containers[c.slot].slot = c.slot
	n.containers[last] = nil
	n.containers = n.containers[:last]
}
