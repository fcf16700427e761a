package scheduler

import (
	"google.golang.org/grpc"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// streamWorkers run handlers on goroutines whose stacks have grown already. When all are busy, gRPC starts more.
const streamWorkers = 128

func (s *Server) newGRPCServer() *grpc.Server {
	options := append(s.guard.ServerOptions(),
		grpc.MaxRecvMsgSize(heddlev1.MaxRequestBytes),
		grpc.ConnectionTimeout(headerTimeout),
		grpc.NumStreamWorkers(streamWorkers),
		grpc.StaticStreamWindowSize(heddlev1.WindowBytes),
		grpc.StaticConnWindowSize(heddlev1.WindowBytes),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: heddlev1.KeepaliveTime, Timeout: heddlev1.KeepaliveTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: heddlev1.KeepaliveTime / 2, PermitWithoutStream: true}),
	)
	server := grpc.NewServer(append(options, s.options.GRPC...)...)
	server.RegisterService(s.intake.Service(heddlev1.SchedulerService_ServiceDesc), s.api)
	heddlev1.RegisterAgentServiceServer(server, agentService{server: s})
	healthpb.RegisterHealthServer(server, s.health)
	reflection.Register(server)
	return server
}

// agentService passes each agent to the present term's hub.
type agentService struct {
	heddlev1.UnimplementedAgentServiceServer
	server *Server
}

func (a agentService) Connect(stream heddlev1.AgentService_ConnectServer) error {
	term, err := a.server.leading()
	if err != nil {
		return err
	}
	return term.Hub.Connect(stream)
}
