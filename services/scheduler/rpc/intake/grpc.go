package intake

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
)

// Service returns a service whose requests come through the intake. Interceptors
// could not do this: they run after the decoding. The server must have a unary one,
// and no method may stream its requests.
func (in *Intake) Service(service grpc.ServiceDesc) *grpc.ServiceDesc {
	service.Methods, service.Streams = slices.Clone(service.Methods), slices.Clone(service.Streams)
	for i, method := range service.Methods {
		service.Methods[i].Handler = func(server any, ctx context.Context, receive func(any) error, next grpc.UnaryServerInterceptor) (any, error) {
			c := charge{quota: in.inProgress}
			defer c.release()
			var refusal error
			decode := func(into any) error {
				refusal = in.decode(ctx, receive, into, &c)
				return nil
			}
			// A refusal stands in for the handler, so that the interceptors count it.
			return method.Handler(server, ctx, decode, func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
				if refusal != nil {
					handle = func(context.Context, any) (any, error) { return nil, refusal }
				}
				return next(ctx, request, info, handle)
			})
		}
	}
	for i, method := range service.Streams {
		service.Streams[i].Handler = func(server any, stream grpc.ServerStream) error {
			weighed := &weighedStream{ServerStream: stream, in: in, charge: charge{quota: in.inProgress}}
			defer weighed.charge.release()
			return method.Handler(server, weighed)
		}
	}
	return &service
}

type weighedStream struct {
	grpc.ServerStream
	in     *Intake
	charge charge
}

func (s *weighedStream) RecvMsg(into any) error {
	return s.in.decode(s.Context(), s.ServerStream.RecvMsg, into, &s.charge)
}

func (in *Intake) decode(ctx context.Context, receive func(any) error, into any, c *charge) error {
	done, err := in.reading.Take(ctx)
	if err != nil {
		return rpcerror.From(err)
	}
	defer done()
	// A message with no fields keeps all that it is given, as unknown fields, undecoded.
	var raw emptypb.Empty
	if err := receive(&raw); err != nil {
		return err
	}
	encoded, request := raw.ProtoReflect().GetUnknown(), into.(proto.Message)
	c.tenant = tenant.Of(ctx)
	if err := c.raise(len(encoded) + weighParts(encoded, request.ProtoReflect().Descriptor())); err != nil {
		return err
	}
	if err := proto.Unmarshal(encoded, request); err != nil {
		return rpcerror.Invalid(fmt.Errorf("read the request: %w", err))
	}
	return nil
}
