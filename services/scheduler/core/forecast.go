package core

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Forecast is what a command would lead to, were nothing else to happen and every delay over.
type Forecast struct {
	// App is a submission as it would be accepted, with its queue.
	App *model.App
	// Starts would start now, and Later once the victims have left.
	Starts, Later []*model.Container
	// Victims each have their Warning.
	Victims []*model.Container
	// Notes are sentences: why the rest would wait; which queues would be added,
	// removed or left above their max.
	Notes []string
}

// DrySubmit forecasts a submission. It works on a private copy, on any goroutine.
func DrySubmit(s *store.Snapshot, now model.Time, spec model.AppSpec) (Forecast, error) {
	c := privateCopy(s, now)
	spec.RequestID = ""
	row, err := c.Submit(spec)
	if err != nil {
		return Forecast{}, err
	}
	c.Activate(row.ID)
	forecast := c.runForecast(func(id model.AppID) bool { return id == row.ID })
	forecast.App = row
	explanation, err := c.Explain(row.ID)
	for _, wait := range explanation.Waits {
		forecast.Notes = append(forecast.Notes, wait.Text)
	}
	return forecast, err
}

// DryConfigure forecasts a change of configuration. It works on a private copy, on any goroutine.
func DryConfigure(s *store.Snapshot, now model.Time, cfg *config.Config) (Forecast, error) {
	c := privateCopy(s, now)
	before := c.Queues()
	if err := c.Configure(cfg); err != nil {
		return Forecast{}, err
	}
	notes := describeChanges(before, c.Queues())
	for _, a := range c.appsByAge() {
		if a.expiry.isSet() && a.expiry.at <= now {
			notes = append(notes, fmt.Sprintf("%s would be killed: it is past the lifetime of %s.", a.Spec.Name, a.lifetime()))
		}
	}
	forecast := c.runForecast(func(model.AppID) bool { return true })
	forecast.Notes = notes
	return forecast, nil
}

func privateCopy(s *store.Snapshot, now model.Time) *Core {
	c := open(s.Fork(), Options{}, now)
	c.forecast = true
	for _, p := range c.pools {
		p.unsettle()
		p.reconfigured = true
	}
	return c
}

// forecastRounds bounds the waves of preemption that a forecast follows.
const forecastRounds = 8

// runForecast schedules, lets the victims leave, and so on, recording what concerns the applications of interest.
func (c *Core) runForecast(ofInterest func(model.AppID) bool) (forecast Forecast) {
	starts := &forecast.Starts
	for range forecastRounds {
		c.Schedule(math.MaxInt)
		for _, event := range c.Flush().Events {
			switch row := event.Container; {
			case event.Type == EventAllocate && ofInterest(row.App):
				*starts = append(*starts, row)
			case event.Type == EventPreempt && ofInterest(row.Warning.For):
				forecast.Victims = append(forecast.Victims, row)
			}
		}
		var leaving []*container
		for _, v := range c.containers {
			if v.leaving() {
				leaving = append(leaving, v)
			}
		}
		if len(leaving) == 0 {
			break
		}
		for _, v := range sortedByID(leaving) {
			c.release(v, model.OutcomePreempted)
		}
		starts = &forecast.Later
	}
	return forecast
}

func describeChanges(before, after []QueueStatus) (notes []string) {
	old := make(map[string]QueueStatus, len(before))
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
		for i, pool := range q.Pools {
			notes = append(notes, describePoolChange(q.Path, was.Pools[i], pool)...)
		}
	}
	for _, q := range before {
		if _, removed := old[q.Path]; removed {
			notes = append(notes, q.Path+" would be removed.")
		}
	}
	return notes
}

func describePoolChange(where string, was, now QueuePool) (notes []string) {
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
				where, quantity(used.Name, used.Value), quantity(used.Name, most)))
		}
	}
	return notes
}
