// Package timers keeps values that are due at some time. Those that are due
// together come in the order in which they were set.
package timers

import (
	"container/heap"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Timer is a value's place in a Heap. Its owner embeds it.
type Timer struct {
	Value  any
	at     model.Time
	serial uint64
	place  int // from 1; 0 when not set
}

// At returns when the timer is due, and whether it is set.
func (t *Timer) At() (model.Time, bool) { return t.at, t.place != 0 }

// Heap is a set of timers. The zero Heap is empty.
type Heap struct {
	timers  byTime
	serials uint64
}

// Set makes t due at a time.
func (h *Heap) Set(t *Timer, at model.Time) {
	if t.place != 0 && t.at == at {
		return
	}
	h.serials++
	if t.at, t.serial = at, h.serials; t.place == 0 {
		heap.Push(&h.timers, t)
	} else {
		heap.Fix(&h.timers, t.place-1)
	}
}

// SetBy sets t unless it is due sooner.
func (h *Heap) SetBy(t *Timer, at model.Time) {
	if t.place == 0 || at < t.at {
		h.Set(t, at)
	}
}

// Cancel unsets t.
func (h *Heap) Cancel(t *Timer) {
	if t.place != 0 {
		heap.Remove(&h.timers, t.place-1)
	}
}

// Next returns when the first timer is due, if any is set.
func (h *Heap) Next() (model.Time, bool) {
	if len(h.timers) == 0 {
		return 0, false
	}
	return h.timers[0].at, true
}

// Pop unsets the first timer that is due by now and returns its value, or nil.
func (h *Heap) Pop(now model.Time) any {
	if at, ok := h.Next(); !ok || at > now {
		return nil
	}
	return heap.Pop(&h.timers).(*Timer).Value
}

type byTime []*Timer

func (h byTime) Len() int { return len(h) }

func (h byTime) Less(i, j int) bool {
	return h[i].at < h[j].at || (h[i].at == h[j].at && h[i].serial < h[j].serial)
}

func (h byTime) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i+1, j+1
}

func (h *byTime) Push(x any) {
	t := x.(*Timer)
	*h = append(*h, t)
	t.place = len(*h)
}

func (h *byTime) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.place = nil, (*h)[:last], 0
	return t
}
