package explain

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/entitle"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Live figures are read from the same ledgers that placement uses.

// AppStatus returns a live application's figures.
func AppStatus(s *state.State, a *state.App) model.AppStatus {
	status := model.AppStatus{App: a.Row(), Counts: model.Counts{Running: a.Running, Finished: a.Finished, Preempted: a.Preempted}, Used: sumUsed(s, a.Accounts)}
	status.Waited = a.Waited()
	for _, u := range a.Units {
		for _, r := range u.Requests {
			status.Requests = append(status.Requests, model.RequestStatus{
				Name: r.Spec.Name, Running: r.Running, Pending: r.Pending(), Finished: r.Finished, Waited: u.Waited(),
				Resources: r.Spec.Resources, Use: r.Use(),
			})
		}
		if status.Pending += u.Pending; u.Pending > 0 {
			if cause, _ := Cause(u); status.WaitingFor == "" || slices.Index(model.Causes, cause) < slices.Index(model.Causes, status.WaitingFor) {
				status.WaitingFor = cause
			}
		}
	}
	return status
}

// EndedStatus returns the figures of an application that has ended and has no containers left.
func EndedStatus(row *model.App) model.AppStatus {
	status := model.AppStatus{App: row, Counts: model.Counts{Preempted: row.Preempted}, Waited: row.WaitParts}
	if row.Spec.Master != nil {
		status.Requests = append(status.Requests, model.RequestStatus{Name: model.MasterRequest, Resources: row.Spec.Master.Resources, Use: row.MasterUse})
	}
	for i, progress := range row.Progress {
		spec := &row.Spec.Requests[i]
		status.Requests = append(status.Requests, model.RequestStatus{Name: spec.Name, Finished: progress.Finished.Len(), Resources: spec.Resources, Use: progress.Use})
		status.Finished += progress.Finished.Len()
	}
	return status
}

func sumUsed(s *state.State, accounts []*state.Account) resource.List {
	used := make(vec.Vec, len(s.Catalog.Names))
	for _, a := range accounts {
		used.Add(a.Used, 1)
	}
	return s.Catalog.List(used)
}

func sumCounts(accounts []*state.Account) (running, pending int) {
	for _, a := range accounts {
		running, pending = running+a.Running, pending+a.Pending
	}
	return running, pending
}

// asked returns what an account's containers that are in line or planned would take.
func asked(a *state.Account) resource.List {
	waiting := a.Asked.Vec()
	waiting.Add(a.Reserved, 1)
	return a.Pool.Catalog.List(waiting)
}

// Headroom returns how much more the application could hold in a pool before it met its user's cap, a queue's max or the pool's size.
func Headroom(app *state.App, p *state.Pool) resource.List {
	room := slices.Clone(p.Capacity)
	for a := cmp.Or(p.AccountIn(app.User.Accounts), p.Accounts[app.Queue]); a != nil; a = a.Parent {
		for r := range room {
			room[r] = min(room[r], a.Max[r]-a.Used[r]-a.Earmarked[r])
		}
	}
	return p.Catalog.List(room)
}

// NodeStatus returns a node's figures.
func NodeStatus(n *state.Node) model.NodeStatus {
	kept, list := make(vec.Vec, len(n.Free)), n.Pool.Catalog.List
	for r := range kept {
		kept[r] = n.Limit[r] - n.Used[r] - max(n.Room(r, state.View{Ends: state.Never}), 0)
	}
	return model.NodeStatus{Node: n.Row, Running: len(n.Containers), Used: list(n.Used), Reserved: list(kept)}
}

// shown reports whether a pool is in use, or is the only one.
func shown(p *state.Pool) bool { return len(p.NodeList)+p.Units > 0 || len(p.Pools) == 1 }

// Queues returns the figures of the queues.
func Queues(s *state.State, queues iter.Seq[*state.Queue]) (all []model.QueueStatus) {
	pools := slices.DeleteFunc(slices.Clone(s.Pools), func(p *state.Pool) bool { return !shown(p) })
	if len(pools) == 0 {
		pools = append(pools, s.Pool(config.DefaultPool))
	}
	for _, p := range pools {
		entitle.Update(p, state.Showing)
	}
	for q := range queues {
		all = append(all, queueStatus(s, q, pools))
	}
	return all
}

func active(a *state.Account) bool { return a.Running+a.Pending > 0 }

func history(a *state.Account) (use, credit time.Duration) {
	h := a.Remembered()
	return time.Duration(h.Use * float64(time.Second)), time.Duration(h.Credit * float64(time.Second))
}

func finite(s *state.State, limit vec.Vec, otherwise vec.Vec) resource.List {
	limit = slices.Clone(limit)
	for r := range limit {
		limit[r] = min(limit[r], otherwise[r])
	}
	return s.Catalog.List(limit)
}

func queueStatus(s *state.State, q *state.Queue, pools []*state.Pool) model.QueueStatus {
	status := model.QueueStatus{
		Path: q.Path, Settings: q.Settings, Leaf: q.Leaf, Dynamic: q.Dynamic, Preemptible: q.Preemptible, Stopped: q.Stopped,
		RunningApps: q.RunningApps, WaitingApps: q.WaitingApps,
	}
	list, accounts := s.Catalog.List, make([]*state.Account, len(pools))
	for i, p := range pools {
		a := p.Accounts[q]
		figures := model.QueuePool{
			Pool: p.Name, Used: list(a.Used), Asked: asked(a), Guarantee: list(a.Guarantee), Max: list(a.Max), Entitlement: resource.List{}, MasterUsed: list(mastersUsed(a)),
		}
		if figures.RememberedUse, figures.Credit = history(a); active(a) {
			figures.Entitlement = list(entitlementOf(a))
		}
		if q.Leaf {
			if figures.MasterLimit = finite(s, a.MasterLedger().Limit, a.Max); active(a) {
				entitle.LimitUsers(a, state.Showing)
			}
		}
		accounts[i], status.Pools = a, append(status.Pools, figures)
	}
	status.Used = sumUsed(s, accounts)
	status.Running, status.Pending = sumCounts(accounts)
	for _, name := range slices.Sorted(maps.Keys(q.Users)) {
		status.Users = append(status.Users, userStatus(s, q, q.Users[name], pools))
	}
	return status
}

func mastersUsed(a *state.Account) vec.Vec {
	if a.Queue.Leaf || a.Masters == 0 {
		return a.MasterLedger().Used
	}
	sum := make(vec.Vec, len(a.Used))
	for _, child := range a.Active {
		sum.Add(mastersUsed(child), 1)
	}
	return sum
}

func userStatus(s *state.State, leaf *state.Queue, m *state.LeafUser, pools []*state.Pool) model.UserStatus {
	status := model.UserStatus{Name: m.Name, Weight: leaf.UserWeight(m.Name), RunningApps: m.RunningApps, WaitingApps: m.WaitingApps, Used: sumUsed(s, m.Accounts)}
	status.Running, status.Pending = sumCounts(m.Accounts)
	for _, p := range pools {
		a, list := p.AccountIn(m.Accounts), s.Catalog.List
		if a == nil {
			continue
		}
		figures := model.UserPool{
			Pool: p.Name, Used: list(a.Used), Limit: resource.List{}, Cap: list(a.Max),
			MasterUsed: list(a.MasterLedger().Used), MasterLimit: finite(s, a.MasterLedger().Limit, a.Max),
		}
		if figures.RememberedUse, figures.Credit = history(a); active(a) {
			figures.Limit = list(a.Shares(state.Showing).Limit)
		}
		status.Pools = append(status.Pools, figures)
	}
	return status
}

// Cluster sums up the cluster, apart from what has become of applications.
func Cluster(s *state.State) model.ClusterStatus {
	status := model.ClusterStatus{
		Recovering: s.Recovering, Nodes: len(s.Nodes), Draining: s.Draining, Disconnected: s.Disconnected, Awaited: s.Awaited,
		RunningApps: s.Root.RunningApps, WaitingApps: s.Root.WaitingApps, Plans: len(s.Plans),
	}
	capacity := make(vec.Vec, len(s.Catalog.Names))
	var roots []*state.Account
	for _, p := range s.Pools {
		capacity.Add(p.Capacity, 1)
		roots, status.Holds = append(roots, p.Root), status.Holds+len(p.Kept)
		if shown(p) {
			status.Pools = append(status.Pools, model.PoolStatus{Name: p.Name, Nodes: len(p.NodeList), Capacity: s.Catalog.List(p.Capacity), Used: s.Catalog.List(p.Root.Used)})
		}
	}
	status.Capacity, status.Used = s.Catalog.List(capacity), sumUsed(s, roots)
	status.Running, status.Pending = sumCounts(roots)
	return status
}

// Standing returns a queue's position in a pool.
func Standing(a *state.Account) model.Standing {
	list := a.Pool.Catalog.List
	return model.Standing{Queue: a.Queue.Path, Pool: a.Pool.Name, Used: list(a.Used), Asked: asked(a), Guarantee: list(a.Guarantee)}
}
