package report

import (
	"io"
	"time"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// App is an application. Running, Pending and Preempted count containers, the
// master included; Finished counts tasks.
type App struct {
	Name       string            `json:"name"`
	Queue      string            `json:"queue"`
	User       string            `json:"user"`
	State      string            `json:"state"`
	Running    int32             `json:"running"`
	Pending    int32             `json:"pending"`
	Finished   int32             `json:"finished"`
	Preempted  int32             `json:"preempted"`
	WaitingFor string            `json:"waitingFor"`
	ID         string            `json:"id,omitempty"`
	Priority   int32             `json:"priority"`
	Held       bool              `json:"held,omitempty"`
	Labels     map[string]string `json:"labels,omitempty"`
	Used       Quantities        `json:"used,omitempty"`
	Message    string            `json:"message,omitempty"`
	Submitted  time.Time         `json:"submitted,omitzero"`
	Started    time.Time         `json:"started,omitzero"`
	Ended      time.Time         `json:"ended,omitzero"`
	// Waited has the longest part first.
	Waited   []WaitPart `json:"waited,omitempty"`
	UsedWork Work       `json:"usedResourceSeconds,omitempty"`
	LostWork Work       `json:"lostResourceSeconds,omitempty"`
}

// WaitPart is the time spent waiting for one cause. Queue and PerUser say whose limit that is, if it is one.
type WaitPart struct {
	Cause   string  `json:"cause"`
	Queue   string  `json:"queue,omitempty"`
	PerUser bool    `json:"perUser,omitempty"`
	Seconds float64 `json:"seconds"`
}

// AppOf converts an application.
func AppOf(a *heddlev1.Application) App {
	return App{
		Name: a.Name, Queue: a.Queue, User: a.User, State: heddlev1.Word(a.State),
		Running: a.Running, Pending: a.Pending, Finished: a.Finished, Preempted: a.Preempted,
		WaitingFor: heddlev1.Word(a.WaitingFor),
		ID:         a.Id, Priority: a.Priority, Held: a.Held, Labels: a.Labels, Used: a.Used, Message: a.Message,
		Submitted: timeOf(a.SubmitTime), Started: timeOf(a.StartTime), Ended: timeOf(a.EndTime),
		Waited: All(a.Waited, func(p *heddlev1.WaitPart) WaitPart {
			return WaitPart{heddlev1.Word(p.Cause), p.Queue, p.PerUser, p.Seconds}
		}),
		UsedWork: a.UsedResourceSeconds, LostWork: a.LostResourceSeconds,
	}
}

// AppTable prints one row for each application.
func AppTable(w io.Writer, apps []App) {
	header := []string{"NAME", "QUEUE", "USER", "STATE", "RUNNING", "PENDING", "FINISHED", "PREEMPTED", "WAITING FOR"}
	Table(w, header, All(apps, func(a App) []string {
		return []string{
			a.Name, a.Queue, a.User, a.State,
			itoa(a.Running), itoa(a.Pending), itoa(a.Finished), itoa(a.Preempted), a.WaitingFor,
		}
	}))
}
