package core

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

type Output = model.Output
type EventType = model.EventType

const EventAllocate = model.EventAllocate
const EventAdopt = model.EventAdopt
const EventPreempt = model.EventPreempt
const EventObserve = model.EventObserve
const EventReprieve = model.EventReprieve
const EventRelease = model.EventRelease
const EventApp = model.EventApp
const EventNode = model.EventNode
const EventNodeRemoved = model.EventNodeRemoved
const EventConfig = model.EventConfig

type Event = model.Event
type OrderType = model.OrderType

const OrderLaunch = model.OrderLaunch
const OrderPreempt = model.OrderPreempt
const OrderReprieve = model.OrderReprieve
const OrderStop = model.OrderStop

type Order = model.Order
type Cause = model.Cause

const CauseRecovery = model.CauseRecovery
const CauseNoMatchingNode = model.CauseNoMatchingNode
const CauseAppLimit = model.CauseAppLimit
const CauseMasterLimit = model.CauseMasterLimit
const CauseUserLimit = model.CauseUserLimit
const CausePreemption = model.CausePreemption
const CauseQueueMax = model.CauseQueueMax
const CauseRoom = model.CauseRoom
const CauseBackoff = model.CauseBackoff
const CauseMaster = model.CauseMaster
const CauseAfter = model.CauseAfter
const CauseTurn = model.CauseTurn

type Counts = model.Counts
type AppStatus = model.AppStatus
type RequestStatus = model.RequestStatus
type NodeStatus = model.NodeStatus
type QueueStatus = model.QueueStatus
type QueuePool = model.QueuePool
type UserStatus = model.UserStatus
type UserPool = model.UserPool
type ClusterStatus = model.ClusterStatus
type PoolStatus = model.PoolStatus
type Explanation = model.Explanation
type Wait = model.Wait
type Limit = model.Limit
type NodeSurvey = model.NodeSurvey
type Standing = model.Standing

var ErrInvalid = model.ErrInvalid
var ErrNotFound = model.ErrNotFound
var ErrExists = model.ErrExists
var ErrDenied = model.ErrDenied
var ErrConflict = model.ErrConflict
var ErrFull = model.ErrFull

const MaxResourceKinds = model.MaxResourceKinds
const MaxPools = model.MaxPools
const MaxQueues = model.MaxQueues
const MaxRequests = model.MaxRequests
const MaxTasks = model.MaxTasks
const MaxGang = model.MaxGang
const MaxWaitingApps = model.MaxWaitingApps
const DefaultRetries = model.DefaultRetries
const DefaultMasterRestarts = model.DefaultMasterRestarts

const (
	firstBackoff = time.Second
	maxBackoff   = time.Minute
	// keptLosses bounds App.Losses.
	keptLosses = 32
)
const maxAppTotal, maxClusterTotal = model.MaxAppTotal, model.MaxClusterTotal

var refuse = model.Refuse
var causes = model.Causes
