package simulator

import (
	"cmp"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/agent/runtime"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// obey does what an agent would do with an order.
func (s *Simulation) obey(order model.Order) error {
	c := order.Container
	switch id := uint64(c.ID); order.Type {
	case model.OrderLaunch:
		spec, err := s.specOf(c)
		if err != nil {
			return fmt.Errorf("launch %s of %s: %w", c.ID, c.AppName, err)
		}
		s.host.Launch(c.Node, runtime.Launch{ID: id, Spec: spec, Task: c.Task, Saved: c.Saved})
	case model.OrderPreempt:
		s.host.Warn(id, runtime.Warning{Plan: uint64(c.Warning.Plan)}, time.Duration(c.Warning.Deadline)-s.now)
	case model.OrderReprieve:
		s.host.Reprieve(id)
	case model.OrderStop:
		s.host.Stop(id)
	}
	return nil
}

func (s *Simulation) specOf(c *model.Container) (*runtime.Spec, error) {
	spec := s.specs[c.Origin]
	if spec == nil {
		m, err := wire.Fake(c.Payload)
		if err != nil {
			return nil, fmt.Errorf("read the payload: %w", err)
		}
		spec = &runtime.Spec{App: uint64(c.App), Request: c.Request, Resources: c.Resources, TimeLimit: c.TimeLimit, Fake: m}
		s.specs[c.Origin] = spec
	}
	if script := s.scripts[c.App]; script != nil && int(c.Task) < len(script.Durations[c.Request]) {
		spec = new(*spec)
		spec.Fake = cmp.Or(proto.CloneOf(spec.Fake), &heddlev1.FakeContainer{})
		spec.Fake.Duration = durationpb.New(script.Durations[c.Request][c.Task])
	}
	return spec, nil
}

func (s *Simulation) exit(c *runtime.Container) error {
	if c.Result.Outcome == runtime.Refused {
		return fmt.Errorf("at %v the scheduler placed %s where it does not fit, on %s; please report this fault", s.now, model.ContainerID(c.ID), c.Node())
	}
	exit := core.Exit{
		ID: model.ContainerID(c.ID), App: model.AppID(c.App), Request: c.Request, Task: c.Task,
		Outcome: model.Outcome(c.Result.Outcome.String()),
	}
	s.core.Exited(c.Node(), exit)
	s.host.Acknowledge(c.ID)
	if c.Result.Outcome != runtime.Finished || c.Request == model.MasterRequest {
		s.guard.setback(exit)
		return nil
	}
	s.guard.progress()
	if script := s.scripts[exit.App]; script != nil {
		return script.taskFinished(s.core, exit.App)
	}
	return nil
}
