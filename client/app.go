package client

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// App refers to an application: by ID if that is set, and otherwise to the
// latest that has the Name.
type App struct {
	ID, Name string
	client   *Client
}

// App refers to the latest application with the name. It makes no call.
func (c *Client) App(name string) App { return App{Name: name, client: c} }

// AppByID refers to one application, even if its name is used again. It makes no call.
func (c *Client) AppByID(id string) App { return App{ID: id, client: c} }

// Submit returns once the application is durable. It is accepted once, however
// often the call has to be repeated.
func (c *Client) Submit(ctx context.Context, spec *heddlev1.ApplicationSpec) (App, error) {
	reply, err := c.api.SubmitApplication(ctx, &heddlev1.SubmitApplicationRequest{Application: spec})
	return App{reply.GetApplication().GetId(), reply.GetApplication().GetName(), c}, err
}

// DrySubmit changes nothing. It says where the application would land, what
// would start and what would be preempted.
func (c *Client) DrySubmit(ctx context.Context, spec *heddlev1.ApplicationSpec) (*heddlev1.SubmitApplicationResponse, error) {
	return c.api.SubmitApplication(ctx, &heddlev1.SubmitApplicationRequest{Application: spec, DryRun: true})
}

// Get returns the application's state and figures.
func (a App) Get(ctx context.Context) (*heddlev1.Application, error) {
	reply, err := a.get(ctx)
	return reply.GetApplication(), err
}

// Spec returns what was submitted, with its defaults filled in. Only the
// application's user and its queue's administrators may read it.
func (a App) Spec(ctx context.Context) (*heddlev1.ApplicationSpec, error) {
	reply, err := a.get(ctx)
	if err == nil && reply.GetSpec() == nil {
		err = fromStatus(status.Error(codes.PermissionDenied, "only its user and its queue's administrators may read an application's spec"))
	}
	return reply.GetSpec(), err
}

func (a App) get(ctx context.Context) (*heddlev1.GetApplicationResponse, error) {
	return a.client.api.GetApplication(ctx, &heddlev1.GetApplicationRequest{Id: a.ID, Name: a.Name})
}

// Explain says why the application waits, and what it has lost.
func (a App) Explain(ctx context.Context) (*heddlev1.Explanation, error) {
	reply, err := a.client.api.Explain(ctx, &heddlev1.ExplainRequest{Id: a.ID, Name: a.Name})
	return reply.GetExplanation(), err
}

// Update changes the application's priority or queue, or holds or releases it: whatever
// the change sets. Its name and id are ignored.
func (a App) Update(ctx context.Context, change *heddlev1.UpdateApplicationRequest) (*heddlev1.Application, error) {
	id, err := a.pin(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := a.client.api.UpdateApplication(ctx, &heddlev1.UpdateApplicationRequest{
		Id: id, Priority: change.GetPriority(), Queue: change.GetQueue(), Held: change.GetHeld(),
	})
	return reply.GetApplication(), err
}

// Kill ends the application, with a message that says why. It changes nothing in one that has ended.
func (a App) Kill(ctx context.Context, message string) (*heddlev1.Application, error) {
	id, err := a.pin(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := a.client.api.KillApplication(ctx, &heddlev1.KillApplicationRequest{Id: id, Message: message})
	return reply.GetApplication(), err
}

// Finish ends an open application: as finished, or as failed if failure is not empty.
func (a App) Finish(ctx context.Context, failure string) (*heddlev1.Application, error) {
	id, err := a.pin(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := a.client.api.FinishApplication(ctx, &heddlev1.FinishApplicationRequest{Id: id, Failure: failure})
	return reply.GetApplication(), err
}

// pin returns the id, so that a repeated call cannot reach a later application with the same name.
func (a App) pin(ctx context.Context) (string, error) {
	if a.ID != "" {
		return a.ID, nil
	}
	app, err := a.Get(ctx)
	return app.GetId(), err
}

// Wait returns the application once it has ended, with the error that Result gives.
func (a App) Wait(ctx context.Context) (*heddlev1.Application, error) {
	for app, err := range a.Progress(ctx) {
		if err != nil {
			return nil, err
		}
		if app.GetState().Ended() {
			return app, Result(app)
		}
	}
	return nil, &failure{"the watch ended before the application did", nil, []error{ErrUnavailable}}
}

// Result returns an error that matches ErrFailed or ErrKilled if the application ended that way, and otherwise nil.
func Result(app *heddlev1.Application) error {
	var kind error
	switch app.GetState() {
	case heddlev1.ApplicationState_APPLICATION_STATE_FAILED:
		kind = ErrFailed
	case heddlev1.ApplicationState_APPLICATION_STATE_KILLED:
		kind = ErrKilled
	default:
		return nil
	}
	if app.GetMessage() == "" {
		return fmt.Errorf("%s: %w", app.GetName(), kind)
	}
	return fmt.Errorf("%s: %w: %s", app.GetName(), kind, app.GetMessage())
}
