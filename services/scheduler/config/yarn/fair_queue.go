package yarn

import (
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

type fairPolicy string

const (
	policyFair fairPolicy = "fair"
	policyDRF  fairPolicy = "drf"
	policyFIFO fairPolicy = "fifo"
)

func parsePolicy(s *setting) fairPolicy {
	word := strings.ToLower(s.word())
	switch {
	case s == nil || word == "fair" || strings.HasSuffix(word, ".fairsharepolicy"):
	case word == "drf" || strings.HasSuffix(word, ".dominantresourcefairnesspolicy"):
		return policyDRF
	case word == "fifo" || strings.HasSuffix(word, ".fifopolicy"):
		return policyFIFO
	default:
		s.expected("fair, drf or fifo")
	}
	return policyFair
}

func (f *fairImporter) applySettings(q *fairQueue) {
	f.applyShares(q)
	f.applyACLs(q.Queue, q.path, q.get("aclSubmitApps"), q.get("aclAdministerApps"))
	q.MaxRunningApps = f.getOr(q, "maxRunningApps", "queueMaxAppsDefault").limit()
	f.limitContainers(q.Queue, f.parseAmounts(f.from(q.path, "maxContainer", q.get("maxContainerAllocation"))))

	protected := false
	for above := q.parent; above != nil; above = above.parent {
		protected = protected || above.Preemptible != nil
	}
	switch s := q.get("allowPreemptionFrom"); {
	case protected && s.boolean(false):
		s.note(NoEffectInYARN, "a queue above forbids preemption from all below it")
	case !protected && !s.boolean(true):
		q.Preemptible = new(false)
	}

	q.policyFrom = f.getOr(q, "schedulingPolicy", "defaultQueueSchedulingPolicy")
	q.policy = parsePolicy(q.policyFrom)
	if !q.takesApps() {
		if q.policy == policyFIFO {
			q.policyFrom.note(RefusedByYARN, "fifo is for leaves, and cannot be a parent's policy or the default; here only leaves take it")
		}
		masters := q.get("maxAMShare")
		masters.number(0)
		masters.note(NoEffectInYARN, "it applies only to leaves")
		return
	}
	if q.policy != policyFIFO {
		q.Order = config.OrderFair
	}
	q.MinUserPercent = 100 // the Fair Scheduler shares among applications, whoever owns them
	masters := f.from(q.path, "maxMasterPercent", f.getOr(q, "maxAMShare", "queueMaxAMShareDefault"))
	if q.MaxMasterPercent = masters.masterPercent(0.5); masters.number(0) == -1 {
		q.MaxMasterPercent = 100
	} else {
		masters.note(Approximated, "it is a part of the queue's max; YARN takes it of the queue's fair share")
	}
}

// applyCountedResources counts memory alone, as the fair policy does, unless some queue uses drf.
func (f *fairImporter) applyCountedResources() {
	if !slices.ContainsFunc(f.queues, func(q *fairQueue) bool { return q.policy == policyDRF }) {
		f.Config.CountedResources = []string{memory}
		f.from("", "countedResources", f.queues[0].policyFrom)
		for _, q := range f.queues {
			if all := q.Max.All; all != nil { // YARN enforces a max in vcores under every policy
				q.Max = config.Share{Each: map[string]config.Term{memory: *all, cpu: *all}}
			}
		}
		return
	}
	for _, q := range f.queues {
		if q.policy == policyFair {
			q.policyFrom.note(Approximated, "another queue uses drf, and Heddle counts the same resources in every queue: all of them")
		}
	}
}
