package yamlfile

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/suggest"
)

// Unmarshaler is a type that reads itself.
type Unmarshaler interface{ UnmarshalNode(Node) error }

// Defaulter is a struct that sets its defaults before its keys are read.
type Defaulter interface{ SetDefaults() }

// Enum is a string type with a fixed set of values.
type Enum interface{ Values() []string }

// Decode fills in what out points to.
//
// A struct's keys are its fields' yaml tags; fields without one are skipped.
// The tag ",inline" takes a nested struct's keys as the struct's own, and
// ",source" on a Node field receives the struct's mapping, for later messages.
// Other fields may be strings, booleans, numbers, durations, resource lists,
// Nodes (kept undecoded), Unmarshalers, and pointers, slices and string-keyed
// maps of these. Empty slices and maps are left nil.
func (n Node) Decode(out any) error { return n.decode(reflect.ValueOf(out).Elem()) }

func (n Node) decode(out reflect.Value) error {
	switch target := out.Addr().Interface().(type) {
	case *Node:
		*target = n
		return nil
	case Unmarshaler:
		return target.UnmarshalNode(n)
	case *resource.List:
		return n.decodeResources(target)
	}
	switch out.Kind() {
	case reflect.Pointer:
		// "template:" with nothing after it means "template: {}".
		if !n.Exists() && out.Type().Elem().Kind() != reflect.Struct {
			out.SetZero()
			return nil
		}
		out.Set(reflect.New(out.Type().Elem()))
		return n.decode(out.Elem())
	case reflect.Struct:
		return n.decodeStruct(out)
	case reflect.Map:
		return n.decodeMap(out)
	case reflect.Slice:
		return n.decodeSlice(out)
	default:
		return n.decodeScalar(out)
	}
}

func (n Node) decodeStruct(out reflect.Value) error {
	if n.Exists() && !n.IsMapping() {
		return n.expected("a mapping of keys to values", missingSpace(n.Text()))
	}
	if defaulter, ok := out.Addr().Interface().(Defaulter); ok {
		defaulter.SetDefaults()
	}
	layout := layoutOf(out.Type())
	if layout.source != nil {
		out.FieldByIndex(layout.source).Set(reflect.ValueOf(n))
	}
	for key, value := range n.Entries() {
		index, known := layout.fields[key]
		if !known {
			return value.Errorf("unknown key %s%s", quote(key), keyHint(key, layout.keys))
		}
		if err := value.decode(out.FieldByIndex(index)); err != nil {
			return err
		}
	}
	return nil
}

func keyHint(key string, known []string) string {
	if hint := missingSpace(key); hint != "" {
		return hint
	}
	if hint := suggest.Hint(key, known); hint != "" {
		return hint
	}
	return "; the keys here are " + strings.Join(known, ", ")
}

// missingSpace explains "cpu:2" and "cpu=2", which YAML reads as one word.
func missingSpace(text string) string {
	if i := strings.IndexAny(text, ":="); i > 0 && !strings.Contains(text, ",") {
		return fmt.Sprintf("; did you mean %s?", quote(text[:i]+": "+strings.TrimSpace(text[i+1:])))
	}
	return ""
}

func (n Node) decodeMap(out reflect.Value) error {
	if n.Exists() && !n.IsMapping() {
		return n.Expected("a mapping, such as {key: value}")
	}
	for key, value := range n.Entries() {
		if hint := missingSpace(key); hint != "" && !value.Exists() {
			return value.Errorf("%s has no value%s", quote(key), hint)
		}
		item := reflect.New(out.Type().Elem()).Elem()
		if err := value.decode(item); err != nil {
			return err
		}
		if out.IsNil() {
			out.Set(reflect.MakeMap(out.Type()))
		}
		out.SetMapIndex(reflect.ValueOf(key).Convert(out.Type().Key()), item)
	}
	return nil
}

func (n Node) decodeSlice(out reflect.Value) error {
	if n.Exists() && !n.IsList() {
		return n.expected("a list", "; put it in [ ], or start each item with a dash")
	}
	out.SetZero()
	out.Grow(n.Len())
	out.SetLen(n.Len())
	for i := range n.Len() {
		item := n.Index(i)
		if !item.Exists() {
			return item.Errorf("an item of %s is empty", quote(n.key))
		}
		if err := item.decode(out.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (n Node) decodeResources(out *resource.List) error {
	if n.Exists() && !n.IsMapping() {
		return n.Expected("a mapping, such as {cpu: 2, memory: 4Gi}")
	}
	var quantities map[string]string
	if err := n.Decode(&quantities); err != nil {
		return err
	}
	values := make(map[string]int64, len(quantities))
	for name, quantity := range n.Entries() {
		value, err := quantity.Quantity(name)
		if err != nil {
			return quantity.Errorf("%w", err)
		}
		values[name] = value
	}
	*out = resource.Of(values)
	return nil
}
