package wire

import (
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"

	"google.golang.org/protobuf/types/known/wrapperspb"
)

// Attempts converts an application's latest attempts. Their messages are left out unless private is set.
func Attempts(app *model.App, private bool) []*heddlev1.Container {
	return each(app.Attempts, func(a model.Attempt) *heddlev1.Container {
		m := &heddlev1.Container{
			Id: a.Container.String(), Application: app.Spec.Name, ApplicationId: app.ID.String(), Queue: app.Queue, User: app.Spec.User,
			Request: a.Request, Task: a.Task, Attempt: a.Number, Node: a.Node,
		}
		if a.Started != 0 {
			m.StartTime = timestamp(a.Started)
		}
		setEnd(m, a.Ended, a.Outcome, a.Status, private)
		return m
	})
}

func setEnd(m *heddlev1.Container, at model.Time, outcome model.Outcome, status *model.ExitStatus, private bool) {
	if outcome == model.OutcomeRefused {
		outcome = model.OutcomeFailed
	}
	m.State, m.EndTime, m.Outcome = heddlev1.ContainerState_CONTAINER_STATE_ENDED, timestamp(at), outcomes[outcome]
	if status != nil && status.Code != nil {
		m.ExitCode = wrapperspb.Int32(*status.Code)
	}
	if status != nil && private {
		m.ExitMessage = status.Message
	}
}
