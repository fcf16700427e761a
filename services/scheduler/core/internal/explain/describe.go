package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The sentences that say why a request waits.

// Quantity writes an amount with its resource, as in "4Gi memory".
func Quantity(name string, value int64) string { return resource.Brief(name, value) + " " + name }

func roughly(d time.Duration) time.Duration {
	if d < time.Second {
		return max(d, 0).Round(time.Millisecond)
	}
	return d.Round(time.Second)
}

func (w *waiter) in(at model.Time) time.Duration { return roughly(at.Sub(w.Pool.Now)) }

func (w *waiter) describe() string {
	parts := []string{fmt.Sprintf("%s: %d waiting.", w.Request, w.Waiting), w.describeCause(), w.describeReservation()}
	if w.Place > 1 {
		parts = append(parts, fmt.Sprintf("It is number %d in line.", w.Place))
	}
	return strings.Join(strings.Fields(strings.Join(append(parts, w.Preemption), " ")), " ")
}

func (w *waiter) describeReservation() string {
	u := w.Unit
	switch {
	case u.Planned > 0 || u.Lined == 0 || w.Preemption == "":
	case u.Kept != nil:
		return fmt.Sprintf("Room is reserved for it, and it should start in %s.", w.in(u.Kept.Start))
	case u.Due && u.CrossesGuarantees(state.Showing, nil):
		return "No room is reserved for it: it cannot run beside what other queues are guaranteed and want."
	case u.Due && u.Merit().Unpaid:
		return "It is more than its queue or user is entitled to, and gets a reservation once their credit pays for that."
	case w.ExpectedStart != 0 && !w.planned:
		return fmt.Sprintf("By the time limits of what runs, there is room for it in %s.", w.in(w.ExpectedStart))
	}
	return ""
}

func (w *waiter) describeCause() string {
	switch w.Cause {
	case model.CauseRecovery:
		return fmt.Sprintf("The scheduler has restarted and waits for %s to report, for at most %s.", plural.Of(w.Pool.Awaited, "node"), w.in(w.recovery))
	case model.CauseNoMatchingNode:
		return w.describeNoMatch()
	case model.CauseAppLimit:
		return fmt.Sprintf("%s has %s admitted, of a limit of %d.", holder(w.Limit), plural.Of(int(w.Limit.Used), "application"), w.Limit.Max)
	case model.CauseMasterLimit, model.CauseUserLimit, model.CauseQueueMax:
		return w.describeLimit()
	case model.CausePreemption:
		if w.Unit.Planned == 0 {
			return "The gang starts again once all its members have left."
		}
		return ""
	case model.CauseRoom:
		return w.describeRoom()
	case model.CauseBackoff:
		next := state.Never
		for _, r := range w.Unit.Requests {
			next = min(next, r.NextTry())
		}
		return fmt.Sprintf("It is backing off after a failure; the next try is in %s.", w.in(next))
	case model.CauseMaster:
		if w.Unit.Master {
			return "Its tasks fit no node, so it is not admitted under the limit on applications."
		}
		return "Tasks start once the master runs."
	case model.CauseHeld:
		return "The application is held, and starts nothing until it is released."
	case model.CauseDependency:
		return w.describeDependencies()
	case model.CauseAfter:
		_, at := w.Unit.Holdup()
		return fmt.Sprintf("It will be asked for in %s.", w.in(at))
	default:
		return "Nothing is in its way."
	}
}

func (w *waiter) describeDependencies() string {
	const named = 5
	awaits := w.Unit.App.Awaits
	var names []string
	for _, id := range awaits[:min(len(awaits), named)] {
		if other := w.Pool.Apps[id]; other != nil {
			names = append(names, other.Spec.Name)
		}
	}
	if more := len(awaits) - len(names); more > 0 {
		names = append(names, plural.Of(more, "other application"))
	}
	return fmt.Sprintf("It waits for %s to finish.", strings.Join(names, ", "))
}

func holder(limit *model.Limit) string {
	switch {
	case limit.User == "":
		return limit.Queue
	case limit.Queue == "":
		return "User " + limit.User
	}
	return fmt.Sprintf("User %s in %s", limit.User, limit.Queue)
}

func (w *waiter) describeLimit() string {
	limit := w.Limit
	if limit.Resource == "" {
		return fmt.Sprintf("%s has reached the limit of %d tiny containers: those under 64Mi, and under a tenth of any other resource.", holder(limit), limit.Max)
	}
	used, most := resource.Brief(limit.Resource, limit.Used), Quantity(limit.Resource, limit.Max)
	text := fmt.Sprintf("%s holds %s of its max of %s", holder(limit), used, most)
	switch w.Cause {
	case model.CauseUserLimit:
		text = fmt.Sprintf("%s holds %s of a cap of %s (userLimitFactor)", holder(limit), used, most)
	case model.CauseMasterLimit:
		text = fmt.Sprintf("%s has masters that hold %s of a limit of %s (maxMasterPercent)", holder(limit), used, most)
	}
	if w.Pool.Name != config.DefaultPool {
		text += " in pool " + w.Pool.Name
	}
	switch needed := resource.Brief(limit.Resource, limit.Needed); {
	case limit.Used+limit.Needed <= limit.Max:
		return fmt.Sprintf("%s, and too much of the rest is kept for other requests to leave the %s that it needs.", text, needed)
	case limit.Used < limit.Max || limit.Needed > limit.Max:
		return fmt.Sprintf("%s, and it needs %s more.", text, needed)
	}
	return text + "."
}

func (w *waiter) describeNoMatch() string {
	p, spec, shape := w.Pool, w.request.Spec, w.Unit.Shape
	if spec.Pool != p.Name || len(p.NodeList) == 0 {
		return fmt.Sprintf("Pool %s has no nodes%s.", spec.Pool, w.poolsWith(func(other *state.Pool) bool { return len(other.NodeList) > 0 }))
	}
	if w.request.RunsProgram && len(spec.Selector) == 1 && !slices.ContainsFunc(p.NodeList, func(n *state.Node) bool { return w.request.Selector.Matches(n.Type) }) {
		return fmt.Sprintf("No node in pool %s runs programs for %s: that takes an agent with --runtime process.", p.Name, w.Unit.App.Spec.User)
	}
	for _, amount := range spec.Resources {
		has := func(in *state.Pool) bool { return p.Catalog.List(in.Capacity).Get(amount.Name) > 0 }
		if has(p) || p.Capacity.Kinds() == 0 {
			continue
		}
		elsewhere := cmp.Or(w.poolsWith(has), "; they have "+strings.Join(w.names(p.Capacity.Kinds()), ", "))
		return fmt.Sprintf("No node in pool %s has %s%s.", p.Name, amount.Name, elsewhere)
	}
	switch places := shape.Places(shape.Members); {
	case shape.Within != "" && !slices.ContainsFunc(p.NodeList, func(n *state.Node) bool { _, has := n.Row.Labels[shape.Within]; return has }):
		return fmt.Sprintf("The gang must run within one %s, and no node in pool %s has that label.", shape.Within, p.Name)
	case places > 0 && shape.Within != "":
		return fmt.Sprintf("Even empty, the nodes of no one %s could hold the gang's %d members.", shape.Within, shape.Members)
	case len(shape.Parts) > 1:
		return fmt.Sprintf("Even empty, the nodes could not hold all %d members of the gang.", shape.Members)
	case places > 0:
		return fmt.Sprintf("Even empty, the nodes could hold only %d of the gang's %d members.", places, shape.Members)
	}
	return fmt.Sprintf("No node could hold %s even if it were empty%s.", spec.Resources, describeSurvey(w.Nodes))
}

func (w *waiter) names(kinds vec.Kinds) (names []string) {
	for r := range kinds.All() {
		names = append(names, w.Pool.Catalog.Names[r])
	}
	return names
}

// poolsWith returns a clause that names the pools that pass a test, or "".
func (w *waiter) poolsWith(test func(*state.Pool) bool) string {
	var names []string
	for _, p := range w.Pool.Pools {
		if test(p) {
			names = append(names, p.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; try pool " + strings.Join(names, " or ")
}

func (w *waiter) describeRoom() string {
	spec, shape, n := w.request.Spec, w.Unit.Shape, w.closest
	text := fmt.Sprintf("No node has %s free%s.", spec.Resources, describeSurvey(w.Nodes))
	switch {
	case shape.Within != "":
		text = fmt.Sprintf("No one %s has room for all %d members at once%s.", shape.Within, shape.Members, describeSurvey(w.Nodes))
	case len(shape.Parts) > 1:
		text = fmt.Sprintf("There is no room for all %d members of the gang at once%s.", shape.Members, describeSurvey(w.Nodes))
	case shape.Members > 1:
		text = fmt.Sprintf("There is no room for all %d members of %s at once%s.", shape.Members, spec.Resources, describeSurvey(w.Nodes))
	case w.Unit.Master && w.Nodes != nil && w.Nodes.Fit > 0:
		return "The only nodes with room for the master are those that its own tasks need."
	}
	if n == nil {
		return text
	}
	if kept := n.KeptFrom(w.Unit.View()); kept != nil && w.Nodes.Reserved > 0 {
		return fmt.Sprintf("%s %s is reserved for %s, which should start in %s; only work that will have ended by then may use it.",
			text, n.Row.Name, kept.Unit.App.Spec.Name, w.in(kept.Start))
	}
	return w.describeShortage() + text
}

// describeShortage leads with the resource that the closest node lacks most.
func (w *waiter) describeShortage() string {
	size, unused := w.request.Size, w.closest.Unused()
	lacking := make(vec.Vec, len(size))
	for r, amount := range size {
		if amount > unused[r] {
			lacking[r] = amount
		}
	}
	if lacking.Kinds() == 0 || (size.Kinds().Len() == 1 && unused[size.Kinds().First()] == 0) { // there is no more to say
		return ""
	}
	r := cmp.Or(w.Pool.MainKinds(lacking), lacking.Kinds()).First()
	name, where := w.Pool.Catalog.Names[r], ""
	if w.Pool.Catalog.Devices.Has(r) && size[r] < nodetype.Device {
		where = " on one device"
	}
	return fmt.Sprintf("It lacks %s: it needs %s%s, and the closest node, %s, has %s free. ",
		name, resource.Brief(name, size[r]), where, w.closest.Row.Name, resource.Brief(name, unused[r]))
}

func describeSurvey(survey *model.NodeSurvey) string {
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
