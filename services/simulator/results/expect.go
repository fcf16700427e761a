package results

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/suggest"
	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// check returns a sentence for each expectation that does not hold.
func (r *Report) check(expectations []scenario.Expectation, submissions []simulator.Submission) []string {
	unmet := []string{}
	if len(expectations) == 0 {
		return unmet
	}
	// members has the applications under each pair of an expectation's App and Queue.
	members := map[[2]string][]*report.App{}
	for i := range r.Apps {
		app := &r.Apps[i]
		keys := [][2]string{{}, {app.Name, ""}}
		if series := submissions[i].Series; series != "" && series != app.Name {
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
		fault := faultOf(e, apps)
		if e.Queue != "" && len(apps) == 0 && !slices.Contains(paths, e.Queue) {
			fault = "there is no such queue" + suggest.Hint(e.Queue, paths)
		}
		if fault != "" {
			unmet = append(unmet, fmt.Sprintf("%s: %s: %s", e.Position, cmp.Or(e.App, e.Queue, "total"), fault))
		}
	}
	return unmet
}

func faultOf(e scenario.Expectation, apps []*report.App) string {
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

func number(app *report.App, field string) int32 {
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

func word(app *report.App, field string) string {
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
