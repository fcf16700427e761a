package model

// Limits past which commands get ErrInvalid or ErrFull.
const (
	// MaxResourceKinds bounds the resource names of all nodes together.
	MaxResourceKinds = 64
	// MaxPools bounds the pools that have nodes or requests.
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
	// MaxWaitingApps bounds the applications that have not started.
	MaxWaitingApps = 200_000

	// These keep sums inside 64 bits: what one application asks for, and what
	// all applications ask for or all nodes have, of one resource.
	MaxAppTotal     = 1 << 56
	MaxClusterTotal = 1 << 61
)

// Defaults for applications that state none.
const (
	DefaultRetries        = 3
	DefaultMasterRestarts = 2
)
