package core

import (
	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// What a tenant may make the scheduler keep. A user meets its own limit before
// its queue does, and a queue before the cluster.

// checkWaiting refuses one more waiting application in a leaf. One that moves there from another is counted above that already.
func (c *Core) checkWaiting(user string, leaf, from *state.Queue) error {
	full := func(who string, most int) error {
		return model.Refuse(model.ErrFull, "%s has reached its limit of %s", who, plural.Of(most, "waiting application"))
	}
	if u := c.state.Users[user]; from == nil && u != nil && u.WaitingApps >= model.MaxWaitingPerUser {
		return full("user "+user, model.MaxWaitingPerUser)
	}
	most := model.MaxWaitingPerQueue
	for q := leaf; q != nil && !from.Within(q); q, most = q.Parent, model.MaxWaitingApps {
		if most = min(state.ValueOr(q.Settings.MaxWaitingApps, most), most); q.WaitingApps >= most {
			return full(q.Path, most)
		}
	}
	return nil
}

// checkDraft refuses a leaf that would make too many dynamic queues.
func (c *Core) checkDraft(user string, leaf *state.Queue) error {
	if c.state.IsDraft(leaf) && len(c.state.Queues) >= model.MaxQueues {
		return model.Refuse(model.ErrFull, "the cluster has reached its limit of %d queues", model.MaxQueues)
	}
	for q := leaf; c.state.IsDraft(q); q = q.Parent {
		most := q.Parent.Settings.MaxDynamicQueues
		if q.Parent.DynamicChildren >= most {
			return model.Refuse(model.ErrFull, "%s has reached its limit of %s", q.Parent.Path, plural.Of(most, "dynamic queue"))
		}
		if c.state.Creators[user] >= model.MaxDynamicPerUser {
			return model.Refuse(model.ErrFull, "user %s has reached its limit of %s", user, plural.Of(model.MaxDynamicPerUser, "dynamic queue"))
		}
	}
	return nil
}

// checkBytes refuses specs that would take so many more bytes.
func (c *Core) checkBytes(more int, user string, leaf *state.Queue) error {
	const text = "the live applications of %s have reached its limit of %d MiB of specs"
	if u := c.state.Users[user]; u != nil && u.Bytes+more > model.MaxBytesPerUser {
		return model.Refuse(model.ErrFull, text, "user "+user, model.MaxBytesPerUser>>20)
	}
	if leaf.Bytes+more > model.MaxBytesPerQueue {
		return model.Refuse(model.ErrFull, text, leaf.Path, model.MaxBytesPerQueue>>20)
	}
	return nil
}
