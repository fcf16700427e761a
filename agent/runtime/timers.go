package runtime

import (
	"container/heap"
	"time"
)

// timers is a heap of the containers that something will happen to, by time and then id.
type timers []*Container

// set moves a container to its place, or takes it out if it is never due.
func (t *timers) set(c *Container, due time.Duration) {
	c.due = due
	switch queued := c.timer >= 0; {
	case queued && due == Never:
		heap.Remove(t, int(c.timer))
	case queued:
		heap.Fix(t, int(c.timer))
	case due != Never:
		heap.Push(t, c)
	}
}

func (t timers) Len() int { return len(t) }

func (t timers) Less(i, j int) bool {
	a, b := t[i], t[j]
	return a.due < b.due || a.due == b.due && a.ID < b.ID
}

func (t timers) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].timer, t[j].timer = int32(i), int32(j)
}

func (t *timers) Push(x any) {
	c := x.(*Container)
	c.timer = int32(len(*t))
	*t = append(*t, c)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	c := (*t)[last]
	(*t)[last] = nil
	*t = (*t)[:last]
	c.timer = -1
	return c
}
