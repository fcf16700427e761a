package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Exits of containers that the core does not know: they ended while nobody led,
// or on a node that was given up. Each counts once, however often it is reported.

// exitedUnseen applies such an exit. The stray is the container, if it has been adopted as one.
func (c *Core) exitedUnseen(node string, exit Exit, stray *state.Container) {
	c.catchUp(exit.ID, exit.App, exit.Request, exit.Held, exit.Ran, exit.Outcome)
	r, task := c.requestOf(exit.App, exit.Request, exit.Task), int(exit.Task)
	// A member's finish says nothing of a gang that has started again since.
	finishes := r != nil && exit.Outcome == model.OutcomeFinished && !r.Unit.Master &&
		(!r.Unit.Gang || (c.state.Recovering && ofLatestLaunch(r, exit.ID, exit.Task))) && !r.HasFinished(task)
	if stray != nil && finishes {
		c.release(stray, model.OutcomeFinished, exit.Status)
	} else if stray != nil {
		c.release(stray, model.OutcomeKilled, exit.Status)
	}
	switch {
	case finishes:
		c.keepUnseen(r, node, exit)
		c.finishUnseen(r, exit.Task)
	case r != nil && stray == nil && uint64(exit.ID) < model.EpochBase(c.opts.Epoch) && !wasCounted(r.Unit.App, exit.ID):
		if r.Awaits(task) {
			c.keepUnseen(r, node, exit)
		}
		c.setbackUnseen(r, node, exit)
	}
}

func (c *Core) finishUnseen(r *state.Request, task int32) {
	a := r.Unit.App
	if a.State == model.AppWaiting {
		a.SetState(model.AppRunning)
	}
	if !r.Awaits(int(task)) {
		for v := range r.Containers() {
			if v.Row.Task == task {
				state.Stop(v)
				break
			}
		}
	}
	r.SetFate(int(task), state.Fate{Finished: true})
	c.moveOn(a, model.OutcomeFinished)
}

// setbackUnseen counts what befell a container that an earlier leader started.
func (c *Core) setbackUnseen(r *state.Request, node string, exit Exit) {
	a := r.Unit.App
	var fate state.Fate
	var ending ending
	switch {
	case exit.Outcome == model.OutcomePreempted:
		addLoss(a, model.Loss{Container: exit.ID, Request: exit.Request, Node: node, At: c.state.Now})
		return
	case (exit.Outcome != model.OutcomeFailed && exit.Outcome != model.OutcomeTimedOut) || !r.Awaits(int(exit.Task)):
		return
	case r.Unit.Master:
		noteCounted(a, exit.ID)
		fate, ending = masterFate(a, exit.Outcome)
	default:
		fate, ending = taskFate(r, exit.ID, exit.Task, exit.Outcome)
	}
	r.SetFate(int(exit.Task), fate)
	c.end(a, ending)
}

// requestOf returns the request of a live application that has the task, or nil.
func (c *Core) requestOf(id model.AppID, name string, task int32) *state.Request {
	a := c.state.Apps[id]
	if a == nil || a.State.Ended() {
		return nil
	}
	r := a.Request(name)
	if r == nil || task < 0 || (int(task) >= r.Spec.Count && (r.Unit.Master || !a.Spec.Open)) {
		return nil
	}
	return r
}

// keptRanges bounds App.Counted. The oldest gaps are closed, so an id that old is taken as counted.
const keptRanges = 64

func noteCounted(a *state.App, id model.ContainerID) {
	counted := slices.Clone(a.Counted)
	if counted.Add(int(id)); len(counted) > keptRanges {
		counted[1].From, counted = counted[0].From, counted[1:]
	}
	a.Counted = counted
	a.Touch()
}

func wasCounted(a *state.App, id model.ContainerID) bool {
	return a.Counted.Has(int(id)) || slices.ContainsFunc(a.Losses, func(loss model.Loss) bool { return loss.Container == id })
}
