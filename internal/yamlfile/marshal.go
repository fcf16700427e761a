package yamlfile

import (
	"bytes"
	"fmt"
	"maps"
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

const scalarsPerBatch = 256

// Marshal writes a struct so that Decode reads it back, leaving out the fields
// that hold their defaults. The YAML library spells the scalars. It is not given
// the whole document, because its emitter keeps every event to the end: for 19,000
// queues it allocates 775 MB where this takes 160, and any user may ask for them.
func Marshal(value any) ([]byte, error) {
	e := encoder{}
	root := e.encode(reflect.ValueOf(value))
	if err := e.spell(); err != nil {
		return nil, fmt.Errorf("writing YAML: %w", err)
	}
	var out bytes.Buffer
	root.block = len(root.items) > 0
	root.write(&out, "\n")
	out.WriteByte('\n')
	return out.Bytes(), nil
}

// scalar is a word, which must be read back as a string, or a literal.
type scalar struct {
	text string
	word bool
}

// encoder has the spelling of each distinct scalar, which is empty until spell has run.
type encoder map[scalar]*string

func (e encoder) encode(value reflect.Value) form {
	switch known := value.Interface().(type) {
	case Marshaler:
		return e.encode(reflect.ValueOf(known.MarshalValue()))
	case Literal:
		return e.literal(string(known))
	case time.Duration:
		return e.literal(FormatDuration(known))
	}
	var f form
	switch value.Kind() {
	case reflect.Pointer:
		return e.encode(value.Elem())
	case reflect.String:
		return e.word(value.String())
	case reflect.Float64:
		return e.literal(strconv.FormatFloat(value.Float(), 'f', -1, 64))
	case reflect.Struct:
		e.addFields(&f, value)
	case reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		f.items = make([]form, 0, 2*len(keys))
		for _, key := range keys {
			f.add(e.word(key.String()))
			f.add(e.encode(value.MapIndex(key)))
		}
	case reflect.Slice:
		f.list, f.items = true, make([]form, 0, value.Len())
		for _, item := range value.Seq2() {
			child := e.encode(item)
			if child.scalar == nil && !child.list {
				child.width = lineWidth // each mapping on a line of its own
			}
			f.add(child)
		}
	default:
		return e.literal(fmt.Sprint(value.Interface()))
	}
	f.block = f.width > lineWidth
	return f
}

func (e encoder) addFields(f *form, value reflect.Value) {
	defaults := reflect.New(value.Type())
	if defaulter, ok := defaults.Interface().(Defaulter); ok {
		defaulter.SetDefaults()
	}
	layout := layoutOf(value.Type())
	for _, key := range layout.keys {
		field := value.FieldByIndex(layout.fields[key])
		if !reflect.DeepEqual(field.Interface(), defaults.Elem().FieldByIndex(layout.fields[key]).Interface()) {
			f.add(e.word(key))
			f.add(e.encode(field))
		}
	}
}

func (e encoder) literal(text string) form { return e.scalar(scalar{text, false}) }
func (e encoder) word(text string) form    { return e.scalar(scalar{text, true}) }

func (e encoder) scalar(s scalar) form {
	if e[s] == nil {
		e[s] = new(string)
	}
	return form{scalar: e[s], width: len(s.text)}
}

// spell has the library write each scalar as a line "- [scalar]", since a
// spelling that is right within brackets is right anywhere.
func (e encoder) spell() error {
	for batch := range slices.Chunk(slices.Collect(maps.Keys(e)), scalarsPerBatch) {
		list := &yaml.Node{Kind: yaml.SequenceNode}
		for _, s := range batch {
			list.Content = append(list.Content, &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{s.node()}})
		}
		lines, err := yaml.Marshal(list)
		if err != nil {
			return err
		}
		for _, s := range batch {
			var line []byte
			line, lines, _ = bytes.Cut(lines, []byte("]\n"))
			*e[s] = string(line[len("- ["):])
		}
	}
	return nil
}

func (s scalar) node() *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: s.text}
	if s.word {
		node.Tag = "!!str"
	}
	_, boolean := booleans[strings.ToLower(s.text)]
	// Only double quotes keep a line break on one line.
	if s.word && (boolean || s.text == "<<") || strings.ContainsAny(s.text, "\n\r\u0085\u2028\u2029") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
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
