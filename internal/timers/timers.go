// Package timers keeps values that are due at some time. It has no clock.
package timers

import "slices"

// Timer is a value's place in a Heap. Its owner embeds it.
type Timer[Value any] struct {
	Value Value
	index int // from 1; 0 when not set
}

// Heap is a set of timers. The zero Heap is empty.
type Heap[Time ~int64, Value any] struct {
	entries []entry[Time, Value]
	sets    uint64
}

// entry has all that is compared, so that sifting reads no timer.
type entry[Time ~int64, Value any] struct {
	at    Time
	tie   uint64
	timer *Timer[Value]
}

func (e *entry[Time, Value]) before(other *entry[Time, Value]) bool {
	return e.at < other.at || (e.at == other.at && e.tie < other.tie)
}

// At returns when t is due, and whether it is set.
func (h *Heap[Time, Value]) At(t *Timer[Value]) (Time, bool) {
	if t.index == 0 {
		return 0, false
	}
	return h.entries[t.index-1].at, true
}

// Set makes t due at a time, after those that were set for that time before.
func (h *Heap[Time, Value]) Set(t *Timer[Value], at Time) {
	h.sets++
	h.SetTied(t, at, h.sets)
}

// SetTied is Set for a heap in which, of those that are due together, the lowest tie comes first.
func (h *Heap[Time, Value]) SetTied(t *Timer[Value], at Time, tie uint64) {
	if t.index == 0 {
		h.entries = append(h.entries, entry[Time, Value]{})
		t.index = len(h.entries)
	} else if h.entries[t.index-1].at == at {
		return
	}
	h.sift(t.index-1, entry[Time, Value]{at, tie, t})
}

// SetBy sets t unless it is due sooner.
func (h *Heap[Time, Value]) SetBy(t *Timer[Value], at Time) {
	if due, set := h.At(t); !set || at < due {
		h.Set(t, at)
	}
}

// Cancel unsets t.
func (h *Heap[Time, Value]) Cancel(t *Timer[Value]) {
	if t.index == 0 {
		return
	}
	gap, end := t.index-1, len(h.entries)-1
	last := h.entries[end]
	h.entries[end].timer, h.entries, t.index = nil, h.entries[:end], 0
	if gap < end {
		h.sift(gap, last)
	}
}

// Clear forgets all timers, which must not be used again.
func (h *Heap[Time, Value]) Clear() { h.entries = slices.Delete(h.entries, 0, len(h.entries)) }

// Next returns when the first timer is due, if any is set.
func (h *Heap[Time, Value]) Next() (Time, bool) {
	if len(h.entries) == 0 {
		return 0, false
	}
	return h.entries[0].at, true
}

// Pop unsets the first timer that is due by now and returns its value, or the zero Value.
func (h *Heap[Time, Value]) Pop(now Time) (value Value) {
	if at, ok := h.Next(); ok && at <= now {
		value = h.entries[0].timer.Value
		h.Cancel(h.entries[0].timer)
	}
	return value
}

// fanOut keeps the heap shallow, since each level that an entry moves touches its timer.
const fanOut = 4

// sift moves a gap up or down to where e belongs, and puts e there.
func (h *Heap[Time, Value]) sift(gap int, e entry[Time, Value]) {
	for gap > 0 && e.before(&h.entries[(gap-1)/fanOut]) {
		gap = h.fill(gap, (gap-1)/fanOut)
	}
	for first := gap*fanOut + 1; first < len(h.entries); first = gap*fanOut + 1 {
		least := first
		for child := first + 1; child < min(first+fanOut, len(h.entries)); child++ {
			if h.entries[child].before(&h.entries[least]) {
				least = child
			}
		}
		if !h.entries[least].before(&e) {
			break
		}
		gap = h.fill(gap, least)
	}
	h.entries[gap], e.timer.index = e, gap+1
}

func (h *Heap[Time, Value]) fill(gap, from int) (newGap int) {
	h.entries[gap], h.entries[from].timer.index = h.entries[from], gap+1
	return from
}
