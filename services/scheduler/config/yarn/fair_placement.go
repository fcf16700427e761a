package yarn

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const (
	underRoot = config.RootName + "."
	// nestedUserRule is the rule user, with a parent rule.
	nestedUserRule     = "nestedUserQueue"
	secondaryGroupRule = "secondaryGroupExistingQueue"
)

var fairTargets = map[string]string{
	"specified":        underRoot + config.VarRequested,
	"user":             underRoot + config.VarUser,
	"primaryGroup":     underRoot + config.VarPrimaryGroup,
	nestedUserRule:     underRoot + config.VarUser,
	secondaryGroupRule: underRoot + config.VarSecondaryGroup,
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
	decided, lastDecides := false, false
	for _, e := range policy.rules() {
		if decided {
			e.note(RefusedByYARN, "a rule before it always decides; here it is tried if that rule's queue cannot be used")
		}
		rule := f.parseRule(e)
		if inner := e.rules(); len(inner) > 0 {
			rule = f.underParent(e, rule, inner)
		} else if e.ruleName() == nestedUserRule {
			e.fail("%s needs an inner <rule>", nestedUserRule)
		}
		f.addRule(rule, &e.setting)
		last, lastDecides = e, rule.Reject || rule.Create == config.CreateAny && !strings.Contains(rule.Queue, config.VarRequested)
		decided = decided || lastDecides
	}
	if last == nil {
		policy.fail("it has no <rule>")
	} else if !lastDecides {
		last.note(RefusedByYARN, "the last rule must always decide; here an application that it does not place is rejected")
	}
}

// rules returns the rules directly inside an element, and accounts for all else there.
func (e *element) rules() []*element {
	var rules []*element
	for _, child := range e.children {
		if strings.EqualFold(child.name, "rule") {
			rules = append(rules, child)
		} else {
			child.note(NoEffectInYARN, "only <rule> is read here")
		}
	}
	return rules
}

// ruleName is the kind of a rule.
func (e *element) ruleName() string { return e.attribute("name").word() }

// parseRule reads a rule without its parent rule.
func (f *fairImporter) parseRule(e *element) config.Rule {
	name, flag := e.ruleName(), e.attribute("create")
	create := flag == nil || flag.text == "" || flag.boolean(true)
	if create && flag != nil && flag.text != flag.word() {
		flag.note(Approximated, "spaces count here, so YARN and Heddle both read %.80q as false; was that meant?", flag.text)
		create = false
	}
	if name == "default" {
		e.dismissAttributes("name", "create", "queue")
	} else {
		e.dismissAttributes("name", "create")
	}
	switch {
	case name == "reject":
		return rejection()
	case name == "default":
		queue := cmp.Or(e.attribute("queue").word(), config.DefaultName)
		if !strings.HasPrefix(queue+".", underRoot) {
			queue = underRoot + queue
		}
		return ruleFor(queue, create)
	case fairTargets[name] == "":
		e.fail("there is no rule named %.80q%s", name, f.hint(name, append(slices.Sorted(maps.Keys(fairTargets)), "default", "reject")))
		return rejection()
	}
	return ruleFor(fairTargets[name], create && name != secondaryGroupRule)
}

// underParent puts a rule's queue under the one that the last of its inner rules picks.
func (f *fairImporter) underParent(e *element, rule config.Rule, inner []*element) config.Rule {
	picker := inner[len(inner)-1]
	for _, earlier := range inner[:len(inner)-1] {
		earlier.note(NoEffectInYARN, "only the last inner rule picks the parent")
	}
	for _, deeper := range picker.rules() {
		deeper.note(NoEffectInYARN, "a parent rule has no parent rule of its own")
	}
	parent := f.parseRule(picker)
	if target := fairTargets[e.ruleName()]; target == "" || strings.Contains(target, config.VarRequested) {
		picker.note(RefusedByYARN, "the rule %.80q takes no parent rule; here it goes without", e.ruleName())
		return rule
	}
	if parent.Reject || parent.Queue == rule.Queue || picker.ruleName() == nestedUserRule {
		picker.note(RefusedByYARN, "%.80q cannot be the parent rule of %.80q; here it is taken as written", picker.ruleName(), e.ruleName())
	}
	if parent.Reject {
		return parent
	}
	rule.Queue = parent.Queue + "." + config.LastName(rule.Queue)
	if rule.Create == config.CreateAny && parent.Create == config.CreateNone {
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
