package store

import (
	"cmp"
	"slices"
)

// batch has the last write to each key of one table since the last commit. go-memdb copies a
// path of its tree for each write, which this spares a row that is rewritten, or soon gone.
type batch struct {
	writes []write
	// The first so many writes are indexed: most by number alone. New ids only rise, so a run of them needs no index.
	indexed  int
	byNumber map[uint64]int32
	byKey    map[key]int32
	// No write has a number above highest, and every committed row has one below committedBelow.
	highest, committedBelow uint64
}

type write struct {
	key
	row     any
	deleted bool
}

// indexOf returns the index of the write to a key.
func (b *batch) indexOf(wanted key) (at int32, found bool) {
	if wanted.number > b.highest {
		return 0, false
	}
	for ; b.indexed < len(b.writes); b.indexed++ {
		b.index(int32(b.indexed))
	}
	if wanted.text == "" {
		at, found = b.byNumber[wanted.number]
	} else {
		at, found = b.byKey[wanted]
	}
	return at, found
}

func (b *batch) index(at int32) {
	if b.byNumber == nil {
		b.byNumber, b.byKey = map[uint64]int32{}, map[key]int32{}
	}
	if key := b.writes[at].key; key.text == "" {
		b.byNumber[key.number] = at
	} else {
		b.byKey[key] = at
	}
}

func (b *batch) set(w write) {
	if at, found := b.indexOf(w.key); found {
		b.writes[at] = w
	} else {
		b.writes, b.highest = append(b.writes, w), max(b.highest, w.number)
	}
}

// drop forgets a write that has just been found.
func (b *batch) drop(at int32) {
	gone, last := b.writes[at].key, len(b.writes)-1
	b.writes[at] = b.writes[last]
	b.index(at)
	b.writes[last], b.writes, b.indexed = write{}, b.writes[:last], last
	if gone.text == "" {
		delete(b.byNumber, gone.number)
	} else {
		delete(b.byKey, gone)
	}
}

// drain hands the writes over by number, since neighbours share their paths, and empties the batch.
func (b *batch) drain(apply func(*write)) {
	if len(b.writes) == 0 {
		return
	}
	slices.SortFunc(b.writes, func(x, y write) int { return cmp.Compare(x.number, y.number) })
	for i := range b.writes {
		apply(&b.writes[i])
	}
	clear(b.writes)
	if b.indexed*8 < cap(b.writes) { // clearing costs by the most that they ever held
		b.byNumber, b.byKey = nil, nil
	}
	clear(b.byNumber)
	clear(b.byKey)
	b.writes, b.indexed, b.highest, b.committedBelow = b.writes[:0], 0, 0, max(b.committedBelow, b.highest+1)
}
