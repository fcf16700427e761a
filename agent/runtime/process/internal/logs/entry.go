package logs

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/heddle-sched/heddle/agent/runtime"
)

const segmentBytes = 4 << 20

// Label says whose a log is.
type Label struct {
	App           runtime.Application
	Container     uint64
	Request       string
	Task, Attempt int32
}

// entry is one log.
type entry struct {
	Label
	// path is that of its files, without their suffixes.
	path string
	// size counts all that was ever written.
	size atomic.Int64
	// files keeps a segment from being removed while it is read.
	files sync.RWMutex
}

func (e *entry) key() string       { return filepath.Base(e.path) }
func (e *entry) labelPath() string { return e.path + ".json" }

func (e *entry) segmentPath(offset int64) string {
	return e.path + "." + strconv.FormatInt(offset/segmentBytes, 10)
}

// firstKept returns the offset of the earliest byte that a log of that size still has.
func firstKept(size int64) int64 { return max(0, (size-1)/segmentBytes-1) * segmentBytes }

func (e *entry) read(offset int64) (data []byte, start int64, err error) {
	e.files.RLock()
	defer e.files.RUnlock()
	size := e.size.Load()
	if offset < 0 {
		offset += size
	}
	start = min(max(offset, firstKept(size)), size)
	data = make([]byte, min(size-start, runtime.MaxLogRead))
	for at, rest := start, data; len(rest) > 0; {
		n := min(int64(len(rest)), segmentBytes-at%segmentBytes)
		file, err := os.Open(e.segmentPath(at))
		if err != nil {
			return nil, 0, err
		}
		_, err = file.ReadAt(rest[:n], at%segmentBytes)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, 0, err
		}
		at, rest = at+n, rest[n:]
	}
	return data, start, nil
}
