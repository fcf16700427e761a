// Package local is how the HTTP views read the scheduler: it calls the handlers in
// process, as a gRPC client would but with no socket and no encoding, and turns
// their replies into whole lists, trees and numbers. Its clients are safe for
// concurrent use.
package local

import (
	"context"

	"github.com/fullstorydev/grpchan/inprocgrpc"
	"google.golang.org/grpc"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Permit returns an error if the caller behind ctx may not use a method, given by its full name.
type Permit func(ctx context.Context, method string) error

// Anyone permits every call. It is for the scheduler's own reads, which have no caller.
func Anyone(context.Context, string) error { return nil }

// Client returns a client of the handlers, which asks permit before each call and each
// streamed message. The handlers see the caller's context, and so the caller's identity.
func Client(handlers heddlev1.SchedulerServiceServer, permit Permit) heddlev1.SchedulerServiceClient {
	channel := new(inprocgrpc.Channel).WithServerUnaryInterceptor(permit.unary).WithServerStreamInterceptor(permit.stream)
	heddlev1.RegisterSchedulerServiceServer(channel, handlers)
	return heddlev1.NewSchedulerServiceClient(channel)
}

func (p Permit) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
	ctx = inprocgrpc.ClientContext(ctx)
	if err := p(ctx, info.FullMethod); err != nil {
		return nil, err
	}
	return handler(ctx, request)
}

func (p Permit) stream(handlers any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	guarded := guardedStream{stream, p, info.FullMethod}
	if err := p(guarded.Context(), info.FullMethod); err != nil {
		return err
	}
	return handler(handlers, guarded)
}

type guardedStream struct {
	grpc.ServerStream
	permit Permit
	method string
}

func (s guardedStream) Context() context.Context {
	return inprocgrpc.ClientContext(s.ServerStream.Context())
}

func (s guardedStream) SendMsg(reply any) error {
	if err := s.permit(s.Context(), s.method); err != nil {
		return err
	}
	return s.ServerStream.SendMsg(reply)
}
