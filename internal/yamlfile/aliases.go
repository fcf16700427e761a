package yamlfile

import (
	"go.yaml.in/yaml/v3"
)

// expander replaces aliases by their targets and merge keys by their entries.
// Targets are shared, not copied; their size is charged as if they were.
type expander struct {
	file    string
	sizes   map[*yaml.Node]int // of the anchored nodes that are complete
	aliased int
}

func (e *expander) errorf(at *yaml.Node, format string, args ...any) error {
	return Position{e.file, at.Line}.Errorf(format, args...)
}

func (e *expander) expand(node *yaml.Node) (size int, err error) {
	const bytesPerValue = 32
	size = 1 + len(node.Value)/bytesPerValue
	for i, child := range node.Content {
		var childSize int
		if child.Kind == yaml.AliasNode {
			childSize, err = e.charge(child)
			node.Content[i] = child.Alias
		} else {
			childSize, err = e.expand(child)
		}
		if err != nil {
			return 0, err
		}
		size += childSize
	}
	if node.Anchor != "" {
		e.sizes[node] = size
	}
	if node.Kind == yaml.MappingNode {
		return size, e.merge(node)
	}
	return size, nil
}

func (e *expander) charge(alias *yaml.Node) (int, error) {
	size, complete := e.sizes[alias.Alias]
	if !complete {
		return 0, e.errorf(alias, "the alias *%s is inside the value that it names", alias.Value)
	}
	if e.aliased += size; e.aliased > MaxAliased {
		return 0, e.errorf(alias, "aliases expand to more than the limit of %d values", MaxAliased)
	}
	return size, nil
}

// merge refuses repeated keys, and adds the entries under << that the mapping does not set itself.
func (e *expander) merge(mapping *yaml.Node) error {
	lines := make(map[string]int, len(mapping.Content)/2)
	var sources []*yaml.Node
	entries := mapping.Content[:0]
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if key.Kind != yaml.ScalarNode {
			return e.errorf(key, "a key must be a word, not %s", describe(key))
		}
		if first, twice := lines[key.Value]; twice {
			return e.errorf(key, "%s is set twice, here and on line %d; remove one", quote(key.Value), first)
		}
		lines[key.Value] = key.Line
		switch {
		case key.Tag != "!!merge":
			entries = append(entries, key, value)
		case value.Kind == yaml.SequenceNode:
			sources = value.Content
		default:
			sources = []*yaml.Node{value}
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return e.errorf(source, "<< takes a mapping or a list of them, not %s", describe(source))
		}
		for i := 0; i < len(source.Content); i += 2 {
			key := source.Content[i]
			if _, set := lines[key.Value]; !set {
				lines[key.Value] = key.Line
				entries = append(entries, key, source.Content[i+1])
			}
		}
	}
	mapping.Content = entries
	return nil
}
