package model

import (
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// Cause names what keeps a request waiting.
type Cause string

// The causes. An application reports the first of these that applies to any request.
const (
	CauseRecovery       Cause = "recovery"
	CauseNoMatchingNode Cause = "no-matching-node"
	CauseAppLimit       Cause = "app-limit"
	CauseMasterLimit    Cause = "master-limit"
	CauseUserLimit      Cause = "user-limit"
	CausePreemption     Cause = "preemption"
	CauseQueueMax       Cause = "queue-max"
	CauseRoom           Cause = "room"
	CauseBackoff        Cause = "backoff"
	// CauseMaster is a task's wait for its master, and CauseAfter for its request's After.
	CauseMaster Cause = "master"
	CauseAfter  Cause = "after"
	// CauseTurn means that nothing is in the way: the scheduler has yet to reach it.
	CauseTurn Cause = "turn"
	// CauseHeld and CauseDependency keep a whole application out of the line.
	CauseHeld       Cause = "held"
	CauseDependency Cause = "dependency"
)

// Causes lists the causes in the order in which an application reports them.
var Causes = []Cause{
	CauseRecovery, CauseHeld, CauseDependency, CauseNoMatchingNode, CauseAppLimit, CauseMasterLimit, CauseUserLimit,
	CausePreemption, CauseQueueMax, CauseRoom, CauseBackoff, CauseTurn, CauseMaster, CauseAfter,
}

// Counts are numbers of containers. Running, Pending and Preempted include
// masters; Finished counts tasks.
type Counts struct {
	Running, Pending, Finished, Preempted int
}

// AppStatus is an application with its live figures.
type AppStatus struct {
	*App
	Counts
	Used resource.List
	// Requests has the master first, if there is one.
	Requests   []RequestStatus
	WaitingFor Cause
	// Waited splits the time in which any of its containers was waiting.
	Waited WaitParts
}

// RequestStatus counts one request's tasks.
type RequestStatus struct {
	Name                       string
	Running, Pending, Finished int
	// Waited is how long it has had pending containers that its application was ready for.
	Waited    time.Duration
	Resources resource.List
	Use       Use
}

// NodeStatus is a node with its live figures.
type NodeStatus struct {
	*Node
	Running int
	Used    resource.List
	// Reserved is idle room that is kept for reservations, plans included.
	Reserved resource.List
}

// QueueStatus is a queue with its live figures. Running, Pending, Used and
// Users' Used cover all pools.
type QueueStatus struct {
	Path string
	// Settings are the queue's own, or its template's.
	Settings                            *config.Queue
	Leaf, Dynamic, Preemptible, Stopped bool
	RunningApps, WaitingApps            int
	Running, Pending                    int
	Used                                resource.List
	// Pools has every pool that has nodes or requests, by name.
	Pools []QueuePool
	// Users has, for a leaf, each user with applications or containers, by name.
	Users []UserStatus
}

// QueuePool is a queue's standing in one pool.
type QueuePool struct {
	Pool string
	// Asked is what its waiting containers would take.
	Used, Asked                 resource.List
	Guarantee, Entitlement, Max resource.List
	// MasterLimit is set for leaves.
	MasterUsed, MasterLimit resource.List
	// RememberedUse and Credit are times for which the whole pool could be held.
	RememberedUse, Credit time.Duration
}

// UserStatus is a user's standing in one leaf.
type UserStatus struct {
	Name                     string
	Weight                   float64
	RunningApps, WaitingApps int
	Running, Pending         int
	Used                     resource.List
	// Pools has the pools in which the user has requests.
	Pools []UserPool
}

// UserPool is a user's standing in one leaf and pool.
type UserPool struct {
	Pool string
	// Limit decides order and preemption; Cap is hard.
	Used, Limit, Cap        resource.List
	MasterUsed, MasterLimit resource.List
	// RememberedUse and Credit are times for which the whole pool could be held.
	RememberedUse, Credit time.Duration
}

// ClusterStatus sums up the cluster.
type ClusterStatus struct {
	Recovering bool
	// Nodes counts all, of which some may be draining, disconnected or awaited.
	Nodes, Draining, Disconnected, Awaited int
	RunningApps, WaitingApps               int
	// These count the applications that have reached each stage since this core started.
	SubmittedApps, FinishedApps, FailedApps, KilledApps int
	Running, Pending, Plans, Holds                      int
	Capacity, Used                                      resource.List
	Pools                                               []PoolStatus
}

// PoolStatus sums up one pool.
type PoolStatus struct {
	Name           string
	Nodes          int
	Capacity, Used resource.List
}

// Explanation says why an application waits, and what it has lost (App.Losses).
type Explanation struct {
	App   AppStatus
	Waits []Wait
	// Lines is the whole explanation as sentences: a line for each wait, and for each plan that took from it.
	Lines []string
}

// Wait explains one request that has waiting containers.
type Wait struct {
	Request string
	Waiting int
	Cause   Cause
	// Limit is the limit that binds, if Cause is one.
	Limit *Limit
	// Nodes is set where the nodes were searched.
	Nodes *NodeSurvey
	// Place is its place in its leaf's line, from 1; 0 if it is not in line.
	Place int
	// ExpectedStart is when its next container should start, or zero if that is not known.
	ExpectedStart Time
	// Preemption says what preemption is doing for it, or why it cannot help.
	Preemption string
	Text       string
}

// Limit is a limit that a request would exceed. For a limit on applications,
// Resource is empty and the numbers are counts.
type Limit struct {
	Queue, User, Resource string
	Used, Needed, Max     int64
}

// NodeSurvey counts the nodes by the first reason that each cannot take a container.
type NodeSurvey struct {
	OtherPool, Unavailable, Unmatched, TooSmall, Full, Reserved, Fit int
	// LargestGap is the free room of the node that comes closest, GapNode.
	LargestGap resource.List
	GapNode    string
}

// Standing is a queue's position in one pool, for drivers that integrate over time.
type Standing struct {
	Queue, Pool            string
	Used, Asked, Guarantee resource.List
}
