package feed

import "github.com/heddle-sched/heddle/services/scheduler/model"

const (
	// eventBytes is the least that an event counts for, so a bound in bytes also bounds their number.
	eventBytes = 512
	// smallPayload is not worth copying a container to be rid of.
	smallPayload = 64
)

// slim returns an event without the large parts of its row, which no reader of events
// uses, and which would otherwise outlive the application and every limit on it.
func slim(e model.Event) model.Event {
	switch {
	case e.App != nil:
		app, spec, finished := *e.App, *e.App.Spec, 0
		for _, progress := range app.Progress {
			finished += progress.Finished.Len()
		}
		spec.Master, spec.Requests, spec.Groups, spec.DependsOn, app.Awaits = nil, nil, nil, nil, nil
		app.Spec, app.Progress, app.Losses, app.Favoured = &spec, nil, nil, nil
		if finished > 0 {
			app.Progress = []model.Progress{{Finished: model.IndexSet{{To: finished}}}}
		}
		e.App = &app
	case e.Container != nil && len(e.Container.Payload) > smallPayload:
		container, origin := *e.Container, *e.Container.Origin
		container.Origin, origin.Payload = &origin, nil
		e.Container = &container
	}
	return e
}

// bytesOf is about what a slim event keeps alive.
func bytesOf(e *model.Event) (n int) {
	switch {
	case e.App != nil:
		n = e.App.Spec.Bytes() + len(e.App.Queue) + len(e.App.Message)
	case e.Container != nil:
		c := e.Container
		n = len(c.AppName) + len(c.Queue) + len(c.User) + len(c.Request)
		for _, amount := range c.Resources {
			n += len(amount.Name)
		}
	case e.Node != nil:
		for label, value := range e.Node.Labels {
			n += len(label) + len(value)
		}
	}
	return max(n, eventBytes)
}
