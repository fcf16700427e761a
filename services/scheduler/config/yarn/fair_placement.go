package yarn

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const underRoot = config.RootName + "."

var fairTargets = map[string]string{
	"specified":                   underRoot + config.VarRequested,
	"user":                        underRoot + config.VarUser,
	"primaryGroup":                underRoot + config.VarPrimaryGroup,
	"secondaryGroupExistingQueue": underRoot + config.VarSecondaryGroup,
}

// applyPlacement converts the policy, and adds the templates that its rules need.
func (f *fairImporter) applyPlacement(policy *element) {
	if policy == nil {
		f.addImpliedRules()
	} else {
		f.addWrittenRules(policy)
	}
	rules := f.Config.Placement
	if len(rules) == 0 {
		return
	}
	// An application that no rule places is rejected.
	if last := &rules[len(rules)-1]; strings.Contains(last.Queue, config.VarRequested) {
		f.addRule(rejection(), nil)
	} else if !last.Reject {
		last.Otherwise = config.OtherwiseReject
	}
	const maxRules = 100 // each may visit every queue
	if len(rules) > maxRules {
		policy.fail("it has more than the limit of %d rules", maxRules)
		return
	}
	for i, rule := range rules {
		f.provideFor(rule, &setting{im: f.importer, name: "rule", at: f.Locate("", "placement."+strconv.Itoa(i))})
	}
	for _, q := range f.queues {
		if q.markedParent && !q.IsParent() {
			f.template(q)
		}
	}
	if root := f.queues[0]; !root.IsParent() {
		f.child(root, config.DefaultName, f.top)
	}
}

func ruleFor(target string, create bool) config.Rule {
	rule := config.NewRule(target)
	if !create {
		rule.Create = config.CreateNone
	}
	return rule
}

func (f *fairImporter) addImpliedRules() {
	create := f.props.get(fairPrefix + "allow-undeclared-pools").boolean(true)
	byUser := f.props.get(fairPrefix + "user-as-default-queue").boolean(true)
	f.addRule(ruleFor(fairTargets["specified"], create), nil)
	if byUser {
		f.addRule(ruleFor(fairTargets["user"], create), nil)
	}
	if !byUser || !create {
		f.addRule(ruleFor(config.DefaultQueue, true), nil)
	}
}

func (f *fairImporter) addWrittenRules(policy *element) {
	for _, key := range []string{"allow-undeclared-pools", "user-as-default-queue"} {
		f.props.dismiss(fairPrefix+key, NoEffectInYARN, "the file has a <queuePlacementPolicy>")
	}
	var last *element
	decided := false
	for _, e := range policy.children {
		if e.name != "rule" {
			e.note(NoEffectHere, "only <rule> is read here")
			continue
		}
		if decided {
			e.note(RefusedByYARN, "a rule before it always decides; here it is tried if that rule's queue cannot be used")
		}
		rule := f.parseRule(e)
		f.addRule(rule, &e.setting)
		name := e.attribute("name").word()
		last = e
		decided = decided || name == "reject" || name == "default" || (name == "user" || name == "primaryGroup") && rule.Create == config.CreateAny
	}
	if last == nil {
		policy.fail("it has no <rule>")
	} else if !decided {
		last.note(RefusedByYARN, "the last rule must always decide; here an application that it does not place is rejected")
	}
}

func (f *fairImporter) parseRule(e *element) config.Rule {
	name, create := e.attribute("name").word(), e.attribute("create").boolean(true)
	if name == "default" {
		e.dismissAttributes("name", "create", "queue")
	} else {
		e.dismissAttributes("name", "create")
	}
	if name == "nestedUserQueue" {
		return f.parseNestedRule(e, create)
	}
	for _, child := range e.children {
		child.note(NoEffectHere, "only nestedUserQueue takes an inner rule")
	}
	switch {
	case name == "reject":
		return rejection()
	case name == "default":
		return ruleFor(underRoot+strings.TrimPrefix(cmp.Or(e.attribute("queue").word(), config.DefaultName), underRoot), create)
	case fairTargets[name] == "":
		names := append(slices.Collect(maps.Keys(fairTargets)), "nestedUserQueue", "default", "reject")
		e.fail("there is no rule named %.80q%s", name, f.hint(name, names))
		return rejection()
	}
	return ruleFor(fairTargets[name], create)
}

// parseNestedRule reads a rule that places each user's queue under the parent that its inner rule picks.
func (f *fairImporter) parseNestedRule(e *element, create bool) config.Rule {
	if len(e.children) != 1 || e.children[0].name != "rule" {
		e.fail("nestedUserQueue needs one inner <rule>")
		return rejection()
	}
	rule := f.parseRule(e.children[0])
	if rule.Reject {
		return rule
	}
	if rule.Queue == underRoot+config.RootName {
		rule.Queue = config.RootName
	}
	rule.Queue += "." + config.VarUser
	if !create {
		rule.Create = config.CreateNone
	} else if rule.Create == config.CreateNone {
		rule.Create = config.CreateLeaf
	}
	return rule
}

// provideFor adds the queues and templates that let a rule create what it may.
// In YARN any parent can take new children; here only those that a rule can reach get a template.
func (f *fairImporter) provideFor(rule config.Rule, s *setting) {
	if rule.Reject || rule.Create == config.CreateNone && rule.Queue != config.DefaultQueue {
		return
	}
	if strings.Contains(rule.Queue, config.VarRequested) {
		f.provideEverywhere()
		return
	}
	parents := f.queues[:1:1]
	names := strings.Split(rule.Queue, ".")[1:]
	for i, name := range names {
		last := i == len(names)-1
		create := (last || rule.Create == config.CreateAny) && name != config.VarSecondaryGroup
		var next []*fairQueue
		for _, parent := range parents {
			next = append(next, f.reachable(parent, name, create, s)...)
		}
		parents = next
	}
}

// reachable returns the children of a parent that one name of a rule's queue can stand for.
func (f *fairImporter) reachable(parent *fairQueue, name string, create bool, s *setting) []*fairQueue {
	var found []*fairQueue
	if !strings.HasPrefix(name, "$") {
		existing := f.byPath[parent.path+"."+name]
		if existing == nil && create && parent.mayHaveChildren() {
			if existing = f.child(parent, name, s); existing != nil {
				existing.implied = true
			}
		}
		if existing != nil {
			found = append(found, existing)
		}
		return found
	}
	for _, child := range parent.Queues {
		found = append(found, f.byPath[parent.path+"."+child.Name])
	}
	if create && parent.mayHaveChildren() {
		found = append(found, f.template(parent))
	}
	return found
}

func (q *fairQueue) mayHaveChildren() bool {
	return q.parent == nil || q.IsParent() || q.markedParent || q.isTemplate() || q.implied
}

// provideEverywhere lets a leaf be created under any parent, and a new parent under root.
func (f *fairImporter) provideEverywhere() {
	f.template(f.template(f.queues[0]))
	for _, q := range f.queues {
		if q.IsParent() || q.markedParent {
			f.template(q)
		}
	}
}

func (f *fairImporter) template(parent *fairQueue) *fairQueue {
	if parent.Template != nil {
		return f.byPath[parent.path+"."+config.TemplateName]
	}
	return f.add(config.NewQueue(""), parent)
}
