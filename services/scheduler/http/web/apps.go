package web

import (
	"net/http"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

var active = []heddlev1.ApplicationState{
	heddlev1.ApplicationState_APPLICATION_STATE_WAITING, heddlev1.ApplicationState_APPLICATION_STATE_RUNNING,
}

// stateFilter reads the parameter "state", which may be left out.
func stateFilter[State heddlev1.Enum](r *http.Request) ([]State, error) {
	if r.FormValue("state") == "" {
		return nil, nil
	}
	state, err := heddlev1.ParseWord[State](r.FormValue("state"))
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "state: %v", err)
	}
	return []State{state}, nil
}

type appsPage struct {
	*heddlev1.ListApplicationsResponse
	States []string
}

func (s *site) apps(r *http.Request) (_ any, err error) {
	request := &heddlev1.ListApplicationsRequest{
		Queue: r.FormValue("queue"), User: r.FormValue("user"), Search: strings.TrimSpace(r.FormValue("search")),
		States: active, NewestFirst: true, PageSize: pageSize, PageToken: r.FormValue("after"),
	}
	if label := r.FormValue("label"); label != "" {
		key, value, _ := strings.Cut(label, "=")
		request.Labels = map[string]string{key: value}
	}
	if r.FormValue("state") != "active" {
		if request.States, err = stateFilter[heddlev1.ApplicationState](r); err != nil {
			return nil, err
		}
	}
	response, err := s.api.ListApplications(r.Context(), request)
	return appsPage{response, append([]string{"active"}, heddlev1.Words[heddlev1.ApplicationState]()...)}, err
}

type appPage struct {
	*heddlev1.Explanation
	Containers *heddlev1.ListContainersResponse
}

// Latest returns the losses, newest first.
func (p appPage) Latest() []*heddlev1.Loss {
	latest := slices.Clone(p.Losses)
	slices.Reverse(latest)
	return latest
}

// RunsPrograms reports whether any of the containers on the page may have written something.
func (p appPage) RunsPrograms() bool {
	return slices.ContainsFunc(slices.Concat(p.Attempts, p.Containers.GetContainers()), func(c *heddlev1.Container) bool { return c.Attempt > 0 })
}

func (s *site) app(r *http.Request) (any, error) {
	response, err := s.api.Explain(r.Context(), &heddlev1.ExplainRequest{Id: r.FormValue("id"), Name: r.FormValue("name")})
	if err != nil {
		return nil, err
	}
	page, app := appPage{Explanation: response.Explanation}, response.Explanation.Application
	if app.Running == 0 {
		return page, nil
	}
	page.Containers, err = s.api.ListContainers(r.Context(), &heddlev1.ListContainersRequest{
		Application: app.Name, PageSize: pageSize, PageToken: r.FormValue("after"),
	})
	if err != nil {
		return nil, err
	}
	// An earlier application of the same name may still be stopping.
	own := slices.DeleteFunc(slices.Clone(page.Containers.Containers), func(c *heddlev1.Container) bool { return c.ApplicationId != app.Id })
	page.Containers = &heddlev1.ListContainersResponse{Containers: own, NextPageToken: page.Containers.NextPageToken}
	return page, nil
}
