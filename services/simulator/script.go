package simulator

import (
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// script plays the framework of a job that runs in two stages.
type script struct {
	scenario.Script
	unfinished int
}

func (s *script) taskFinished(c *core.Core, id model.AppID) error {
	if s.unfinished--; s.unfinished > 0 {
		return nil
	}
	if status, known := c.AppStatus(id); !known || !status.Spec.Open || status.State.Ended() {
		return nil
	}
	if len(s.Then) == 0 {
		return c.Finish(id, "")
	}
	asks := make([]core.Ask, len(s.Then))
	for i, request := range s.Then {
		asks[i].Request = request
	}
	s.unfinished, s.Then = tasksIn(s.Then), nil
	if err := c.Allocate(id, asks, nil); err != nil {
		return c.Finish(id, err.Error())
	}
	return nil
}

func tasksIn(requests []model.Request) (tasks int) {
	for _, request := range requests {
		tasks += request.Count
	}
	return tasks
}
