package scheduler

import (
	"cmp"
	"context"
	"errors"
	"time"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/api"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/hub"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/term/election"
	"github.com/heddle-sched/heddle/services/scheduler/term/feed"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

var errStopping = errors.New("the scheduler is stopping")

// lead serves one term after another until ctx ends.
func (s *Server) lead(ctx context.Context) error {
	for ctx.Err() == nil {
		term, err := s.candidate.Campaign(ctx)
		if err == nil {
			err = s.serveTerm(ctx, term)
			term.Close()
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}

// serveTerm keeps nothing from an earlier term: another leader may have changed anything since.
func (s *Server) serveTerm(ctx context.Context, term *election.Term) error {
	// The monotonic clock drives the core, so a change of the system's time moves no deadline.
	started := time.Now()
	now := func() model.Time { return model.TimeOf(started).Add(time.Since(started)) }
	cluster, epoch := term.State.Cluster, term.State.Epoch

	c, err := term.Start(s.options.Config, core.Options{KeepEnded: s.options.KeepEnded, RecoveryTimeout: s.options.NodeTimeout}, now())
	if err != nil {
		return err
	}
	w := writer.New(writer.Options{Core: c, Journal: term.Journal, Now: now, Held: term.Held, Observer: s.options.Observer})
	agents := hub.New(hub.Options{Writer: w, Cluster: cluster, Epoch: epoch, NodeTimeout: s.options.NodeTimeout, Log: s.options.Log})
	events := feed.New(epoch)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-term.Done():
			cancel()
		case <-ctx.Done():
		}
	}()

	s.setTerm(&api.Term{Writer: w, Feed: events, Hub: agents, Admit: term.Admit, Started: started})
	s.options.Log.Info("leading", "cluster", cluster, "epoch", epoch, "address", s.Addr())
	s.markReady()
	w.Run(ctx, func(out model.Output) {
		// Events go first, so that whoever sees an agent act can find out why.
		events.Publish(out.Events)
		events.Forget(out.Durable.RemovedApps)
		agents.Deliver(out.Orders)
		agents.Forget(out.Durable.RemovedApps)
	})
	s.setTerm(nil)
	s.options.Log.Info("no longer leading", "epoch", epoch, "cause", cmp.Or(term.Err(), errStopping))
	return nil
}

func (s *Server) setTerm(term *api.Term) {
	s.term.Store(term)
	serving := healthpb.HealthCheckResponse_SERVING
	if term == nil {
		serving = healthpb.HealthCheckResponse_NOT_SERVING
	}
	s.health.SetServingStatus(heddlev1.SchedulerService_ServiceDesc.ServiceName, serving)
	s.health.SetServingStatus(heddlev1.AgentService_ServiceDesc.ServiceName, serving)
}

// leading returns the present term, or the status that sends the caller to the leader.
func (s *Server) leading() (*api.Term, error) {
	if term := s.term.Load(); term != nil {
		return term, nil
	}
	return nil, rpcerror.NotLeader(s.leader().grpc)
}
