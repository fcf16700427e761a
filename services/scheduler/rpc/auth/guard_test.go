package auth

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/internal/credentials"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func newSet(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, credentials.Init(dir, nil, "alice"))
	return dir
}

func newGuard(t *testing.T, options Options) *Guard {
	options.Log = slog.New(slog.DiscardHandler)
	guard, err := New(options)
	require.NoError(t, err)
	return guard
}

func add(t *testing.T, dir string, proof credentials.Proof, name string, groups ...string) *credentials.Client {
	_, err := credentials.Add(dir, credentials.Identity{Name: name, Role: credentials.RoleUser, Groups: groups}, proof)
	require.NoError(t, err)
	return clientOf(t, dir, name)
}

func clientOf(t *testing.T, dir, name string) *credentials.Client {
	client, err := credentials.ReadClient(credentials.ClientPath(dir, name))
	require.NoError(t, err)
	return client
}

// elapse makes the guard reread its list at the next call.
func elapse(g *Guard) { g.roster.readAt.Store(new(time.Now().Add(-rereadEvery))) }

// probe is a service that notes who calls it.
type probe struct {
	heddlev1.UnimplementedSchedulerServiceServer
	address string
	callers chan Identity
	events  chan struct{}
}

func (p *probe) GetCluster(ctx context.Context, _ *heddlev1.GetClusterRequest) (*heddlev1.GetClusterResponse, error) {
	p.callers <- Caller(ctx)
	return &heddlev1.GetClusterResponse{}, nil
}

func (p *probe) WatchEvents(_ *heddlev1.WatchEventsRequest, stream heddlev1.SchedulerService_WatchEventsServer) error {
	for range p.events {
		if err := stream.Send(&heddlev1.WatchEventsResponse{}); err != nil {
			return err
		}
	}
	return nil
}

func serve(t *testing.T, guard *Guard) *probe {
	listener, err := guard.Listen("127.0.0.1:0")
	require.NoError(t, err)
	p := &probe{address: listener.Addr().String(), callers: make(chan Identity, 1), events: make(chan struct{})}
	server := grpc.NewServer(guard.ServerOptions()...)
	heddlev1.RegisterSchedulerServiceServer(server, p)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return p
}

// dial connects in plain text if client is nil.
func (p *probe) dial(t *testing.T, client *credentials.Client) heddlev1.SchedulerServiceClient {
	options, err := credentials.DialOptions("")
	if client != nil {
		options, err = client.DialOptions()
	}
	require.NoError(t, err)
	conn, err := grpc.NewClient(p.address, options...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return heddlev1.NewSchedulerServiceClient(conn)
}

func (p *probe) call(t *testing.T, client *credentials.Client) codes.Code {
	_, err := p.dial(t, client).GetCluster(t.Context(), &heddlev1.GetClusterRequest{})
	return status.Code(err)
}

func TestOnlyLoopbackIsOpenByDefault(t *testing.T) {
	guard := newGuard(t, Options{})
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		_, err := guard.Listen(address)
		require.ErrorIs(t, err, ErrExposed, address)
	}
	listener, err := guard.Listen("localhost:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())

	for _, options := range []Options{{Insecure: true}, {Credentials: newSet(t)}} {
		require.NoError(t, newGuard(t, options).checkExposure(net.IPv4zero))
	}
	_, err = New(Options{Insecure: true, Credentials: newSet(t)})
	require.ErrorContains(t, err, "contradict")
	_, err = New(Options{Credentials: t.TempDir()})
	require.ErrorContains(t, err, credentials.CertificateFile)
}

func TestWithoutCredentialsTheRequestSaysWhoCalls(t *testing.T) {
	p := serve(t, newGuard(t, Options{}))
	require.Equal(t, codes.OK, p.call(t, nil))
	id := <-p.callers
	user, groups, err := id.Submitter("bob", []string{"ml"})
	require.NoError(t, err)
	require.Equal(t, []any{true, "bob", []string{"ml"}}, []any{id.IsOperator(), user, groups})
	require.False(t, Caller(t.Context()).IsOperator(), "a call that missed the guard")
}

func TestOnlyAnOperatorSubmitsForAnother(t *testing.T) {
	for _, c := range []struct {
		role         Role
		user, groups string
		want         string
	}{
		{credentials.RoleUser, "carol", "ops ml", "carol [ml ops] OK"},
		{credentials.RoleUser, "bob", "", " [] PermissionDenied"},
		{credentials.RoleUser, "", "wheel", " [] PermissionDenied"},
		{credentials.RoleUser, "carol", "ops", " [] PermissionDenied"},
		{credentials.RoleOperator, "", "", "carol [ml ops] OK"},
		{credentials.RoleOperator, "bob", "", "bob [] OK"},
		{credentials.RoleOperator, "bob", "lab", "bob [lab] OK"},
	} {
		id := Identity{User: "carol", Groups: []string{"ml", "ops"}, Role: c.role, Verified: true}
		user, groups, err := id.Submitter(c.user, strings.Fields(c.groups))
		require.Equal(t, c.want, fmt.Sprintf("%s %v %v", user, groups, status.Code(err)), c)
	}
}

func TestTheCredentialSaysWhoCallsUntilItIsRemoved(t *testing.T) {
	for _, proof := range []credentials.Proof{credentials.Token, credentials.Certificate} {
		dir := newSet(t)
		guard := newGuard(t, Options{Credentials: filepath.Join(dir, credentials.SchedulerDir)})
		p := serve(t, guard)
		carol := add(t, dir, proof, "carol", "ml")
		elapse(guard)
		require.Equal(t, codes.OK, p.call(t, carol))
		id := <-p.callers
		user, groups, err := id.Submitter("", nil)
		require.NoError(t, err)
		require.Equal(t, []any{false, "carol", []string{"ml"}}, []any{id.IsOperator(), user, groups})

		watch, err := p.dial(t, carol).WatchEvents(t.Context(), &heddlev1.WatchEventsRequest{})
		require.NoError(t, err)
		p.events <- struct{}{}
		_, err = watch.Recv()
		require.NoError(t, err)

		require.NoError(t, credentials.Remove(dir, "carol"))
		successor := add(t, dir, proof, "carol")
		elapse(guard)
		require.Equal(t, codes.Unauthenticated, p.call(t, carol))
		require.Equal(t, codes.OK, p.call(t, successor))
		p.events <- struct{}{}
		_, err = watch.Recv()
		require.Equal(t, codes.Unauthenticated, status.Code(err), "a stream that was open")
	}
}

func TestStrangersAreRefused(t *testing.T) {
	dir, other := newSet(t), newSet(t)
	p := serve(t, newGuard(t, Options{Credentials: dir}))
	ca, forged := clientOf(t, dir, "alice").CA, add(t, other, credentials.Certificate, "carol")
	require.Equal(t, codes.Unavailable, p.call(t, nil), "plain text")
	require.Equal(t, codes.Unauthenticated, p.call(t, &credentials.Client{CA: ca}))
	require.Equal(t, codes.Unauthenticated, p.call(t, &credentials.Client{CA: ca, Token: clientOf(t, other, "alice").Token}))
	require.Equal(t, codes.Unavailable, p.call(t, &credentials.Client{CA: ca, Certificate: forged.Certificate, Key: forged.Key}))
	require.Equal(t, codes.Unavailable, p.call(t, clientOf(t, other, "alice")), "the client checks the scheduler too")
	require.Empty(t, p.callers)
}

func TestAStrangersRequestIsNotDecoded(t *testing.T) {
	dir := newSet(t)
	p := serve(t, newGuard(t, Options{Credentials: dir}))
	malformed := &heddlev1.GetClusterRequest{}
	malformed.ProtoReflect().SetUnknown([]byte{0xff})
	alice := clientOf(t, dir, "alice")
	for client, want := range map[*credentials.Client]codes.Code{alice: codes.Internal, {CA: alice.CA}: codes.Unauthenticated} {
		_, err := p.dial(t, client).GetCluster(t.Context(), malformed)
		require.Equal(t, want, status.Code(err), "%v", err)
	}
}

func TestAListEditedByHand(t *testing.T) {
	dir := newSet(t)
	carol, dave := add(t, dir, credentials.Certificate, "carol"), add(t, dir, credentials.Certificate, "dave")
	guard := newGuard(t, Options{Credentials: dir})
	p := serve(t, guard)
	for _, list := range []string{`{"format": 1, "identities": [{"name": "carol", "role": "operator"}]}`, `{"format": 1, "ident`} {
		require.NoError(t, os.WriteFile(guard.roster.path, []byte(list), 0o600))
		elapse(guard)
		require.Equal(t, codes.OK, p.call(t, carol))
		require.True(t, (<-p.callers).IsOperator())
		require.Equal(t, codes.Unauthenticated, p.call(t, dave))
	}
}

func TestEveryRPCHasARightAndAnyOtherIsRefused(t *testing.T) {
	for _, service := range []grpc.ServiceDesc{heddlev1.SchedulerService_ServiceDesc, heddlev1.AgentService_ServiceDesc} {
		for _, method := range service.Methods {
			require.Contains(t, methodRights, "/"+service.ServiceName+"/"+method.MethodName)
		}
		for _, stream := range service.Streams {
			require.Contains(t, methodRights, "/"+service.ServiceName+"/"+stream.StreamName)
		}
	}
	require.False(t, methodRights["/heddle.v1.SchedulerService/Unlisted"].admits(credentials.RoleOperator))
}
