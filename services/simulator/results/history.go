package results

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// History is the course of a run.
type History struct {
	// Usage has, in order, each change in a queue's standing.
	Usage map[Track][]Point
	// Preemptions has, by leaf, the times at which its containers were preempted.
	Preemptions map[string][]time.Duration

	places map[place]*tracked
	// resized is set when the nodes or the configuration have changed, and with them perhaps every max.
	resized bool
}

// Track names one queue's use of one resource in one pool.
type Track struct{ Queue, Pool, Resource string }

// Point is a standing, in the resource's unit, that lasts until the next point. Root's Max is the size of the pool.
type Point struct {
	At                          time.Duration
	Used, Asked, Guarantee, Max int64
}

// place is a queue in a pool.
type place struct{ queue, pool string }

type tracked struct {
	guarantee, max resource.List
	// resources are those that it has a track for.
	resources []string
}

func newHistory() *History {
	return &History{Usage: map[Track][]Point{}, Preemptions: map[string][]time.Duration{}, places: map[place]*tracked{}}
}

// settle records the standings that have changed in an instant.
func (h *History) settle(c *core.Core, changed []model.Standing, now time.Duration) {
	for _, s := range changed {
		// Root's guarantee is the pool in the resources that count, and every max follows those.
		if t := h.places[place{s.Queue, s.Pool}]; t != nil && s.Queue == config.RootName && !slices.Equal(t.guarantee, s.Guarantee) {
			h.resized = true
		}
	}
	if h.resized {
		h.resized = false
		for _, q := range c.Queues() {
			h.recordLimits(c, q, now)
		}
	}
	for _, s := range changed {
		if h.places[place{s.Queue, s.Pool}] != nil {
			h.record(s, now)
		} else if q, err := c.QueueStatus(s.Queue); err == nil {
			h.recordLimits(c, q, now)
		}
	}
}

func (h *History) recordLimits(c *core.Core, q model.QueueStatus, now time.Duration) {
	for _, p := range q.Pools {
		key := place{q.Path, p.Pool}
		if h.places[key] == nil {
			h.places[key] = &tracked{}
		}
		h.places[key].max = p.Max
		if q.Path == config.RootName {
			pools := c.Cluster().Pools
			if i := slices.IndexFunc(pools, func(pool model.PoolStatus) bool { return pool.Name == p.Pool }); i >= 0 {
				h.places[key].max = pools[i].Capacity
			}
		}
		h.record(model.Standing{Queue: q.Path, Pool: p.Pool, Used: p.Used, Asked: p.Asked, Guarantee: p.Guarantee}, now)
	}
}

func (h *History) record(s model.Standing, now time.Duration) {
	t := h.places[place{s.Queue, s.Pool}]
	t.guarantee = s.Guarantee
	for _, list := range []resource.List{s.Used, s.Asked, s.Guarantee, t.max} {
		for _, a := range list {
			if !slices.Contains(t.resources, a.Name) {
				h.Usage[Track{s.Queue, s.Pool, a.Name}] = []Point{{}}
				t.resources = append(t.resources, a.Name)
			}
		}
	}
	for _, name := range t.resources {
		track := Track{s.Queue, s.Pool, name}
		points := h.Usage[track]
		last := points[len(points)-1]
		if next := (Point{last.At, s.Used.Get(name), s.Asked.Get(name), s.Guarantee.Get(name), t.max.Get(name)}); next != last {
			next.At = now
			h.Usage[track] = append(points, next)
		}
	}
}
