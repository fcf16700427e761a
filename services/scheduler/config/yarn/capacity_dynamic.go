package yarn

import (
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const (
	legacyCreation   = "auto-create-child-queue."
	legacyLeaves     = "leaf-queue-template."
	flexibleCreation = "auto-queue-creation-v2."
)

// addTemplates applies both styles of auto-creation to a declared queue.
func (c *capacityImporter) addTemplates(q *capacityQueue) {
	if legacy := q.get(legacyCreation + "enabled"); legacy.boolean(false) {
		if len(q.Queues) > 0 {
			legacy.note(RefusedByYARN, "a parent of this kind cannot declare queues; here it has both")
		}
		c.addTemplate(q, legacy, legacyTemplate, []string{q.prefixes[0] + legacyLeaves})
		q.MaxDynamicQueues = maxQueues(q.get(legacyCreation + "max-queues"))
		return
	}
	flexible := q.get(flexibleCreation + "enabled")
	if !flexible.boolean(false) {
		return
	}
	const depthKey = flexibleCreation + "maximum-queue-depth"
	room := int64(config.MaxDepth - strings.Count(q.path, "."))
	depth := max(min(q.getOrGlobal(depthKey).integer(2), room), 1)
	for parent := q; depth > 0 && len(c.queues) <= config.MaxQueues; depth-- {
		template := c.addTemplate(parent, flexible, flexibleTemplate, c.flexiblePrefixes(parent.path, depth > 1))
		parent.MaxDynamicQueues = maxQueues(parent.get(flexibleCreation + "max-queues"))
		parent.IdleTimeout = c.from(parent.path, "idleTimeout", c.global(flexibleCreation+"queue-expiration-time")).duration(time.Second, 300)
		if !template.get(flexibleCreation + "queue-auto-removal.enable").boolean(true) {
			parent.IdleTimeout = config.MaxDuration
		}
		parent = template
	}
}

func (c *capacityImporter) addTemplate(parent *capacityQueue, enabled *setting, kind queueKind, prefixes []string) *capacityQueue {
	parent.Template = config.NewQueue("")
	path := parent.path + "." + config.TemplateName
	c.from(path, "", enabled)
	return c.add(&capacityQueue{Queue: parent.Template, path: path, parent: parent, prefixes: prefixes, kind: kind})
}

func maxQueues(s *setting) int {
	count := s.integer(1000)
	bounded := min(max(count, 1), config.MaxDynamicQueues)
	if count != bounded {
		s.note(Approximated, "it is taken as %d, the nearest that Heddle allows", bounded)
	}
	return int(bounded)
}

// flexiblePrefixes returns where the templates for a parent's children may be
// written: under its path, then with * for more and more of its last names.
func (c *capacityImporter) flexiblePrefixes(path string, mayBeParent bool) []string {
	var leaves, parents []string
	names := strings.Split(path, ".")
	for i := len(names); i > 0; i-- {
		if i < len(names) {
			names[i] = "*"
		}
		prefix := capacityPrefix + strings.Join(names, ".") + "." + flexibleCreation
		leaves = append(leaves, prefix+"leaf-template.", prefix+"template.")
		if mayBeParent {
			parents = append(parents, prefix+"parent-template.")
		}
	}
	return slices.DeleteFunc(append(leaves, parents...), func(prefix string) bool { return len(c.props.under(prefix)) == 0 })
}

// noteParentTemplates owns up to Heddle having one template where YARN has two.
func (c *capacityImporter) noteParentTemplates() {
	for _, rest := range c.props.under(capacityPrefix) {
		s := c.props.byName[capacityPrefix+rest]
		if s.used && strings.Contains(rest, flexibleCreation+"parent-template.") {
			s.note(Approximated, "one template serves all the queues created under a parent, so this applies to leaves created there too")
		}
	}
}
