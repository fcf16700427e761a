// Package shelf decides how long things that are no longer in use are kept. It is not safe for concurrent use.
package shelf

import (
	"container/list"
	"time"
)

// Limits say what a shelf holds.
type Limits struct {
	Bytes int64
	// Items is enforced by counting each as at least its part of Bytes.
	Items int64
	Age   time.Duration
}

// Item is one thing. Its Key is unique.
type Item struct {
	Key, User string
	Bytes     int64
	Since     time.Time
}

// Shelf holds items.
type Shelf struct {
	limits Limits
	bytes  int64
	items  map[string]*list.Element
	users  map[string]*row
}

// row has one user's items, oldest first.
type row struct {
	list.List
	bytes int64
}

// New returns an empty shelf.
func New(limits Limits) *Shelf {
	return &Shelf{limits: limits, items: map[string]*list.Element{}, users: map[string]*row{}}
}

// Put adds an item, which is newer than those before it.
func (s *Shelf) Put(item Item) {
	item.Bytes = max(item.Bytes, s.limits.Bytes/s.limits.Items)
	r := s.users[item.User]
	if r == nil {
		r = &row{}
		s.users[item.User] = r
	}
	s.items[item.Key] = r.PushBack(item)
	r.bytes += item.Bytes
	s.bytes += item.Bytes
}

// Take removes an item, if it is there.
func (s *Shelf) Take(key string) {
	element := s.items[key]
	if element == nil {
		return
	}
	item := element.Value.(Item)
	r := s.users[item.User]
	r.Remove(element)
	r.bytes -= item.Bytes
	s.bytes -= item.Bytes
	delete(s.items, key)
	if r.Len() == 0 {
		delete(s.users, item.User)
	}
}

// Trim removes what is too old, and then the oldest of whoever has most until the rest fits. It returns their keys.
func (s *Shelf) Trim(now time.Time) (dropped []string) {
	drop := func(r *row) {
		key := r.Front().Value.(Item).Key
		dropped = append(dropped, key)
		s.Take(key)
	}
	for _, r := range s.users {
		for r.Len() > 0 && now.Sub(r.Front().Value.(Item).Since) > s.limits.Age {
			drop(r)
		}
	}
	for s.bytes > s.limits.Bytes {
		var most *row
		for _, r := range s.users {
			if most == nil || r.bytes > most.bytes {
				most = r
			}
		}
		drop(most)
	}
	return dropped
}
