package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/suggest"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// check returns a sentence for each expectation that does not hold.
func (r *Report) check(expectations []scenario.Expectation) []string {
	unmet := []string{}
	if len(expectations) == 0 {
		return unmet
	}
	// members has the applications under each pair of an expectation's App and Queue.
	members := map[[2]string][]*App{}
	for i := range r.Apps {
		app := &r.Apps[i]
		keys := [][2]string{{}, {app.Name, ""}}
		if series := app.series; series != "" && series != app.Name {
			keys = append(keys, [2]string{series, ""})
		}
		for path := range lineage(app.Queue) {
			keys = append(keys, [2]string{"", path})
		}
		for _, key := range keys {
			members[key] = append(members[key], app)
		}
	}
	paths := report.All(r.Queues, func(q report.Queue) string { return q.Path })
	for _, e := range expectations {
		apps := members[[2]string{e.App, e.Queue}]
		fault := r.faultOf(e, apps)
		if e.Queue != "" && len(apps) == 0 && !slices.Contains(paths, e.Queue) {
			fault = "there is no such queue" + suggest.Hint(e.Queue, paths)
		}
		if fault != "" {
			unmet = append(unmet, fmt.Sprintf("%s: %s: %s", e.Position, cmp.Or(e.App, e.Queue, "total"), fault))
		}
	}
	return unmet
}

func (r *Report) faultOf(e scenario.Expectation, apps []*App) string {
	if e.Bounds != nil {
		return r.faultOfFigure(e, apps)
	}
	if e.Range != nil {
		sum := 0
		for _, app := range apps {
			sum += int(number(app, e.Field))
		}
		if sum < e.Range.Least || sum > e.Range.Most {
			return fmt.Sprintf("%s is %d, expected %s", e.Field, sum, e.Range)
		}
		return ""
	}
	if len(apps) == 0 {
		return fmt.Sprintf("there is no application, expected some with %s %q", e.Field, e.Word)
	}
	for _, app := range apps {
		if got := word(app, e.Field); got != e.Word {
			return fmt.Sprintf("%s of %s is %q, expected %q", e.Field, app.Name, got, e.Word)
		}
	}
	return ""
}

func (r *Report) faultOfFigure(e scenario.Expectation, apps []*App) string {
	var waits samples
	var slowdowns float64
	for _, app := range apps {
		if app.State != scenario.StateRejected {
			waits.add(seconds(app.Wait), 1)
			slowdowns += app.Slowdown
		}
	}
	w := waits.figures()
	if w.Count == 0 {
		return "no application was accepted, so there is no " + e.Field
	}
	value, format := w.Max, func(value float64) string { return seconds(value).String() }
	switch e.Field {
	case "waitMean":
		value = w.Mean
	case "waitP95":
		value = w.P95
	case "slowdown":
		value, format = part(slowdowns, float64(w.Count)), func(value float64) string { return fmt.Sprint(value) }
	case "workLost":
		queue, _ := r.Summary.Queue(cmp.Or(e.Queue, config.RootName))
		value, format = queue.WorkLost, func(value float64) string { return fmt.Sprint(round(100*value), "%") }
	}
	switch {
	case round(value) > round(e.Bounds.Most):
		return fmt.Sprintf("%s is %s, expected at most %s", e.Field, format(value), format(e.Bounds.Most))
	case round(value) < round(e.Bounds.Least):
		return fmt.Sprintf("%s is %s, expected at least %s", e.Field, format(value), format(e.Bounds.Least))
	}
	return ""
}

func seconds(value float64) time.Duration { return time.Duration(math.Round(value * 1e9)) }

func number(app *App, field string) int32 {
	switch field {
	case "running":
		return app.Running
	case "pending":
		return app.Pending
	case "finished":
		return app.Finished
	}
	return app.Preempted
}

func word(app *App, field string) string {
	switch field {
	case "state":
		return app.State
	case "queue":
		return app.Queue
	case "user":
		return app.User
	}
	return app.WaitingFor
}
