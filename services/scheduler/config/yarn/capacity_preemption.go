package yarn

import (
	"strings"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

func (c *capacityImporter) applyPreemption() {
	p := &c.Config.Preemption
	get := func(key string) *setting { return c.props.get(preemptionPrefix + key) }
	enable := c.from("", "preemption", c.props.get(monitorKey))
	if !enable.boolean(false) {
		p.Scope = config.ScopeOff
		c.dismissPreemption(preemptionPrefix, monitorKey, enable)
		return
	}
	policies := c.props.get("yarn.resourcemanager.scheduler.monitor.policies")
	if policies != nil && !strings.Contains(policies.text, "ProportionalCapacityPreemptionPolicy") {
		p.Scope = config.ScopeOff
		c.props.dismiss(preemptionPrefix, NoEffectInYARN, "the monitor's policies do not include preemption")
		return
	}
	p.Scope, p.Thrift = config.ScopeGuarantee, false // YARN kills whatever that costs
	if get("preemption-to-balance-queue-after-satisfied.enabled").boolean(false) {
		p.Scope = config.ScopeFairShare
	} else if c.movingShares {
		p.Scope = config.ScopeFairShare
		enable.note(Approximated, "queues preempt up to their fair share, because weights beside auto-created queues give no fixed guarantee")
	}
	p.Delay = c.from("", "preemption.delay", get("monitoring_interval")).duration(time.Millisecond, 3000)
	p.Grace = c.from("", "preemption.grace", get("max_wait_before_kill")).duration(time.Millisecond, 15000)
	p.ObserveOnly = get("observe_only").boolean(false)
	if p.WithinQueues = get("intra-queue-preemption.enabled").boolean(false); !p.WithinQueues {
		c.props.dismiss(preemptionPrefix+"intra-queue-preemption.", NoEffectInYARN, "intra-queue preemption is not enabled")
		return
	}
	switch order := get("intra-queue-preemption.preemption-order-policy"); strings.ToLower(order.word()) {
	case "", "userlimit_first":
	case "priority_first":
		for _, q := range c.queues {
			if q.takesApps() {
				q.PreemptionOrder = config.PriorityFirst
			}
		}
	default:
		order.expected("userlimit_first or priority_first")
	}
}
