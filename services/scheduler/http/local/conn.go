// Package local is how the HTTP views read the scheduler: it calls the handlers in
// process, as a gRPC client would but with no socket and no encoding, and turns
// their replies into whole lists, trees and numbers. Its clients are safe for
// concurrent use.
package local

import (
	"context"
	"path"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Permit returns an error if the caller behind ctx may not use a method, given by its full name.
type Permit func(ctx context.Context, method string) error

// Anyone permits every call. It is for the scheduler's own reads, which have no caller.
func Anyone(context.Context, string) error { return nil }

// Client returns a client of the handlers, which asks permit before each call
// and each streamed message. Replies share memory with the handlers, and must not be modified.
func Client(handlers heddlev1.SchedulerServiceServer, permit Permit) heddlev1.SchedulerServiceClient {
	return heddlev1.NewSchedulerServiceClient(conn{handlers, permit})
}

type conn struct {
	handlers heddlev1.SchedulerServiceServer
	permit   Permit
}

func (c conn) Invoke(ctx context.Context, method string, request, reply any, _ ...grpc.CallOption) error {
	if err := c.permit(ctx, method); err != nil {
		return err
	}
	methods := heddlev1.SchedulerService_ServiceDesc.Methods
	i := slices.IndexFunc(methods, func(m grpc.MethodDesc) bool { return m.MethodName == path.Base(method) })
	if i < 0 {
		return status.Errorf(codes.Unimplemented, "unknown method %s", method)
	}
	response, err := methods[i].Handler(c.handlers, ctx, func(into any) error { return hand(request, into) }, nil)
	if err != nil {
		return err
	}
	return hand(response, reply)
}

// hand stands in for encoding a message and decoding it into an empty one.
func hand(message, into any) error {
	target := into.(proto.Message).ProtoReflect()
	message.(proto.Message).ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		target.Set(field, value)
		return true
	})
	return nil
}
