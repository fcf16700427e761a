package preempt

import (
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// What the settings stop.

// Barred says, as a clause, why a pool makes no ordinary plans, or returns "".
func Barred(p *state.Pool) string {
	settings := p.Config.Preemption
	if settings.Scope == config.ScopeOff {
		return "it is switched off"
	}
	for r, capacity := range p.Capacity {
		if float64(p.Root.Used[r]) > settings.UtilizationThreshold*float64(capacity) {
			return ""
		}
	}
	return "no resource is used above the utilization threshold"
}

// Outdated reports whether the configuration now protects a plan's victims.
func Outdated(r *state.Reservation, settings config.Preemption) bool {
	for v := range r.Remaining() {
		warning, leaf := v.Row.Warning, v.Request.Unit.Leaf
		switch {
		case warning.Reason == model.ReasonOperator || warning.Reason == model.ReasonMasterDeadlock:
		case settings.Scope == config.ScopeOff || settings.ObserveOnly || !leaf.Queue.Preemptible:
			return true
		case leaf.Queue.Path == warning.ForQueue:
			if !settings.WithinQueues {
				return true
			}
		case leaf.Guarantee.Covers(leaf.Used) || (settings.Scope == config.ScopeGuarantee && warning.Reason == model.ReasonFairShare):
			return true
		}
	}
	return false
}
