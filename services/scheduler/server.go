// Package scheduler is the scheduler's process: it binds the listeners, campaigns
// for leadership, and serves each term from a fresh core.
//
// A call goes from a handler (api) to the writer, which drives the core and hands
// its changes to the journal, its orders to the agents (hub) and its events to the
// feed. The policy is all in core.
package scheduler

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oklog/run"
	"google.golang.org/grpc/health"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/api"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/auth"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/intake"
	"github.com/heddle-sched/heddle/services/scheduler/term/election"
)

const (
	// stopGrace is how long replies that are on their way get when the server stops.
	stopGrace = time.Second
	// headerTimeout drops a connection that opens and then says nothing.
	headerTimeout = 10 * time.Second
	// requestTimeout covers an HTTP request's body, which net/http awaits even before a refusal. It does not limit the reply.
	requestTimeout = time.Minute
	idleTimeout    = 2 * time.Minute
)

// Server is one scheduler.
type Server struct {
	options   Options
	guard     *auth.Guard
	intake    *intake.Intake
	candidate election.Candidate
	api       *api.Service
	health    *health.Server
	mux       *http.ServeMux
	// httpListener is nil without Options.HTTP.
	grpcListener, httpListener net.Listener
	advertised                 addresses

	// term is nil while another scheduler leads.
	term      atomic.Pointer[api.Term]
	ready     chan struct{}
	markReady func()
}

// New binds the listeners and opens the journal. Run must follow, to free them.
func New(options Options) (*Server, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	s := &Server{options: options, intake: intake.New(), health: health.NewServer(), mux: http.NewServeMux(), ready: make(chan struct{})}
	s.markReady = sync.OnceFunc(func() { close(s.ready) })
	s.api = api.New(s.leading, options.Version)
	s.setTerm(nil)
	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	s.mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if s.term.Load() == nil {
			http.Error(w, "not the leader", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	if err := s.open(); err != nil {
		s.closeListeners()
		return nil, err
	}
	return s, nil
}

func (s *Server) open() (err error) {
	if s.guard, err = auth.New(s.options.Auth); err != nil {
		return fmt.Errorf("%w: %w", ErrOptions, err)
	}
	if s.grpcListener, err = s.guard.Listen(s.options.Listen); err != nil {
		return err
	}
	if s.options.HTTP != "" {
		if s.httpListener, err = s.guard.Listen(s.options.HTTP); err != nil {
			return err
		}
		if secure := s.guard.TLS(); secure != nil {
			s.httpListener = tls.NewListener(s.httpListener, secure)
		}
	}
	s.advertised = s.advertise()
	entry := s.options.Election
	entry.Advertise = s.advertised.String()
	s.candidate, err = election.New(entry)
	return err
}

func (s *Server) closeListeners() {
	for _, listener := range []net.Listener{s.grpcListener, s.httpListener} {
		if listener != nil {
			_ = listener.Close() // a server that ran has closed it already
		}
	}
}

// Addr returns the bound gRPC address.
func (s *Server) Addr() string { return s.grpcListener.Addr().String() }

// HTTPAddr returns the bound HTTP address, or "" if there is none.
func (s *Server) HTTPAddr() string {
	if s.httpListener == nil {
		return ""
	}
	return s.httpListener.Addr().String()
}

// API returns the handlers, for views in the same process. They take the caller from auth.Caller.
func (s *Server) API() heddlev1.SchedulerServiceServer { return s.api }

// Handle adds to the HTTP listener, behind the same guard as the RPCs.
func (s *Server) Handle(pattern string, handler http.Handler) { s.mux.Handle(pattern, handler) }

// Ready is closed when this scheduler has first become the leader.
func (s *Server) Ready() <-chan struct{} { return s.ready }

// Run serves until ctx ends, when it returns nil, or until it cannot go on.
func (s *Server) Run(ctx context.Context) error {
	defer s.closeListeners()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var group run.Group

	// The term is interrupted first: its end fails the open calls and streams, so the servers stop quickly.
	group.Add(func() error { return s.lead(ctx) }, func(error) { cancel() })

	grpcServer, listener := s.newGRPCServer(), &trackingListener{Listener: s.grpcListener}
	group.Add(func() error {
		if len(s.options.Election.Etcd.Endpoints) == 0 {
			// Nobody else can lead, so early callers wait for the journal to load and are not turned away.
			select {
			case <-s.ready:
			case <-ctx.Done():
				return nil
			}
		}
		if err := grpcServer.Serve(listener); err != nil && ctx.Err() == nil {
			return fmt.Errorf("serve gRPC: %w", err)
		}
		return nil
	}, func(error) {
		s.health.Shutdown()
		defer time.AfterFunc(stopGrace, func() {
			listener.closeConnections()
			grpcServer.Stop()
		}).Stop()
		grpcServer.GracefulStop()
	})

	if s.httpListener != nil {
		httpServer := s.newHTTPServer()
		group.Add(func() error {
			if err := httpServer.Serve(s.httpListener); !errors.Is(err, http.ErrServerClosed) {
				return fmt.Errorf("serve HTTP: %w", err)
			}
			return nil
		}, func(error) { _ = httpServer.Close() }) // a call that is cut off has acknowledged nothing
	}
	return errors.Join(group.Run(), s.candidate.Close())
}

func (s *Server) newHTTPServer() *http.Server {
	return &http.Server{
		Handler:           s.guard.HTTP(s.intake.HTTP(s.mux)),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       requestTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(s.options.Log.Handler(), slog.LevelDebug),
	}
}
