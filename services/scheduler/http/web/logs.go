package web

import (
	"net/http"

	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// shownBytes is how much of the end of a log a page shows.
const shownBytes = 64 << 10

type logsPage struct {
	Application *heddlev1.Application
	*heddlev1.ListLogsResponse
	// Container is the one whose log is shown, if any is.
	Container, Text string
	// Earlier counts the bytes before Text.
	Earlier int64
}

// logs lists an application's logs, and shows the end of the chosen one, or else of the last listed.
func (s *site) logs(r *http.Request) (any, error) {
	app, err := s.api.GetApplication(r.Context(), &heddlev1.GetApplicationRequest{Id: r.FormValue("id"), Name: r.FormValue("name")})
	if err != nil {
		return nil, err
	}
	page, id := logsPage{Application: app.Application}, app.Application.Id
	page.ListLogsResponse, err = s.api.ListLogs(r.Context(), &heddlev1.ListLogsRequest{Id: id, PageSize: pageSize, PageToken: r.FormValue("after")})
	if err != nil {
		return nil, err
	}
	chosen := &heddlev1.ReadLogRequest{Id: id, Container: r.FormValue("container"), Node: r.FormValue("node"), Offset: -shownBytes}
	if chosen.Container == "" {
		if len(page.Logs) == 0 {
			return page, nil
		}
		last := page.Logs[len(page.Logs)-1]
		chosen.Container, chosen.Node = last.Container, last.Node
	}
	end, err := s.api.ReadLog(r.Context(), chosen)
	page.Container, page.Text, page.Earlier = chosen.Container, terminal.Output(string(end.GetData())), end.GetOffset()
	return page, err
}
