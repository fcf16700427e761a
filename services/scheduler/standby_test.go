package scheduler_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/heddle-sched/heddle/internal/testkit/schedulertest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
)

func TestASchedulerThatCannotBeElectedSaysSoAndStopsCleanly(t *testing.T) {
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, mute.Close()) }()
	options := scheduler.Options{Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler)}
	options.Election.Etcd.Endpoints = []string{mute.Addr().String()}
	server, err := scheduler.New(options)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	result := make(chan error, 1)
	go func() { result <- server.Run(ctx) }()

	c := dial(t, &schedulertest.Server{Server: server}, grpc.WithTransportCredentials(insecure.NewCredentials()))
	requireCode(t, codes.Unavailable, errorOf(try(c, c.GetCluster, ``)), "not the leader")
	stream, err := heddlev1.NewAgentServiceClient(c.conn).Connect(c.ctx)
	require.NoError(t, err)
	requireCode(t, codes.Unavailable, errorOf(stream.Recv()), "not the leader")

	check := healthpb.NewHealthClient(c.conn).Check
	require.Equal(t, healthpb.HealthCheckResponse_SERVING, call(c, check, ``).GetStatus())
	require.Equal(t, healthpb.HealthCheckResponse_NOT_SERVING, call(c, check, `service: "heddle.v1.SchedulerService"`).GetStatus())
	require.Equal(t, http.StatusOK, c.httpStatus("/healthz"))
	require.Equal(t, http.StatusServiceUnavailable, c.httpStatus("/readyz"))

	stop()
	require.NoError(t, <-result)
}

func (c *cluster) httpStatus(path string) int {
	c.t.Helper()
	response, err := http.Get("http://" + c.HTTPAddr() + path)
	require.NoError(c.t, err)
	require.NoError(c.t, response.Body.Close())
	return response.StatusCode
}
