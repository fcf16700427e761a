package yarn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

func (c *capacityImporter) addJSONRules(format *setting) {
	s := c.global("mapping-rule-json")
	text := []byte(s.word())
	if len(text) == 0 {
		if s = c.global("mapping-rule-json-file"); s == nil {
			format.note(NoEffectInYARN, "neither mapping-rule-json nor mapping-rule-json-file is set")
			return
		}
		var err error
		if _, text, err = c.files.read(s.at.File, s.word()); err != nil {
			s.fail("cannot read %.200q: %v", s.word(), err)
			return
		}
	}
	c.props.dismiss(capacityPrefix+"mapping-rule-json-file", NoEffectInYARN, "mapping-rule-json goes first")
	var document struct {
		Rules *[]map[string]any `json:"rules"`
	}
	text, err := io.ReadAll(textOf(text))
	if err == nil {
		err = json.Unmarshal(text, &document)
	}
	if err != nil || document.Rules == nil {
		s.fail(`it is not JSON of the form {"rules": [{...}]}%s`, jsonFault(text, err))
		return
	}
	for i, fields := range *document.Rules {
		c.addJSONRule(jsonRule{setting: s, number: i + 1, fields: fields})
	}
}

func jsonFault(text []byte, err error) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf(": on its line %d, %v", lineOf(text, syntax), syntax)
	}
	return ""
}

// jsonRule is one of the rules. Its fields are removed as they are read.
type jsonRule struct {
	*setting
	number int
	fields map[string]any
}

func (r jsonRule) take(key string) string {
	value := r.fields[key]
	delete(r.fields, key)
	switch value := value.(type) {
	case string, bool:
		return fmt.Sprint(value)
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case nil:
	default:
		r.fail("in rule %d, %q must be a single value", r.number, key)
	}
	return ""
}

func (r jsonRule) require(key string) string {
	value := r.take(key)
	if value == "" {
		r.fail("rule %d has no %q", r.number, key)
	}
	return value
}

// choose checks that a field's value is one of the words. One left out is the first.
func (r jsonRule) choose(value, key string, words ...string) string {
	if value != "" && !slices.Contains(words, value) {
		r.fail("in rule %d, %q must be one of %s, not %.80q%s", r.number, key, strings.Join(words, ", "), value, r.im.hint(value, words))
	}
	return cmp.Or(value, words[0])
}

var policyTargets = map[string]string{
	"user":               config.VarUser,
	"applicationName":    config.VarApp,
	"primaryGroup":       config.VarPrimaryGroup,
	"primaryGroupUser":   config.VarPrimaryGroup + "." + config.VarUser,
	"secondaryGroup":     config.VarSecondaryGroup,
	"secondaryGroupUser": config.VarSecondaryGroup + "." + config.VarUser,
}

func (c *capacityImporter) addJSONRule(r jsonRule) {
	rule := config.NewRule("")
	switch matches := r.require("matches"); r.choose(r.require("type"), "type", "user", "group", "application") {
	case "user":
		rule.Users = unless("*", matches)
	case "group":
		rule.Groups = []string{matches}
	case "application":
		rule.Apps = unless("%application", matches)
	}
	if slices.Contains(rule.Groups, "*") || slices.Contains(rule.Apps, "*") {
		r.note(Approximated, "in rule %d, * matches everything; in YARN it does so only for users", r.number)
	}
	conditions := rule
	policies := append([]string{"specified", "reject", "defaultQueue", "setDefaultQueue", "custom"}, slices.Sorted(maps.Keys(policyTargets))...)
	switch policy := r.choose(r.require("policy"), "policy", policies...); policy {
	case "specified":
		rule.Queue = config.VarRequested
	case "reject":
		rule.Reject = true
	case "defaultQueue":
		rule.Queue = config.VarDefault
	case "setDefaultQueue":
		rule.Default = convertTarget(r.require("value"))
	case "custom":
		rule.Queue = convertTarget(r.require("customPlacement"))
	default:
		rule.Queue = strings.TrimPrefix(convertTarget(r.take("parentQueue"))+"."+policyTargets[policy], ".")
	}
	create := r.choose(r.take("create"), "create", "true", "false")
	fallback := r.choose(r.take("fallbackResult"), "fallbackResult", "skip", "placeDefault", "reject")
	for key := range r.fields {
		r.note(NoEffectInYARN, "rule %d makes no use of %.80q", r.number, key)
	}
	if rule.Queue != "" && create == "false" {
		rule.Create = config.CreateNone
	}
	if rule.Queue != "" && fallback == "placeDefault" {
		rule.Otherwise, conditions.Queue, conditions.Otherwise = config.OtherwiseDefault, config.VarDefault, config.OtherwiseReject
	}
	if rule.Queue != "" && fallback == "reject" {
		rule.Otherwise, conditions.Reject = config.OtherwiseReject, true
	}
	c.addRule(rule, r.setting)
	// Where no queue is asked for, Heddle passes over such a rule, and YARN takes its fallback.
	if strings.Contains(rule.Queue, config.VarRequested) && fallback != "skip" {
		c.addRule(conditions, r.setting)
	}
}
