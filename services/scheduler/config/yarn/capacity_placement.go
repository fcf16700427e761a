package yarn

import (
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const appMappingsKey = "yarn.scheduler.queue-placement-rules.app-name"

var ruleVariables = map[string]string{
	"%user":            config.VarUser,
	"%primary_group":   config.VarPrimaryGroup,
	"%secondary_group": config.VarSecondaryGroup,
	"%application":     config.VarApp,
	"%specified":       config.VarRequested,
	"%default":         config.VarDefault,
}

func convertTarget(path string) string {
	names := strings.Split(strings.TrimSpace(path), ".")
	for i, name := range names {
		if variable, ok := ruleVariables[name]; ok {
			names[i] = variable
		}
	}
	return strings.Join(names, ".")
}

func (c *capacityImporter) applyPlacement() {
	override := c.global("queue-mappings-override.enable")
	if !override.boolean(false) {
		asked := config.NewRule(config.VarRequested)
		asked.Otherwise = config.OtherwiseReject
		c.addRule(asked, override)
	}
	own := len(c.Config.Placement)
	switch format := c.global("mapping-rule-format"); format.word() {
	case "", "legacy":
		c.addUserMappings(c.global("queue-mappings"))
		c.addAppMappings(c.props.get(appMappingsKey))
		c.props.dismiss(capacityPrefix+"mapping-rule-json", NoEffectInYARN, "mapping-rule-format is not json")
	case "json":
		c.addJSONRules(format)
		for _, key := range []string{capacityPrefix + "queue-mappings", appMappingsKey} {
			c.props.dismiss(key, NoEffectInYARN, "mapping-rule-format is json")
		}
	default:
		format.expected("legacy or json")
	}
	if len(c.Config.Placement) == own {
		c.Config.Placement = nil
	}
}

// mapping is a rule of the older format: an unusable target gives the default queue.
func mapping(target string) config.Rule {
	rule := config.NewRule(convertTarget(target))
	rule.Otherwise = config.OtherwiseDefault
	return rule
}

// unless returns a condition on one name, or none if the name is the wildcard.
func unless(wildcard, name string) []string {
	if name = strings.TrimSpace(name); name != wildcard {
		return []string{name}
	}
	return nil
}

func (c *capacityImporter) addUserMappings(s *setting) {
	for _, item := range s.list() {
		parts := strings.Split(item, ":")
		kind := strings.TrimSpace(parts[0])
		if len(parts) != 3 || kind != "u" && kind != "g" {
			s.fail("%.80q is not u:user:queue or g:group:queue", item)
			return
		}
		rule := mapping(parts[2])
		if kind == "u" {
			rule.Users = unless("%user", parts[1])
		} else {
			rule.Groups = []string{strings.TrimSpace(parts[1])}
		}
		c.addRule(rule, s)
	}
}

func (c *capacityImporter) addAppMappings(s *setting) {
	for _, item := range s.list() {
		name, target, ok := strings.Cut(item, ":")
		if !ok {
			s.fail("%.80q is not name:queue", item)
			return
		}
		rule := mapping(target)
		rule.Apps = unless("%application", name)
		c.addRule(rule, s)
	}
}
