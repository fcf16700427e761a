// Package feed keeps the recent events of one term, for readers that hold a cursor.
//
// It knows nothing of its readers, so a slow one costs nothing: it finds its
// cursor stale, and must start again from a snapshot. Publish and the methods about
// one application belong to the writer's goroutine. The others are safe for
// concurrent use.
package feed

import (
	"crypto/rand"
	"iter"
	"strconv"
	"strings"
	"sync"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// How many events are kept, or fewer if they are larger than eventBytes.
const (
	// Kept is for the whole cluster, and again for each user's followed applications.
	// Those of all users together have twice as many.
	Kept = 100 * blockSize
	// KeptPreemptions is for warnings and reprieves, which a burst of starts would push out.
	KeptPreemptions = 5 * blockSize

	keptBytes = Kept * eventBytes
)

// Position counts the events published so far.
type Position uint64

// Feed holds the events.
type Feed struct {
	// term starts every cursor. It is more than the epoch, which a restored or an empty journal repeats.
	term string
	apps appLogs

	mu               sync.Mutex
	all, preemptions log
	changed          chan struct{} // nil while nobody waits
}

// New returns an empty feed.
func New(epoch uint64) *Feed {
	return &Feed{
		term:        strconv.FormatUint(epoch, 10) + "." + rand.Text()[:6] + ".",
		apps:        newAppLogs(),
		all:         log{kept: keptBytes},
		preemptions: log{kept: KeptPreemptions * eventBytes},
	}
}

// Cursor returns a position as callers see it.
func (f *Feed) Cursor(at Position) string { return f.term + strconv.FormatUint(uint64(at), 10) }

// Position reads a cursor. It is not ok if this feed did not make it.
func (f *Feed) Position(cursor string) (at Position, ok bool) {
	number, ours := strings.CutPrefix(cursor, f.term)
	if !ours {
		return 0, false
	}
	n, err := strconv.ParseUint(number, 10, 64)
	return Position(n), err == nil
}

// IsPreemption reports whether events of the type are also kept apart from the others.
func IsPreemption(kind model.EventType) bool {
	return kind == model.EventPreempt || kind == model.EventObserve || kind == model.EventReprieve
}

// Publish adds events and wakes those who wait for them.
func (f *Feed) Publish(events []model.Event) {
	if len(events) == 0 {
		return
	}
	f.mu.Lock()
	for i := range events {
		event := slim(events[i])
		bytes := bytesOf(&event)
		f.all.add(&event, bytes)
		if IsPreemption(event.Type) {
			f.preemptions.add(&event, bytes)
		}
		f.apps.add(entry{f.all.end, bytes, event})
	}
	changed := f.changed
	f.changed = nil
	f.mu.Unlock()

	if changed != nil {
		close(changed)
	}
}

// End returns the position after the latest event.
func (f *Feed) End() Position {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.all.end
}

// Since returns some of the events that follow a position, which must not be
// modified. If there are none yet, changed is closed when there are. It is not ok
// if the position is stale.
func (f *Feed) Since(at Position) (events []model.Event, changed <-chan struct{}, ok bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if at != f.all.end {
		events = f.all.from(at)
		return events, nil, len(events) > 0
	}
	if f.changed == nil {
		f.changed = make(chan struct{})
	}
	return nil, f.changed, true
}

// Latest returns the events that are kept, or only the preemptions, newest first,
// and the position after them.
func (f *Feed) Latest(onlyPreemptions bool) (iter.Seq[*model.Event], Position) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if onlyPreemptions {
		return f.preemptions.backward(), f.all.end
	}
	return f.all.backward(), f.all.end
}
