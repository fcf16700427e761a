package scheduler_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-sched/heddle/internal/testkit/schedulertest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const (
	patience = 2 * time.Minute
	oneCPU   = `resources {key: "cpu" value: "1"}`
	// twoQueues preempts at once, and leaves the victims running for as long as a test takes.
	twoQueues = "preemption: {delay: 0s, grace: 1h}\nqueues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]"
)

// cluster is a real scheduler and a connection to it.
type cluster struct {
	*schedulertest.Server
	heddlev1.SchedulerServiceClient
	t    testing.TB
	ctx  context.Context
	conn *grpc.ClientConn
}

func start(t testing.TB, options scheduler.Options) *cluster {
	t.Helper()
	return dial(t, schedulertest.Start(t, options), grpc.WithTransportCredentials(insecure.NewCredentials()))
}

func dial(t testing.TB, server *schedulertest.Server, options ...grpc.DialOption) *cluster {
	t.Helper()
	conn, err := grpc.NewClient(server.Addr(), options...)
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(func() {
		cancel()
		assert.NoError(t, conn.Close())
	})
	return &cluster{server, heddlev1.NewSchedulerServiceClient(conn), t, ctx, conn}
}

func (c *cluster) restart() *cluster {
	c.Stop()
	options := c.Options
	options.Listen = ""
	return start(c.t, options)
}

func configured(t testing.TB, yaml string) scheduler.Options {
	t.Helper()
	cfg, err := config.Parse("test.yaml", []byte(yaml))
	require.NoError(t, err)
	return scheduler.Options{Config: cfg}
}

func parse[M any, P interface {
	*M
	proto.Message
}](t testing.TB, format string, args ...any) P {
	t.Helper()
	message := P(new(M))
	require.NoError(t, prototext.Unmarshal(fmt.Appendf(nil, format, args...), message))
	return message
}

// try calls an RPC with a request in protobuf's text format.
func try[M any, P interface {
	*M
	proto.Message
}, R any](c *cluster, rpc func(context.Context, P, ...grpc.CallOption) (R, error), format string, args ...any) (R, error) {
	c.t.Helper()
	return rpc(c.ctx, parse[M, P](c.t, format, args...))
}

// call is try for a call that must succeed.
func call[M any, P interface {
	*M
	proto.Message
}, R any](c *cluster, rpc func(context.Context, P, ...grpc.CallOption) (R, error), format string, args ...any) R {
	c.t.Helper()
	response, err := try(c, rpc, format, args...)
	require.NoError(c.t, err)
	return response
}

func (c *cluster) submit(name, queue string, count int) *heddlev1.Application {
	c.t.Helper()
	return call(c, c.SubmitApplication, `application {name: %q queue: %q requests {count: %d %s}}`, name, queue, count, oneCPU).GetApplication()
}

func (c *cluster) app(name string) *heddlev1.Application {
	c.t.Helper()
	return call(c, c.GetApplication, `name: %q`, name).GetApplication()
}

func (c *cluster) figures() *heddlev1.Cluster {
	c.t.Helper()
	return call(c, c.GetCluster, ``).GetCluster()
}

func (c *cluster) until(what string, condition func() bool) {
	c.t.Helper()
	for !condition() {
		select {
		case <-c.ctx.Done():
			c.t.Fatalf("gave up waiting until %s", what)
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func requireCode(t testing.TB, want codes.Code, err error, text string) {
	t.Helper()
	require.Equal(t, want, status.Code(err), "%v", err)
	require.ErrorContains(t, err, text)
}
