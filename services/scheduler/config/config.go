// Package config defines the scheduler's configuration: the queue tree and the
// policy around it. It reads, validates and writes Heddle's YAML. What the
// settings do is left to the core. A Config is never modified once validated.
package config

import "time"

// DefaultPool is the pool of nodes and requests that name none.
const DefaultPool = "default"

// Config is a whole configuration, with every default filled in.
type Config struct {
	Preemption Preemption `yaml:"preemption"`
	// CountedResources limits shares and guarantees to these resources. Empty means
	// all. A node is never overfilled in any resource, and a max binds in any that it names.
	CountedResources []string `yaml:"countedResources"`
	// Devices names the resources that are counted in devices.
	Devices []string `yaml:"devices"`
	// Placement chooses each application's queue. Empty means the queue that
	// it asked for, or root.default.
	Placement []Rule `yaml:"placement"`
	// MaxRunningAppsPerUser bounds each user across all queues, unless Users does.
	MaxRunningAppsPerUser *int            `yaml:"maxRunningAppsPerUser"`
	Users                 map[string]User `yaml:"users"`
	// Root is named "root". In YAML its settings are at the top level.
	Root Queue `yaml:",inline"`
}

// User holds one user's cluster-wide settings.
type User struct {
	MaxRunningApps *int `yaml:"maxRunningApps"`
}

// Scope says how far a queue may go in preempting other queues.
type Scope string

// The scopes.
const (
	ScopeFairShare Scope = "fair-share"
	ScopeGuarantee Scope = "guarantee"
	ScopeOff       Scope = "off"
)

// Values lists the scopes.
func (Scope) Values() []string {
	return []string{string(ScopeFairShare), string(ScopeGuarantee), string(ScopeOff)}
}

// Preemption holds the cluster-wide preemption settings.
type Preemption struct {
	Scope                Scope         `yaml:"scope"`
	Delay                time.Duration `yaml:"delay"`
	Grace                time.Duration `yaml:"grace"`
	MinRuntime           time.Duration `yaml:"minRuntime"`
	UtilizationThreshold float64       `yaml:"utilizationThreshold"`
	ObserveOnly          bool          `yaml:"observeOnly"`
	// WithinQueues allows plans between the users and applications of a leaf.
	WithinQueues bool `yaml:"withinQueues"`
	// Thrift allows a kill that serves only fairness only where it is cheap.
	Thrift bool `yaml:"thrift"`
}

// Order says which of a leaf's applications is served first.
type Order string

// The orders. A higher priority goes first under both.
const (
	OrderFIFO Order = "fifo"
	OrderFair Order = "fair"
)

// Values lists the orders.
func (Order) Values() []string { return []string{string(OrderFIFO), string(OrderFair)} }

// PreemptionOrder says which wins when the user limit and priority disagree.
type PreemptionOrder string

// The preemption orders.
const (
	UserLimitFirst PreemptionOrder = "user-limit-first"
	PriorityFirst  PreemptionOrder = "priority-first"
)

// Values lists the preemption orders.
func (PreemptionOrder) Values() []string {
	return []string{string(UserLimitFirst), string(PriorityFirst)}
}

// Queue holds one queue's settings. Those marked inherited are nil or empty
// where the nearest ancestor's value applies; a nil limit is no limit.
type Queue struct {
	Name string `yaml:"name"`
	// Guarantee is for the default pool. Max is for every pool whose entry in
	// Pools states none.
	Guarantee Share                `yaml:"guarantee"`
	Max       Share                `yaml:"max"`
	Pools     map[string]PoolShare `yaml:"pools"`
	Weight    float64              `yaml:"weight"`

	Preemptible *bool `yaml:"preemptible"` // inherited
	// Stopped refuses new applications here and below; the others drain.
	Stopped        bool `yaml:"stopped"`
	MaxRunningApps *int `yaml:"maxRunningApps"`
	// MaxWaitingApps bounds the applications here and below that have not started.
	MaxWaitingApps *int `yaml:"maxWaitingApps"`
	// MaxContainer bounds one container in each resource that it names. Inherited.
	MaxContainer Share `yaml:"maxContainer"`
	// Pool is where requests that name no pool run. Inherited.
	Pool string `yaml:"pool"`
	// DefaultLifetime applies to applications that state none, and MaxLifetime
	// caps all. Both run from submission; zero is unlimited. Inherited.
	DefaultLifetime *time.Duration `yaml:"defaultLifetime"`
	MaxLifetime     *time.Duration `yaml:"maxLifetime"`
	// DefaultTimeLimit applies to requests that state none, and a longer one than
	// MaxTimeLimit is refused. Zero is unlimited. Inherited.
	DefaultTimeLimit *time.Duration `yaml:"defaultTimeLimit"`
	MaxTimeLimit     *time.Duration `yaml:"maxTimeLimit"`
	// MaxPriority is the highest priority that an application may state. Inherited.
	MaxPriority *int32 `yaml:"maxPriority"`
	// UserWeights scales users' limits; a user left out has 1. Inherited by user.
	UserWeights map[string]float64 `yaml:"userWeights"`
	// Submit and Admin grant rights here and below. On root, a nil Submit
	// admits everybody; otherwise nil grants nothing.
	Submit *ACL `yaml:"submit"`
	Admin  *ACL `yaml:"admin"`

	Queues []*Queue `yaml:"queues"`
	// Template lets children be created on first use. If it has a template of
	// its own, a created child may be a parent in turn.
	Template *Queue `yaml:"template"`
	// MaxDynamicQueues bounds the children created from Template.
	MaxDynamicQueues int `yaml:"maxDynamicQueues"`
	// IdleTimeout is how long a created child outlives its last application.
	IdleTimeout time.Duration `yaml:"idleTimeout"`

	// The rest applies to leaves.
	Order                 Order           `yaml:"order"`
	MinUserPercent        float64         `yaml:"minUserPercent"`
	UserLimitFactor       float64         `yaml:"userLimitFactor"` // 0: none
	MaxMasterPercent      float64         `yaml:"maxMasterPercent"`
	PreemptionOrder       PreemptionOrder `yaml:"preemptionOrder"`
	MaxRunningAppsPerUser *int            `yaml:"maxRunningAppsPerUser"`
	DefaultPriority       int32           `yaml:"defaultPriority"`
}

// PoolShare is a queue's guarantee and max in one pool.
type PoolShare struct {
	Guarantee Share `yaml:"guarantee"`
	Max       Share `yaml:"max"`
}
