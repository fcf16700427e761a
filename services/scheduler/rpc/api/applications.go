package api

import (
	"cmp"
	"context"
	"fmt"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/auth"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/scheduler/store"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
)

// SubmitApplication implements the RPC.
func (s *Service) SubmitApplication(ctx context.Context, request *heddlev1.SubmitApplicationRequest) (*heddlev1.SubmitApplicationResponse, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	spec, err := wire.ParseSpec(request.GetApplication())
	if err != nil {
		return nil, rpcerror.Invalid(fmt.Errorf("application.%w", err))
	}
	if spec.User, spec.Groups, err = auth.Caller(ctx).Submitter(spec.User, spec.Groups); err != nil {
		return nil, err
	}
	ctx = tenant.WithUser(ctx, cmp.Or(spec.User, core.DefaultUser))
	if err := t.Admit(); err != nil {
		return nil, rpcerror.From(err)
	}
	confine(&spec, auth.Caller(ctx).Verified)
	if request.GetDryRun() {
		return s.drySubmit(ctx, t, spec, request.GetSkipForecast())
	}
	spec.RequestID = request.GetRequestId()
	app, err := t.Writer.Submit(ctx, spec)
	if err != nil {
		return nil, rpcerror.From(err)
	}
	return &heddlev1.SubmitApplicationResponse{Application: wire.App(app)}, nil
}

func (s *Service) drySubmit(ctx context.Context, t *Term, spec model.AppSpec, skipForecast bool) (*heddlev1.SubmitApplicationResponse, error) {
	forecast, err := s.forecast(ctx, t, func(rehearsal core.Rehearsal) (core.Forecast, error) {
		if skipForecast {
			rehearsal.Snapshot = queuesOnly(rehearsal.Snapshot, append([]string{spec.Name}, spec.DependsOn...))
		}
		return rehearsal.Submit(spec)
	})
	if err != nil {
		return nil, err
	}
	response := &heddlev1.SubmitApplicationResponse{Application: wire.App(forecast.App)}
	response.Application.Id = ""
	if !skipForecast {
		response.Forecast = wire.Forecast(forecast)
	}
	return response, nil
}

// queuesOnly leaves out the nodes, the containers and every application but those that have the names.
func queuesOnly(snapshot *store.Snapshot, names []string) *store.Snapshot {
	all, part := snapshot.Read(), store.New()
	part.Put(all.Config())
	for queue := range all.Queues() {
		part.Put(queue)
	}
	for _, name := range names {
		if app := all.AppByName(name); app != nil {
			part.AddApp(app)
		}
	}
	return part.Snapshot()
}

// UpdateApplication implements the RPC.
func (s *Service) UpdateApplication(ctx context.Context, request *heddlev1.UpdateApplicationRequest) (*heddlev1.UpdateApplicationResponse, error) {
	update := wire.ParseUpdate(request)
	if caller := auth.Caller(ctx); !caller.IsOperator() {
		update.By, update.Groups = caller.User, caller.Groups
	}
	app, err := s.change(ctx, request, func(c *core.Core, id model.AppID) error { return c.Update(id, update) })
	if err != nil {
		return nil, err
	}
	return &heddlev1.UpdateApplicationResponse{Application: app}, nil
}

// FinishApplication implements the RPC.
func (s *Service) FinishApplication(ctx context.Context, request *heddlev1.FinishApplicationRequest) (*heddlev1.FinishApplicationResponse, error) {
	app, err := s.change(ctx, request, func(c *core.Core, id model.AppID) error { return c.Finish(id, request.GetFailure()) })
	if err != nil {
		return nil, err
	}
	return &heddlev1.FinishApplicationResponse{Application: app}, nil
}

// KillApplication implements the RPC.
func (s *Service) KillApplication(ctx context.Context, request *heddlev1.KillApplicationRequest) (*heddlev1.KillApplicationResponse, error) {
	message := request.GetMessage()
	if caller := auth.Caller(ctx); message == "" && caller.Verified {
		message = "killed by " + caller.User
	}
	app, err := s.change(ctx, request, func(c *core.Core, id model.AppID) error { return c.Kill(id, message) })
	if err != nil {
		return nil, err
	}
	return &heddlev1.KillApplicationResponse{Application: app}, nil
}

// change does what only an application's owner may, and returns the application as that leaves it.
func (s *Service) change(ctx context.Context, request appRequest, how func(*core.Core, model.AppID) error) (*heddlev1.Application, error) {
	t, target, err := s.beginApp(ctx, request)
	if err != nil {
		return nil, err
	}
	app, err := write(ctx, t, costSearch, func(c *core.Core) (model.AppStatus, error) {
		app, err := target.own(c)
		if err != nil {
			return app, err
		}
		if err := how(c, app.ID); err != nil {
			return app, err
		}
		return target.find(c)
	})
	if err != nil {
		return nil, err
	}
	return wire.AppStatus(app), nil
}

// GetApplication implements the RPC.
func (s *Service) GetApplication(ctx context.Context, request *heddlev1.GetApplicationRequest) (*heddlev1.GetApplicationResponse, error) {
	t, target, err := s.beginApp(ctx, request)
	if err != nil {
		return nil, err
	}
	var showSpec bool
	app, err := read(ctx, t, costLookup, func(c *core.Core) (model.AppStatus, error) {
		app, err := target.find(c)
		showSpec = err == nil && target.mayAdminister(c, app.App)
		return app, err
	})
	if err != nil {
		return nil, err
	}
	response := &heddlev1.GetApplicationResponse{Application: wire.AppStatus(app)}
	if showSpec {
		response.Spec = wire.Spec(app.Spec)
		if !target.isUser(app.App) {
			wire.HidePrograms(response.Spec)
		}
	}
	return response, nil
}

// Explain implements the RPC.
func (s *Service) Explain(ctx context.Context, request *heddlev1.ExplainRequest) (*heddlev1.ExplainResponse, error) {
	t, target, err := s.beginApp(ctx, request)
	if err != nil {
		return nil, err
	}
	explanation, err := read(ctx, t, costSearch, func(c *core.Core) (model.Explanation, error) {
		app, err := target.find(c)
		if err != nil {
			return model.Explanation{}, err
		}
		return c.Explain(app.ID)
	})
	if err != nil {
		return nil, err
	}
	m, app := wire.Explanation(explanation), explanation.App.App
	m.Attempts = wire.Attempts(app, target.isUser(app))
	if target.isUser(app) {
		m.LastOutput = s.lastOutput(ctx, app)
	}
	return &heddlev1.ExplainResponse{Explanation: m}, nil
}
