// Package views is a scheduler with everything that it serves over HTTP: the
// pages, JSON, YARN's API, metrics and profiles. Each reads through the gRPC
// handlers, with the rights that its caller would have over gRPC.
package views

import (
	"context"
	"net/http"
	"net/http/pprof"
	"slices"
	"time"

	"github.com/oklog/run"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
	"github.com/heddle-sched/heddle/services/scheduler/http/metrics"
	"github.com/heddle-sched/heddle/services/scheduler/http/rest"
	"github.com/heddle-sched/heddle/services/scheduler/http/web"
	"github.com/heddle-sched/heddle/services/scheduler/http/yarnapi"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/auth"
)

// Options adds to a scheduler's. Their Observer must be nil.
type Options struct {
	scheduler.Options
	// Profiling serves Go's profiles to operators.
	Profiling bool
	// FairScheduler makes YARN's API describe the queues as the Fair Scheduler does.
	FairScheduler bool
}

// Server is a scheduler and its views.
type Server struct {
	*scheduler.Server
	history web.History
}

// New is scheduler.New with the views mounted. Without an HTTP address it counts nothing.
func New(options Options) (_ *Server, err error) {
	s, counters := &Server{}, metrics.New(options.Version)
	if options.HTTP != "" {
		options.Observer = counters
		options.GRPC = slices.Concat(options.GRPC, counters.ServerOptions())
		options.Auth.Refused = counters.Ended
	}
	if s.Server, err = scheduler.New(options.Options); err != nil {
		return nil, err
	}
	api := local.Client(s.API(), auth.Permit)
	yarn := &yarnapi.API{Client: api, LeaderURL: s.LeaderURL, Version: options.Version, Fair: options.FairScheduler}
	resourceManager := counters.Counted("yarn", yarn.Handler())
	s.Handle("/", counters.Counted("pages", web.New(api, &s.history)))
	s.Handle(rest.Prefix, counters.Counted("rest", rest.New(api)))
	for _, pattern := range []string{yarnapi.Root, yarnapi.Root + "/", yarnapi.HomePage, yarnapi.HomePage + "/{$}"} {
		s.Handle(pattern, resourceManager)
	}
	s.Handle("GET /metrics", counters.Handler(api))
	if options.Profiling {
		s.Handle("GET /debug/pprof/", profiles())
	}
	return s, nil
}

// profiles leaves out pprof's cmdline: etcd's address there may hold a password.
func profiles() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !auth.Caller(r.Context()).IsOperator() {
			http.Error(w, "profiles are for operators", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// Run serves until ctx ends, when it returns nil, or until the scheduler cannot go on.
func (s *Server) Run(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var group run.Group
	group.Add(func() error { return s.Server.Run(ctx) }, func(error) { cancel() })
	if s.HTTPAddr() != "" {
		// It outlasts the scheduler, whose error is then the group's.
		sampling, stop := context.WithCancel(context.WithoutCancel(ctx))
		group.Add(func() error { s.sample(sampling); return nil }, func(error) { stop() })
	}
	return group.Run()
}

// sample keeps the views' own memory current. On a standby its calls fail, which leaves a gap in the plot.
func (s *Server) sample(ctx context.Context) {
	api, ticker := local.Client(s.API(), local.Anyone), time.NewTicker(web.SampleInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			if response, err := api.GetCluster(ctx, &heddlev1.GetClusterRequest{}); err == nil {
				s.history.Record(now, response.Cluster)
			}
		}
	}
}
