package writer

import "iter"

// lane is a queue of tasks of one kind.
type lane struct {
	queue chan *task
	// head is the task that woke the writer, which is no longer in queue.
	head *task
}

func (l *lane) empty() bool { return l.head == nil && len(l.queue) == 0 }

// batch takes the queued tasks until their cost reaches budget. It drops those
// whose callers have given up, so a backlog clears quickly after an overload.
func (l *lane) batch(budget int) iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for budget > 0 && !l.empty() {
			t := l.head
			if l.head = nil; t == nil {
				t = <-l.queue
			}
			budget -= 1 + t.Cost
			if t.ctx != nil && t.ctx.Err() != nil {
				continue
			}
			if !yield(t) {
				return
			}
		}
	}
}
