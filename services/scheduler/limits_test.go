package scheduler_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
)

func TestLargeSpecsAreRefusedAtTheEdge(t *testing.T) {
	c := start(t, scheduler.Options{})
	call(c, c.SubmitApplication, `application {name: "fw" open: true}`)
	hosts := slices.Repeat([]string{strings.Repeat("h", 253)}, 1000)
	for want, requests := range map[string][]*heddlev1.Request{
		"the limit is 1048576": slices.Repeat([]*heddlev1.Request{{PreferNodes: hosts}}, 4),
		"selectors have 11000": slices.Repeat([]*heddlev1.Request{{NodeSelector: map[string]*heddlev1.LabelValues{"zone": {Values: hosts}}}}, 11),
		"too many entries":     slices.Repeat([]*heddlev1.Request{{}}, 100_000),
	} {
		_, err := c.SubmitApplication(c.ctx, &heddlev1.SubmitApplicationRequest{Application: &heddlev1.ApplicationSpec{Requests: requests}})
		requireCode(t, codes.InvalidArgument, err, want)
		allocate := &heddlev1.AllocateRequest{Name: "fw"}
		for _, request := range requests {
			allocate.Asks = append(allocate.Asks, &heddlev1.Ask{Request: request})
		}
		_, err = c.Allocate(c.ctx, allocate)
		requireCode(t, codes.InvalidArgument, err, want)
	}
	watch, err := c.WatchEvents(c.ctx, &heddlev1.WatchEventsRequest{Filter: &heddlev1.EventFilter{Types: make([]heddlev1.EventType, 1<<20)}})
	require.NoError(t, err)
	requireCode(t, codes.InvalidArgument, errorOf(watch.Recv()), "too many entries")
}

func TestInterceptorsHearOfARequestThatWasNotDecoded(t *testing.T) {
	heard := make(chan error, 1)
	c := start(t, scheduler.Options{GRPC: []grpc.ServerOption{grpc.ChainUnaryInterceptor(
		func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			reply, err := handle(ctx, request)
			heard <- err
			return reply, err
		})}})
	_, err := c.Allocate(c.ctx, &heddlev1.AllocateRequest{Release: make([]string, 1<<20)})
	requireCode(t, codes.InvalidArgument, err, "too many entries")
	require.Len(t, heard, 1)
	require.ErrorContains(t, <-heard, "too many entries")
}

func TestAPageOfLargeApplicationsEndsEarlyAndSkipsNone(t *testing.T) {
	c := start(t, scheduler.Options{})
	spec := &heddlev1.ApplicationSpec{}
	for i := range 1000 {
		spec.Requests = append(spec.Requests, &heddlev1.Request{Name: fmt.Sprint(i), Count: 1, Resources: map[string]string{"cpu": "1"}})
	}
	for range 25 {
		_, err := c.SubmitApplication(c.ctx, &heddlev1.SubmitApplicationRequest{Application: spec})
		require.NoError(t, err)
	}
	first := call(c, c.ListApplications, ``)
	second := call(c, c.ListApplications, `page_token: %q`, first.GetNextPageToken())
	require.Equal(t, []int{21, 4}, []int{len(first.GetApplications()), len(second.GetApplications())})
	require.Empty(t, second.GetNextPageToken())
}
