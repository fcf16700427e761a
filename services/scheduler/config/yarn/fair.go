package yarn

import (
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const fairPrefix = "yarn.scheduler.fair."

// fairImporter converts fair-scheduler.xml.
type fairImporter struct {
	*importer
	defaults section
	// queues has the declared queues and the templates, parents first.
	queues []*fairQueue
	byPath map[string]*fairQueue
}

// fairQueue is a declared queue or a template, and the Heddle queue made from it.
type fairQueue struct {
	*config.Queue
	section
	path   string
	parent *fairQueue
	// markedParent is a parent even with no children.
	markedParent bool
	// implied is not declared, but named by a rule that would create it.
	implied bool
	// maximum is as YARN reads it, with percentages of the cluster.
	maximum    config.Share
	policy     fairPolicy
	policyFrom *setting
}

func (q *fairQueue) isTemplate() bool { return q.Name == "" }
func (q *fairQueue) takesApps() bool  { return !q.IsParent() || q.isTemplate() }

// section holds the simple elements of <allocations>, a queue or a user, by name.
type section map[string]*setting

func (s section) add(e *element) {
	name := e.name
	if name == "schedulingMode" {
		name = "schedulingPolicy"
	}
	if name == "defaultQueueSchedulingMode" {
		name = "defaultQueueSchedulingPolicy"
	}
	s[name].note(NoEffectInYARN, "it is set again at %s, and the last one counts", e.at)
	s[name] = &e.setting
}

// get returns an element, and counts it as applied.
func (s section) get(name string) *setting { return s[name].read() }

// getOr falls back on a default at the top level.
func (f *fairImporter) getOr(q *fairQueue, name, defaultName string) *setting {
	if own := q.get(name); own != nil {
		return own
	}
	s := f.defaults.get(defaultName)
	if s != nil && q.parent == nil && (name == "maxResources" || name == "maxRunningApps") {
		s.trap("default-limits-root", q.path, "as in YARN, "+defaultName+" applies to root too, and so limits the whole cluster",
			"give root a larger "+name+" of its own")
	}
	return s
}

func isQueue(e *element) bool { return e.name == "queue" || e.name == "pool" }

func importFair(im *importer, allocations *element) {
	im.applySite()
	f := &fairImporter{importer: im, defaults: section{}, byPath: map[string]*fairQueue{}}
	root := f.add(&im.Config.Root, nil)
	var policy *element
	for _, e := range topElements(allocations) {
		switch {
		case isQueue(e) && strings.EqualFold(e.attribute("name").word(), config.RootName):
			f.fill(root, e)
		case isQueue(e):
			f.declare(root, e)
		case e.name == "user":
			f.applyUser(e)
		case e.name == "queuePlacementPolicy":
			if policy != nil {
				policy.note(NoEffectInYARN, "it is set again at %s, and the last one counts", e.at)
			}
			policy = e
		default:
			f.defaults.add(e)
		}
	}
	f.checkRootIsAlone(allocations)
	f.applyPlacement(policy)
	for _, q := range f.queues {
		f.applySettings(q)
	}
	im.Config.MaxRunningAppsPerUser = f.defaults.get("userMaxAppsDefault").limit()
	f.applyCountedResources()
	f.applyPreemption()
	im.finishACLs()
	f.dismissUnused()
}

// topElements looks through the <allocations> of included files.
func topElements(allocations *element) []*element {
	var elements []*element
	for _, e := range allocations.children {
		if e.name == "allocations" {
			elements = append(elements, topElements(e)...)
		} else {
			elements = append(elements, e)
		}
	}
	return elements
}

func (f *fairImporter) checkRootIsAlone(allocations *element) {
	queues := slices.DeleteFunc(topElements(allocations), func(e *element) bool { return !isQueue(e) })
	for _, e := range queues {
		if len(queues) > 1 && strings.EqualFold(e.attribute("name").word(), config.RootName) {
			e.note(RefusedByYARN, "root must be the only queue at the top; here the others become its children")
		}
	}
}

func (f *fairImporter) add(out *config.Queue, parent *fairQueue) *fairQueue {
	q := &fairQueue{Queue: out, section: section{}, path: out.Name, parent: parent}
	switch {
	case parent == nil:
	case q.isTemplate():
		q.path, parent.Template = parent.path+"."+config.TemplateName, out
	default:
		q.path, parent.Queues = parent.path+"."+out.Name, append(parent.Queues, out)
	}
	f.queues, f.byPath[q.path] = append(f.queues, q), q
	return q
}

// child returns a parent's child, adding it if need be, or nil if s names one that cannot be.
func (f *fairImporter) child(parent *fairQueue, name string, s *setting) *fairQueue {
	if err := config.CheckQueueName(name); err != nil {
		s.fail("%v", err)
		return nil
	}
	if q := f.byPath[parent.path+"."+name]; q != nil {
		return q
	}
	if len(f.queues) >= config.MaxQueues || strings.Count(parent.path, ".") >= config.MaxDepth {
		s.fail("the tree is past the limit of %d queues, or of %d levels", config.MaxQueues, config.MaxDepth)
		return nil
	}
	return f.add(config.NewQueue(name), parent)
}

func (f *fairImporter) declare(parent *fairQueue, e *element) {
	if q := f.child(parent, e.attribute("name").word(), &e.setting); q != nil {
		f.fill(q, e)
	}
}

// fill takes in a queue's element. A queue that is written twice gets the settings of both.
func (f *fairImporter) fill(q *fairQueue, e *element) {
	f.from(q.path, "", &e.setting)
	e.dismissAttributes("name", "type")
	if kind := e.attribute("type"); kind.word() == "parent" {
		q.markedParent = true
	} else {
		kind.note(NoEffectInYARN, `the only type is "parent"`)
	}
	for _, child := range e.children {
		if isQueue(child) {
			f.declare(q, child)
		} else {
			q.add(child)
		}
	}
}

func (e *element) dismissAttributes(known ...string) {
	for _, attribute := range e.attributes {
		if name := attribute.Name; !slices.Contains(known, name.Local) && name.Space == "" && name.Local != "xmlns" {
			e.note(NoEffectInYARN, "its attribute %.80q is not read", name.Local)
		}
	}
}

func (f *fairImporter) applyUser(e *element) {
	const key = "maxRunningApps"
	settings := section{}
	for _, child := range e.children {
		settings.add(child)
	}
	e.dismissAttributes("name")
	if s := settings.get(key); s != nil {
		f.limitUser(e.attribute("name").word(), s)
	}
	f.dismissSection(settings, []string{key})
}
