package yarn

import (
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const (
	capacityPrefix   = "yarn.scheduler.capacity."
	monitorKey       = "yarn.resourcemanager.scheduler.monitor.enable"
	preemptionPrefix = "yarn.resourcemanager.monitor.capacity.preemption."
	submitACLKey     = "acl_submit_applications"
	adminACLKey      = "acl_administer_queue"
	maxPriorityKey   = "yarn.cluster.max-application-priority"
)

// capacityImporter converts capacity-scheduler.xml.
type capacityImporter struct {
	*importer
	legacyMode bool
	// queues has the declared queues and the templates, parents first.
	queues []*capacityQueue
	byPath map[string]*capacityQueue
	// movingShares means that some queues have a weight in place of their guarantee.
	movingShares bool
}

// capacityQueue is a declared queue or a template, and the Heddle queue made from it.
type capacityQueue struct {
	*config.Queue
	props  *properties
	path   string
	parent *capacityQueue
	// children includes the template, last.
	children []*capacityQueue
	// prefixes start the names of its properties; the first that is set counts.
	prefixes []string
	kind     queueKind
	// fraction is its largest share of any partition, or 0 where that depends on the cluster's size.
	fraction float64
}

type queueKind int

const (
	declared queueKind = iota
	legacyTemplate
	flexibleTemplate
)

func (q *capacityQueue) get(key string) *setting {
	for _, prefix := range q.prefixes {
		if s := q.props.get(prefix + key); s != nil {
			return s
		}
	}
	return nil
}

// getOrGlobal falls back to the setting for all queues, never to the parent's.
func (q *capacityQueue) getOrGlobal(key string) *setting {
	if s := q.get(key); s != nil {
		return s
	}
	return q.props.get(capacityPrefix + key)
}

// under returns the rest of each of the queue's keys that has the prefix.
func (q *capacityQueue) under(key string) []string {
	var rests []string
	for _, prefix := range q.prefixes {
		rests = append(rests, q.props.under(prefix+key)...)
	}
	return rests
}

func (c *capacityImporter) global(key string) *setting { return c.props.get(capacityPrefix + key) }

func importCapacity(im *importer, configuration *element) {
	im.props.add(configuration)
	im.applySite()
	c := &capacityImporter{importer: im, byPath: map[string]*capacityQueue{}}
	c.legacyMode = c.global("legacy-queue-mode.enabled").boolean(true)
	root := c.declare(&im.Config.Root, nil, config.RootName)
	if !root.IsParent() {
		c.failWithoutQueues()
	}
	if len(im.faults) > 0 {
		return
	}
	c.applyCalculator()
	c.applyShares()
	for _, q := range c.queues {
		c.applySettings(q)
	}
	c.applyUserLimits()
	c.applyPreemption()
	c.applyPlacement()
	im.finishACLs()
	c.dismissUnused()
}

func (c *capacityImporter) failWithoutQueues() {
	const key = capacityPrefix + "root.queues"
	if others := c.props.unused(capacityPrefix + "root."); len(others) > 0 {
		first := slices.MinFunc(others, func(a, b *setting) int { return byPosition(a.at, b.at) })
		first.fail("no queue is declared, because %s is not set; if this file only adds to another, include that one", key)
	} else {
		c.top.fail("no queue is declared, because %s is not set; if this is yarn-site.xml, give it with --yarn-site", key)
	}
}

func (c *capacityImporter) add(q *capacityQueue) *capacityQueue {
	q.props = c.props
	c.queues = append(c.queues, q)
	if q.parent != nil {
		q.parent.children = append(q.parent.children, q)
	}
	return q
}

// declare adds a queue and all below it.
func (c *capacityImporter) declare(out *config.Queue, parent *capacityQueue, path string) *capacityQueue {
	q := c.add(&capacityQueue{Queue: out, path: path, parent: parent, prefixes: []string{capacityPrefix + path + "."}})
	c.byPath[path] = q
	list := q.get("queues")
	if parent == nil {
		c.from(path, "", list)
	}
	for _, name := range list.list() {
		childPath := path + "." + name
		switch err := config.CheckQueueName(name); {
		case err != nil:
			list.fail("%v", err)
		case len(c.queues) >= config.MaxQueues || strings.Count(childPath, ".") > config.MaxDepth:
			list.fail("the tree is past the limit of %d queues, or of %d levels", config.MaxQueues, config.MaxDepth)
		case c.byPath[childPath] != nil:
			list.note(NoEffectHere, "%s is listed twice, and counts once", name)
		default:
			c.from(childPath, "", list)
			out.Queues = append(out.Queues, c.declare(config.NewQueue(name), q, childPath).Queue)
		}
	}
	c.addTemplates(q)
	return q
}

func (c *capacityImporter) applyCalculator() {
	s := c.from("", "countedResources", c.global("resource-calculator"))
	switch {
	case s == nil || strings.HasSuffix(s.word(), "DefaultResourceCalculator"):
		c.Config.CountedResources = []string{memory}
	case !strings.HasSuffix(s.word(), "DominantResourceCalculator"):
		s.expected("YARN's DefaultResourceCalculator or DominantResourceCalculator")
	}
}

func (c *capacityImporter) applyUserLimits() {
	const key = "max-parallel-apps"
	c.Config.MaxRunningAppsPerUser = c.global("user." + key).limit()
	for _, rest := range c.props.under(capacityPrefix + "user.") {
		if user, ok := strings.CutSuffix(rest, "."+key); ok {
			c.limitUser(user, c.global("user."+rest).bypassGetters())
		}
	}
}
