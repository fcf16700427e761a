package leader

import (
	"context"
	"sync"

	"google.golang.org/grpc/health/grpc_health_v1"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Health is one scheduler's answer to a health check.
type Health struct {
	Address string
	Leads   bool
	// Err says why there was no answer.
	Err error
}

// Survey checks every scheduler once, all at the same time.
func (g *Group) Survey(ctx context.Context) []Health {
	all := make([]Health, len(g.members))
	var checks sync.WaitGroup
	for i, m := range g.members {
		checks.Go(func() { all[i] = m.health(ctx) })
	}
	checks.Wait()
	return all
}

func (m *member) health(ctx context.Context) Health {
	reply, err := grpc_health_v1.NewHealthClient(m.conn).Check(ctx,
		&grpc_health_v1.HealthCheckRequest{Service: heddlev1.SchedulerService_ServiceDesc.ServiceName})
	return Health{m.address, reply.GetStatus() == grpc_health_v1.HealthCheckResponse_SERVING, err}
}
