package yamlfile

import (
	"fmt"
	"iter"

	"go.yaml.in/yaml/v3"
)

// Node is a value in a parsed file, with aliases and merge keys resolved.
// Every method works on the zero Node, which stands for a value left out.
type Node struct {
	file string
	line int
	key  string // the nearest key above, for messages
	yaml *yaml.Node
	// stored is set in and below a value that Heddle wrote.
	stored bool
}

// Stored marks a value as Heddle's own writing, in which a size without a unit does mean bytes.
func (n Node) Stored() Node {
	n.stored = true
	return n
}

// Position returns where the value is written, or for one that was left out,
// where the value around it is.
func (n Node) Position() Position { return Position{n.file, n.line} }

// Errorf returns an *Error at the node's position.
func (n Node) Errorf(format string, args ...any) error { return n.Position().Errorf(format, args...) }

// Exists reports whether the value was written and is not null.
func (n Node) Exists() bool { return n.yaml != nil && !isNull(n.yaml) }

// IsScalar reports whether the value is a word or a number.
func (n Node) IsScalar() bool { return n.Exists() && n.yaml.Kind == yaml.ScalarNode }

// IsList reports whether the value is a list.
func (n Node) IsList() bool { return n.Exists() && n.yaml.Kind == yaml.SequenceNode }

// IsMapping reports whether the value has keys.
func (n Node) IsMapping() bool { return n.Exists() && n.yaml.Kind == yaml.MappingNode }

// Text returns a scalar as it was written, and nothing for any other value.
func (n Node) Text() string {
	if !n.IsScalar() {
		return ""
	}
	return n.yaml.Value
}

// Entries yields a mapping's keys and values in file order.
func (n Node) Entries() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for i := 0; n.IsMapping() && i < len(n.yaml.Content); i += 2 {
			key := n.yaml.Content[i]
			if !yield(key.Value, Node{n.file, key.Line, key.Value, n.yaml.Content[i+1], n.stored}) {
				return
			}
		}
	}
}

// Key returns a mapping's value for a key.
func (n Node) Key(name string) Node {
	for key, value := range n.Entries() {
		if key == name {
			return value
		}
	}
	return Node{file: n.file, line: n.line, key: name}
}

// Len returns the length of a list, and 0 for any other value.
func (n Node) Len() int {
	if !n.IsList() {
		return 0
	}
	return len(n.yaml.Content)
}

// Index returns an item of a list.
func (n Node) Index(i int) Node {
	if i >= n.Len() {
		return Node{file: n.file, line: n.line, key: n.key}
	}
	item := n.yaml.Content[i]
	return Node{n.file, item.Line, n.key, item, n.stored}
}

// Expected returns the error for a value that is not of the wanted form, such as "a list".
func (n Node) Expected(form string) error { return n.expected(form, "") }

func (n Node) expected(form, hint string) error {
	if n.key == "" {
		return n.Errorf("expected %s, found %s%s", form, describe(n.yaml), hint)
	}
	return n.Errorf("%s must be %s, not %s%s", quote(n.key), form, describe(n.yaml), hint)
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

func describe(node *yaml.Node) string {
	switch {
	case node == nil || isNull(node):
		return "an empty value"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case node.Kind == yaml.MappingNode:
		return "a mapping"
	}
	return quote(node.Value)
}

// quote makes a user's text safe and short enough for a message.
func quote(text string) string { return fmt.Sprintf("%.80q", text) }
