package config

import "time"

// RootName is the name and the path of the top queue.
const RootName = "root"

// DefaultQueue takes the applications that ask for no queue.
const DefaultQueue = RootName + "." + DefaultName

// DefaultName is the last name of DefaultQueue.
const DefaultName = "default"

// Default returns the configuration with one queue, root.default.
func Default() *Config {
	var c Config
	c.SetDefaults()
	c.Root.Queues = []*Queue{NewQueue(DefaultName)}
	return &c
}

// NewQueue returns a leaf with the default settings. A template has no name.
func NewQueue(name string) *Queue {
	var q Queue
	q.SetDefaults()
	q.Name = name
	return &q
}

// NewRule returns a rule that places every application in the queue.
func NewRule(queue string) Rule {
	return Rule{Queue: queue, Create: CreateAny, Otherwise: OtherwiseNext}
}

// SetDefaults resets the configuration to its defaults, with no queue under root.
func (c *Config) SetDefaults() {
	*c = Config{Root: *NewQueue(RootName), Devices: []string{"gpu", "nvidia.com/gpu", "amd.com/gpu", "yarn.io/gpu"}}
	c.Preemption.SetDefaults()
}

// SetDefaults resets the settings to their defaults.
func (p *Preemption) SetDefaults() {
	*p = Preemption{Scope: ScopeFairShare, Delay: 15 * time.Second, Grace: 15 * time.Second, WithinQueues: true, Thrift: true}
}

// SetDefaults resets the queue to its defaults.
func (q *Queue) SetDefaults() {
	*q = Queue{
		Weight:           1,
		MaxDynamicQueues: 10_000,
		IdleTimeout:      5 * time.Minute,
		Order:            OrderFIFO,
		MaxMasterPercent: 50,
		PreemptionOrder:  UserLimitFirst,
	}
}

// SetDefaults resets the rule to its defaults.
func (r *Rule) SetDefaults() { *r = NewRule("") }
