// Package serial is a map for keys that are handed out in order. Neighbours
// share a page, so a run of them touches little memory.
package serial

import "iter"

const pageSize = 16

// Map gives each key a pointer. The zero Map is empty.
type Map[Key ~uint64, Value any] struct {
	pages map[Key]*[pageSize]*Value
	size  int
}

// Len returns the number of keys.
func (m *Map[Key, Value]) Len() int { return m.size }

// Get returns the key's value, or nil.
func (m *Map[Key, Value]) Get(key Key) *Value {
	if page := m.pages[key/pageSize]; page != nil {
		return page[key%pageSize]
	}
	return nil
}

// Add gives a value to a key that has none.
func (m *Map[Key, Value]) Add(key Key, value *Value) {
	page := m.pages[key/pageSize]
	if page == nil {
		if m.pages == nil {
			m.pages = map[Key]*[pageSize]*Value{}
		}
		page = new([pageSize]*Value)
		m.pages[key/pageSize] = page
	}
	page[key%pageSize], m.size = value, m.size+1
}

// Remove forgets a key that has a value.
func (m *Map[Key, Value]) Remove(key Key) {
	page := m.pages[key/pageSize]
	if page[key%pageSize], m.size = nil, m.size-1; *page == [pageSize]*Value{} {
		delete(m.pages, key/pageSize)
	}
}

// Values lists the values in no fixed order.
func (m *Map[Key, Value]) Values() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for _, page := range m.pages {
			for _, value := range page {
				if value != nil && !yield(value) {
					return
				}
			}
		}
	}
}
