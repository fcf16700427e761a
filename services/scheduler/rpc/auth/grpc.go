package auth

import (
	"context"
	"crypto/x509"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpccredentials "google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"
)

// ServerOptions returns the options that put every RPC behind the guard. They
// go before any other interceptor.
func (g *Guard) ServerOptions() []grpc.ServerOption {
	options := []grpc.ServerOption{grpc.ChainUnaryInterceptor(g.unary), grpc.ChainStreamInterceptor(g.stream)}
	if g.tls != nil {
		options = append(options, grpc.Creds(grpccredentials.NewTLS(g.tls)), grpc.InTapHandle(g.screen))
	}
	return options
}

// screen refuses a call on its headers. gRPC reads and decodes a request before
// any interceptor runs, which would let a stranger fill the scheduler's memory.
func (g *Guard) screen(ctx context.Context, info *tap.Info) (context.Context, error) {
	right, listed := methodRights[info.FullMethodName]
	if !listed {
		return ctx, nil // gRPC answers UNIMPLEMENTED, or the interceptors refuse it.
	}
	id, err := g.admit(proofOfCall(ctx), right, info.FullMethodName)
	if err != nil && g.options.Refused != nil {
		g.options.Refused(info.FullMethodName, err)
	}
	return withCaller(ctx, id), err
}

func (g *Guard) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	id, err := g.admit(proofOfCall(ctx), methodRights[info.FullMethod], info.FullMethod)
	if err != nil {
		return nil, err
	}
	return handle(withCaller(ctx, id), request)
}

func (g *Guard) stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	presented, right := proofOfCall(stream.Context()), methodRights[info.FullMethod]
	admit := func() (Identity, error) { return g.admit(presented, right, info.FullMethod) }
	id, err := admit()
	if err != nil {
		return err
	}
	return handle(server, &guardedStream{stream, withCaller(stream.Context(), id), admit})
}

// admit returns the identity behind a proof, if it has the right to do what it asks.
func (g *Guard) admit(presented proof, right right, what string) (Identity, error) {
	if g.roster == nil {
		return unchecked, nil
	}
	id, known := g.roster.identify(presented)
	switch {
	case right.admits(id.Role):
		return id, nil
	case presented == proof{}:
		return Identity{}, status.Error(codes.Unauthenticated, "this scheduler needs a token or a client certificate")
	case !known:
		return Identity{}, status.Error(codes.Unauthenticated, "this scheduler does not know the credential; it may have been removed")
	}
	return Identity{}, status.Errorf(codes.PermissionDenied, "%s has the role %s, which may not use %s", id.User, id.Role, what)
}

func proofOfCall(ctx context.Context) proof {
	var token string
	if values := metadata.ValueFromIncomingContext(ctx, "authorization"); len(values) > 0 {
		token = bearerToken(values[0])
	}
	var chains [][]*x509.Certificate
	if caller, ok := peer.FromContext(ctx); ok {
		if info, ok := caller.AuthInfo.(grpccredentials.TLSInfo); ok {
			chains = info.State.VerifiedChains
		}
	}
	return newProof(token, chains)
}

func bearerToken(header string) string {
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// guardedStream checks the credential at each message, so that revoking it
// ends a stream that is already open.
type guardedStream struct {
	grpc.ServerStream
	ctx   context.Context
	admit func() (Identity, error)
}

func (s *guardedStream) Context() context.Context { return s.ctx }

func (s *guardedStream) SendMsg(message any) error {
	if _, err := s.admit(); err != nil {
		return err
	}
	return s.ServerStream.SendMsg(message)
}

func (s *guardedStream) RecvMsg(message any) error {
	if err := s.ServerStream.RecvMsg(message); err != nil {
		return err
	}
	_, err := s.admit()
	return err
}
