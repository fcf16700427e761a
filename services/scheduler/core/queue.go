package core

import (
	"iter"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/placement"
)

// queue is what a queue has apart from its accounts, which are by pool.
type queue struct {
	path, name string
	serial     uint64
	parent     *queue
	children   []*queue // the configured ones, and then the dynamic ones by age
	settings   *config.Queue

	leaf, dynamic        bool
	preemptible, stopped bool // as inherited
	dynamicChildren      int
	idle                 timer

	appCounts
	members map[string]*member // a leaf's users
}

func (q *queue) walk() iter.Seq[*queue] {
	return func(yield func(*queue) bool) { q.visit(yield) }
}

func (q *queue) visit(yield func(*queue) bool) bool {
	if !yield(q) {
		return false
	}
	for _, child := range q.children {
		if !child.visit(yield) {
			return false
		}
	}
	return true
}

func (q *queue) within(ancestor *queue) bool {
	for q != nil && q != ancestor {
		q = q.parent
	}
	return q != nil
}

// inherited returns the first setting that get finds, going up from q.
func inherited[T any](q *queue, get func(*config.Queue) (T, bool)) (value T, found bool) {
	for ; q != nil && !found; q = q.parent {
		value, found = get(q.settings)
	}
	return value, found
}

func (q *queue) userWeight(name string) float64 {
	weight, found := inherited(q, func(s *config.Queue) (float64, bool) {
		weight, ok := s.UserWeights[name]
		return weight, ok
	})
	if !found {
		return 1
	}
	return weight
}

// newQueue returns a queue that is not yet part of the tree.
func newQueue(parent *queue, name string, settings *config.Queue, leaf bool) *queue {
	q := &queue{path: name, name: name, parent: parent, leaf: leaf}
	if parent != nil {
		q.path = parent.path + "." + name
	}
	q.apply(settings)
	return q
}

func (q *queue) apply(settings *config.Queue) {
	q.settings = settings
	q.preemptible = valueOr(settings.Preemptible, q.parent == nil || q.parent.preemptible)
	q.stopped = settings.Stopped || (q.parent != nil && q.parent.stopped)
}

// attach makes a queue part of the tree.
func (c *Core) attach(q *queue, serial uint64) {
	q.serial, c.lastSerial = serial, max(c.lastSerial, serial)
	c.queues[q.path], c.queueNames[q.name] = q, append(c.queueNames[q.name], q)
	q.idle.fire = func() { c.removeIdle(q) }
	if q.parent == nil {
		c.root = q
		return
	}
	q.parent.children = append(q.parent.children, q)
	if q.dynamic {
		q.parent.dynamicChildren++
	}
	for _, p := range c.pools {
		c.openQueueAccount(p, q)
	}
}

// detach removes a queue that has no applications and no children.
func (c *Core) detach(q *queue) {
	isGone := func(other *queue) bool { return other == q }
	delete(c.queues, q.path)
	if c.queueNames[q.name] = slices.DeleteFunc(c.queueNames[q.name], isGone); len(c.queueNames[q.name]) == 0 {
		delete(c.queueNames, q.name)
	}
	q.parent.children = slices.DeleteFunc(q.parent.children, isGone)
	c.timers.cancel(&q.idle)
	if q.dynamic {
		q.parent.dynamicChildren--
		c.forgetDynamic(q)
	}
	for _, p := range c.pools {
		a := p.accounts[q]
		a.close()
		delete(p.accounts, q)
		if !p.unsettled {
			c.passOnGuarantee(a)
		}
		clear(a.guarantee)
		c.noteStanding(a)
	}
}

// queueTree shows the queues to placement rules.
type queueTree struct{ *Core }

func (t queueTree) Kind(path string) placement.Kind {
	switch q := t.draft(path, true); {
	case q == nil:
		return placement.Missing
	case t.isDraft(q):
		return placement.Creatable
	case q.leaf:
		return placement.Leaf
	default:
		return placement.Parent
	}
}

func (t queueTree) Named(name string) []string {
	var paths []string
	for _, q := range t.queueNames[name] {
		paths = append(paths, q.path)
	}
	return paths
}
