package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Exit is a container's end, as its agent reports it.
type Exit struct {
	ID      model.ContainerID
	App     model.AppID
	Request string
	Task    int32
	// Outcome is finished, failed, timed-out, preempted, killed or refused.
	Outcome model.Outcome
	// Status is nil if the agent gave none.
	Status *model.ExitStatus
	// Ran is when it held its room, on the scheduler's clock. Only an inventory says.
	Ran model.Period
	// Held is the size of that room, if the inventory says.
	Held resource.List
}

// A failed task waits firstBackoff, and twice as long after each further failure.
const (
	firstBackoff = time.Second
	maxBackoff   = time.Minute
)

func backoff(failures int) state.Fate {
	return state.Fate{Backoff: min(firstBackoff<<min(failures-1, 16), maxBackoff)}
}

// Exited applies an exit that a node reports. Repeats are harmless, and one for
// another node's container is ignored.
func (c *Core) Exited(nodeName string, exit Exit) {
	switch v := c.state.Containers.Get(exit.ID); {
	case v != nil && v.Node.Row.Name != nodeName:
	case v != nil && v.Request != nil:
		c.release(v, exit.Outcome, exit.Status)
	default:
		c.exitedUnseen(nodeName, exit, v)
	}
}

// release frees a container's room and gives its task a fate.
func (c *Core) release(v *state.Container, outcome model.Outcome, status *model.ExitStatus) {
	r := v.Request
	if r == nil {
		v.Release(outcome, status, state.Fate{})
		return
	}
	a := r.Unit.App
	outcome = counted(v, outcome, c.state.Now)
	if outcome == model.OutcomePreempted {
		c.recordLoss(v)
	}
	var fate state.Fate
	var ending ending
	switch {
	case a.State.Ended():
		fate.Finished = outcome == model.OutcomeFinished && !r.Unit.Master
	case r.AtMostOnce && wouldRunAgain(r, outcome):
		fate, ending = onceFate(v, outcome)
	case r.Unit.Master:
		state.Stop(staying(a.Containers(), v)...)
		fate, ending = masterFate(a, outcome)
	default:
		if fate, ending = fateOf(v, outcome); r.Unit.Gang && !fate.Finished && ending.state == "" && r.WantsAll() {
			breakGang(v, outcome)
		}
	}
	keepAttempt(r, c.attemptOf(v.Row, shown(outcome), status))
	v.Release(shown(outcome), status, fate)
	c.end(a, ending)
	c.moveOn(a, outcome)
}

// counted returns what an exit counts as, where that is not what its agent says.
func counted(v *state.Container, outcome model.Outcome, now model.Time) model.Outcome {
	u := v.Request.Unit
	switch {
	case v.Row.Verdict == model.VerdictSucceeded:
		return model.OutcomeFinished
	case v.Row.Verdict == model.VerdictFailed:
		return model.OutcomeFailed
	case outcome == model.OutcomeKilled && u.Master && u.App.State == model.AppFinished:
		return model.OutcomeFinished
	case outcome == model.OutcomeKilled && v.Row.TimeLimit > 0 && now >= v.OverrunsAt():
		return model.OutcomeTimedOut
	case outcome != model.OutcomeFinished:
	case v.Request.HasFinished(int(v.Row.Task)): // another copy has counted
		return model.OutcomeKilled
	case u.Whole() && !v.Request.AtMostOnce && (u.Pending > 0 || v.Request.LaunchOf(v.Row.ID, v.Row.Task) != u.Launch()): // the gang is to run again
		return model.OutcomeKilled
	}
	return outcome
}

func shown(outcome model.Outcome) model.Outcome {
	if outcome == model.OutcomeRefused {
		return model.OutcomeFailed
	}
	return outcome
}

func taskName(r *state.Request, task int32) string {
	if r.Unit.Master {
		return "its master"
	}
	return fmt.Sprintf("task %d of %s", task, r.Spec.Name)
}

func timedOut(r *state.Request, task int32) ending {
	return failed("%s reached its time limit of %s", taskName(r, task), r.Spec.TimeLimit)
}

// taskFate uses up a retry for a failure. A framework hears of each failure and decides for itself.
func taskFate(r *state.Request, id model.ContainerID, task int32, outcome model.Outcome) (state.Fate, ending) {
	switch spec := r.Unit.App.Spec; {
	case r.HasFinished(int(task)):
	case outcome == model.OutcomeFinished:
		return state.Fate{Finished: true}, ending{}
	case outcome == model.OutcomeTimedOut:
		return state.Fate{}, timedOut(r, task)
	case outcome == model.OutcomeRefused:
		return backoff(1), ending{}
	case outcome == model.OutcomeFailed:
		noteCounted(r.Unit.App, id)
		failures := r.CountFailure(int(task))
		if (spec.MaxRetries != nil || !spec.Open) && failures > state.ValueOr(spec.MaxRetries, model.DefaultRetries) {
			return state.Fate{}, failed("task %d of %s failed %s", task, r.Spec.Name, times(failures))
		}
		return backoff(failures), ending{}
	}
	return state.Fate{}, ending{}
}

// masterFate uses up a restart for any loss but a preemption.
func masterFate(a *state.App, outcome model.Outcome) (fate state.Fate, _ ending) {
	switch {
	case outcome == model.OutcomePreempted:
		return fate, ending{}
	case outcome == model.OutcomeRefused:
		return backoff(1), ending{}
	case outcome == model.OutcomeTimedOut:
		return fate, timedOut(a.Master.Requests[0], 0)
	case outcome == model.OutcomeFinished && a.Spec.Open:
		return fate, ending{state: model.AppFinished}
	case a.MasterRestarts >= state.ValueOr(a.Spec.MaxMasterRestarts, model.DefaultMasterRestarts):
		return fate, failed("its master was lost %s, the last as %s", times(a.MasterRestarts+1), outcome)
	}
	a.MasterRestarts++
	if a.Touch(); outcome == model.OutcomeFailed {
		fate = backoff(a.MasterRestarts)
	}
	return fate, ending{}
}

// breakGang stops the rest of a gang whose member has ended unfinished, so that
// it starts again whole. Unless it was preempted, it has first call on the room that it had.
func breakGang(v *state.Container, outcome model.Outcome) {
	u := v.Request.Unit
	if slices.ContainsFunc(u.Requests, func(r *state.Request) bool { return r.Running > r.Leaving }) {
		members := u.Containers()
		rest := staying(slices.Clone(members), v)
		if state.Stop(rest...); len(rest) > 0 && outcome != model.OutcomePreempted && outcome != model.OutcomeKilled {
			u.KeepForRestart(members)
		}
	}
	if u.Whole() {
		u.Unfinish()
	}
}

// staying filters containers in place, down to those that are not leaving, but for one.
func staying(containers []*state.Container, except *state.Container) []*state.Container {
	return slices.DeleteFunc(containers, func(v *state.Container) bool { return v == except || v.Leaving })
}

// keptLosses bounds App.Losses.
const keptLosses = 32

func (c *Core) recordLoss(v *state.Container) {
	r, now := v.Request, c.state.Now
	loss := model.Loss{Container: v.Row.ID, Request: v.Row.Request, Node: v.Row.Node, At: now, Ran: v.LostWork(now)}
	if v.Row.Warning != nil {
		loss.Warning = *v.Row.Warning
	} else if v.Plan != nil {
		loss.Warning = v.Plan.Warning // its reprieve came too late
	}
	if reason := loss.Warning.Reason; r.Running == 1 && (reason == model.ReasonFairShare || reason == model.ReasonUserLimit) {
		r.NoteLoss(loss.Ran)
	}
	addLoss(r.Unit.App, loss)
}

func addLoss(a *state.App, loss model.Loss) {
	a.Preempted++
	a.Losses = append(a.Losses[max(len(a.Losses)+1-keptLosses, 0):], loss) // beyond all that earlier rows have
	noteCounted(a, loss.Container)
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprint(n, " times")
}
