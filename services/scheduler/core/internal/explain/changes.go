package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Changes says which queues a new configuration would add, remove or leave above their max.
func Changes(before, after []model.QueueStatus) (notes []string) {
	old := make(map[string]model.QueueStatus, len(before))
	for _, q := range before {
		old[q.Path] = q
	}
	for _, q := range after {
		was, existed := old[q.Path]
		delete(old, q.Path)
		if !existed {
			notes = append(notes, q.Path+" would be added.")
			continue
		}
		if q.Stopped && !was.Stopped {
			notes = append(notes, fmt.Sprintf("%s would be stopped; its %s would drain.", q.Path, plural.Of(q.RunningApps+q.WaitingApps, "application")))
		}
		for _, pool := range q.Pools {
			if i := slices.IndexFunc(was.Pools, func(other model.QueuePool) bool { return other.Pool == pool.Pool }); i >= 0 {
				notes = append(notes, describePoolChange(q.Path, was.Pools[i], pool)...)
			}
		}
	}
	for _, q := range before {
		if _, removed := old[q.Path]; removed {
			notes = append(notes, q.Path+" would be removed.")
		}
	}
	return notes
}

func describePoolChange(where string, was, now model.QueuePool) (notes []string) {
	if now.Pool != config.DefaultPool {
		where += " in pool " + now.Pool
	}
	orNone := func(text string) string { return cmp.Or(text, "none") }
	if !slices.Equal(was.Guarantee, now.Guarantee) {
		notes = append(notes, fmt.Sprintf("The guarantee of %s would go from %s to %s.", where, orNone(was.Guarantee.Brief()), orNone(now.Guarantee.Brief())))
	}
	if !slices.Equal(was.Max, now.Max) {
		notes = append(notes, fmt.Sprintf("The max of %s would go from %s to %s.", where, orNone(was.Max.Brief()), orNone(now.Max.Brief())))
	}
	for _, used := range now.Used {
		if most := now.Max.Get(used.Name); used.Value > most {
			notes = append(notes, fmt.Sprintf("%s would hold %s, above its max of %s. That kills nothing, and stops new starts.",
				where, Quantity(used.Name, used.Value), Quantity(used.Name, most)))
		}
	}
	return notes
}
