package yarn

import (
	"maps"
	"slices"
	"strings"
)

var (
	fairQueueElements = []string{
		"queue", "minResources", "maxResources", "maxChildResources", "maxContainerAllocation", "weight", "maxRunningApps",
		"maxAMShare", "schedulingPolicy", "minSharePreemptionTimeout", "fairSharePreemptionTimeout",
		"fairSharePreemptionThreshold", "allowPreemptionFrom", "aclSubmitApps", "aclAdministerApps",
	}
	fairTopElements = []string{
		"queue", "user", "queuePlacementPolicy", "queueMaxResourcesDefault", "queueMaxAppsDefault", "userMaxAppsDefault",
		"queueMaxAMShareDefault", "defaultQueueSchedulingPolicy", "defaultMinSharePreemptionTimeout",
		"defaultFairSharePreemptionTimeout", "defaultFairSharePreemptionThreshold",
	}
	// fairObsolete gives today's names for those of Hadoop 1's fair scheduler.
	fairObsolete = map[string]string{
		"maxRunningJobs":            "maxRunningApps",
		"userMaxJobsDefault":        "userMaxAppsDefault",
		"poolMaxJobsDefault":        "queueMaxAppsDefault",
		"defaultPoolSchedulingMode": "defaultQueueSchedulingPolicy",
	}
)

func (f *fairImporter) dismissUnused() {
	f.dismissSection(f.defaults, fairTopElements)
	for _, q := range f.queues {
		f.dismissSection(q.section, fairQueueElements)
	}
	f.props.dismiss(fairPrefix+"allocation.file", NoEffectHere, "the file named on the command line is read")
	for _, key := range []string{"assignmultiple", "max.assign", "dynamic.max.assign", "update-interval-ms", "continuous-scheduling"} {
		f.props.dismiss(fairPrefix+key, NoEffectHere, noHeartbeats)
	}
	f.props.dismiss(fairPrefix+"locality", NoEffectHere, noLocalityWait)
	for _, prefix := range []string{capacityPrefix, preemptionPrefix, monitorKey} {
		f.props.dismiss(prefix, NoEffectInYARN, "it belongs to the Capacity Scheduler")
	}
	f.dismissSite()
}

func (f *fairImporter) dismissSection(settings section, known []string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		switch s := settings[name]; {
		case s.used:
		case strings.HasPrefix(name, "reservation") || strings.HasSuffix(name, "Reservations"):
			s.note(NoEffectHere, "Heddle has no reservation system")
		case fairObsolete[name] != "":
			s.note(NoEffectInYARN, "YARN does not read this name; it reads %s", fairObsolete[name])
		case slices.Contains(known, name):
			s.note(NoEffectInYARN, "no queue falls back on it")
		case slices.Contains(fairTopElements, name):
			s.note(NoEffectInYARN, "it is read only directly inside <allocations>")
		case slices.Contains(fairQueueElements, name):
			s.note(NoEffectInYARN, "it is read only inside a <queue>")
		default:
			s.note(NoEffectInYARN, "YARN has no such element%s", f.hint(name, known))
		}
	}
}
