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
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/preempt"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The sentences that say what preemption can do for a waiting request.

// describePreemption says what preemption is doing for the unit, or runs the search to say why it is not.
func (w *waiter) describePreemption() string {
	u, p := w.Unit, w.Pool
	if u.Planned > 0 {
		victims, last := 0, p.Now
		for _, r := range u.Plans {
			victims, last = victims+r.Staying, max(last, r.Start)
		}
		return fmt.Sprintf("Room is reserved for %d: %s must leave within %s.", u.Planned*u.Shape.Members, plural.Of(victims, "victim"), w.in(last))
	}
	if why := preempt.Barred(p); why != "" {
		return fmt.Sprintf("Preemption cannot help: %s.", why)
	}
	if u.Master && u.App.TasksFitNowhere() {
		return "Preemption cannot help: nobody is preempted for a master whose tasks fit no node."
	}
	var search preempt.Search
	proposal, found := search.Find(u, preempt.Fairness{}, state.Showing)
	victims, settings := plural.Of(len(proposal.Victims), "container"), p.Config.Preemption
	switch {
	case !found:
		return failure{w, &search.Claim}.describe()
	case len(proposal.Victims) == 0 && !search.Entitled():
		return "Nobody more need be preempted: containers that are leaving free enough room."
	case settings.ObserveOnly:
		return fmt.Sprintf("Preemption would take %s for it, but observeOnly is set.", victims)
	}
	dueAt := max(u.Since.Add(p.Delay()), p.Now)
	if w.ExpectedStart, w.planned = dueAt.Add(settings.Grace), true; !u.Due {
		return fmt.Sprintf("Preemption can make room for it in %s, when it has waited the delay.", w.in(dueAt))
	}
	if len(proposal.Victims) == 0 {
		return "Room is about to be reserved for it, with no victim."
	}
	return fmt.Sprintf("Preemption is about to take %s for it.", victims)
}

// failure is a search that found no plan.
type failure struct {
	*waiter
	claim *preempt.Claim
}

func (f failure) describe() string {
	met := f.claim.Blockers
	if met.Costly > 0 && met.Young == 0 {
		lost, _ := f.Pool.Lost()
		text := fmt.Sprintf("Preemption would cost too much: a kill for it would lose work worth %s of the whole pool, where %s of the allowance of %s is left, or would take work that is about to end.",
			poolTime(met.Costly), poolTime(max(preempt.Allowance.Seconds()-lost, 0)), preempt.Allowance)
		if met.Yields != 0 {
			text += fmt.Sprintf(" Work that does not end yields to it in %s.", f.in(met.Yields))
		}
		return text
	}
	var why string
	switch {
	case met.Young != 0:
		why = fmt.Sprintf("the containers that it may take are within minRuntime for %s more", f.in(met.Young))
	case met.Paid != 0:
		why = fmt.Sprintf("what it may take has paid for its start with credit, and is safe for up to %s more", f.in(met.Paid))
	case met.Favoured:
		why = "the containers that it may take were given their room by an operator"
	case met.Shielded:
		why = "the containers that it may take were started by preemption, and nothing has changed since"
	case met.KeptForAnother:
		why = "the room of what it may take is reserved for a request ahead of it"
	default:
		reasons := slices.DeleteFunc([]string{f.otherQueues(), f.ownLeaf(), f.ownTasks()}, func(reason string) bool { return reason == "" })
		why = cmp.Or(strings.Join(reasons, "; "), "no other application holds what it lacks")
	}
	return fmt.Sprintf("Preemption cannot help: %s.", why)
}

func poolTime(seconds float64) time.Duration {
	return roughly(time.Duration(seconds * float64(time.Second)))
}

func (f failure) ownTasks() string {
	if f.Unit.Shape.AvoidsNodes() {
		return "nobody is preempted to put a master on a node that its own tasks need"
	}
	return ""
}

func entitlementOf(a *state.Account) vec.Vec { return a.Shares(state.Showing).Entitlement }

// furthestAbove returns the leaf at or below a, other than the claimant's, that holds most of kind r beyond its entitlement.
func (f failure) furthestAbove(a *state.Account, r int) (furthest *state.Account) {
	if a.IsLeaf() && a != f.Unit.Leaf && a.Standing(r) > 0 {
		return a
	}
	for _, child := range a.Active {
		if child.Level != state.QueueLevel {
			break
		}
		leaf := f.furthestAbove(child, r)
		if leaf != nil && (furthest == nil || leaf.Standing(r)-entitlementOf(leaf)[r] > furthest.Standing(r)-entitlementOf(furthest)[r]) {
			furthest = leaf
		}
	}
	return furthest
}

func (f failure) otherQueues() string {
	r, scope := f.claim.Lacking()
	leaf, name, largest := f.Unit.Leaf, f.Pool.Catalog.Names[r], f.furthestAbove(scope, r)
	with := leaf.Standing(r) + f.Unit.Shape.Total[r]
	switch {
	case largest == nil:
		return ""
	case largest.Standing(r) <= largest.Guarantee[r]:
		return fmt.Sprintf("%s is within its guarantee of %s", largest.Queue.Path, Quantity(name, largest.Guarantee[r]))
	case !largest.Queue.Preemptible:
		return largest.Queue.Path + " is not preemptible"
	case f.Pool.Config.Preemption.Scope == config.ScopeGuarantee && with > leaf.Guarantee[r]:
		return fmt.Sprintf("%s would go past its guarantee of %s, and the scope is guarantee", leaf.Queue.Path, Quantity(name, leaf.Guarantee[r]))
	case with > entitlementOf(leaf)[r]:
		return fmt.Sprintf("%s holds %s and would go past its entitlement of %s", leaf.Queue.Path,
			resource.Brief(name, leaf.Standing(r)), Quantity(name, entitlementOf(leaf)[r]))
	case largest.Exceeds(entitlementOf(largest), 1<<r) == 0:
		return fmt.Sprintf("%s is within its entitlement of %s", largest.Queue.Path, Quantity(name, entitlementOf(largest)[r]))
	}
	if mine, theirs := state.Fork(leaf, largest); with > leaf.Guarantee[r] && !f.claim.Evens(mine, theirs) {
		return fmt.Sprintf("%s would end with a weighted dominant share no lower than that of %s", mine.Queue.Path, theirs.Queue.Path)
	}
	return fmt.Sprintf("%s is %s above its entitlement, but what may be taken does not free enough where the request could run",
		largest.Queue.Path, Quantity(name, largest.Standing(r)-entitlementOf(largest)[r]))
}

func (f failure) ownLeaf() string {
	r, scope := f.claim.Lacking()
	own := f.Unit.Account
	user, leaf, name := own.Parent, own.Leaf(), f.Pool.Catalog.Names[r]
	limit := user.Shares(state.Showing).Limit[r]
	switch {
	case leaf.Standing(r) == own.Standing(r):
		return ""
	case !leaf.Queue.Preemptible:
		return leaf.Queue.Path + " is not preemptible"
	case !f.Pool.Config.Preemption.WithinQueues:
		return "it is switched off within queues"
	case f.Cause == model.CauseMasterLimit:
		return "no master there has a lower priority, or is one of several above its user's limit"
	case leaf.Standing(r) == user.Standing(r) && leaf.Queue.Settings.Order == config.OrderFair:
		return fmt.Sprintf("no application of user %s has a lower priority, or a share that taking from it would level", user.User.Name)
	case scope == user || leaf.Standing(r) == user.Standing(r):
		return fmt.Sprintf("no application of user %s that it outranks holds enough", user.User.Name)
	case user.Standing(r)+f.Unit.Shape.Total[r] > limit:
		return fmt.Sprintf("user %s holds %s and would go past the user limit of %s", user.User.Name, resource.Brief(name, user.Standing(r)), Quantity(name, limit))
	}
	return fmt.Sprintf("no other user of %s holds enough above the user limit, at a priority that it may take from", leaf.Queue.Path)
}
