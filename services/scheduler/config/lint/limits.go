package lint

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/resource"
)

func (c *checker) checkUserCap(q *Queue) {
	if q.UserCap == nil {
		return
	}
	name, found := c.find(q, func(name string) bool {
		// A fixed cap is below a part of the cluster once the cluster is large enough.
		return q.Max[name].exceeds(q.UserCap[name]) || q.Max[name].part > q.UserCap[name].part*1.001
	})
	if !found {
		return
	}
	fix := c.say(wording{heddle: "remove userLimitFactor", capacity: "set user-limit-factor to -1"})
	if most, guarantee := q.Max[name], q.Guarantee[name]; most.fixed == 0 && guarantee.fixed == 0 {
		fix += ", or raise it to " + roundUp(most.part/guarantee.part)
	} else if most.part == 0 && guarantee.part == 0 {
		fix += ", or raise it to " + roundUp(most.fixed/guarantee.fixed)
	}
	c.report("user-cap-leaves-room-idle", q.Path, "userLimitFactor", fix,
		"a user limit factor of %s stops a lone user at %s, though the queue may use %s",
		round(q.settings.UserLimitFactor), q.UserCap[name].describe(name), q.Max[name].describe(name))
}

func roundUp(factor float64) string { return round(math.Ceil(factor*10-1e-6) / 10) }

const (
	// usualMaster is the memory of a MapReduce master by default, as YARN rounds it.
	usualMaster = 2 << 30
	// crowdingPercent is the master share from which tasks have too little left.
	crowdingPercent = 80
	// smallPart is the part of a cluster of unknown size below which a master limit is suspect.
	smallPart = 0.01
)

func (c *checker) checkMasters(q *Queue) {
	const key, trap = "maxMasterPercent", "master-share-admits-one"
	if q.UserCap == nil {
		return
	}
	setting := c.say(wording{key, "maximum-am-resource-percent", "maxAMShare"})
	percent := q.settings.MaxMasterPercent
	if percent >= crowdingPercent {
		c.report("masters-can-fill-queue", q.Path, key, "lower "+setting+" to "+c.say(wording{"50", "0.5", "0.5"})+" or less",
			"masters may take %s%% of the queue and leave too little for their tasks; that hangs YARN, and Heddle requeues masters to go on", round(percent))
		return
	}
	fix := "raise " + setting
	if !maps.Equal(q.UserCap, q.Max) {
		fix += ", or the user limit factor"
	}
	// A lone user's masters have this share of the user cap, which is at most the queue's max.
	memory, named := q.UserCap["memory"]
	if !named {
		memory = q.UserCap[others]
	}
	memory, cpu := memory.times(percent/100), q.UserCap["cpu"].times(percent/100)
	switch {
	case percent == 0:
		c.report(trap, q.Path, key, "raise "+setting, "masters have no share, so only one application with a master runs at a time")
	case c.counts("cpu") && cpu.part == 0 && cpu.fixed > 0 && cpu.fixed < 2*float64(resource.PerWhole("cpu")):
		c.report(trap, q.Path, key, fix, "one user's masters may hold %s, so with masters of 1 cpu that user runs one application at a time", cpu.describe("cpu"))
	case !c.counts("memory") || memory.isZero():
	case memory.part == 0 && memory.fixed < 2*usualMaster:
		c.report(trap, q.Path, key, fix, "one user's masters may hold %s, so with masters of 2Gi that user runs one application at a time", memory.describe("memory"))
	case memory.fixed == 0 && memory.part < smallPart*0.999:
		c.report(trap, q.Path, key, fix, "one user's masters may hold %s, so on a cluster of less than %.0fGi, with masters of 2Gi, that user runs one application at a time",
			memory.describe("memory"), 2*usualMaster/memory.part/(1<<30))
	}
}

func (c *checker) checkCounted() {
	uncounted := slices.DeleteFunc([]string{"cpu", "memory", "gpu"}, c.counts)
	if len(uncounted) == 0 {
		return
	}
	c.report("resources-not-counted", "", "countedResources",
		c.say(wording{"remove countedResources", "set resource-calculator to org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
			"set defaultQueueSchedulingPolicy, and each schedulingPolicy that is fair, to drf"}),
		"shares and limits count only %s, so one queue can take all the %s and not be over its share",
		strings.Join(c.Config.CountedResources, ", "), strings.Join(uncounted, " or "))
}
