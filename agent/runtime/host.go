package runtime

import (
	"cmp"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/serial"
	"github.com/heddle-sched/heddle/internal/timers"
)

// Event is a container's start or, if Exit is set, its end with its Result.
type Event struct {
	At   time.Duration
	Exit bool
	*Container
}

// Host runs the containers of any number of nodes.
type Host struct {
	runtime    Runtime
	inbox      inbox
	now        time.Duration
	nodes      map[string]*node
	containers serial.Map[uint64, Container]
	timers     timers.Heap[time.Duration, *Container]
	running    int
	// events gathers what the next Advance returns, while the caller reads returned.
	events, returned []Event
}

// NewHost returns a host with no nodes, at time zero.
func NewHost(runtime Runtime) *Host {
	return &Host{runtime: runtime, inbox: inbox{ready: make(chan struct{}, 1)}, nodes: map[string]*node{}}
}

// AddNode adds an empty node, in place of any that has the name.
func (h *Host) AddNode(name string, capacity resource.List) {
	h.RemoveNode(name)
	h.nodes[name] = &node{name: name, free: slices.Clone(capacity), inbox: &h.inbox}
}

// RemoveNode drops a node as a power cut would: its containers and all that it
// had yet to report vanish without an event.
func (h *Host) RemoveNode(name string) {
	n := h.nodes[name]
	if n == nil {
		return
	}
	for _, c := range n.containers {
		if !c.Ended() {
			h.runtime.Kill(c)
			h.running--
		}
		h.timers.Cancel(&c.timer)
		h.containers.Remove(c.ID)
	}
	h.events = slices.DeleteFunc(h.events, func(e Event) bool { return e.node == n })
	delete(h.nodes, name)
}

// Launch starts a container. One that does not fit, or names an unknown node,
// exits at once as Refused.
func (h *Host) Launch(nodeName string, launch Launch) {
	if h.containers.Get(launch.ID) != nil {
		return
	}
	c := &Container{Launch: launch, Launched: h.now, startsAt: h.now, endsAt: Never}
	c.timer.Value = c
	h.containers.Add(c.ID, c)
	n, known := h.nodes[nodeName]
	if !known {
		n = &node{name: nodeName}
	}
	n.add(c)
	if !known || !n.take(c.Resources) {
		c.Result.Outcome = Refused
		h.events = append(h.events, Event{h.now, true, c})
		return
	}
	h.running++
	h.runtime.Start(c)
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
	c.irrevocable = !h.runtime.Warn(c) || c.irrevocable
	h.step(c)
	h.collect()
}

// Reprieve withdraws a container's warning, unless it has begun to stop.
func (h *Host) Reprieve(id uint64) {
	if c := h.live(id); c != nil && !c.irrevocable {
		c.Warning = nil
		h.step(c)
	}
}

// Stop kills a container now.
func (h *Host) Stop(id uint64) {
	if c := h.live(id); c != nil {
		h.kill(c, Killed)
	}
}

// Acknowledge forgets a container that has exited.
func (h *Host) Acknowledge(id uint64) {
	if c := h.containers.Get(id); c != nil && c.Ended() {
		c.node.remove(c)
		h.containers.Remove(id)
	}
}

// Advance moves the time forward, never back, and returns all that has happened
// since the last call: first the direct effects of orders, in their order, then
// the rest by time and container id. The slice is valid until the next call.
func (h *Host) Advance(now time.Duration) []Event {
	h.Pass(now)
	clear(h.returned)
	h.events, h.returned = h.returned[:0], h.events
	return h.returned
}

// Pass moves the time forward, and keeps the events for the next Advance.
func (h *Host) Pass(now time.Duration) {
	seen := len(h.events)
	h.collect()
	for _, e := range h.events[seen:] { // these came since the last call, and their news is why there is this one
		e.Exited = max(h.now, now)
	}
	for due, set := h.timers.Next(); set && due <= now; due, set = h.timers.Next() {
		c := h.timers.Pop(now)
		h.now = due
		// Work that is done just as its grace or its time limit ends counts as done.
		switch _, why := c.deadline(); {
		case !c.started && c.startsAt <= h.now:
			h.step(c)
		case c.endsAt <= h.now:
			h.exit(c, Exit{Outcome: c.endsAs})
		default:
			h.kill(c, why)
		}
	}
	h.now = max(h.now, now)
}

// NextWake returns the earliest time at which Advance has something to return.
// That is the present if an order has had an effect. ok is false if nothing will
// happen without another order or News.
func (h *Host) NextWake() (at time.Duration, ok bool) {
	if len(h.events) > 0 {
		return h.now, true
	}
	return h.timers.Next()
}

// News receives when the runtime may have reported an exit, which Advance will return.
func (h *Host) News() <-chan struct{} { return h.inbox.ready }

// Inventory returns, each by id, the containers that hold room on a node and
// those whose exit has not been acknowledged.
func (h *Host) Inventory(nodeName string) (running, exited []*Container) {
	n := h.nodes[nodeName]
	if n == nil {
		return nil, nil
	}
	byID := func(a, b *Container) int { return cmp.Compare(a.ID, b.ID) }
	for _, c := range slices.SortedFunc(slices.Values(n.containers), byID) {
		if !c.Ended() {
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
func (h *Host) Unacknowledged() int { return h.containers.Len() - h.running }

// live returns a container that has neither ended nor been killed.
func (h *Host) live(id uint64) *Container {
	if c := h.containers.Get(id); c != nil && !c.Ended() && c.killedAs == 0 {
		return c
	}
	return nil
}

// step starts a container whose time has come, and sets its timer for whatever is next.
func (h *Host) step(c *Container) {
	if !c.started && c.startsAt <= h.now {
		c.started = true
		h.events = append(h.events, Event{h.now, false, c})
	}
	due, _ := c.deadline()
	due = min(due, c.endsAt)
	if !c.started {
		due = min(due, c.startsAt)
	}
	if due == Never {
		h.timers.Cancel(&c.timer)
	} else {
		h.timers.SetTied(&c.timer, due, c.ID)
	}
}

func (h *Host) kill(c *Container, why Outcome) {
	c.killedAs = why
	h.timers.Cancel(&c.timer)
	h.runtime.Kill(c)
	h.collect()
}

// collect applies the exits that the runtime has reported.
func (h *Host) collect() {
	for _, e := range h.inbox.take() {
		if c := e.container; h.containers.Get(c.ID) == c && !c.Ended() {
			h.exit(c, e.exit)
		}
	}
}

func (h *Host) exit(c *Container, exit Exit) {
	c.Result, c.Exited = exit, h.now
	if exit.Outcome != Finished {
		c.Result.Outcome = cmp.Or(c.killedAs, exit.Outcome, Failed)
	}
	if c.Result.Outcome == TimedOut && c.Program != nil {
		c.Result.Message = "passed its time limit of " + c.TimeLimit.String()
	}
	c.node.adjust(c.Resources, +1)
	h.timers.Cancel(&c.timer)
	h.running--
	h.events = append(h.events, Event{h.now, true, c})
}
