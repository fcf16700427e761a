package writer

import "iter"

// reports queues the agents' commands, in order.
type reports struct {
	queue chan *task
	// head is the task that woke the writer, which is no longer in queue.
	head *task
}

func (r *reports) empty() bool { return r.head == nil && len(r.queue) == 0 }

// batch takes the queued tasks until their cost reaches budget.
func (r *reports) batch(budget int) iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for budget > 0 && !r.empty() {
			t := r.head
			if r.head = nil; t == nil {
				t = <-r.queue
			}
			budget -= 1 + t.Cost
			if !yield(t) {
				return
			}
		}
	}
}
