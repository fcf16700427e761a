package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// keepAttempt records a container's end. Fake containers come by the million, and of those only a failure is worth a record.
func keepAttempt(r *state.Request, attempt model.Attempt) {
	a := r.Unit.App
	if (r.RunsProgram || attempt.Failed()) && !slices.ContainsFunc(a.Attempts, func(kept model.Attempt) bool { return kept.Container == attempt.Container }) {
		a.Attempts = model.WithAttempt(a.Attempts, attempt)
		a.Touch()
	}
}

func (c *Core) attemptOf(row *model.Container, outcome model.Outcome, status *model.ExitStatus) model.Attempt {
	return model.Attempt{
		Container: row.ID, Request: row.Request, Task: row.Task, Number: row.Attempt, Node: row.Node,
		Started: row.Started, Ended: c.state.Now, Outcome: outcome, Status: status,
	}
}

// keepUnseen records an exit whose start this leader did not see.
func (c *Core) keepUnseen(r *state.Request, node string, exit Exit) {
	keepAttempt(r, model.Attempt{
		Container: exit.ID, Request: exit.Request, Task: exit.Task, Number: r.LatestAttempt(exit.Task), Node: node,
		Ended: c.state.Now, Outcome: shown(exit.Outcome), Status: exit.Status,
	})
}
