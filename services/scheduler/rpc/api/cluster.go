package api

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// GetCluster implements the RPC.
func (s *Service) GetCluster(ctx context.Context, request *heddlev1.GetClusterRequest) (*heddlev1.GetClusterResponse, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	figures, err := read(ctx, t, costSearch, func(c *core.Core) (model.ClusterStatus, error) { return c.Cluster(), nil })
	if err != nil {
		return nil, err
	}
	cluster := wire.Cluster(figures)
	cluster.Id, cluster.Epoch, cluster.ConfirmedStarts = t.Hub.Cluster, t.Hub.Epoch, t.Hub.ConfirmedStarts()
	cluster.StartTime, cluster.Version = timestamppb.New(t.Started), s.version
	return &heddlev1.GetClusterResponse{Cluster: cluster}, nil
}

// GetQueue implements the RPC.
func (s *Service) GetQueue(ctx context.Context, request *heddlev1.GetQueueRequest) (*heddlev1.GetQueueResponse, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	queue, err := t.queue(ctx, request.GetPath())
	if err != nil {
		return nil, err
	}
	return &heddlev1.GetQueueResponse{Queue: wire.Queue(queue)}, nil
}

func (t *Term) queue(ctx context.Context, path string) (model.QueueStatus, error) {
	return read(ctx, t, costSearch, func(c *core.Core) (model.QueueStatus, error) { return c.QueueStatus(path) })
}

// GetNode implements the RPC.
func (s *Service) GetNode(ctx context.Context, request *heddlev1.GetNodeRequest) (*heddlev1.GetNodeResponse, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	node, err := read(ctx, t, costLookup, func(c *core.Core) (model.NodeStatus, error) { return findNode(c, request.GetName()) })
	if err != nil {
		return nil, err
	}
	return &heddlev1.GetNodeResponse{Node: wire.NodeStatus(node)}, nil
}

func findNode(c *core.Core, name string) (model.NodeStatus, error) {
	node, ok := c.NodeStatus(name)
	if !ok {
		return node, status.Errorf(codes.NotFound, "no node is named %q", name)
	}
	return node, nil
}

// GetContainer implements the RPC.
func (s *Service) GetContainer(ctx context.Context, request *heddlev1.GetContainerRequest) (*heddlev1.GetContainerResponse, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	id, err := model.ParseContainerID(request.GetId())
	if err != nil {
		return nil, rpcerror.Invalid(fmt.Errorf("id: %w", err))
	}
	container, err := read(ctx, t, costLookup, func(c *core.Core) (*model.Container, error) { return c.Container(id), nil })
	if err != nil {
		return nil, err
	}
	if container == nil {
		return nil, status.Errorf(codes.NotFound, "container %s is not running", id)
	}
	return &heddlev1.GetContainerResponse{Container: wire.Container(container)}, nil
}
