package config

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/suggest"
	"github.com/heddle-sched/heddle/internal/yamlfile"
)

// Limits on a configuration.
const (
	// MaxBytes bounds the YAML that is read, and the YAML that Marshal writes.
	MaxBytes = 3 << 20
	// MaxDepth counts the levels below root, those of templates too.
	MaxDepth = 64
	// MaxQueues counts configured queues and templates.
	MaxQueues = 20_000
	// MaxDynamicQueues is the most that a queue's setting of that name may be.
	MaxDynamicQueues = 100_000
	MaxNameLength    = 255
	MaxRules         = 10_000
	MaxPools         = 64
	MaxResourceKinds = 64
	// MinFactor and MaxFactor bound weights and userLimitFactor.
	MinFactor   = 1e-6
	MaxFactor   = 1e6
	MaxCount    = 1<<31 - 1
	MaxDuration = 10 * 365 * 24 * time.Hour
)

// SettingError says which setting makes a configuration invalid.
type SettingError struct {
	// Queue is a path, or empty for a setting of the whole cluster.
	Queue string
	// Key is as in YAML, with dots between levels: "pools.gpu.max", "placement.0.queue".
	Key    string
	Reason string
}

func (e *SettingError) Error() string {
	parts := []string{e.Queue, e.Key, e.Reason}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Validate checks a configuration that was built in code, from Default and
// NewQueue. Its error wraps a *SettingError.
func (c *Config) Validate() error { return c.validate(yamlfile.Node{}) }

func (c *Config) validate(node yamlfile.Node) error {
	v := &validation{resources: map[string]bool{}, pools: map[string]bool{}}
	top := setting{validation: v, node: node}
	top.at("preemption").preemption(c.Preemption)
	for i, name := range c.CountedResources {
		top.at("countedResources").item(i).resource(name)
	}
	for i, name := range c.Devices {
		if at := top.at("devices").item(i); resource.InBytes(name) {
			at.fail("%s is counted in bytes, and cannot be a device", name)
		} else {
			at.check(checkResourceName(name))
		}
	}
	top.at("maxRunningAppsPerUser").count(c.MaxRunningAppsPerUser)
	for name, user := range entries(top.at("users"), c.Users) {
		user.check(checkName(name))
		user.at("maxRunningApps").count(c.Users[name].MaxRunningApps)
	}
	if len(c.Placement) > MaxRules {
		top.at("placement").fail("has more than the limit of %d rules", MaxRules)
	}
	for i, rule := range c.Placement {
		top.at("placement").item(i).rule(rule)
	}
	top.root(&c.Root)
	// What is accepted is stored as Marshal writes it, and has to be read again.
	if v.err == nil && len(Marshal(c)) > MaxBytes {
		top.fail("written out in full, the configuration is larger than the limit of %d MiB", MaxBytes>>20)
	}
	return v.err
}

// validation keeps the first error, and what is counted across the whole configuration.
type validation struct {
	err              error
	queues           int
	resources, pools map[string]bool
}

// setting is a place in the configuration, and in its file if it has one.
type setting struct {
	*validation
	node       yamlfile.Node
	queue, key string
}

func (s setting) at(key string) setting { return s.below(key, s.node.Key(key)) }
func (s setting) item(i int) setting    { return s.below(strconv.Itoa(i), s.node.Index(i)) }

func (s setting) below(key string, node yamlfile.Node) setting {
	if s.key != "" {
		key = s.key + "." + key
	}
	return setting{s.validation, node, s.queue, key}
}

func (s setting) fail(format string, args ...any) {
	if s.err == nil {
		s.err = s.node.Errorf("%w", &SettingError{Queue: s.queue, Key: s.key, Reason: fmt.Sprintf(format, args...)})
	}
}

func (s setting) check(err error) {
	if err != nil {
		s.fail("%v", err)
	}
}

func (s setting) between(value, least, most float64) {
	if inRange := value >= least && value <= most; !inRange { // NaN is in no range
		format := func(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }
		s.fail("must be from %s to %s, not %v", format(least), format(most), value)
	}
}

func (s setting) count(value *int) {
	if value != nil {
		s.between(float64(*value), 0, MaxCount)
	}
}

func (s setting) duration(value *time.Duration) {
	if value != nil && (*value < 0 || *value > MaxDuration) {
		s.fail("must be from 0s to %s, not %s", yamlfile.FormatDuration(MaxDuration), yamlfile.FormatDuration(*value))
	}
}

func (s setting) oneOf(value yamlfile.Enum) {
	if !slices.Contains(value.Values(), fmt.Sprint(value)) {
		s.fail("must be one of %s, not %q", strings.Join(value.Values(), ", "), value)
	}
}

func (s setting) names(names []string) {
	for i, name := range names {
		if err := checkName(name); err != nil {
			s.item(i).check(err)
		}
	}
}

func (s setting) resource(name string) {
	s.check(checkResourceName(name))
	if s.resources[name] = true; len(s.resources) > MaxResourceKinds {
		s.fail("the configuration names more than the limit of %d resources", MaxResourceKinds)
	}
}

func (s setting) preemption(p Preemption) {
	s.at("scope").oneOf(p.Scope)
	s.at("delay").duration(&p.Delay)
	s.at("grace").duration(&p.Grace)
	s.at("minRuntime").duration(&p.MinRuntime)
	s.at("utilizationThreshold").between(p.UtilizationThreshold, 0, 1)
}

func (s setting) rule(r Rule) {
	s.at("users").condition(r.Users)
	s.at("groups").condition(r.Groups)
	s.at("apps").condition(r.Apps)
	s.at("create").oneOf(r.Create)
	s.at("otherwise").oneOf(r.Otherwise)
	switch {
	case r.Queue != "" && !r.Reject && r.Default == "":
		s.at("queue").target(r.Queue)
	case r.Queue != "" || r.Reject == (r.Default != ""):
		s.fail("a rule needs exactly one of queue, reject: true and default")
	case r.Create != CreateAny || r.Otherwise != OtherwiseNext:
		s.fail("create and otherwise need a queue")
	case r.Default != "":
		s.at("default").target(r.Default)
	}
}

func (s setting) condition(names []string) {
	s.names(names)
	if len(names) == 0 && s.node.IsList() {
		s.fail("is empty, so the rule would apply to nobody; leave it out to apply the rule to everybody")
	}
}

func (s setting) target(path string) {
	if strings.Count(path, ".") > MaxDepth {
		s.fail("is deeper than the limit of %d levels", MaxDepth)
	}
	for name := range strings.SplitSeq(path, ".") {
		s.check(CheckQueueName(name))
		if strings.IndexAny(name, "$%") == 0 && !slices.Contains(variables, name) {
			s.fail("%q is not one of the variables %s%s", name, strings.Join(variables, ", "), suggest.Hint(name, variables))
		}
	}
}

// entries yields the setting for each key of a map, in order of key.
func entries[V any](s setting, values map[string]V) iter.Seq2[string, setting] {
	return func(yield func(string, setting) bool) {
		if len(values) == 0 {
			return
		}
		nodes := maps.Collect(s.node.Entries())
		for _, key := range slices.Sorted(maps.Keys(values)) {
			label := key
			if checkName(key) != nil {
				label = "?" // the reason will quote it
			}
			if !yield(key, s.below(label, nodes[key])) {
				return
			}
		}
	}
}
