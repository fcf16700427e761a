package yarnapi

import (
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

type clusterInfo struct {
	ID                     int64  `json:"id" xml:"id"`
	StartedOn              int64  `json:"startedOn" xml:"startedOn"`
	State                  string `json:"state" xml:"state"`
	HAState                string `json:"haState" xml:"haState"`
	ResourceManagerVersion string `json:"resourceManagerVersion" xml:"resourceManagerVersion"`
	HadoopVersion          string `json:"hadoopVersion" xml:"hadoopVersion"`
}

// info answers on a standby too: it is how YARN's clients find the leader.
func (a *API) info(r *http.Request) (any, error) {
	info := clusterInfo{State: "STARTED", HAState: "STANDBY", ResourceManagerVersion: a.Version, HadoopVersion: a.Version}
	response, err := a.Client.GetCluster(r.Context(), &heddlev1.GetClusterRequest{})
	if status.Code(err) == codes.Unavailable {
		return info, nil
	}
	started := millis(response.GetCluster().GetStartTime())
	info.ID, info.StartedOn, info.HAState = started, started, "ACTIVE"
	return info, err
}

type clusterMetrics struct {
	AppsSubmitted int64 `json:"appsSubmitted" xml:"appsSubmitted"`
	AppsCompleted int64 `json:"appsCompleted" xml:"appsCompleted"`
	AppsPending   int32 `json:"appsPending" xml:"appsPending"`
	AppsRunning   int32 `json:"appsRunning" xml:"appsRunning"`
	AppsFailed    int64 `json:"appsFailed" xml:"appsFailed"`
	AppsKilled    int64 `json:"appsKilled" xml:"appsKilled"`

	ReservedMB            int64 `json:"reservedMB" xml:"reservedMB"`
	AvailableMB           int64 `json:"availableMB" xml:"availableMB"`
	AllocatedMB           int64 `json:"allocatedMB" xml:"allocatedMB"`
	TotalMB               int64 `json:"totalMB" xml:"totalMB"`
	ReservedVirtualCores  int64 `json:"reservedVirtualCores" xml:"reservedVirtualCores"`
	AvailableVirtualCores int64 `json:"availableVirtualCores" xml:"availableVirtualCores"`
	AllocatedVirtualCores int64 `json:"allocatedVirtualCores" xml:"allocatedVirtualCores"`
	TotalVirtualCores     int64 `json:"totalVirtualCores" xml:"totalVirtualCores"`

	ContainersAllocated int32 `json:"containersAllocated" xml:"containersAllocated"`
	ContainersReserved  int32 `json:"containersReserved" xml:"containersReserved"`
	ContainersPending   int64 `json:"containersPending" xml:"containersPending"`

	TotalNodes           int32 `json:"totalNodes" xml:"totalNodes"`
	ActiveNodes          int   `json:"activeNodes" xml:"activeNodes"`
	UnhealthyNodes       int   `json:"unhealthyNodes" xml:"unhealthyNodes"`
	DecommissioningNodes int   `json:"decommissioningNodes" xml:"decommissioningNodes"`
	DecommissionedNodes  int   `json:"decommissionedNodes" xml:"decommissionedNodes"`
	// Heddle forgets a node that has left, so these three are zero.
	LostNodes     int `json:"lostNodes" xml:"lostNodes"`
	RebootedNodes int `json:"rebootedNodes" xml:"rebootedNodes"`
	ShutdownNodes int `json:"shutdownNodes" xml:"shutdownNodes"`
}

func (a *API) metrics(r *http.Request) (any, error) {
	response, err := a.Client.GetCluster(r.Context(), &heddlev1.GetClusterRequest{})
	if err != nil {
		return nil, err
	}
	var reserved size
	states := map[string]int{}
	err = a.eachNode(r.Context(), func(n *heddlev1.Node) {
		reserved = reserved.plus(sizeOf(n.Reserved), 1)
		states[nodeState(n)]++
	})
	c := response.Cluster
	total, used := sizeOf(c.Capacity), sizeOf(c.Used)
	return clusterMetrics{
		AppsSubmitted: c.SubmittedApplications, AppsCompleted: c.FinishedApplications,
		AppsPending: c.WaitingApplications, AppsRunning: c.RunningApplications,
		AppsFailed: c.FailedApplications, AppsKilled: c.KilledApplications,
		ReservedMB: whole(reserved.mb), AvailableMB: left(total.mb, used.mb), AllocatedMB: whole(used.mb), TotalMB: whole(total.mb),
		ReservedVirtualCores: whole(reserved.cores), AvailableVirtualCores: left(total.cores, used.cores),
		AllocatedVirtualCores: whole(used.cores), TotalVirtualCores: whole(total.cores),
		ContainersAllocated: c.Running, ContainersReserved: c.Plans + c.Holds, ContainersPending: c.Pending,
		TotalNodes: c.Nodes, ActiveNodes: states[nodeRunning], UnhealthyNodes: states[nodeUnhealthy],
		DecommissioningNodes: states[nodeDecommissioning], DecommissionedNodes: states[nodeDecommissioned],
	}, err
}
