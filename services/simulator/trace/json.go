package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// maxObjectBytes bounds one job or rack, which is decoded whole.
const maxObjectBytes = 32 << 20

// object is a JSON object whose keys are taken as they are read, so that those left are the unknown ones.
type object struct {
	*fields
	values map[string]any
}

// readJSON reads objects that follow one another, or an array of them.
func (t *Trace) readJSON(text string, read func(object) error) error {
	line, counted := 1, 0
	lineAt := func(offset int) int {
		offset = min(max(offset, counted), len(text))
		line, counted = line+strings.Count(text[counted:offset], "\n"), offset
		return line
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	inArray := strings.HasPrefix(strings.TrimSpace(text), "[")
	if inArray {
		_, _ = decoder.Token() // the bracket
	}
	for {
		var raw json.RawMessage
		if inArray && !decoder.More() {
			if _, err := decoder.Token(); err != nil {
				return t.at(lineAt(len(text))).Errorf("not valid JSON: the array is not closed")
			}
			inArray = false
		}
		start := int(decoder.InputOffset())
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return t.at(lineAt(faultOffset(text, start))).Errorf("not valid JSON: %w", err)
		}
		f := &fields{at: t.at(lineAt(int(decoder.InputOffset()) - len(raw)))}
		if len(raw) > maxObjectBytes {
			return f.at.Errorf("this object is larger than the limit of %d MiB", maxObjectBytes>>20)
		}
		var value any
		inner := json.NewDecoder(bytes.NewReader(raw))
		inner.UseNumber()
		if err := inner.Decode(&value); err != nil {
			return f.at.Errorf("not valid JSON: %w", err)
		}
		err := read(f.object("each job or rack", value))
		if f.err != nil {
			return f.err
		} else if err != nil {
			return err
		}
	}
}

// faultOffset finds the fault in the value that follows start. A decoder's own offsets leave out what it skips between values.
func faultOffset(text string, start int) int {
	rest := strings.TrimLeft(text[start:], " \t\n,")
	if fault, ok := errors.AsType[*json.SyntaxError](json.NewDecoder(strings.NewReader(rest)).Decode(new(json.RawMessage))); ok {
		return len(text) - len(rest) + int(fault.Offset) - 1
	}
	return len(text) - len(rest)
}

func (f *fields) object(name string, value any) object {
	values, ok := value.(map[string]any)
	if !ok {
		f.failf("%s must be an object", name)
	}
	o := object{f, make(map[string]any, len(values))}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if values[key] != nil {
			o.values[strings.ToLower(strings.TrimSpace(key))] = values[key]
		}
	}
	return o
}

func (o object) has(key string) bool { return o.values[key] != nil }

// text takes a string or a number, or else returns the fallback.
func (o object) text(key, fallback string) string {
	defer delete(o.values, key)
	switch value := o.values[key].(type) {
	case string:
		return strings.TrimSpace(value)
	case json.Number:
		return value.String()
	case nil:
	default:
		o.failf("%.80s must be a string or a number", key)
	}
	return fallback
}

func (o object) count(key string, most int) int {
	return int(o.whole(key, o.text(key, "1"), 0, float64(most)))
}

func (o object) millis(key string, most time.Duration) time.Duration {
	return o.time(key, o.text(key, "0"), time.Millisecond, most)
}

func (o object) list(key string) []object {
	items, ok := o.values[key].([]any)
	if !ok && o.has(key) {
		o.failf("%s must be an array", key)
	}
	delete(o.values, key)
	objects := make([]object, len(items))
	for i, item := range items {
		objects[i] = o.object("each item of "+key, item)
	}
	return objects
}

// unknownKeys gathers the keys that were not understood.
type unknownKeys map[string]bool

// take records the keys that are left in an object, but for those that have no bearing on a simulation.
func (u unknownKeys) take(o object, ignored ...string) {
	for key := range o.values {
		if !slices.Contains(ignored, key) {
			u[key] = true
		}
	}
}

func (u unknownKeys) note(t *Trace) {
	if keys := slices.Sorted(maps.Keys(u)); len(keys) > 0 {
		t.notef("These keys are not known, and had no effect: %.300s.", strings.Join(keys, ", "))
	}
}
