package core

import (
	"fmt"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Exit is a container's end, as its agent reports it.
type Exit struct {
	ID      model.ContainerID
	App     model.AppID
	Request string
	Task    int32
	// Outcome is finished, failed, preempted, killed or refused.
	Outcome model.Outcome
}

// Exited applies an exit that a node reports. Repeats are harmless, and one for
// another node's container is ignored.
func (c *Core) Exited(nodeName string, exit Exit) {
	v := c.containers[exit.ID]
	if v != nil {
		if v.node.row.Name != nodeName {
			return
		}
		if v.ask != nil {
			c.release(v, exit.Outcome)
			return
		}
	}
	// The task may have finished unseen: before a restart, or on a node that was given up.
	k := c.askOf(exit.App, exit.Request, exit.Task)
	counts := exit.Outcome == model.OutcomeFinished && k != nil && !k.isMaster && !k.finished.Has(int(exit.Task))
	if v != nil && counts {
		c.release(v, model.OutcomeFinished)
	} else if v != nil {
		c.release(v, model.OutcomeKilled)
	}
	if !counts {
		return
	}
	if k.app.State == model.AppWaiting {
		c.resume(k.app)
	}
	if task := int(exit.Task); !c.endBackoff(k, task) && k.taken.Has(task) {
		for v := range k.account.tasks() {
			if v.ask == k && v.row.Task == exit.Task {
				c.stop(v)
				break
			}
		}
	}
	c.finishTask(k, int(exit.Task))
	c.sync(k)
	c.endIfDone(k.app)
	c.retireIfEmpty(k.app)
}

// askOf returns the ask of a live application that has the task, or nil.
func (c *Core) askOf(id model.AppID, request string, task int32) *ask {
	owner := c.apps[id]
	if owner == nil || owner.State.Ended() {
		return nil
	}
	k := owner.ask(request)
	if k == nil || task < 0 || (int(task) >= k.request.Count && (k.isMaster || !owner.Spec.Open)) {
		return nil
	}
	return k
}

// release frees a container's room and settles its task.
func (c *Core) release(v *container, outcome model.Outcome) {
	k, row := v.ask, v.row
	c.discharge(v)
	c.store.Delete(row)
	if row.Warning != nil {
		c.victimLeft(v)
	}
	v.node.pool.reindex(v.node)
	c.emit(Event{Type: EventRelease, Container: row, Outcome: shownOutcome(v, outcome)})
	if k == nil {
		return
	}
	owner := k.app
	if outcome == model.OutcomePreempted {
		c.recordLoss(v)
		c.endTurn(k)
	}
	if k.isMaster {
		c.masterExited(k, outcome)
	} else {
		c.taskExited(k, int(row.Task), outcome)
	}
	c.syncAfterChange(k)
	c.endIfDone(owner)
	c.retireIfEmpty(owner)
}

func shownOutcome(v *container, outcome model.Outcome) model.Outcome {
	k := v.ask
	switch {
	case outcome == model.OutcomeRefused:
		return model.OutcomeFailed
	case k == nil:
		return outcome
	case k.isMaster && outcome == model.OutcomeKilled && k.app.State == model.AppFinished:
		return model.OutcomeFinished
	case outcome == model.OutcomeFinished && k.finished.Has(int(v.row.Task)):
		return model.OutcomeKilled // another copy has counted
	}
	return outcome
}

func (c *Core) recordLoss(v *container) {
	owner := v.ask.app
	loss := model.Loss{Container: v.row.ID, Request: v.row.Request, Node: v.row.Node, At: c.now, Ran: c.now.Sub(v.row.Started)}
	if v.row.Warning != nil {
		loss.Warning = *v.row.Warning
	} else if v.plan != nil {
		loss.Warning = v.plan.warning // its reprieve came too late
	}
	owner.Preempted++
	owner.Losses = append(slices.Clip(owner.Losses[max(len(owner.Losses)+1-keptLosses, 0):]), loss)
	c.touch(owner)
}

func (c *Core) taskExited(k *ask, task int, outcome model.Outcome) {
	switch {
	case k.finished.Has(task):
	case outcome == model.OutcomeFinished:
		c.finishTask(k, task)
	case k.app.State.Ended():
		k.untake(task)
	case outcome == model.OutcomeFailed:
		c.failTask(k, task)
	case outcome == model.OutcomeRefused:
		c.backOff(k, task, 1)
	default:
		k.untake(task)
	}
}

func (c *Core) finishTask(k *ask, task int) {
	if k.taken.Add(task) {
		k.takenCount++
	}
	k.finished.Add(task)
	k.finishedCount++
	k.app.finished++
	delete(k.failures, task)
	k.progressed = true
	c.touch(k.app)
	c.inputs++
}

// failTask uses up a retry. A framework hears of each failure and decides for itself.
func (c *Core) failTask(k *ask, task int) {
	if k.failures == nil {
		k.failures = map[int]int{}
	}
	k.failures[task]++
	k.progressed = true
	c.touch(k.app)
	spec, failures := k.app.Spec, k.failures[task]
	if (spec.MaxRetries != nil || !spec.Open) && failures > valueOr(spec.MaxRetries, DefaultRetries) {
		k.untake(task)
		c.end(k.app, model.AppFailed, fmt.Sprintf("task %d of %s failed %s", task, k.request.Name, times(failures)))
		return
	}
	c.backOff(k, task, failures)
}

// masterExited stops the master's tasks, which start over with the next one.
func (c *Core) masterExited(k *ask, outcome model.Outcome) {
	owner := k.app
	if owner.State.Ended() {
		k.untake(0)
		return
	}
	for _, v := range owner.containers() {
		if !v.leaving() {
			c.stop(v)
		}
	}
	switch outcome {
	case model.OutcomePreempted:
		k.untake(0)
		return
	case model.OutcomeRefused:
		c.backOff(k, 0, 1)
		return
	case model.OutcomeFailed:
		c.backOff(k, 0, owner.MasterRestarts+1)
	default:
		k.untake(0)
	}
	switch {
	case outcome == model.OutcomeFinished && owner.Spec.Open:
		c.end(owner, model.AppFinished, "")
	case owner.MasterRestarts >= valueOr(owner.Spec.MaxMasterRestarts, DefaultMasterRestarts):
		c.end(owner, model.AppFailed, fmt.Sprintf("its master was lost %s, the last as %s", times(owner.MasterRestarts+1), outcome))
	default:
		owner.MasterRestarts++
		c.touch(owner)
	}
}

func (k *ask) untake(task int) {
	if k.taken.Remove(task) {
		k.takenCount--
	}
}

// backOff keeps a task out of the line for a time that doubles with each failure.
func (c *Core) backOff(k *ask, task, failures int) {
	if k.backoffs == nil {
		k.backoffs = map[int]*timer{}
	}
	k.backoffs[task] = &timer{fire: func() {
		c.endBackoff(k, task)
		c.sync(k)
	}}
	c.timers.set(k.backoffs[task], c.now.Add(min(firstBackoff<<min(failures-1, 16), maxBackoff)))
}

// endBackoff makes a task that is backing off pending, and reports whether it was.
func (c *Core) endBackoff(k *ask, task int) bool {
	t := k.backoffs[task]
	if t == nil {
		return false
	}
	c.timers.cancel(t)
	delete(k.backoffs, task)
	k.untake(task)
	return true
}

func valueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return fmt.Sprint(n, " times")
}
