package yamlfile

import (
	"reflect"
	"slices"
	"sync"
)

// layout maps a struct's keys to its fields.
type layout struct {
	keys   []string // in field order
	fields map[string][]int
	source []int
}

var layouts sync.Map // of reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if known, ok := layouts.Load(t); ok {
		return known.(*layout)
	}
	l := &layout{fields: map[string][]int{}}
	l.add(t, nil)
	layouts.Store(t, l)
	return l
}

// add records a struct's fields. Of two with the same key, the first counts.
func (l *layout) add(t reflect.Type, parent []int) {
	for i := range t.NumField() {
		field, index := t.Field(i), append(slices.Clone(parent), i)
		switch key := field.Tag.Get("yaml"); key {
		case "", "-":
		case ",inline":
			l.add(field.Type, index)
		case ",source":
			l.source = index
		default:
			if l.fields[key] == nil {
				l.keys, l.fields[key] = append(l.keys, key), index
			}
		}
	}
}
