// Package placement chooses the queue of a submitted application by the
// configuration's rules. It is pure: it reads the queue tree and changes
// nothing. Creating the queue, its state and its ACLs are left to the caller.
package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

var (
	// ErrRejected means that a rule rejects the application.
	ErrRejected = errors.New("rejected by placement rule")
	// ErrNoQueue means that the queue does not exist and may not be created.
	ErrNoQueue = errors.New("no such queue")
)

// Request is what placement knows of an application.
type Request struct {
	User string
	// Groups has the user's primary group first.
	Groups []string
	// Queue is the queue asked for, if any.
	App, Queue string
}

// Kind says what is at a path.
type Kind int

// The kinds.
const (
	Missing Kind = iota
	// Creatable means that templates allow a leaf to be created there.
	Creatable
	Leaf
	Parent
)

// Tree is the queues as they are now.
type Tree interface {
	// Kind takes a full path.
	Kind(path string) Kind
	// Named returns the full paths of the queues with this last name.
	Named(shortName string) []string
}

// Choose returns the full path of a Leaf or Creatable queue. If no rule
// decides, that is the queue asked for, or else the default queue.
func Choose(rules []config.Rule, req Request, tree Tree) (string, error) {
	c := choice{Request: req, tree: tree, fallback: config.DefaultQueue}
	for i := range rules {
		rule := &rules[i]
		switch {
		case !c.meets(rule):
		case rule.Reject:
			return "", fmt.Errorf("%w %d", ErrRejected, i+1)
		case rule.Default != "":
			if name, err := c.expand(rule.Default); err == nil {
				c.fallback = name
			}
		default:
			path, err := c.follow(rule)
			if err == nil || rule.Otherwise == config.OtherwiseReject {
				return path, err
			}
			if rule.Otherwise == config.OtherwiseDefault {
				return c.usable(c.fallback, config.CreateAny)
			}
		}
	}
	return c.usable(cmp.Or(req.Queue, config.DefaultQueue), config.CreateAny)
}

type choice struct {
	Request
	tree     Tree
	fallback string
}

func (c *choice) meets(rule *config.Rule) bool {
	if asked := c.Queue != "" && c.Queue != config.DefaultName; !asked && strings.Contains(rule.Queue, config.VarRequested) {
		return false
	}
	return matches(rule.Users, c.User) && matches(rule.Groups, c.Groups...) && matches(rule.Apps, c.App)
}

func matches(condition []string, values ...string) bool {
	return len(condition) == 0 || slices.ContainsFunc(condition, func(name string) bool {
		return name == "*" || slices.Contains(values, name)
	})
}

func (c *choice) follow(rule *config.Rule) (string, error) {
	name, err := c.expand(rule.Queue)
	if err != nil {
		return "", err
	}
	return c.usable(name, rule.Create)
}

// expand replaces the variables in a rule's queue.
func (c *choice) expand(pattern string) (string, error) {
	if !strings.Contains(pattern, "$") {
		return pattern, nil
	}
	var prefix string // ends in a dot, unless it is empty
	for part := range strings.SplitSeq(pattern, ".") {
		name := part
		switch part {
		case config.VarRequested:
			prefix, name = within(prefix, c.Queue), c.Queue
		case config.VarDefault:
			prefix, name = within(prefix, c.fallback), c.fallback
		case config.VarUser:
			name = nameFrom(prefix, c.User)
		case config.VarApp:
			name = nameFrom(prefix, c.App)
		case config.VarPrimaryGroup:
			name = c.primaryGroup(prefix)
		case config.VarSecondaryGroup:
			name = c.secondaryGroup(prefix)
		}
		if name == "" {
			return "", fmt.Errorf("the queue %s cannot be chosen: this application has no %s", pattern, part)
		}
		prefix += name + "."
	}
	return strings.TrimSuffix(prefix, "."), nil
}

// within returns the prefix that a path still needs, so that root.$requested takes "root.a" as well as "a".
func within(prefix, path string) string {
	if strings.HasPrefix(path+".", prefix) {
		return ""
	}
	return prefix
}

// nameFrom turns the name of a user, group or application into one queue name.
func nameFrom(prefix, name string) string {
	if prefix == "" && name == config.RootName {
		return config.RootName + "." + name // the user root does not mean the root queue
	}
	return strings.ReplaceAll(strings.TrimSpace(name), ".", "_dot_")
}

func (c *choice) primaryGroup(prefix string) string {
	if len(c.Groups) == 0 {
		return ""
	}
	return nameFrom(prefix, c.Groups[0])
}

func (c *choice) secondaryGroup(prefix string) string {
	for i := 1; i < len(c.Groups); i++ {
		name := nameFrom(prefix, c.Groups[i])
		if path, err := c.fullPath(prefix + name); err == nil && c.exists(path) {
			return name
		}
	}
	return ""
}
