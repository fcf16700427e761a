package api

import (
	"context"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// Preempt implements the RPC.
func (s *Service) Preempt(ctx context.Context, request *heddlev1.PreemptRequest) (*heddlev1.PreemptResponse, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	preemption, err := wire.ParsePreemption(request)
	if err != nil {
		return nil, rpcerror.Invalid(err)
	}
	run := write[[]*model.Container]
	if preemption.DryRun {
		run = read[[]*model.Container]
	}
	victims, err := run(ctx, t, costWhole, func(c *core.Core) ([]*model.Container, error) { return c.Preempt(preemption) })
	if err != nil {
		return nil, err
	}
	response := &heddlev1.PreemptResponse{}
	response.Victims, response.VictimCount = wire.Sample(victims)
	return response, nil
}

// DrainNode implements the RPC.
func (s *Service) DrainNode(ctx context.Context, request *heddlev1.DrainNodeRequest) (*heddlev1.DrainNodeResponse, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	var victims []*model.Container
	node, err := write(ctx, t, costSearch, func(c *core.Core) (_ model.NodeStatus, err error) {
		if victims, err = c.Drain(request.GetName(), request.GetEvict()); err != nil {
			return model.NodeStatus{}, err
		}
		return findNode(c, request.GetName())
	})
	if err != nil {
		return nil, err
	}
	response := &heddlev1.DrainNodeResponse{Node: wire.NodeStatus(node)}
	response.Victims, response.VictimCount = wire.Sample(victims)
	return response, nil
}

// UndrainNode implements the RPC.
func (s *Service) UndrainNode(ctx context.Context, request *heddlev1.UndrainNodeRequest) (*heddlev1.UndrainNodeResponse, error) {
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	node, err := write(ctx, t, costSearch, func(c *core.Core) (model.NodeStatus, error) {
		if err := c.Undrain(request.GetName()); err != nil {
			return model.NodeStatus{}, err
		}
		return findNode(c, request.GetName())
	})
	if err != nil {
		return nil, err
	}
	return &heddlev1.UndrainNodeResponse{Node: wire.NodeStatus(node)}, nil
}
