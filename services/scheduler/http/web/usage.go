package web

import (
	"cmp"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/heddle-sched/heddle/internal/duration"
	"github.com/heddle-sched/heddle/internal/report"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

type usagePage struct {
	*heddlev1.ListUsageResponse
	Since, By string
	Kinds     []string
	// Spans are the periods that the page offers.
	Spans []string
}

func (s *site) usage(r *http.Request) (any, error) {
	page := usagePage{Since: cmp.Or(r.FormValue("since"), "30d"), By: cmp.Or(r.FormValue("by"), "queue"), Spans: []string{"1d", "7d", "30d", "90d", "365d"}}
	since, err := duration.Parse(page.Since)
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "since: %v", err)
	}
	by, err := heddlev1.ParseWord[heddlev1.UsageKey](page.By)
	if err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "by: %v", err)
	}
	page.ListUsageResponse, err = s.api.ListUsage(r.Context(), &heddlev1.ListUsageRequest{
		StartTime: timestamppb.New(time.Now().Add(-since)), By: by, Queue: r.FormValue("queue"), User: r.FormValue("user"),
		PageSize: pageSize, PageToken: r.FormValue("after"),
	})
	if err != nil {
		return nil, err
	}
	page.Kinds = report.UsageOf(page.ListUsageResponse, by).Resources()
	return page, nil
}
