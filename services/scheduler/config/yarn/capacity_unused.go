package yarn

import (
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const (
	queuePriorities = "queues have no priority; use guarantees and weights"
	noHeartbeats    = "Heddle places work as soon as there is room, not on heartbeats"
	noLocalityWait  = "Heddle tries preferred nodes and racks first, and does not wait for them"
	wholePlans      = "Heddle plans the whole shortfall at once, and takes only what the beneficiary needs"
)

// withoutEffect gives the reason for each of YARN's settings that Heddle has no
// use for. A key that ends in a dot stands for all that start with it.
var withoutEffect = map[string]string{
	"node-locality-delay":                                noLocalityWait,
	"rack-locality-additional-delay":                     noLocalityWait,
	"rack-locality-full-reset":                           noLocalityWait,
	"per-node-heartbeat.":                                noHeartbeats,
	"schedule-asynchronously.":                           noHeartbeats,
	"multi-node-placement-enabled":                       noHeartbeats,
	"multi-node-sorting.":                                "Heddle chooses nodes by its own rule",
	"reservations-continue-look-all-nodes":               "Heddle reserves room for large requests by its own rule",
	"application.fail-fast":                              "recovery has no such choice",
	"workflow-priority-mappings":                         "applications have no workflow tags",
	"workflow-priority-mappings-override.":               "applications have no workflow tags",
	"acl_application_max_priority":                       "any user may ask for any priority up to maxPriority",
	"priority":                                           queuePriorities,
	"ordering-policy.":                                   "fair order goes by what applications hold, and has no options",
	"intra-queue-preemption.disable_preemption":          "preemption within queues is on or off for the whole cluster; disable_preemption protects a queue from all of it",
	"reservable":                                         "Heddle has no reservation system",
	legacyCreation + "management-policy":                 "a new leaf gets the template's guarantee while its parent has that much unpromised",
	legacyCreation + "fail-on-exceeding-parent-capacity": "a leaf past its parent's guarantee is created with none, and may use idle room",
}

// obsolete gives today's name for keys that YARN no longer reads, or never did.
var obsolete = map[string]string{
	"acl_submit_jobs":       "acl_submit_applications",
	"acl_administer_jobs":   "acl_administer_queue",
	"acl_administer_queues": "acl_administer_queue",
}

var (
	leafKeys = []string{
		"minimum-user-limit-percent", "user-limit-factor", "maximum-am-resource-percent",
		"maximum-applications", "default-application-priority",
	}
	queueKeys = slices.Concat(leafKeys, []string{
		"queues", "capacity", "maximum-capacity", "state", "ordering-policy", "priority", "disable_preemption",
		"max-parallel-apps", "maximum-allocation", "maximum-allocation-mb", "maximum-allocation-vcores",
		"acl_submit_applications", "acl_administer_queue", "acl_application_max_priority",
		"maximum-application-lifetime", "default-application-lifetime", labelsKey, defaultLabelKey,
		legacyCreation + "enabled", legacyCreation + "max-queues", flexibleCreation + "enabled", flexibleCreation + "max-queues",
	})
	globalKeys = []string{
		"minimum-user-limit-percent", "user-limit-factor", "maximum-am-resource-percent", "maximum-applications",
		"max-parallel-apps", "user.max-parallel-apps", "global-queue-max-application", "resource-calculator",
		"legacy-queue-mode.enabled", "queue-mappings", "queue-mappings-override.enable", "mapping-rule-format",
		"mapping-rule-json", "mapping-rule-json-file", "node-locality-delay", flexibleCreation + "queue-expiration-time",
	}
)

func reasonWithoutEffect(key string) string {
	first, _, _ := strings.Cut(key, ".")
	if reason, ok := withoutEffect[key]; ok {
		return reason
	}
	return withoutEffect[first+"."]
}

// dismissUnused gives a note to every property that the conversion did not read.
func (c *capacityImporter) dismissUnused() {
	c.noteParentTemplates()
	for _, s := range c.props.unused(capacityPrefix) {
		key := strings.TrimPrefix(s.name, capacityPrefix)
		if rest, ok := strings.CutPrefix(key, config.RootName+"."); ok {
			c.dismissQueueKey(s, rest)
		} else {
			c.dismissGlobalKey(s, key)
		}
	}
	if highest := c.props.get(maxPriorityKey); highest != nil {
		c.Config.Root.MaxPriority = new(int32(c.from("", "maxPriority", highest).integer(0)))
		highest.note(Approximated, "an application that states a higher priority is refused; YARN lowers it to this")
	}
	for _, key := range []string{"total_preemption_per_round", "natural_termination_factor", "max_ignored_over_capacity",
		"intra-queue-preemption.minimum-threshold", "intra-queue-preemption.max-allowable-limit"} {
		c.props.dismiss(preemptionPrefix+key, NoEffectHere, wholePlans)
	}
	c.props.dismiss(fairPrefix, NoEffectInYARN, "it belongs to the Fair Scheduler")
	c.dismissSite()
}

func (c *capacityImporter) dismissGlobalKey(s *setting, key string) {
	first, _, _ := strings.Cut(key, ".")
	switch {
	case slices.Contains(globalKeys, key) && reasonWithoutEffect(key) == "":
		s.note(NoEffectInYARN, "no queue falls back on it")
	case c.byPath[config.RootName+"."+first] != nil:
		s.note(NoEffectInYARN, "the path lacks root; did you mean %s?", capacityPrefix+config.RootName+"."+key)
	case reasonWithoutEffect(key) != "":
		s.note(NoEffectHere, "%s", reasonWithoutEffect(key))
	case slices.Contains(queueKeys, key):
		s.note(NoEffectInYARN, "it is read only under a queue's path")
	case endsInQueueKey(key):
		s.note(NoEffectInYARN, "a queue's path must start with root")
	default:
		c.dismissUnknown(s, key, globalKeys)
	}
}

// dismissQueueKey takes what follows "root." in the name.
func (c *capacityImporter) dismissQueueKey(s *setting, key string) {
	q := c.queues[0]
	name, rest, more := strings.Cut(key, ".")
	for more && c.byPath[q.path+"."+name] != nil {
		q, key = c.byPath[q.path+"."+name], rest
		name, rest, more = strings.Cut(key, ".")
	}
	switch {
	case reasonWithoutEffect(key) != "":
		s.note(NoEffectHere, "%s", reasonWithoutEffect(key))
	case obsolete[key] != "":
		s.note(NoEffectInYARN, "YARN does not read this name; it reads %s", obsolete[key])
	case slices.Contains(leafKeys, key):
		s.note(NoEffectInYARN, "%s is a parent, and its leaves do not inherit this", q.path)
	case strings.HasPrefix(key, "maximum-allocation-") && slices.Contains(queueKeys, key):
		s.note(NoEffectInYARN, "maximum-allocation goes first")
	case name == labelsKey:
		c.dismissLabelKey(s, q, rest)
	case name == "*" || slices.Contains([]string{legacyCreation, legacyLeaves, flexibleCreation}, name+"."):
		c.dismissTemplateKey(s, q, key)
	case more && (endsInQueueKey(key) || strings.Contains(rest, flexibleCreation) || strings.Contains(rest, legacyLeaves)):
		var siblings []string
		for _, child := range q.Queues[:min(len(q.Queues), 1000)] {
			siblings = append(siblings, child.Name)
		}
		s.note(NoEffectInYARN, "%s.queues does not declare %.80q%s", q.path, name, c.hint(name, siblings))
	default:
		c.dismissUnknown(s, key, queueKeys)
	}
}

func endsInQueueKey(key string) bool {
	return slices.ContainsFunc(queueKeys, func(known string) bool { return strings.HasSuffix(key, "."+known) })
}

func (c *capacityImporter) dismissLabelKey(s *setting, q *capacityQueue, rest string) {
	keys := []string{"capacity", "maximum-capacity", "maximum-am-resource-percent"}
	switch label, key, _ := strings.Cut(rest, "."); {
	case !slices.Contains(keys, key):
		c.dismissUnknown(s, key, keys)
	case label == config.DefaultPool:
		s.note(NoEffectHere, "the pool named default is the nodes with no label, and has the queue's own capacity")
	case key == "maximum-am-resource-percent":
		s.note(NoEffectHere, "a queue has one master share for all its pools")
	default:
		s.note(NoEffectInYARN, "%s may not use the label %.80q", q.path, label)
	}
}

func (c *capacityImporter) dismissTemplateKey(s *setting, q *capacityQueue, key string) {
	_, inner, inTemplate := strings.Cut(key, "template.")
	wanted := legacyTemplate
	if strings.Contains(key, flexibleCreation) {
		wanted = flexibleTemplate
	}
	switch enabled := q.Template != nil && q.children[len(q.children)-1].kind == wanted; {
	case !enabled && !strings.HasPrefix(key, "*"):
		s.note(NoEffectInYARN, "%s does not have this kind of auto-creation enabled", q.path)
	case !inTemplate:
		c.dismissUnknown(s, key, queueKeys)
	case reasonWithoutEffect(inner) != "":
		s.note(NoEffectHere, "%s", reasonWithoutEffect(inner))
	case strings.Contains(key, "parent-template."):
		s.note(NoEffectHere, "one template serves all the queues created under a parent, and the settings for leaves go first")
	case slices.Contains(queueKeys, inner) || endsInQueueKey(inner):
		s.note(NoEffectHere, "no created queue takes it: a closer template sets the same, or none can be created there")
	default:
		c.dismissUnknown(s, inner, queueKeys)
	}
}
