package config

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// TemplateName stands for a template in paths and messages, as in root.users.*.
const TemplateName = "*"

// IsParent reports whether the queue has children, or may be given some.
func (q *Queue) IsParent() bool { return len(q.Queues) > 0 || q.Template != nil }

// Walk yields every configured queue and template with its path, parents first.
func (c *Config) Walk() iter.Seq2[string, *Queue] {
	return func(yield func(string, *Queue) bool) { c.Root.walk(RootName, yield) }
}

func (q *Queue) walk(path string, yield func(string, *Queue) bool) bool {
	if !yield(path, q) {
		return false
	}
	for _, child := range q.Queues {
		if !child.walk(path+"."+child.Name, yield) {
			return false
		}
	}
	return q.Template == nil || q.Template.walk(path+"."+TemplateName, yield)
}

// ParentPath returns a queue's path without its last name, which for root leaves nothing.
func ParentPath(path string) string { return path[:max(strings.LastIndexByte(path, '.'), 0)] }

// LastName returns the name that ends a queue's path.
func LastName(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// CheckQueueName reports why a queue cannot have this as its own, last name.
func CheckQueueName(name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	if strings.Contains(name, ".") {
		return fmt.Errorf("the name %q has a dot, which separates the names of a path", name)
	}
	if name == TemplateName {
		return fmt.Errorf("the name %s is reserved for templates", TemplateName)
	}
	return nil
}

// unprintable allows the joiners, which Persian, Indic scripts and emoji need.
func unprintable(r rune) bool { return !unicode.IsPrint(r) && !unicode.Is(unicode.Join_Control, r) }

// checkName holds for the names of users, groups, applications and pools too.
func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("a name cannot be empty")
	case len(name) > MaxNameLength:
		return fmt.Errorf("the name %.40q... is longer than the limit of %d bytes", name, MaxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unprintable):
		return fmt.Errorf("the name %q has a character that cannot be printed", name)
	case name != strings.TrimSpace(name):
		return fmt.Errorf("the name %q starts or ends with a space", name)
	}
	return nil
}
