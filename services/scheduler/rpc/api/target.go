package api

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/auth"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
)

// appRequest is a request about one application.
type appRequest interface {
	proto.Message
	GetName() string
	GetId() string
}

// target is the application that a request names, and who is asking.
type target struct {
	name   string
	id     model.AppID
	caller auth.Identity
}

func (s *Service) beginApp(ctx context.Context, request appRequest) (*Term, *target, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, nil, err
	}
	a := &target{name: request.GetName(), caller: auth.Caller(ctx)}
	if request.GetId() != "" {
		a.id, err = model.ParseAppID(request.GetId())
	} else if a.name == "" {
		err = errors.New("an application's name or id is required")
	}
	if err != nil {
		return nil, nil, rpcerror.Invalid(err)
	}
	return t, a, nil
}

// find returns the application, and keeps to it from then on, even if its name is used again.
func (a *target) find(c *core.Core) (model.AppStatus, error) {
	if a.id == 0 {
		app, err := c.App(a.name)
		if err != nil {
			return model.AppStatus{}, err
		}
		a.id = app.ID
	}
	app, ok := c.AppStatus(a.id)
	if !ok {
		return model.AppStatus{}, status.Errorf(codes.NotFound, "no application has the id %s", a.id)
	}
	return app, nil
}

func (a *target) mayAdminister(c *core.Core, app *model.App) bool {
	return a.caller.IsOperator() || c.MayAdminister(app, a.caller.User, a.caller.Groups)
}

// own is find for calls that only the application's user and its queue's administrators may make.
func (a *target) own(c *core.Core) (model.AppStatus, error) {
	app, err := a.find(c)
	if err == nil && !a.mayAdminister(c, app.App) {
		return model.AppStatus{}, status.Errorf(codes.PermissionDenied, "application %q belongs to %q, and %q does not administer %s",
			app.Spec.Name, app.Spec.User, a.caller.User, app.Queue)
	}
	return app, err
}

// isUser reports whether the caller is the application's user, or may submit as that user.
// A queue's administrators are neither.
func (a *target) isUser(app *model.App) bool {
	return a.caller.IsOperator() || a.caller.User == app.Spec.User
}

func (a *target) actAsUser(app *model.App, deed string) error {
	if a.isUser(app) {
		return nil
	}
	return status.Errorf(codes.PermissionDenied, "application %q belongs to %q, so %q may not %s", app.Spec.Name, app.Spec.User, a.caller.User, deed)
}

// isOver reports whether an application will have no more events.
func isOver(app model.AppStatus) bool { return app.State.Ended() && app.Running == 0 }
