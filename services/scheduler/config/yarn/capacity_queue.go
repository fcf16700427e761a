package yarn

import (
	"cmp"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// takesApps reports whether the queue is a leaf, or a template from which leaves are made.
func (q *capacityQueue) takesApps() bool { return !q.IsParent() || q.kind != declared }

// applySettings converts all of a queue but its shares.
func (c *capacityImporter) applySettings(q *capacityQueue) {
	c.applyACLs(q.Queue, q.path, q.get(submitACLKey), q.get(adminACLKey))
	q.get("max-parallel-apps").bypassGetters()
	q.MaxRunningApps = q.getOrGlobal("max-parallel-apps").limit()
	if disabled := c.from(q.path, "preemptible", q.get("disable_preemption")).flag(); disabled != nil {
		q.Preemptible = new(!*disabled)
	}
	if s := c.from(q.path, "pool", q.get(defaultLabelKey)); s.word() != "" {
		q.Pool = s.word()
	} else if s != nil && q.parent != nil {
		q.Pool = config.DefaultPool // a blank overrides the parent's label
	}
	q.MaxLifetime = lifetime(q.get("maximum-application-lifetime"))
	q.DefaultLifetime = lifetime(c.from(q.path, "defaultLifetime", q.get("default-application-lifetime")))
	q.applyState()
	c.applyMaximumAllocation(q)
	c.applyUserWeights(q)
	c.applyMaximumApplications(q)
	if q.takesApps() {
		c.applyLeafSettings(q)
		return
	}
	switch s := q.get("ordering-policy"); s.word() {
	case "", "utilization":
	case "priority-utilization":
		s.note(NoEffectHere, queuePriorities)
	default:
		s.note(RefusedByYARN, "a parent's policy is utilization or priority-utilization; here it is ignored, and its leaves keep their own")
	}
}

func lifetime(s *setting) *time.Duration {
	if d := s.duration(time.Second, -1); d >= 0 {
		return &d
	}
	return nil
}

func (q *capacityQueue) applyState() {
	switch s := q.get("state"); strings.ToUpper(s.word()) {
	case "":
	case "STOPPED":
		q.Stopped = true
	case "RUNNING":
		for above := q.parent; above != nil; above = above.parent {
			if above.Stopped {
				s.note(RefusedByYARN, "%s is stopped; here the queues below it are stopped too", above.path)
			}
		}
	default:
		s.expected("RUNNING or STOPPED")
	}
}

func (c *capacityImporter) applyMaximumAllocation(q *capacityQueue) {
	var own config.Share
	if s := c.from(q.path, "maxContainer", q.get("maximum-allocation")); s != nil {
		for _, pair := range s.pairs(s.word()) {
			name := c.resourceName(s, cmp.Or(allocationAliases[pair[0]], pair[0]))
			setTerm(&own, name, s.amount(name, s.allocationAmount(name, pair[1])))
		}
	} else {
		for key, name := range map[string]string{"maximum-allocation-mb": memory, "maximum-allocation-vcores": cpu} {
			if s := q.get(key); s.integer(-1) >= 0 {
				setTerm(&own, name, s.wholeAmount(name))
			}
		}
	}
	c.limitContainers(q.Queue, own)
}

var (
	allocationAliases = map[string]string{"gpu": "yarn.io/gpu", "fpga": "yarn.io/fpga"}
	allocationForm    = regexp.MustCompile(`^(\d+)\s?([mMgG]?)$`)
)

// allocationAmount rewrites an amount of maximum-allocation, whose only units are M and G, which are binary and for memory.
func (s *setting) allocationAmount(name, text string) string {
	match := allocationForm.FindStringSubmatch(text)
	switch {
	case match == nil:
		s.note(RefusedByYARN, "its amounts are whole numbers, with M, G or no unit; here %.80q is taken as written", text)
		return text
	case name == memory && strings.EqualFold(match[2], "g"):
		return match[1] + "Gi"
	}
	return match[1]
}

func (c *capacityImporter) applyUserWeights(q *capacityQueue) {
	const prefix = "user-settings."
	for _, rest := range q.under(prefix) {
		user, ok := strings.CutSuffix(rest, ".weight")
		if !ok {
			continue
		}
		if q.UserWeights == nil {
			q.UserWeights = map[string]float64{}
		}
		q.UserWeights[user] = c.from(q.path, "userWeights."+user, q.get(prefix+rest)).factor()
	}
}

// factor reads a number that Heddle needs to be above zero.
func (s *setting) factor() float64 {
	value := s.number(1)
	if value < 0 {
		s.expected("a number that is not negative")
	}
	bounded := min(max(value, config.MinFactor), config.MaxFactor)
	if bounded != value {
		s.note(Approximated, "it is taken as %v, the nearest that Heddle allows", bounded)
	}
	return bounded
}

// applyMaximumApplications bounds root by the system's maximum, and a leaf by its own or by its part of that.
func (c *capacityImporter) applyMaximumApplications(q *capacityQueue) {
	const key, difference = "maximum-applications", "it bounds the applications that wait; YARN counts the running ones too"
	system := c.global(key)
	systemLimit := min(system.integer(10_000), config.MaxCount)
	if q.parent == nil {
		system.note(Approximated, difference)
		if systemLimit >= 0 {
			q.MaxWaitingApps = new(int(systemLimit))
		}
	}
	if !q.takesApps() {
		return
	}
	if own := q.get(key); own.integer(-1) >= 0 {
		own.note(Approximated, difference)
		q.MaxWaitingApps = own.limit()
		return
	}
	derived := int64(math.Floor(tidy(float64(systemLimit) * q.fraction)))
	if each := c.global("global-queue-max-application"); each.integer(-1) > 0 {
		each.note(Approximated, difference)
		derived = each.integer(-1)
	}
	// No limit is derived from a guarantee of nothing, or of next to nothing.
	if derived > 0 && derived < systemLimit {
		q.MaxWaitingApps = new(int(derived))
	}
}

func (c *capacityImporter) applyLeafSettings(q *capacityQueue) {
	q.MinUserPercent = c.from(q.path, "minUserPercent", q.getOrGlobal("minimum-user-limit-percent")).number(100)

	// Queues of the flexible kind have defaults of their own, which hide the global ones.
	get, masters := q.getOrGlobal, 0.1
	if q.kind == flexibleTemplate {
		get, masters = q.get, 1
	}
	q.MaxMasterPercent = c.from(q.path, "maxMasterPercent", get("maximum-am-resource-percent")).masterPercent(masters)
	factor := c.from(q.path, "userLimitFactor", get("user-limit-factor"))
	if off := factor.number(1) == -1 || factor == nil && q.kind == flexibleTemplate; !off {
		q.UserLimitFactor = factor.factor()
	}

	switch s := q.get("ordering-policy"); {
	case s == nil || s.word() == "fifo" || strings.HasSuffix(s.word(), ".FifoOrderingPolicy"):
	case s.word() == "fair" || strings.HasSuffix(s.word(), ".FairOrderingPolicy"):
		q.Order = config.OrderFair
	case strings.HasSuffix(s.word(), "utilization"):
		s.note(RefusedByYARN, "it is a parent's policy, and %s is a leaf; here the leaf has fifo", q.path)
	case strings.HasPrefix(s.word(), "fifo-"):
		s.note(Approximated, "it is taken as fifo")
	default:
		s.expected("fifo or fair")
	}

	s := q.get("default-application-priority")
	priority := s.integer(0)
	if highest := c.props.get(maxPriorityKey); s != nil && (highest != nil || c.hasSite()) && priority > highest.integer(0) {
		priority = highest.integer(0)
		s.note(NoEffectInYARN, "it is capped at %d by %s", priority, maxPriorityKey)
	}
	q.DefaultPriority = int32(priority)
}
