package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// Marshaler is a type that is written as another value.
type Marshaler interface{ MarshalValue() any }

// Literal is text that Marshal writes without quotes where YAML allows, even if it reads as a number.
type Literal string

// lineWidth is about the most that a mapping or a list may take to go on one line.
const lineWidth = 80

// Marshal writes a struct so that Decode reads it back, leaving out the fields
// that hold their defaults.
func Marshal(value any) ([]byte, error) {
	root, _ := encode(reflect.ValueOf(value))
	root.Style = 0
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, fmt.Errorf("writing YAML: %w", err)
	}
	return out.Bytes(), nil
}

// encode returns a value's node and its width on one line.
func encode(value reflect.Value) (*yaml.Node, int) {
	switch known := value.Interface().(type) {
	case Marshaler:
		return encode(reflect.ValueOf(known.MarshalValue()))
	case Literal:
		return literal(string(known))
	case time.Duration:
		return literal(FormatDuration(known))
	}
	c := collection{node: &yaml.Node{Kind: yaml.MappingNode}}
	switch value.Kind() {
	case reflect.Pointer:
		return encode(value.Elem())
	case reflect.String:
		return word(value.String())
	case reflect.Float64:
		return literal(strconv.FormatFloat(value.Float(), 'f', -1, 64))
	case reflect.Struct:
		c.addFields(value)
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			c.add(word(key.String()))
			c.add(encode(value.MapIndex(key)))
		}
	case reflect.Slice:
		c.node.Kind = yaml.SequenceNode
		for _, item := range value.Seq2() {
			node, width := encode(item)
			if node.Kind == yaml.MappingNode {
				width = lineWidth // each on a line of its own
			}
			c.add(node, width)
		}
	default:
		return literal(fmt.Sprint(value.Interface()))
	}
	if c.width <= lineWidth {
		c.node.Style = yaml.FlowStyle
	}
	return c.node, c.width
}

type collection struct {
	node  *yaml.Node
	width int
}

func (c *collection) add(child *yaml.Node, width int) {
	c.node.Content = append(c.node.Content, child)
	c.width += width + len(", ")
}

func (c *collection) addFields(value reflect.Value) {
	defaults := reflect.New(value.Type())
	if defaulter, ok := defaults.Interface().(Defaulter); ok {
		defaulter.SetDefaults()
	}
	layout := layoutOf(value.Type())
	for _, key := range layout.keys {
		field := value.FieldByIndex(layout.fields[key])
		if !reflect.DeepEqual(field.Interface(), defaults.Elem().FieldByIndex(layout.fields[key]).Interface()) {
			c.add(word(key))
			c.add(encode(field))
		}
	}
}

func literal(text string) (*yaml.Node, int) {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: text}, len(text)
}

func word(text string) (*yaml.Node, int) {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if _, boolean := booleans[strings.ToLower(text)]; boolean || text == "<<" {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node, len(text)
}

// FormatDuration writes a duration without trailing zero units: 5m, not 5m0s.
func FormatDuration(d time.Duration) string {
	text := d.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
