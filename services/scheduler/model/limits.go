package model

import "time"

// Limits past which commands get ErrInvalid or ErrFull.
const (
	// MaxResourceKinds bounds the resource names of all nodes together.
	MaxResourceKinds = 64
	// MaxPools bounds the pools that have nodes.
	MaxPools = 64
	// MaxQueues bounds the queues, dynamic ones included.
	MaxQueues = 200_000
	// MaxRequests bounds one application's requests.
	MaxRequests = 1000
	// MaxSpecBytes bounds one application's spec, as Bytes counts it.
	MaxSpecBytes = 1 << 20
	// MaxSelectorValues bounds the values in all of one application's selectors.
	MaxSelectorValues = 10_000
	// MaxTasks bounds one application's unfinished tasks.
	MaxTasks = 10_000_000
	// MaxGang bounds one gang.
	MaxGang = 100_000
	// MaxGangRequests bounds the requests of an application that is one gang.
	MaxGangRequests = 32
	// MaxDevices bounds the devices of one kind on a node.
	MaxDevices = 4096
	// MaxDependencies bounds the applications that one depends on.
	MaxDependencies = 1000
	// MinLease is the shortest lease.
	MinLease = time.Second

	// A user meets each of these before its queue does, and a queue before the cluster.

	// The applications that wait.
	MaxWaitingPerUser  = 150_000
	MaxWaitingPerQueue = 300_000
	MaxWaitingApps     = 600_000
	// The specs of live applications, as AppSpec.Bytes counts them.
	MaxBytesPerUser  = 128 << 20
	MaxBytesPerQueue = 256 << 20
	// MaxEndedBytesPerUser bounds the specs of a user's ended applications that are kept, and MaxEndedBytes all.
	MaxEndedBytesPerUser = 32 << 20
	MaxEndedBytes        = 256 << 20
	// The tiny containers that run in a pool: those under 64Mi, and under a tenth of anything else.
	MaxTinyPerUser  = 50_000
	MaxTinyPerQueue = 200_000
	// MaxDynamicPerUser bounds the dynamic queues that one user's applications have created.
	MaxDynamicPerUser = 5000

	// These keep sums inside 64 bits: what one application asks for, and what all nodes have, of one resource.
	MaxAppTotal     = 1 << 56
	MaxClusterTotal = 1 << 60
)

// Defaults for applications that state none.
const (
	DefaultRetries        = 3
	DefaultMasterRestarts = 2
)
