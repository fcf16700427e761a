package core

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The sentences of an explanation.

func quantity(name string, value int64) string { return resource.Brief(name, value) + " " + name }

func roughly(d time.Duration) time.Duration {
	if d < time.Second {
		return max(d, 0).Round(time.Millisecond)
	}
	return d.Round(time.Second)
}

func describeState(status AppStatus) string {
	switch {
	case status.Message != "":
		return fmt.Sprintf("%s is %s: %s.", status.Spec.Name, status.State, status.Message)
	case status.State.Ended():
		return fmt.Sprintf("%s is %s, with %s done.", status.Spec.Name, status.State, plural.Of(status.Finished, "task"))
	}
	return fmt.Sprintf("Nothing is waiting: %s running, %s done.", plural.Of(status.Running, "container"), plural.Of(status.Finished, "task"))
}

// describeWarnings gives a line to each request and beneficiary with containers that must yield.
func (c *Core) describeWarnings(a *app) (lines []string) {
	if !slices.ContainsFunc(a.asks(), func(k *ask) bool { return k.leaving > 0 }) {
		return nil
	}
	type group struct{ request, taker string }
	var groups []group
	counts, deadlines := map[group]int{}, map[group]model.Time{}
	for _, v := range sortedByID(slices.DeleteFunc(a.containers(), func(v *container) bool { return v.row.Warning == nil })) {
		g := group{v.row.Request, taker(v.row.Warning)}
		if counts[g]++; counts[g] == 1 {
			groups = append(groups, g)
		}
		deadlines[g] = max(deadlines[g], v.row.Warning.Deadline)
	}
	for _, g := range groups {
		lines = append(lines, fmt.Sprintf("%s: %s must yield within %s, to %s.", g.request, plural.Of(counts[g], "container"), roughly(deadlines[g].Sub(c.now)), g.taker))
	}
	return lines
}

func taker(w *model.Warning) string {
	switch {
	case w.ForApp != "":
		return fmt.Sprintf("%s in %s (rule: %s)", w.ForApp, w.ForQueue, w.Reason)
	case w.Reason == "":
		return "a plan that was withdrawn too late"
	}
	return "an operator"
}

// describeLosses gives one line to the containers of a request that went to one beneficiary together.
func describeLosses(row *model.App) (lines []string) {
	for rest := row.Losses; len(rest) > 0; {
		first, count := rest[0], 1
		for count < len(rest) && rest[count].Request == first.Request && rest[count].Warning.Plan == first.Warning.Plan {
			count++
		}
		lines, rest = append(lines, describeLoss(first, count-1)), rest[count:]
	}
	if earlier := row.Preempted - len(row.Losses); earlier > 0 {
		lines = append(lines, fmt.Sprintf("It lost %s before these.", plural.Of(earlier, "container")))
	}
	return lines
}

func describeLoss(loss model.Loss, others int) string {
	with := ""
	if others > 0 {
		with = fmt.Sprintf(" and %d more with it,", others)
	}
	return fmt.Sprintf("%s: lost %s on %s after %s,%s to %s.", loss.Request, loss.Container, loss.Node, roughly(loss.Ran), with, taker(&loss.Warning))
}

func (c *Core) describeWait(k *ask, wait *Wait, o obstacle) string {
	parts := []string{fmt.Sprintf("%s: %d waiting.", wait.Request, wait.Waiting), c.describeCause(k, wait, o)}
	if h := k.hold; h != nil {
		parts = append(parts, fmt.Sprintf("Room is being held for it, for %s more unless some comes free.", roughly(h.deadline().Sub(c.now))))
	}
	switch {
	case k.hold != nil || wait.Cause != CauseRoom || !k.due:
	case c.crossesGuarantees(k):
		parts = append(parts, "No room is held for it: it cannot run beside what other queues are guaranteed and want.")
	case c.now < k.restUntil:
		parts = append(parts, fmt.Sprintf("Room may be held for it again in %s.", roughly(k.restUntil.Sub(c.now))))
	}
	if wait.Place > 1 {
		parts = append(parts, fmt.Sprintf("It is number %d in line.", wait.Place))
	}
	parts = append(parts, wait.Preemption)
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

func (c *Core) describeCause(k *ask, wait *Wait, o obstacle) string {
	switch wait.Cause {
	case CauseRecovery:
		return fmt.Sprintf("The scheduler has restarted and waits for %s to report, for at most %s.", plural.Of(c.awaited, "node"), roughly(c.recoverBy.Sub(c.now)))
	case CauseNoMatchingNode:
		return c.describeNoMatch(k, wait.Nodes)
	case CauseAppLimit:
		return fmt.Sprintf("%s has %s admitted, of a limit of %d.", holder(wait.Limit), plural.Of(int(wait.Limit.Used), "application"), wait.Limit.Max)
	case CauseMasterLimit, CauseUserLimit, CauseQueueMax:
		return describeLimit(wait, o)
	case CausePreemption:
		if k.planned == 0 {
			return "The gang starts again once all its members have left."
		}
		return ""
	case CauseRoom:
		return c.describeRoom(k, wait.Nodes)
	case CauseBackoff:
		soonest := model.Time(0)
		for _, t := range k.backoffs {
			soonest = min(cmp.Or(soonest, t.at), t.at)
		}
		return fmt.Sprintf("It is backing off after a failure; the next try is in %s.", roughly(soonest.Sub(c.now)))
	case CauseMaster:
		return "Tasks start once the master runs."
	case CauseAfter:
		_, at := c.holdup(k)
		return fmt.Sprintf("It will be asked for in %s.", roughly(at.Sub(c.now)))
	default:
		return "Nothing is in its way."
	}
}

func holder(limit *Limit) string {
	switch {
	case limit.User == "":
		return limit.Queue
	case limit.Queue == "":
		return "User " + limit.User
	}
	return fmt.Sprintf("User %s in %s", limit.User, limit.Queue)
}

func describeLimit(wait *Wait, o obstacle) string {
	limit := wait.Limit
	used, most := resource.Brief(limit.Resource, limit.Used), quantity(limit.Resource, limit.Max)
	text := fmt.Sprintf("%s holds %s of its max of %s", holder(limit), used, most)
	switch wait.Cause {
	case CauseUserLimit:
		text = fmt.Sprintf("%s holds %s of a cap of %s (userLimitFactor)", holder(limit), used, most)
	case CauseMasterLimit:
		text = fmt.Sprintf("%s has masters that hold %s of a limit of %s (maxMasterPercent)", holder(limit), used, most)
	}
	if pool := o.at.pool.name; pool != config.DefaultPool {
		text += " in pool " + pool
	}
	switch needed := resource.Brief(limit.Resource, limit.Needed); {
	case limit.Used+limit.Needed <= limit.Max:
		return fmt.Sprintf("%s, and too much of the rest is kept for other requests to leave the %s that it needs.", text, needed)
	case limit.Used < limit.Max || limit.Needed > limit.Max:
		return fmt.Sprintf("%s, and it needs %s more.", text, needed)
	}
	return text + "."
}

func (c *Core) describeNoMatch(k *ask, survey *NodeSurvey) string {
	p := k.account.pool
	if len(p.nodes) == 0 {
		return fmt.Sprintf("Pool %s has no nodes%s.", p.name, c.poolsWith(func(other *pool) bool { return len(other.nodes) > 0 }))
	}
	for _, amount := range k.request.Resources {
		has := func(in *pool) bool { return c.kinds.list(in.capacity).Get(amount.Name) > 0 }
		if has(p) || p.capacity.Kinds() == 0 {
			continue
		}
		elsewhere := cmp.Or(c.poolsWith(has), "; they have "+strings.Join(c.kinds.namesOf(p.capacity.Kinds()), ", "))
		return fmt.Sprintf("No node in pool %s has %s%s.", p.name, amount.Name, elsewhere)
	}
	if k.shape.places > 0 {
		return fmt.Sprintf("Even empty, the nodes could hold only %d of the gang's %d members.", k.shape.places, k.shape.members)
	}
	return fmt.Sprintf("No node could hold %s even if it were empty%s.", k.request.Resources, describeSurvey(survey))
}

// poolsWith returns a clause that names the pools that pass a test, or "".
func (c *Core) poolsWith(test func(*pool) bool) string {
	var names []string
	for _, p := range c.pools {
		if test(p) {
			names = append(names, p.name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; try pool " + strings.Join(names, " or ")
}

func (c *Core) describeRoom(k *ask, survey *NodeSurvey) string {
	text := fmt.Sprintf("No node has %s free%s.", k.request.Resources, describeSurvey(survey))
	if k.shape.members > 1 {
		text = fmt.Sprintf("There is no room for all %d members of %s at once%s.", k.shape.members, k.request.Resources, describeSurvey(survey))
	}
	if survey == nil || survey.GapNode == "" {
		return text
	}
	if n := c.nodes[survey.GapNode]; survey.Reserved > 0 && n.hold != nil && n.hold.ask != k {
		return text + fmt.Sprintf(" %s is held for %s, for %s more unless room comes free there.", n.row.Name, n.hold.ask.app.Spec.Name, roughly(n.hold.deadline().Sub(c.now)))
	}
	if len(survey.LargestGap) > 0 && survey.Reserved == 0 {
		text += fmt.Sprintf(" The largest gap is %s, on %s.", survey.LargestGap.Brief(), survey.GapNode)
	}
	return text
}

func describeSurvey(survey *NodeSurvey) string {
	if survey == nil {
		return ""
	}
	var parts []string
	for _, group := range []struct {
		count int
		what  string
	}{
		{survey.Fit, "with room"}, {survey.Full, "too full"}, {survey.Reserved, "kept for other requests"}, {survey.TooSmall, "too small"},
		{survey.Unmatched, "outside its selector"}, {survey.Unavailable, "draining or out of touch"}, {survey.OtherPool, "in other pools"},
	} {
		if group.count > 0 {
			parts = append(parts, plural.Of(group.count, "node")+" "+group.what)
		}
	}
	return ": " + strings.Join(parts, ", ")
}
