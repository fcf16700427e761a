package preempt

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/entitle"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Operator is the rule of an operator's plans: the containers that match every field that is set may go.
type Operator struct {
	Containers map[model.ContainerID]bool
	App        *state.App
	Queue      *state.Queue
	Node       *state.Node
}

// Permits implements Rule.
func (o *Operator) Permits(_ *Claim, from *state.Unit, _ vec.Kinds, _ vec.Vec) Verdict {
	if !o.namesApp(from.App) {
		return Verdict{}
	}
	return Verdict{Reason: model.ReasonOperator}
}

// Protects implements Rule.
func (o *Operator) Protects(_ *Claim, g *Group) bool { return !o.names(g.Lead) }

func (o *Operator) namesApp(a *state.App) bool {
	return (o.App == nil || a == o.App) && (o.Queue == nil || a.Queue.Within(o.Queue))
}

func (o *Operator) names(v *state.Container) bool {
	return v.Request != nil && !v.Leaving && o.namesApp(v.Request.Unit.App) &&
		(o.Containers == nil || o.Containers[v.Row.ID]) && (o.Node == nil || v.Node == o.Node)
}

// Evict proposes named containers as victims for nobody in particular: about
// count of them, the lowest priority and the newest first, or with zero all.
func (o *Operator) Evict(s *state.State, count int) (proposal state.Proposal) {
	candidates := slices.DeleteFunc(o.near(s), func(v *state.Container) bool { return !o.names(v) })
	slices.SortFunc(candidates, func(a, b *state.Container) int {
		x, y := a.Request.Unit, b.Request.Unit
		return cmp.Or(lastIf(x.Master, y.Master), cmp.Compare(x.App.Priority, y.App.Priority), cmp.Compare(b.Row.ID, a.Row.ID))
	})
	var trial state.Trial
	defer trial.Rollback(0)
	for _, v := range candidates {
		if !v.Taken() && (count == 0 || len(proposal.Victims) < count) {
			for _, victim := range appendGroup(nil, v) {
				trial.Take(victim)
				proposal.Victims = append(proposal.Victims, state.Victim{Container: victim, Reason: model.ReasonOperator})
			}
		}
	}
	return proposal
}

// MakeRoom proposes plans for about count of an application's containers that
// are in line, or with zero for all. Each plan counts on those before it.
func (o *Operator) MakeRoom(a *state.App, count int) (proposals []state.Proposal) {
	var search Search
	var earlier state.Trial
	for _, account := range a.Accounts {
		entitle.Update(account.Pool, state.Showing)
	}
	defer earlier.Rollback(0)
	served := 0
	for _, u := range a.Units {
		for left := u.Lined; left > 0 && (count == 0 || served < count); left-- {
			proposal, found := search.Find(u, o, state.Showing)
			if !found {
				break
			}
			search.suppose(&earlier, proposal)
			proposal.ByOperator = true
			proposals, served = append(proposals, proposal), served+u.Shape.Members
		}
	}
	return proposals
}

// near returns, in no order, a short list that has all the named containers.
func (o *Operator) near(s *state.State) (near []*state.Container) {
	switch {
	case o.Node != nil:
		return slices.Clone(o.Node.Containers)
	case o.App != nil:
		return o.App.Containers()
	case o.Containers != nil:
		for id := range o.Containers {
			near = append(near, s.Containers.Get(id))
		}
		return near
	}
	return slices.Collect(s.Containers.Values())
}

// lastIf orders the one of two of which something is true after the other.
func lastIf(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
