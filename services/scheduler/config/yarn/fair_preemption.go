package yarn

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

func (f *fairImporter) applyPreemption() {
	const key = fairPrefix + "preemption"
	p := &f.Config.Preemption
	p.Scope = config.ScopeOff
	toMinimum := f.timeouts("minSharePreemptionTimeout", "defaultMinSharePreemptionTimeout")
	// At the top level, the name of a queue's own timeout is the older name of the default.
	toFairShare := f.timeouts("fairSharePreemptionTimeout", "defaultFairSharePreemptionTimeout", "fairSharePreemptionTimeout")
	timeouts := slices.Concat(toMinimum, toFairShare)
	thresholds := []*setting{f.defaults.get("defaultFairSharePreemptionThreshold")}
	for _, q := range f.queues {
		thresholds = append(thresholds, q.get("fairSharePreemptionThreshold"))
	}
	for _, s := range thresholds {
		s.number(0)
		s.note(NoEffectHere, "a queue that preempts does so up to its whole fair share")
	}
	delay := config.MaxDuration
	for _, s := range timeouts {
		delay = min(delay, max(s.duration(time.Second, 0), 0))
	}

	enable := f.from("", "preemption", f.props.get(key))
	if !enable.boolean(false) {
		f.dismissPreemption(key, key, enable)
		for _, s := range append(timeouts, f.props.get(fairPrefix+"waitTimeBeforeKill")) {
			s.note(NoEffectInYARN, "preemption is off unless %s is true", key)
		}
		return
	}
	p.Grace = f.from("", "preemption.grace", f.props.get(fairPrefix+"waitTimeBeforeKill")).duration(time.Millisecond, 15000)
	p.UtilizationThreshold = f.from("", "preemption.utilizationThreshold", f.props.get(key+".cluster-utilization-threshold")).number(0.8)
	if len(timeouts) == 0 {
		enable.trap("preemption-without-timeout", "", "preemption is switched on, but both timeouts default to never, so nothing is ever preempted",
			"set defaultFairSharePreemptionTimeout or defaultMinSharePreemptionTimeout, in seconds, inside <allocations>")
		return
	}
	p.Scope, p.Delay, p.WithinQueues, p.Thrift = config.ScopeGuarantee, delay, len(toFairShare) > 0, false
	if len(toFairShare) > 0 {
		p.Scope = config.ScopeFairShare
	}
	everywhere := []*setting{f.defaults["defaultMinSharePreemptionTimeout"], f.defaults["defaultFairSharePreemptionTimeout"], f.defaults["fairSharePreemptionTimeout"],
		f.queues[0].section["minSharePreemptionTimeout"], f.queues[0].section["fairSharePreemptionTimeout"]}
	for _, s := range timeouts {
		if s.duration(time.Second, 0) != delay || !slices.Contains(everywhere, s) {
			s.note(Approximated, "Heddle has one delay for every queue: the shortest timeout, %s", yamlfile.FormatDuration(delay))
		}
	}
}

// timeouts returns the timeouts of one kind that are written anywhere.
func (f *fairImporter) timeouts(name string, defaultNames ...string) []*setting {
	var found []*setting
	for _, defaultName := range defaultNames {
		if s := f.defaults.get(defaultName); s != nil && len(found) > 0 {
			s.note(NoEffectInYARN, "%s goes first", found[0].name)
		} else if s != nil {
			found = append(found, s)
		}
	}
	for _, q := range f.queues {
		found = append(found, q.get(name))
	}
	// A negative timeout inherits.
	return slices.DeleteFunc(found, func(s *setting) bool { return s.integer(-1) < 0 })
}
