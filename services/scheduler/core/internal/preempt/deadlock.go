package preempt

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Masters can fill the room that their own tasks need. Then nothing finishes,
// and no rule of fairness helps. These rules requeue masters that have no task
// running, whatever the preemption settings say.

// Deadlock is a rule that takes stalled masters. Each takes those whose tasks fit nowhere.
type Deadlock uint8

// The rules, each of which allows more than the one before.
const (
	// UselessMasters takes no others.
	UselessMasters Deadlock = iota
	// NewerIdleMasters takes those behind the claimant, in leaves that run no task.
	NewerIdleMasters
	// NewerMasters takes those behind the claimant in any leaf.
	NewerMasters
	// AnyMasters takes the older ones too, which may be stuck for good.
	AnyMasters
)

// Permits implements Rule.
func (d Deadlock) Permits(c *Claim, from *state.Unit, _ vec.Kinds, _ vec.Vec) Verdict {
	mine, theirs := c.Unit.App, from.App
	newer := theirs.Priority < mine.Priority || (theirs.Priority == mine.Priority && theirs.ID > mine.ID)
	switch {
	case !theirs.Stalled():
	case d == AnyMasters,
		d == NewerMasters && newer,
		d == NewerIdleMasters && newer && from.Leaf.Tasks == 0,
		theirs.TasksFitNowhere():
		return Verdict{Reason: model.ReasonMasterDeadlock}
	}
	return Verdict{}
}

// Protects implements Rule.
func (Deadlock) Protects(c *Claim, g *Group) bool { return c.tooYoung(g) }

// Nobody takes no victim. A claim under it gets room that is free, or that others are vacating.
type Nobody struct{}

// Permits implements Rule.
func (Nobody) Permits(*Claim, *state.Unit, vec.Kinds, vec.Vec) Verdict { return Verdict{} }

// Protects implements Rule.
func (Nobody) Protects(*Claim, *Group) bool { return true }
