package live

import (
	"context"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/reflection"
	"google.golang.org/protobuf/types/known/emptypb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// streamWorkers is as in the scheduler, so that the two differ only in their handlers.
const streamWorkers = 128

// NoOp is a server of Heddle's API that decodes each request and does nothing with it.
type NoOp struct {
	*grpc.Server
	Address string
}

// ServeNoOp listens on loopback. Its replies come from answer, or are empty if that is nil.
func ServeNoOp(answer func(ctx context.Context, method string, request any) (any, error)) (*NoOp, error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return nil, err
	}
	handle := func(ctx context.Context, request any, info *grpc.UnaryServerInfo, _ grpc.UnaryHandler) (any, error) {
		if answer == nil {
			return &emptypb.Empty{}, nil
		}
		return answer(ctx, info.FullMethod, request)
	}
	server := grpc.NewServer(grpc.UnaryInterceptor(handle), grpc.NumStreamWorkers(streamWorkers))
	heddlev1.RegisterSchedulerServiceServer(server, heddlev1.UnimplementedSchedulerServiceServer{})
	reflection.Register(server)
	go func() { _ = server.Serve(listener) }() // its callers see any failure
	return &NoOp{server, listener.Addr().String()}, nil
}

// Dial returns a plain connection, without the SDK's retries.
func Dial(address string) (*grpc.ClientConn, error) {
	return grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
}
