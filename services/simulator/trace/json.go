package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"
)

// object is a JSON object whose keys are taken as they are read, so that those left are the unknown ones.
type object struct {
	*fields
	values map[string]any
}

// readJSON reads objects that follow one another, or an array of them.
func (t *Trace) readJSON(src *source, read func(object) error) error {
	s := t.newJSONStream(src)
	return s.all(func() error {
		f := &fields{at: t.at(s.nextLine())}
		raw, err := s.ReadValue()
		if err != nil {
			return s.fault(err)
		}
		var value any
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.UseNumber()
		if err := decoder.Decode(&value); err != nil {
			return f.at.Errorf("not valid JSON: %w", err)
		}
		err = read(f.object("each job or rack", value))
		return cmp.Or(f.err, err)
	})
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
