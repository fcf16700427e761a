// Package config defines the scheduler's configuration: the queue tree and the
// policy around it. It reads, validates and writes Heddle's YAML. What the
// settings do is left to the core. A Config is never modified once validated.
package config

import "time"

// DefaultPool is the pool of nodes and requests that name none.
const DefaultPool = "default"

// Config is a whole configuration, with every default filled in.
type Config struct {
	Preemption Preemption
	// CountedResources limits shares, guarantees and maxima to these resources.
	// Empty means all. A node is never overfilled in any resource.
	CountedResources []string
	// Placement chooses each application's queue. Empty means the queue that
	// it asked for, or root.default.
	Placement []Rule
	// MaxRunningAppsPerUser bounds each user across all queues, unless Users does.
	MaxRunningAppsPerUser *int
	Users                 map[string]User
	// Root is named "root". In YAML its settings are at the top level.
	Root Queue
}

// User holds one user's cluster-wide settings.
type User struct {
	MaxRunningApps *int
}

// Scope says how far a queue may go in preempting other queues.
type Scope string

// The scopes.
const (
	ScopeFairShare Scope = "fair-share"
	ScopeGuarantee Scope = "guarantee"
	ScopeOff       Scope = "off"
)

// Preemption holds the cluster-wide preemption settings.
type Preemption struct {
	Scope                Scope
	Delay                time.Duration
	Grace                time.Duration
	MinRuntime           time.Duration
	UtilizationThreshold float64
	ObserveOnly          bool
	// WithinQueues allows plans between the users and applications of a leaf.
	WithinQueues bool
}

// Order says which of a leaf's applications is served first.
type Order string

// The orders. A higher priority goes first under both.
const (
	OrderFIFO Order = "fifo"
	OrderFair Order = "fair"
)

// PreemptionOrder says which wins when the user limit and priority disagree.
type PreemptionOrder string

// The preemption orders.
const (
	UserLimitFirst PreemptionOrder = "user-limit-first"
	PriorityFirst  PreemptionOrder = "priority-first"
)

// Queue holds one queue's settings. Those marked inherited are nil or empty
// where the nearest ancestor's value applies; a nil limit is no limit.
type Queue struct {
	Name string
	// Guarantee is for the default pool. Max is for every pool whose entry in
	// Pools states none.
	Guarantee Share
	Max       Share
	Pools     map[string]PoolShare
	Weight    float64

	Preemptible *bool // inherited
	// Stopped refuses new applications here and below; the others drain.
	Stopped        bool
	MaxRunningApps *int
	// MaxWaitingApps bounds the applications here and below that have not started.
	MaxWaitingApps *int
	// MaxContainer bounds one container in each resource that it names. Inherited.
	MaxContainer Share
	// Pool is where requests that name no pool run. Inherited.
	Pool string
	// DefaultLifetime applies to applications that state none, and MaxLifetime
	// caps all. Both run from submission; zero is unlimited. Inherited.
	DefaultLifetime *time.Duration
	MaxLifetime     *time.Duration
	// UserWeights scales users' limits; a user left out has 1. Inherited by user.
	UserWeights map[string]float64
	// Submit and Admin grant rights here and below. On root, a nil Submit
	// admits everybody; otherwise nil grants nothing.
	Submit *ACL
	Admin  *ACL

	Queues []*Queue
	// Template lets children be created on first use. If it has a template of
	// its own, a created child may be a parent in turn.
	Template *Queue
	// MaxDynamicQueues bounds the children created from Template.
	MaxDynamicQueues int
	// IdleTimeout is how long a created child outlives its last application.
	IdleTimeout time.Duration

	// The rest applies to leaves.
	Order                 Order
	MinUserPercent        float64
	UserLimitFactor       float64 // 0: none
	MaxMasterPercent      float64
	PreemptionOrder       PreemptionOrder
	MaxRunningAppsPerUser *int
	DefaultPriority       int32
}

// PoolShare is a queue's guarantee and max in one pool.
type PoolShare struct {
	Guarantee Share
	Max       Share
}

// Share is a guarantee or a max: one term for every resource ("40%"), or a term
// for each named one ({gpu: 8, memory: 50%}). The zero Share states nothing.
type Share struct {
	All  *Term
	Each map[string]Term
}

// Term returns what the share states for a resource.
func (s Share) Term(resource string) (Term, bool) {
	if s.All != nil {
		return *s.All, true
	}
	term, ok := s.Each[resource]
	return term, ok
}

// IsZero reports whether the share states nothing.
func (s Share) IsZero() bool { return s.All == nil && len(s.Each) == 0 }

// TermKind says what a Term is measured against.
type TermKind int

// The kinds of term.
const (
	// Absolute is a quantity: "8", "4Gi".
	Absolute TermKind = iota
	// Percent is of the parent's guarantee or max: "40%".
	Percent
	// PercentOfRest is of what the siblings' other terms leave of the parent's
	// guarantee: "40% of rest". Only guarantees use it.
	PercentOfRest
)

// Term is one resource's part of a Share.
type Term struct {
	Kind    TermKind
	Value   int64   // for Absolute, in the resource's unit
	Percent float64 // for the others, 0 to 100
}
