package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// cause runs placement's checks on an ask with pending containers, and returns
// the first that fails, with the limit if it is one.
func (c *Core) cause(k *ask) (Cause, obstacle) {
	if c.recovering() {
		return CauseRecovery, obstacle{}
	}
	held, _ := c.holdup(k)
	switch {
	case held == CauseQueueMax:
		return held, k.aboveMax()
	case held == CauseAppLimit && !k.app.couldBegin():
		return CauseMaster, obstacle{}
	case held == CauseAppLimit:
		if _, reached := c.reachedLimit(k.app); !reached {
			return CauseTurn, obstacle{}
		}
		return held, obstacle{}
	case held != "":
		return held, obstacle{}
	case k.unstarted() == 0:
		return CauseBackoff, obstacle{}
	case k.lined == 0:
		return CausePreemption, obstacle{}
	}
	o := c.obstacle(k)
	switch {
	case k.planned > 0 && (o.at == nil || o.cause == CauseQueueMax):
		return CausePreemption, obstacle{}
	case o.at != nil:
		return o.cause, o
	case k.shape.full || c.findRoom(k, k.hold.spotsOrNil()) == nil:
		return CauseRoom, obstacle{}
	}
	return CauseTurn, obstacle{}
}

// aboveMax returns the max that the ask would exceed even if the queue held nothing.
func (k *ask) aboveMax() obstacle {
	a := k.account.leaf()
	for a.parent != nil && a.limit.Covers(k.shape.total) {
		a = a.parent
	}
	var short vec.Kinds
	for r, amount := range k.shape.total {
		if amount > a.max[r] {
			short |= 1 << r
		}
	}
	return obstacle{CauseQueueMax, a, short}
}

// Explain says why an application waits and what it has lost.
func (c *Core) Explain(id model.AppID) (Explanation, error) {
	status, found := c.AppStatus(id)
	if !found {
		return Explanation{}, refuse(ErrNotFound, "no such application: %s", id)
	}
	explanation := Explanation{App: status}
	if a := c.apps[id]; a != nil {
		for _, k := range a.asks() {
			if k.pending > 0 {
				// Surveys and searches are the dear part, so an application with very many requests gets them for the first few.
				wait := c.explainWait(k, len(explanation.Waits) < requestsInDepth)
				explanation.Waits, explanation.Lines = append(explanation.Waits, wait), append(explanation.Lines, wait.Text)
			}
		}
	}
	if len(explanation.Waits) == 0 {
		explanation.Lines = append(explanation.Lines, describeState(status))
	}
	if a := c.apps[id]; a != nil {
		explanation.Lines = append(explanation.Lines, c.describeWarnings(a)...)
	}
	explanation.Lines = append(explanation.Lines, describeLosses(status.App)...)
	return explanation, nil
}

const requestsInDepth = 16

func (c *Core) explainWait(k *ask, inDepth bool) Wait {
	cause, o := c.cause(k)
	wait := Wait{Request: k.request.Name, Waiting: k.pending, Cause: cause}
	switch {
	case o.at != nil:
		wait.Limit = c.limitOf(k, o)
	case cause == CauseAppLimit:
		limit, _ := c.reachedLimit(k.app)
		wait.Limit = &Limit{Queue: limit.queue, User: limit.user, Used: int64(limit.admitted), Needed: 1, Max: int64(*limit.most)}
	}
	if inDepth {
		if cause == CauseRoom || cause == CauseNoMatchingNode {
			wait.Nodes = c.survey(k)
		}
		wait.Place = k.placeInLine()
		if k.planned > 0 || (k.lined > 0 && slices.Contains([]Cause{CauseRoom, CauseQueueMax, CauseUserLimit}, cause)) {
			wait.Preemption = c.describePreemption(k)
		}
	}
	wait.Text = c.describeWait(k, &wait, o)
	return wait
}

func (c *Core) limitOf(k *ask, o obstacle) *Limit {
	a, r := o.at, o.short.First()
	limit := &Limit{Queue: a.queue.path, Resource: c.kinds.names[r], Used: a.used[r], Needed: k.shape.total[r], Max: a.max[r]}
	if a.level == userLevel {
		limit.User = a.member.name
	}
	if o.cause == CauseMasterLimit {
		limit.Used, limit.Max = a.masters[r], a.mostForMasters(r)
	}
	return limit
}

// survey counts the nodes by the first reason that each cannot take one of k's containers.
func (c *Core) survey(k *ask) *NodeSurvey {
	p := k.account.pool
	survey := &NodeSurvey{OtherPool: len(c.nodes) - len(p.nodes)}
	var closest *node
	best := -1.0
	for _, n := range p.nodes {
		switch {
		case !k.selector.matches(n):
			survey.Unmatched++
			continue
		case k.shape.key.unknown || !n.limit.Covers(k.size):
			survey.TooSmall++
			continue
		case !n.usable():
			survey.Unavailable++
			continue
		case n.short(k.size, physical, k) != 0:
			survey.Full++
		case n.short(k.size, present, k) != 0:
			survey.Reserved++
		default:
			survey.Fit++
		}
		// The closest node has the most of the kind that it lacks most; a little of the rest breaks ties.
		least, sum := 1.0, 0.0
		for r := range k.shape.kinds.All() {
			part := min(float64(n.room(r, physical, k))/float64(k.size[r]), 1)
			least, sum = min(least, part), sum+part
		}
		if score := least + sum/1000; score > best {
			closest, best = n, score
		}
	}
	if closest != nil {
		gap := slices.Clone(closest.limit)
		gap.Add(closest.used, -1)
		survey.LargestGap, survey.GapNode = c.kinds.list(gap), closest.row.Name
	}
	return survey
}

// placeInLine counts the applications of k's leaf that are ahead of it now, and
// adds one. It is 0 for an ask that is in no line.
func (k *ask) placeInLine() int {
	if list := k.app.turn.In(); list != nil && k.app.couldBegin() {
		return 1 + countUntil(list.All(), k.app, func(*app) int { return 1 })
	}
	if k.lined == 0 {
		return 0
	}
	user := k.account.parent
	ahead := countUntil(user.line.All(), k.account, func(*account) int { return 1 })
	mine := k.account.place.Key()
	return 1 + ahead + countUntil(user.parent.line.All(), nil, func(other *account) int {
		switch theirs := other.place.Key(); {
		case other == user:
			return 0
		case theirs.Ranks[1] == 0 && user.place.Key().Ranks[1] == 0:
			// Both are within minUserPercent, where the line goes by application.
			return countUntil(other.line.All(), nil, func(a *account) int { return max(sign(a.place.Key().Less(mine)), 0) })
		default:
			return max(sign(theirs.Less(user.place.Key())), 0)
		}
	})
}

func countUntil[T comparable](all func(func(T) bool), stop T, weight func(T) int) (count int) {
	for item := range all {
		if item == stop {
			break
		}
		count += weight(item)
	}
	return count
}
