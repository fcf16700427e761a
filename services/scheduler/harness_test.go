package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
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

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/schedulertest"
)

const (
	patience = 30 * time.Second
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

// agent is one stream, on which a test plays the agent's part by hand.
type agent struct {
	heddlev1.AgentService_ConnectClient
	t       testing.TB
	welcome *heddlev1.Welcome
	hangUp  context.CancelFunc
	// received gathers the orders that the test has not yet taken.
	received heddlev1.Orders
}

func nodes(cpus int, names ...string) (text string) {
	for _, name := range names {
		text += fmt.Sprintf(`nodes {name: %q resources {key: "cpu" value: %d}} `, name, cpus*1000)
	}
	return text
}

func (c *cluster) greet(instance string, attempt int) *agent {
	c.t.Helper()
	ctx, cancel := context.WithCancel(c.ctx)
	stream, err := heddlev1.NewAgentServiceClient(c.conn).Connect(ctx)
	require.NoError(c.t, err)
	a := &agent{AgentService_ConnectClient: stream, t: c.t, hangUp: cancel}
	a.say(`hello {instance: %q attempt: %d}`, instance, attempt)
	message, err := stream.Recv()
	require.NoError(c.t, err)
	a.welcome = message.GetWelcome()
	return a
}

func (c *cluster) join(instance string, attempt int, inventory string) *agent {
	c.t.Helper()
	a := c.greet(instance, attempt)
	a.say(`inventory {%s end: true}`, inventory)
	a.receive()
	return a
}

func (a *agent) say(format string, args ...any) {
	a.t.Helper()
	require.NoError(a.t, a.Send(parse[heddlev1.ConnectRequest](a.t, format, args...)))
}

func (a *agent) receive() {
	a.t.Helper()
	message, err := a.Recv()
	require.NoError(a.t, err)
	proto.Merge(&a.received, message.GetOrders())
}

// ending reads to the end of the stream, and returns its status.
func (a *agent) ending() error {
	for {
		if _, err := a.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// launched waits for the given number of launches of one request.
func (a *agent) launched(count int) *heddlev1.Containers {
	a.t.Helper()
	for all := (&heddlev1.Containers{}); ; a.receive() {
		for _, launch := range a.received.GetLaunches() {
			proto.Merge(all, launch.GetContainers())
		}
		a.received.Launches = nil
		if len(all.GetIds()) >= count {
			require.Len(a.t, all.GetIds(), count)
			return all
		}
	}
}

func (a *agent) signal() *heddlev1.Signal {
	a.t.Helper()
	for len(a.received.GetSignals()) == 0 {
		a.receive()
	}
	first := a.received.GetSignals()[0]
	a.received.Signals = a.received.GetSignals()[1:]
	return first
}

// exit reports exits and waits until they are acknowledged.
func (a *agent) exit(list *heddlev1.Containers, outcome string) {
	a.t.Helper()
	a.say(`report {exits {containers {%v} outcome: OUTCOME_%s}}`, list, outcome)
	a.acknowledged(list)
}

func (a *agent) acknowledged(list *heddlev1.Containers) {
	a.t.Helper()
	for len(a.received.GetAcknowledged()) < len(list.GetIds()) {
		a.receive()
	}
	require.Equal(a.t, list.GetIds(), a.received.GetAcknowledged())
	a.received.Acknowledged = nil
}

// only picks containers from a list.
func only(list *heddlev1.Containers, ids ...uint64) *heddlev1.Containers {
	picked := &heddlev1.Containers{Origin: list.GetOrigin(), Ids: ids}
	for _, id := range ids {
		i := slices.Index(list.GetIds(), id)
		picked.Nodes, picked.Tasks = append(picked.Nodes, list.GetNodes()[i]), append(picked.Tasks, list.GetTasks()[i])
	}
	return picked
}

// running lists containers as an inventory does.
func running(list *heddlev1.Containers, warnings ...*heddlev1.Preempt) string {
	return fmt.Sprintf("running {%v} ", &heddlev1.Running{Containers: list, AgeMillis: make([]uint64, len(list.GetIds())), Warnings: warnings})
}
