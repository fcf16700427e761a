package client_test

import (
	"context"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/testkit/porttest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

var (
	errCutOff     = status.Error(codes.Unavailable, "cut off")
	errOverloaded = refusal(codes.ResourceExhausted, heddlev1.ReasonOverloaded, "")
)

func notLeader(leader string) error {
	return refusal(codes.Unavailable, heddlev1.ReasonNotLeader, leader)
}

func refusal(code codes.Code, reason, leader string) error {
	s, _ := status.New(code, reason).WithDetails(&errdetails.ErrorInfo{Reason: reason, Metadata: map[string]string{heddlev1.LeaderKey: leader}})
	return s.Err()
}

// answer is what a mock does with one call: it sends replies, written as text, and then ends with err or hangs.
type answer struct {
	replies []string
	err     error
	hang    bool
}

func reply(texts ...string) answer { return answer{replies: texts} }
func fail(err error) answer        { return answer{err: err} }

// mock is a scheduler that gives its answers in turn, and repeats the last.
type mock struct {
	grpc_health_v1.UnimplementedHealthServer
	address string
	server  *grpc.Server

	mu       sync.Mutex
	answers  []answer
	requests []proto.Message
	last     context.Context
	// health is how it answers a health check. UNKNOWN makes the check hang.
	health grpc_health_v1.HealthCheckResponse_ServingStatus
	checks int
}

func newMock(t *testing.T, answers ...answer) *mock {
	listener, err := net.Listen("tcp", porttest.Reserve(t)) // which stays vacant once the mock has stopped
	require.NoError(t, err)
	m := &mock{address: listener.Addr().String(), answers: answers, health: grpc_health_v1.HealthCheckResponse_SERVING}
	m.server = grpc.NewServer(grpc.UnknownServiceHandler(m.handle))
	grpc_health_v1.RegisterHealthServer(m.server, m)
	go func() { _ = m.server.Serve(listener) }()
	t.Cleanup(m.server.Stop)
	return m
}

// stop returns once connections are refused.
func (m *mock) stop(t *testing.T) {
	m.server.Stop()
	porttest.AwaitVacant(t, m.address)
}

func (m *mock) handle(_ any, stream grpc.ServerStream) error {
	name, _ := grpc.MethodFromServerStream(stream)
	service := heddlev1.File_heddle_v1_scheduler_proto.Services().Get(0)
	method := service.Methods().ByName(protoreflect.Name(name[len(service.FullName())+2:]))
	request := dynamicpb.NewMessage(method.Input())
	if err := stream.RecvMsg(request); err != nil {
		return err
	}
	m.mu.Lock()
	a := m.answers[min(len(m.requests), len(m.answers)-1)]
	m.requests, m.last = append(m.requests, request), stream.Context()
	m.mu.Unlock()
	for _, text := range a.replies {
		message := dynamicpb.NewMessage(method.Output())
		if err := prototext.Unmarshal([]byte(text), message); err != nil {
			return err
		}
		if err := stream.SendMsg(message); err != nil {
			return err
		}
	}
	if a.hang {
		<-stream.Context().Done()
		return status.FromContextError(stream.Context().Err()).Err()
	}
	return a.err
}

func (m *mock) Check(ctx context.Context, _ *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	m.mu.Lock()
	health := m.health
	m.checks++
	m.mu.Unlock()
	if health == grpc_health_v1.HealthCheckResponse_UNKNOWN {
		<-ctx.Done()
	}
	return &grpc_health_v1.HealthCheckResponse{Status: health}, nil
}

// locked calls f while no call is being handled.
func locked[T any](m *mock, f func() T) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return f()
}

func (m *mock) setHealth(health grpc_health_v1.HealthCheckResponse_ServingStatus) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.health = health
}

// seen returns one field of each request so far.
func (m *mock) seen(field protoreflect.Name) []string {
	return locked(m, func() (values []string) {
		for _, request := range m.requests {
			values = append(values, request.ProtoReflect().Get(request.ProtoReflect().Descriptor().Fields().ByName(field)).String())
		}
		return values
	})
}

func (m *mock) calls() int { return locked(m, func() int { return len(m.requests) }) }

// requireRequest compares the call with the given number, from 0, with a text.
func (m *mock) requireRequest(t *testing.T, number int, want string) {
	t.Helper()
	got := locked(m, func() proto.Message { return m.requests[number] })
	wanted := got.ProtoReflect().New().Interface()
	require.NoError(t, prototext.Unmarshal([]byte(want), wanted))
	require.Equal(t, prototext.Format(wanted), prototext.Format(got))
}

func connect(t *testing.T, options client.Options, mocks ...*mock) *client.Client {
	for _, m := range mocks {
		options.Addresses = append(options.Addresses, m.address)
	}
	c, err := client.New(options)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, c.Close()) })
	return c
}
