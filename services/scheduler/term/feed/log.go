package feed

import (
	"iter"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const blockSize = 1024

// log is a bounded run of events. An event's slot is written once and whole blocks
// are dropped, so readers can go on using a slice after they let go of the lock.
type log struct {
	kept       int
	blocks     [][]model.Event
	start, end Position
}

func (l *log) add(event *model.Event) {
	if l.end%blockSize == 0 {
		if len(l.blocks)*blockSize > l.kept {
			l.blocks = slices.Delete(l.blocks, 0, 1)
			l.start += blockSize
		}
		l.blocks = append(l.blocks, make([]model.Event, 0, blockSize))
	}
	last := &l.blocks[len(l.blocks)-1]
	*last = append(*last, *event)
	l.end++
}

// from returns the events from a position to the end of their block.
func (l *log) from(at Position) []model.Event {
	if at < l.start || at >= l.end {
		return nil
	}
	return slices.Clip(l.blocks[(at-l.start)/blockSize][at%blockSize:])
}

func (l *log) backward() iter.Seq[*model.Event] {
	blocks := slices.Clone(l.blocks)
	return func(yield func(*model.Event) bool) {
		for _, block := range slices.Backward(blocks) {
			for i := len(block) - 1; i >= 0; i-- {
				if !yield(&block[i]) {
					return
				}
			}
		}
	}
}
