package fake

import (
	"cmp"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
)

// Event is a container's start or, if Exit is set, its end with its Outcome.
type Event struct {
	At   time.Duration
	Exit bool
	*Container
}

// Host runs the containers of any number of nodes.
type Host struct {
	now        time.Duration
	nodes      map[string]*node
	containers map[uint64]*Container
	timers     timers
	running    int
	// events gathers what the next Advance returns, while the caller reads returned.
	events, returned []Event
}

// NewHost returns a host with no nodes, at time zero.
func NewHost() *Host {
	return &Host{nodes: map[string]*node{}, containers: map[uint64]*Container{}}
}

// AddNode adds an empty node, in place of any that has the name.
func (h *Host) AddNode(name string, capacity resource.List) {
	h.RemoveNode(name)
	h.nodes[name] = &node{name: name, free: slices.Clone(capacity)}
}

// RemoveNode drops a node as a power cut would: its containers and all that it
// had yet to report vanish without an event.
func (h *Host) RemoveNode(name string) {
	n := h.nodes[name]
	if n == nil {
		return
	}
	for _, c := range n.containers {
		if c.Outcome == 0 {
			h.running--
		}
		h.timers.set(c, never)
		delete(h.containers, c.ID)
	}
	h.events = slices.DeleteFunc(h.events, func(e Event) bool { return e.node == n })
	delete(h.nodes, name)
}

// Launch starts a container. One that does not fit, or names an unknown node,
// exits at once as Refused.
func (h *Host) Launch(nodeName string, id uint64, task int32, spec *Spec) {
	if h.containers[id] != nil {
		return
	}
	c := &Container{ID: id, Spec: spec, Task: task, Launched: h.now, timer: -1}
	h.containers[id] = c
	n, known := h.nodes[nodeName]
	if !known {
		n = &node{name: nodeName}
	}
	n.add(c)
	if !known || !n.take(spec.Resources) {
		c.Outcome = Refused
		h.events = append(h.events, Event{h.now, true, c})
		return
	}
	h.running++
	h.step(c)
}

// Warn tells a container to yield, and kills it once the grace has passed. A
// repeat of the same plan's warning keeps the first deadline.
func (h *Host) Warn(id uint64, warning Warning, grace time.Duration) {
	c := h.live(id)
	if c == nil || c.Warning != nil && c.Warning.Plan == warning.Plan {
		return
	}
	warning.Deadline = later(h.now, grace)
	c.Warning = &warning
	if c.Behavior.Yields {
		h.exit(c, Preempted)
		return
	}
	h.step(c)
}

// Reprieve withdraws a container's warning.
func (h *Host) Reprieve(id uint64) {
	if c := h.live(id); c != nil {
		c.Warning = nil
		h.step(c)
	}
}

// Stop kills a container now.
func (h *Host) Stop(id uint64) {
	if c := h.live(id); c != nil {
		h.exit(c, Killed)
	}
}

// Acknowledge forgets a container that has exited.
func (h *Host) Acknowledge(id uint64) {
	if c := h.containers[id]; c != nil && c.Outcome != 0 {
		c.node.remove(c)
		delete(h.containers, id)
	}
}

// Advance moves the time forward, never back, and returns all that has happened
// since the last call: first the direct effects of orders, in their order, then
// the rest by time and container id. The slice is valid until the next call.
func (h *Host) Advance(now time.Duration) []Event {
	for len(h.timers) > 0 && h.timers[0].due <= now {
		c := h.timers[0]
		h.now = c.due
		if at, outcome := c.end(); at <= h.now && (c.started || at < c.startsAt()) {
			h.exit(c, outcome)
		} else {
			h.step(c)
		}
	}
	h.now = max(h.now, now)
	clear(h.returned)
	h.events, h.returned = h.returned[:0], h.events
	return h.returned
}

// NextWake returns the earliest time at which Advance has something to return.
// That is the present if an order has had an effect. ok is false if nothing will
// happen without another order.
func (h *Host) NextWake() (at time.Duration, ok bool) {
	switch {
	case len(h.events) > 0:
		return h.now, true
	case len(h.timers) > 0:
		return h.timers[0].due, true
	}
	return 0, false
}

// Inventory returns, each by id, the containers that hold room on a node and
// those whose exit has not been acknowledged.
func (h *Host) Inventory(nodeName string) (running, exited []*Container) {
	n := h.nodes[nodeName]
	if n == nil {
		return nil, nil
	}
	byID := func(a, b *Container) int { return cmp.Compare(a.ID, b.ID) }
	for _, c := range slices.SortedFunc(slices.Values(n.containers), byID) {
		if c.Outcome == 0 {
			running = append(running, c)
		} else {
			exited = append(exited, c)
		}
	}
	return running, exited
}

// Running counts the containers that hold room, on all nodes.
func (h *Host) Running() int { return h.running }

// Unacknowledged counts the exits that are still kept, on all nodes.
func (h *Host) Unacknowledged() int { return len(h.containers) - h.running }

func (h *Host) live(id uint64) *Container {
	if c := h.containers[id]; c != nil && c.Outcome == 0 {
		return c
	}
	return nil
}

// step starts a container whose time has come, and sets its timer for whatever is next.
func (h *Host) step(c *Container) {
	if !c.started && c.startsAt() <= h.now {
		c.started = true
		h.events = append(h.events, Event{h.now, false, c})
	}
	due, _ := c.end()
	if !c.started {
		due = min(due, c.startsAt())
	}
	h.timers.set(c, due)
}

func (h *Host) exit(c *Container, outcome Outcome) {
	c.Outcome = outcome
	c.node.adjust(c.Resources, +1)
	h.timers.set(c, never)
	h.running--
	h.events = append(h.events, Event{h.now, true, c})
}
