package yarnapi

import (
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
)

type fairScheduler struct {
	typed
	Root fairQueue `json:"rootQueue" xml:"rootQueue"`
}

type fairQueue struct {
	typed
	QueueName        string                `json:"queueName" xml:"queueName"`
	MaxApps          int32                 `json:"maxApps" xml:"maxApps"`
	MinResources     resources             `json:"minResources" xml:"minResources"`
	MaxResources     resources             `json:"maxResources" xml:"maxResources"`
	UsedResources    resources             `json:"usedResources" xml:"usedResources"`
	FairResources    resources             `json:"fairResources" xml:"fairResources"`
	ClusterResources resources             `json:"clusterResources" xml:"clusterResources"`
	SchedulingPolicy string                `json:"schedulingPolicy" xml:"schedulingPolicy"`
	Children         *queueList[fairQueue] `json:"childQueues,omitempty" xml:"childQueues"`
	NumActiveApps    *int32                `json:"numActiveApps,omitempty" xml:"numActiveApps"`
	NumPendingApps   *int32                `json:"numPendingApps,omitempty" xml:"numPendingApps"`
}

func (d describer) fair(q *local.Branch) fairQueue {
	share := local.InPool(q.Pools, d.pool)
	info := fairQueue{
		QueueName: q.Path, MaxApps: limitOf(q.Settings.GetMaxRunningApplications()), SchedulingPolicy: "DRF",
		MinResources: resourcesOf(share.GetGuarantee()), MaxResources: resourcesOf(share.GetMax()),
		UsedResources: resourcesOf(q.Used), FairResources: resourcesOf(share.GetEntitlement()), ClusterResources: resourcesOf(d.sizes[d.pool]),
	}
	if q.Leaf {
		info.Type, info.NumActiveApps, info.NumPendingApps = "fairSchedulerLeafQueueInfo", &q.RunningApplications, &q.WaitingApplications
		if config.Order(q.Settings.GetOrder()) == config.OrderFIFO {
			info.SchedulingPolicy = "FIFO"
		}
		return info
	}
	info.Children = &queueList[fairQueue]{make([]fairQueue, len(q.Children))}
	for i, child := range q.Children {
		info.Children.Queues[i] = d.fair(child)
	}
	return info
}
