package results

import (
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// History is the course of a run.
type History struct {
	// Usage has, in order, each change in a queue's standing.
	Usage map[Track][]Point
	// Preemptions has, by leaf, the times at which its containers were preempted.
	Preemptions map[string][]time.Duration
	// resources has those that each queue and pool has a track for.
	resources map[[2]string][]string
}

// Track names one queue's use of one resource in one pool.
type Track struct{ Queue, Pool, Resource string }

// Point is a standing, in the resource's unit, that lasts until the next point.
type Point struct {
	At                     time.Duration
	Used, Asked, Guarantee int64
}

func (h *History) record(s model.Standing, now time.Duration) {
	if h.resources == nil {
		h.resources = map[[2]string][]string{}
	}
	key := [2]string{s.Queue, s.Pool}
	for _, list := range []resource.List{s.Used, s.Asked, s.Guarantee} {
		for _, a := range list {
			if track := (Track{s.Queue, s.Pool, a.Name}); h.Usage[track] == nil {
				h.Usage[track] = []Point{{}}
				h.resources[key] = append(h.resources[key], a.Name)
			}
		}
	}
	for _, name := range h.resources[key] {
		track := Track{s.Queue, s.Pool, name}
		points := h.Usage[track]
		last := points[len(points)-1]
		if next := (Point{last.At, s.Used.Get(name), s.Asked.Get(name), s.Guarantee.Get(name)}); next != last {
			next.At = now
			h.Usage[track] = append(points, next)
		}
	}
}
