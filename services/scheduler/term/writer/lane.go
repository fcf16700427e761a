package writer

import (
	"container/heap"
	"iter"
	"sync"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
)

const (
	// batchTime ends a batch of calls that take longer than their costs say.
	batchTime = 10 * time.Millisecond
	// timePerCost is the least that a unit of cost is charged. It stands for the work that a call leaves to the journal.
	timePerCost = time.Microsecond
)

// lane queues the calls of one kind, and shares the writer's time equally among the
// tenants that have any: the next call is that of the tenant who has had the least.
// A tenant that arrives starts level with the others, so it waits for about one call of each.
type lane struct {
	now func() model.Time
	// arrived tells a sleeping writer of a call.
	arrived chan struct{}
	places  *tenant.Quota

	mu    sync.Mutex
	lines map[tenant.Tenant]*line
	next  byServed
	// level is what a tenant that had always been waiting would have had.
	level    time.Duration
	arrivals uint64
}

// line is one tenant's calls, in order.
type line struct {
	tasks   []*task
	served  time.Duration
	arrival uint64
}

func newLane(now func() model.Time) *lane {
	return &lane{now: now, arrived: make(chan struct{}, 1), places: tenant.NewQuota(2 * MaxQueuedCalls), lines: map[tenant.Tenant]*line{}}
}

// offer queues a new call, unless its tenant has too many.
func (l *lane) offer(t *task) error {
	if had, ok := l.places.Take(t.tenant, 1); !ok {
		return t.tenant.Overloaded("%d calls waiting", had)
	}
	t.hasPlace = true
	l.add(t)
	return nil
}

func (l *lane) add(t *task) {
	l.mu.Lock()
	own := l.lines[t.tenant]
	if own == nil {
		l.arrivals++
		own = &line{served: l.level, arrival: l.arrivals}
		l.lines[t.tenant] = own
		heap.Push(&l.next, own)
	}
	own.tasks = append(own.tasks, t)
	l.mu.Unlock()
	select {
	case l.arrived <- struct{}{}:
	default:
	}
}

func (l *lane) empty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.lines) == 0
}

// batch takes calls until their cost reaches budget or their time batchTime. It drops
// those whose callers have given up, so a backlog clears quickly after an overload.
func (l *lane) batch(budget int) iter.Seq[*task] {
	return func(yield func(*task) bool) {
		at := l.now()
		for end, goOn := at.Add(batchTime), true; goOn && budget > 0 && at < end; {
			t, own := l.take()
			if t == nil {
				return
			}
			budget -= 1 + t.Cost
			goOn = t.ctx.Err() != nil || yield(t)
			began := at
			at = l.now()
			l.charge(t.tenant, own, max(at.Sub(began), time.Duration(1+t.Cost)*timePerCost))
		}
	}
}

// take returns the next call and its line, which is out of the heap until it is charged.
func (l *lane) take() (*task, *line) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.next) == 0 {
		return nil, nil
	}
	own := heap.Pop(&l.next).(*line)
	t := own.tasks[0]
	own.tasks[0], own.tasks = nil, own.tasks[1:]
	if t.hasPlace {
		t.hasPlace = false
		l.places.Return(t.tenant, 1)
	}
	return t, own
}

func (l *lane) charge(whom tenant.Tenant, own *line, took time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	own.served += took
	l.level += took / time.Duration(len(l.lines))
	if len(own.tasks) == 0 {
		delete(l.lines, whom)
	} else {
		heap.Push(&l.next, own)
	}
}

// byServed is a heap of lines, with the least served on top.
type byServed []*line

func (h byServed) Len() int      { return len(h) }
func (h byServed) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *byServed) Push(own any) { *h = append(*h, own.(*line)) }

func (h byServed) Less(i, j int) bool {
	if h[i].served != h[j].served {
		return h[i].served < h[j].served
	}
	return h[i].arrival < h[j].arrival
}

func (h *byServed) Pop() any {
	last := len(*h) - 1
	own := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return own
}
