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
	// kept is the bytes that it holds at least, once it has had so many.
	kept, bytes int
	blocks      [][]model.Event
	blockBytes  []int
	start, end  Position
}

func (l *log) add(event *model.Event, bytes int) {
	if l.end%blockSize == 0 {
		for len(l.blocks) > 0 && l.bytes-l.blockBytes[0] >= l.kept {
			l.bytes -= l.blockBytes[0]
			l.blocks, l.blockBytes = slices.Delete(l.blocks, 0, 1), slices.Delete(l.blockBytes, 0, 1)
			l.start += blockSize
		}
		l.blocks, l.blockBytes = append(l.blocks, make([]model.Event, 0, blockSize)), append(l.blockBytes, 0)
	}
	last := len(l.blocks) - 1
	l.blocks[last] = append(l.blocks[last], *event)
	l.blockBytes[last] += bytes
	l.bytes += bytes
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
