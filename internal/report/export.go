package report

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Job is one request of an ended application, as a row of the CSV that the simulator replays.
type Job struct {
	Name, User, Queue string
	Submit            time.Time
	// Duration is the mean time of a task, without what preemption threw away.
	Duration, Wait, TimeLimit time.Duration
	Count                     int64
	Gang                      bool
	Resources                 Quantities
}

// JobsOf returns a job for each request that has run, the master's included.
func JobsOf(app *heddlev1.Application, spec *heddlev1.ApplicationSpec) (jobs []Job) {
	var waited float64
	for _, part := range app.Waited {
		waited += part.Seconds
	}
	requests := spec.Requests
	if spec.Master != nil {
		requests = append([]*heddlev1.Request{spec.Master}, requests...)
	}
	for i, status := range app.Requests {
		r, ran := requests[i], status.UsedSeconds-status.LostSeconds
		if ran <= 0 {
			continue
		}
		job := Job{
			Name: app.Name, User: app.User, Queue: app.Queue, Submit: app.SubmitTime.AsTime().Add(r.After.AsDuration()),
			Wait: seconds(waited), TimeLimit: r.TimeLimit.AsDuration(), Count: max(status.Exited, 1), Resources: r.Resources,
			Gang: r != spec.Master && (r.Gang || spec.Gang),
		}
		// A framework's count is only what it wanted last.
		if asked := max(int64(r.Count), 1); !spec.Open || r == spec.Master {
			if job.Count = min(job.Count, asked); job.Gang || status.Finished == r.Count {
				job.Count = asked
			}
		}
		if job.Duration = max(seconds(ran/float64(job.Count)), time.Millisecond); len(requests) > 1 {
			job.Name += "." + status.Name
		}
		jobs = append(jobs, job)
	}
	return jobs
}

func seconds(s float64) time.Duration {
	return time.Duration(s * float64(time.Second)).Round(time.Millisecond)
}

// JobResources names all that the jobs ask for, and cpu.
func JobResources(jobs []Job) []string {
	all := Quantities{"cpu": ""}
	for _, job := range jobs {
		maps.Copy(all, job.Resources)
	}
	return slices.Sorted(maps.Keys(all))
}

// JobsCSV writes the jobs.
func JobsCSV(w io.Writer, jobs []Job) error {
	resources := JobResources(jobs)
	header := append([]string{"name", "user", "queue", "submit", "wait", "duration", "timeLimit", "count", "gang"}, resources...)
	return CSV(w, header, All(jobs, func(j Job) []string {
		limit := ""
		if j.TimeLimit > 0 {
			limit = Decimal(j.TimeLimit.Seconds())
		}
		return append([]string{
			Text(j.Name), Text(j.User), Text(j.Queue), j.Submit.Format("2006-01-02T15:04:05.000Z07:00"),
			Decimal(j.Wait.Seconds()), Decimal(j.Duration.Seconds()), limit, strconv.FormatInt(j.Count, 10), strconv.FormatBool(j.Gang),
		}, All(resources, func(name string) string { return j.Resources[name] })...)
	}))
}
