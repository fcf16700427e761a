// Package logs keeps what programs write, within bounds and across restarts. It is safe for concurrent use.
//
// A log is KEY.json, which says whose it is, and its latest two segments, KEY.0, KEY.1 and so on.
package logs

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/agent/runtime/process/internal/shelf"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

var errNoLog = errors.New("that container wrote nothing, or its log is no longer kept")

// Store is a directory of logs. It implements runtime.Logs.
type Store struct {
	dir string
	log *slog.Logger

	mu    sync.Mutex
	byApp map[runtime.Application]map[uint64]*entry
	byKey map[string]*entry
	// ended has the logs that are no longer written.
	ended *shelf.Shelf
}

// Open finds the logs in a directory that nothing else uses.
func Open(dir string, limits shelf.Limits, log *slog.Logger) (*Store, error) {
	s := &Store{dir: dir, log: log, byApp: map[runtime.Application]map[uint64]*entry{}, byKey: map[string]*entry{}, ended: shelf.New(limits)}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	written := map[*entry]time.Time{}
	for _, file := range files {
		key, suffix, _ := strings.Cut(file.Name(), ".")
		e := s.load(key)
		info, err := file.Info()
		if e == nil || err != nil { // a crash left half of it
			s.remove(filepath.Join(dir, file.Name()))
			continue
		}
		if segment, err := strconv.ParseInt(suffix, 10, 64); err == nil {
			e.size.Store(max(e.size.Load(), segment*segmentBytes+info.Size()))
		}
		if info.ModTime().After(written[e]) {
			written[e] = info.ModTime()
		}
	}
	for _, e := range slices.SortedFunc(maps.Keys(written), func(a, b *entry) int { return written[a].Compare(written[b]) }) {
		s.shelve(e, written[e])
	}
	return s, nil
}

func (s *Store) load(key string) *entry {
	if e := s.byKey[key]; e != nil {
		return e
	}
	e := &entry{path: filepath.Join(s.dir, key)}
	if data, err := os.ReadFile(e.labelPath()); err != nil || json.Unmarshal(data, &e.Label) != nil {
		return nil
	}
	s.add(e)
	return e
}

func (s *Store) add(e *entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byApp[e.App] == nil {
		s.byApp[e.App] = map[uint64]*entry{}
	}
	s.byApp[e.App][e.Container], s.byKey[e.key()] = e, e
}

func (s *Store) shelve(e *entry, since time.Time) {
	s.mu.Lock()
	size := e.size.Load()
	s.ended.Put(shelf.Item{Key: e.key(), User: e.App.User, Bytes: size - firstKept(size), Since: since})
	s.mu.Unlock()
	s.Trim()
}

// Trim removes the ended logs that are past the limits.
func (s *Store) Trim() {
	var paths []string
	s.mu.Lock()
	for _, key := range s.ended.Trim(time.Now()) {
		e := s.byKey[key]
		delete(s.byKey, key)
		if delete(s.byApp[e.App], e.Container); len(s.byApp[e.App]) == 0 {
			delete(s.byApp, e.App)
		}
		first := firstKept(e.size.Load())
		paths = append(paths, e.labelPath(), e.segmentPath(first), e.segmentPath(first+segmentBytes))
	}
	s.mu.Unlock()
	for _, path := range paths {
		s.remove(path)
	}
}

func (s *Store) remove(path string) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("a log was not removed", "error", err)
	}
}

// LoggedApplications implements runtime.Logs.
func (s *Store) LoggedApplications(cluster string) (ids []uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for app := range s.byApp {
		if app.Cluster == cluster {
			ids = append(ids, app.ID)
		}
	}
	return ids
}

// ListLogs implements runtime.Logs.
func (s *Store) ListLogs(app runtime.Application) (logs []*heddlev1.KeptLog) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.byApp[app] {
		logs = append(logs, &heddlev1.KeptLog{Container: e.Container, Request: e.Request, Task: e.Task, Attempt: e.Attempt, Size: e.size.Load()})
	}
	return logs
}

// ReadLog implements runtime.Logs.
func (s *Store) ReadLog(app runtime.Application, container uint64, offset int64) (data []byte, start int64, err error) {
	s.mu.Lock()
	e := s.byApp[app][container]
	s.mu.Unlock()
	if e == nil {
		return nil, 0, errNoLog
	}
	if data, start, err = e.read(offset); errors.Is(err, fs.ErrNotExist) {
		err = errNoLog
	}
	return data, start, err
}
