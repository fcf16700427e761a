package wire

import (
	"cmp"

	"google.golang.org/protobuf/types/known/durationpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Node converts a node's row, which has no live figures.
func Node(node *model.Node) *heddlev1.Node {
	return &heddlev1.Node{
		Name:     node.Name,
		Pool:     cmp.Or(node.Pool, config.DefaultPool),
		Labels:   node.Labels,
		State:    nodeStates[node.State],
		Draining: node.Draining,
		Capacity: quantities(node.Resources),
	}
}

// NodeStatus converts a node with its live figures.
func NodeStatus(status model.NodeStatus) *heddlev1.Node {
	m := Node(status.Node)
	m.Running = int32(status.Running)
	m.Used = quantities(status.Used)
	m.Reserved = quantities(status.Reserved)
	return m
}

// Cluster converts the core's part of the cluster's summary.
func Cluster(c model.ClusterStatus) *heddlev1.Cluster {
	return &heddlev1.Cluster{
		Recovering:            c.Recovering,
		Nodes:                 int32(c.Nodes),
		DrainingNodes:         int32(c.Draining),
		DisconnectedNodes:     int32(c.Disconnected),
		AwaitedNodes:          int32(c.Awaited),
		RunningApplications:   int32(c.RunningApps),
		WaitingApplications:   int32(c.WaitingApps),
		SubmittedApplications: int64(c.SubmittedApps),
		FinishedApplications:  int64(c.FinishedApps),
		FailedApplications:    int64(c.FailedApps),
		KilledApplications:    int64(c.KilledApps),
		Running:               int32(c.Running),
		Pending:               int64(c.Pending),
		Plans:                 int32(c.Plans),
		Holds:                 int32(c.Holds),
		Capacity:              quantities(c.Capacity),
		Used:                  quantities(c.Used),
		Pools: each(c.Pools, func(p model.PoolStatus) *heddlev1.Pool {
			return &heddlev1.Pool{Name: p.Name, Nodes: int32(p.Nodes), Capacity: quantities(p.Capacity), Used: quantities(p.Used)}
		}),
	}
}

// Queue converts a queue with its live figures.
func Queue(q model.QueueStatus) *heddlev1.Queue {
	return &heddlev1.Queue{
		Path:                q.Path,
		Leaf:                q.Leaf,
		Dynamic:             q.Dynamic,
		Preemptible:         q.Preemptible,
		Stopped:             q.Stopped,
		Settings:            queueSettings(q.Settings),
		RunningApplications: int32(q.RunningApps),
		WaitingApplications: int32(q.WaitingApps),
		Running:             int32(q.Running),
		Pending:             saturate(q.Pending),
		Used:                quantities(q.Used),
		Pools:               each(q.Pools, queuePool),
		Users:               each(q.Users, queueUser),
	}
}

func queueSettings(s *config.Queue) *heddlev1.QueueSettings {
	if s == nil {
		return nil
	}
	return &heddlev1.QueueSettings{
		Weight:                        s.Weight,
		MaxRunningApplications:        wrap(s.MaxRunningApps),
		MaxWaitingApplications:        wrap(s.MaxWaitingApps),
		MaxRunningApplicationsPerUser: wrap(s.MaxRunningAppsPerUser),
		Order:                         string(s.Order),
		MinUserPercent:                s.MinUserPercent,
		UserLimitFactor:               s.UserLimitFactor,
		MaxMasterPercent:              s.MaxMasterPercent,
		PreemptionOrder:               string(s.PreemptionOrder),
	}
}

func queuePool(p model.QueuePool) *heddlev1.QueuePool {
	return &heddlev1.QueuePool{
		Pool:          p.Pool,
		Used:          quantities(p.Used),
		Asked:         quantities(p.Asked),
		Guarantee:     quantities(p.Guarantee),
		Entitlement:   quantities(p.Entitlement),
		Max:           quantities(p.Max),
		MasterUsed:    quantities(p.MasterUsed),
		MasterLimit:   quantities(p.MasterLimit),
		RememberedUse: durationpb.New(p.RememberedUse),
		Credit:        durationpb.New(p.Credit),
	}
}

func queueUser(u model.UserStatus) *heddlev1.QueueUser {
	return &heddlev1.QueueUser{
		Name:                u.Name,
		Weight:              u.Weight,
		RunningApplications: int32(u.RunningApps),
		WaitingApplications: int32(u.WaitingApps),
		Running:             int32(u.Running),
		Pending:             saturate(u.Pending),
		Used:                quantities(u.Used),
		Pools: each(u.Pools, func(p model.UserPool) *heddlev1.UserPool {
			return &heddlev1.UserPool{
				Pool: p.Pool, Used: quantities(p.Used), Limit: quantities(p.Limit), Cap: quantities(p.Cap),
				MasterUsed: quantities(p.MasterUsed), MasterLimit: quantities(p.MasterLimit),
				RememberedUse: durationpb.New(p.RememberedUse), Credit: durationpb.New(p.Credit),
			}
		}),
	}
}

// saturate keeps a count in 32 bits, which JSON shows as a number and not as a string.
func saturate(count int) int32 { return int32(min(count, 1<<31-1)) }
