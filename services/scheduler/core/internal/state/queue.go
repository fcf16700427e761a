package state

import (
	"iter"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// Queue is what a queue has apart from its accounts, which are by pool.
type Queue struct {
	Path, name string
	// Serial is a dynamic queue's age, and a configured one's place among its siblings.
	Serial   uint64
	Parent   *Queue
	Children []*Queue // the configured ones, and then the dynamic ones by age
	Settings *config.Queue

	Leaf, Dynamic        bool
	Preemptible, Stopped bool // as inherited
	DynamicChildren      int
	creator              string
	idle                 timer

	AppCounts
	Users map[string]*LeafUser // a leaf's users
}

// Walk lists the queue and all below it, parents first.
func (q *Queue) Walk() iter.Seq[*Queue] {
	return func(yield func(*Queue) bool) { q.visit(yield) }
}

func (q *Queue) visit(yield func(*Queue) bool) bool {
	return yield(q) && !slices.ContainsFunc(q.Children, func(child *Queue) bool { return !child.visit(yield) })
}

// Within reports whether q is ancestor or lies under it.
func (q *Queue) Within(ancestor *Queue) bool {
	for q != nil && q != ancestor {
		q = q.Parent
	}
	return q != nil
}

// Inherited returns the first setting that is not zero, going up from q.
func Inherited[T comparable](q *Queue, get func(*config.Queue) T) (value T) {
	var none T
	for ; q != nil && value == none; q = q.Parent {
		value = get(q.Settings)
	}
	return value
}

// UserWeight returns a user's weight in a leaf.
func (q *Queue) UserWeight(name string) float64 {
	for ; q != nil; q = q.Parent {
		if weight, stated := q.Settings.UserWeights[name]; stated {
			return weight
		}
	}
	return 1
}

// newQueue returns a queue that is not yet part of the tree.
func newQueue(parent *Queue, name string, settings *config.Queue, leaf bool) *Queue {
	q := &Queue{Path: name, name: name, Parent: parent, Leaf: leaf}
	if parent != nil {
		q.Path = parent.Path + "." + name
	}
	q.apply(settings)
	return q
}

func (q *Queue) apply(settings *config.Queue) {
	q.Settings = settings
	q.Preemptible = ValueOr(settings.Preemptible, q.Parent == nil || q.Parent.Preemptible)
	q.Stopped = settings.Stopped || (q.Parent != nil && q.Parent.Stopped)
}

// QueuesNamed returns the paths of the queues whose last name is the given one.
func (s *State) QueuesNamed(name string) (paths []string) {
	for _, q := range s.queueNames[name] {
		paths = append(paths, q.Path)
	}
	return paths
}

// attach makes a queue part of the tree.
func (s *State) attach(q *Queue, serial uint64) {
	q.Serial, s.lastSerial = serial, max(s.lastSerial, serial)
	s.Queues[q.Path], s.queueNames[q.name] = q, append(s.queueNames[q.name], q)
	q.idle.Value = alarm(func() {
		s.detach(q)
		s.watchIdle(q.Parent)
	})
	if q.Parent == nil {
		s.Root = q
		return
	}
	q.Parent.Children = append(q.Parent.Children, q)
	q.Parent.DynamicChildren += count(q.Dynamic)
	if q.creator != "" {
		s.Creators[q.creator]++
	}
	for _, p := range s.Pools {
		p.openQueueAccount(q)
	}
}

// detach removes a queue that has no applications and no children.
func (s *State) detach(q *Queue) {
	isGone := func(other *Queue) bool { return other == q }
	delete(s.Queues, q.Path)
	if s.queueNames[q.name] = slices.DeleteFunc(s.queueNames[q.name], isGone); len(s.queueNames[q.name]) == 0 {
		delete(s.queueNames, q.name)
	}
	q.Parent.Children = slices.DeleteFunc(q.Parent.Children, isGone)
	s.timers.Cancel(&q.idle)
	if q.creator != "" {
		addCount(s.Creators, q.creator, -1)
	}
	if q.Dynamic {
		q.Parent.DynamicChildren--
		s.forgetDynamic(q.Path)
	}
	for _, p := range s.Pools {
		a := p.Accounts[q]
		a.close()
		delete(p.Accounts, q)
		if !p.Has(LimitsChanged) {
			a.passOnGuarantee()
		}
		clear(a.Guarantee)
		a.noteStanding()
	}
}
