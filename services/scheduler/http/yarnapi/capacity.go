package yarnapi

import (
	"cmp"
	"math"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
)

type capacityQueue struct {
	typed
	QueueName string `json:"queueName" xml:"queueName"`
	QueuePath string `json:"queuePath" xml:"queuePath"`
	State     string `json:"state" xml:"state"`
	capacities
	NumApplications int32                     `json:"numApplications" xml:"numApplications"`
	ResourcesUsed   resources                 `json:"resourcesUsed" xml:"resourcesUsed"`
	Children        *queueList[capacityQueue] `json:"queues,omitempty" xml:"queues"`
	ByPool          struct {
		List []partition `json:"queueCapacitiesByPartition" xml:"queueCapacitiesByPartition"`
	} `json:"capacities" xml:"capacities"`
	*capacityLeaf
}

// capacities are a queue's percentages in one pool.
type capacities struct {
	Capacity             float32 `json:"capacity" xml:"capacity"`
	UsedCapacity         float32 `json:"usedCapacity" xml:"usedCapacity"`
	MaxCapacity          float32 `json:"maxCapacity" xml:"maxCapacity"`
	AbsoluteCapacity     float32 `json:"absoluteCapacity" xml:"absoluteCapacity"`
	AbsoluteMaxCapacity  float32 `json:"absoluteMaxCapacity" xml:"absoluteMaxCapacity"`
	AbsoluteUsedCapacity float32 `json:"absoluteUsedCapacity" xml:"absoluteUsedCapacity"`
}

type partition struct {
	// Name is empty for the default pool.
	Name string `json:"partitionName" xml:"partitionName"`
	capacities
	MaxAMLimitPercentage float32   `json:"maxAMLimitPercentage" xml:"maxAMLimitPercentage"`
	EffectiveMinResource resources `json:"effectiveMinResource" xml:"effectiveMinResource"`
	EffectiveMaxResource resources `json:"effectiveMaxResource" xml:"effectiveMaxResource"`
}

type capacityLeaf struct {
	NumActiveApplications        int32     `json:"numActiveApplications" xml:"numActiveApplications"`
	NumPendingApplications       int32     `json:"numPendingApplications" xml:"numPendingApplications"`
	NumContainers                int32     `json:"numContainers" xml:"numContainers"`
	MaxApplications              int32     `json:"maxApplications" xml:"maxApplications"`
	MaxApplicationsPerUser       int32     `json:"maxApplicationsPerUser" xml:"maxApplicationsPerUser"`
	UserLimit                    float32   `json:"userLimit" xml:"userLimit"`
	UserLimitFactor              float32   `json:"userLimitFactor" xml:"userLimitFactor"`
	ConfiguredMaxAMResourceLimit float32   `json:"configuredMaxAMResourceLimit" xml:"configuredMaxAMResourceLimit"`
	AMResourceLimit              resources `json:"AMResourceLimit" xml:"AMResourceLimit"`
	UsedAMResource               resources `json:"usedAMResource" xml:"usedAMResource"`
	UserAMResourceLimit          resources `json:"userAMResourceLimit" xml:"userAMResourceLimit"`
	PreemptionDisabled           bool      `json:"preemptionDisabled" xml:"preemptionDisabled"`
	IsAutoCreatedLeafQueue       bool      `json:"isAutoCreatedLeafQueue" xml:"isAutoCreatedLeafQueue"`
	Users                        struct {
		List []userInfo `json:"user" xml:"user"`
	} `json:"users" xml:"users"`
}

type userInfo struct {
	Username               string    `json:"username" xml:"username"`
	ResourcesUsed          resources `json:"resourcesUsed" xml:"resourcesUsed"`
	AMResourceUsed         resources `json:"AMResourceUsed" xml:"AMResourceUsed"`
	AMResourceLimit        resources `json:"AMResourceLimit" xml:"AMResourceLimit"`
	UserResourceLimit      resources `json:"userResourceLimit" xml:"userResourceLimit"`
	NumActiveApplications  int32     `json:"numActiveApplications" xml:"numActiveApplications"`
	NumPendingApplications int32     `json:"numPendingApplications" xml:"numPendingApplications"`
}

// inPool takes a nil parent for root.
func (d describer) inPool(q, parent *heddlev1.Queue, pool string) partition {
	share, above, cluster := local.InPool(q.Pools, pool), local.InPool(parent.GetPools(), pool), d.sizes[pool]
	p := partition{EffectiveMinResource: resourcesOf(share.GetGuarantee()), EffectiveMaxResource: resourcesOf(share.GetMax()), capacities: capacities{
		Capacity:             percent(share.GetGuarantee(), capacityOf(above)),
		UsedCapacity:         percent(share.GetUsed(), capacityOf(share)),
		MaxCapacity:          leastPercent(share.GetMax(), above.GetMax()),
		AbsoluteCapacity:     percent(share.GetGuarantee(), cluster),
		AbsoluteUsedCapacity: percent(share.GetUsed(), cluster),
		AbsoluteMaxCapacity:  leastPercent(share.GetMax(), cluster),
	}}
	if parent == nil {
		p.Capacity, p.MaxCapacity = 100, p.AbsoluteMaxCapacity
	}
	if q.Leaf {
		p.MaxAMLimitPercentage = float32(q.Settings.GetMaxMasterPercent())
	}
	if pool != config.DefaultPool {
		p.Name = pool
	}
	return p
}

func (d describer) capacity(q *local.Branch, parent *heddlev1.Queue) capacityQueue {
	info := capacityQueue{
		QueueName: config.LastName(q.Path), QueuePath: q.Path, State: "RUNNING", capacities: d.inPool(q.Queue, parent, d.pool).capacities,
		NumApplications: q.RunningApplications + q.WaitingApplications, ResourcesUsed: resourcesOf(q.Used),
	}
	info.ByPool.List = []partition{d.inPool(q.Queue, parent, config.DefaultPool)} // YARN has it even with no nodes
	for _, share := range q.Pools {
		if share.Pool != config.DefaultPool {
			info.ByPool.List = append(info.ByPool.List, d.inPool(q.Queue, parent, share.Pool))
		}
	}
	if q.Stopped {
		info.State = "STOPPED"
	}
	if q.Leaf {
		info.Type, info.capacityLeaf = "capacitySchedulerLeafQueueInfo", d.leaf(q.Queue, local.InPool(q.Pools, d.pool))
		return info
	}
	info.Children = &queueList[capacityQueue]{make([]capacityQueue, len(q.Children))}
	for i, child := range q.Children {
		info.Children.Queues[i] = d.capacity(child, q.Queue)
	}
	return info
}

func (d describer) leaf(q *heddlev1.Queue, share *heddlev1.QueuePool) *capacityLeaf {
	s := q.Settings
	// YARN's limits count waiting and running applications together.
	withWaiting := func(running int32) int32 {
		return int32(min(int64(running)+int64(limitOf(s.MaxWaitingApplications)), math.MaxInt32))
	}
	leaf := &capacityLeaf{
		NumActiveApplications: q.RunningApplications, NumPendingApplications: q.WaitingApplications, NumContainers: q.Running,
		MaxApplications:        withWaiting(limitOf(s.MaxRunningApplications)),
		MaxApplicationsPerUser: withWaiting(min(limitOf(s.MaxRunningApplications), limitOf(s.MaxRunningApplicationsPerUser))),
		UserLimit:              float32(s.MinUserPercent), UserLimitFactor: float32(cmp.Or(s.UserLimitFactor, -1)),
		ConfiguredMaxAMResourceLimit: float32(s.MaxMasterPercent / 100),
		AMResourceLimit:              resourcesOf(share.GetMasterLimit()), UsedAMResource: resourcesOf(share.GetMasterUsed()),
		PreemptionDisabled: !q.Preemptible, IsAutoCreatedLeafQueue: q.Dynamic,
	}
	// YARN has one master limit for all of a leaf's users. Weights can make them differ: it is then the lowest.
	lowest := share.GetMasterLimit()
	leaf.Users.List = make([]userInfo, len(q.Users))
	for i, user := range q.Users {
		own := local.InPool(user.Pools, d.pool)
		if own != nil && leastPercent(own.MasterLimit, lowest) < 100 {
			lowest = own.MasterLimit
		}
		leaf.Users.List[i] = userInfo{
			Username: user.Name, ResourcesUsed: resourcesOf(user.Used), UserResourceLimit: resourcesOf(own.GetLimit()),
			AMResourceUsed: resourcesOf(own.GetMasterUsed()), AMResourceLimit: resourcesOf(own.GetMasterLimit()),
			NumActiveApplications: user.RunningApplications, NumPendingApplications: user.WaitingApplications,
		}
	}
	leaf.UserAMResourceLimit = resourcesOf(lowest)
	return leaf
}
