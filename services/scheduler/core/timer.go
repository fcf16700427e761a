package core

import (
	"container/heap"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// timer runs fire during the first Schedule at or after a time. Its owner embeds it.
type timer struct {
	at    model.Time
	place int // in the heap, from 1; 0 when not set
	fire  func()
}

func (t *timer) isSet() bool { return t.place != 0 }

type timers []*timer

func (h timers) Len() int           { return len(h) }
func (h timers) Less(i, j int) bool { return h[i].at < h[j].at }

func (h timers) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i+1, j+1
}

func (h *timers) Push(x any) {
	t := x.(*timer)
	*h = append(*h, t)
	t.place = len(*h)
}

func (h *timers) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.place = nil, (*h)[:last], 0
	return t
}

func (h *timers) set(t *timer, at model.Time) {
	switch {
	case !t.isSet():
		t.at = at
		heap.Push(h, t)
	case t.at != at:
		t.at = at
		heap.Fix(h, t.place-1)
	}
}

// setBy sets t unless it is already set for an earlier time.
func (h *timers) setBy(t *timer, at model.Time) {
	if !t.isSet() || at < t.at {
		h.set(t, at)
	}
}

func (h *timers) cancel(t *timer) {
	if t.isSet() {
		heap.Remove(h, t.place-1)
	}
}

func (c *Core) fireTimers() {
	for len(c.timers) > 0 && c.timers[0].at <= c.now {
		heap.Pop(&c.timers).(*timer).fire()
	}
}
