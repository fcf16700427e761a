package wire

import (
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// App converts an application's row, which has no live figures.
func App(app *model.App) *heddlev1.Application {
	m := &heddlev1.Application{
		Id:             app.ID.String(),
		Name:           app.Spec.Name,
		Queue:          app.Queue,
		User:           app.Spec.User,
		Open:           app.Spec.Open,
		State:          appStates[app.State],
		Message:        app.Message,
		SubmitTime:     timestamp(app.Submitted),
		Preempted:      int32(app.Preempted),
		MasterRestarts: int32(app.MasterRestarts),
		Labels:         app.Spec.Labels,
		Held:           app.Held,
	}
	if app.Spec.Priority != nil {
		m.Priority = *app.Spec.Priority
	}
	// In a simulation, zero is a time at which an application can start.
	ran := app.Preempted > 0 || slices.ContainsFunc(app.Progress, func(p model.Progress) bool { return len(p.Finished) > 0 })
	if app.Started != 0 || app.State == model.AppRunning || ran {
		m.StartTime = timestamp(app.Started)
	}
	if app.State.Ended() {
		m.EndTime = timestamp(app.Ended)
	}
	for _, progress := range app.Progress {
		m.Finished += int32(progress.Finished.Len())
	}
	return m
}

// AppStatus converts an application with its live figures.
func AppStatus(status model.AppStatus) *heddlev1.Application {
	m := App(status.App)
	m.Running = int32(status.Running)
	m.Pending = int32(status.Pending)
	m.Finished = int32(status.Finished)
	m.Preempted = int32(status.Counts.Preempted)
	m.Used = quantities(status.Used)
	m.WaitingFor = causes[status.WaitingFor]
	m.Requests = each(status.Requests, func(r model.RequestStatus) *heddlev1.RequestStatus {
		return &heddlev1.RequestStatus{
			Name: r.Name, Running: int32(r.Running), Pending: int32(r.Pending), Finished: int32(r.Finished),
			UsedSeconds: r.Use.Ran, LostSeconds: r.Use.Lost, Exited: int64(r.Use.Exited),
		}
	})
	m.Waited = each(status.Waited.LongestFirst(), waitPart)
	addUse(m, status.Requests)
	return m
}

// Explanation converts the reasons why an application waits.
func Explanation(e model.Explanation) *heddlev1.Explanation {
	return &heddlev1.Explanation{
		Application: AppStatus(e.App),
		Waits:       each(e.Waits, wait),
		Losses:      each(e.App.Losses, loss),
		Lines:       e.Lines,
	}
}

func wait(w model.Wait) *heddlev1.Wait {
	m := &heddlev1.Wait{
		Request:    w.Request,
		Waiting:    int32(w.Waiting),
		Cause:      causes[w.Cause],
		Place:      int32(w.Place),
		Preemption: w.Preemption,
		Text:       w.Text,
	}
	if w.ExpectedStart != 0 {
		m.ExpectedStartTime = timestamp(w.ExpectedStart)
	}
	if l := w.Limit; l != nil {
		figure := func(value int64) string {
			if l.Resource == "" {
				return strconv.FormatInt(value, 10)
			}
			return resource.Format(l.Resource, value)
		}
		m.Limit = &heddlev1.Limit{
			Queue: l.Queue, User: l.User, Resource: l.Resource,
			Used: figure(l.Used), Needed: figure(l.Needed), Max: figure(l.Max),
		}
	}
	if n := w.Nodes; n != nil {
		m.Nodes = &heddlev1.NodeSurvey{
			OtherPool: int32(n.OtherPool), Unavailable: int32(n.Unavailable), Unmatched: int32(n.Unmatched),
			TooSmall: int32(n.TooSmall), Full: int32(n.Full), Reserved: int32(n.Reserved), Fit: int32(n.Fit),
			LargestGap: quantities(n.LargestGap), GapNode: n.GapNode,
		}
	}
	return m
}

func loss(l model.Loss) *heddlev1.Loss {
	return &heddlev1.Loss{
		Container: l.Container.String(),
		Request:   l.Request,
		Node:      l.Node,
		Time:      timestamp(l.At),
		Ran:       durationpb.New(l.Ran),
		Warning:   warning(&l.Warning),
	}
}

// Forecast converts the result of a dry run.
func Forecast(f core.Forecast) *heddlev1.Forecast {
	m := &heddlev1.Forecast{Notes: f.Notes}
	m.Starts, m.StartCount = Sample(f.Starts)
	m.Later, m.LaterCount = Sample(f.Later)
	m.Victims, m.VictimCount = Sample(f.Victims)
	return m
}
