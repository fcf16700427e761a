package logs

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/time/rate"
)

// A program that writes faster than this, past a first burst, is made to wait.
const (
	bytesPerSecond = 8 << 20
	burstBytes     = 16 << 20
)

// Writer writes one log, from one goroutine.
type Writer struct {
	store *Store
	label Label
	// These are nil until something is written: most short programs then cost no file.
	entry   *entry
	pace    *rate.Limiter
	segment *os.File
	failed  bool
}

// Create returns the writer of a new log.
func (s *Store) Create(label Label) *Writer { return &Writer{store: s, label: label} }

// Write drops what it cannot store, as on a full disk, and tries again with the next.
func (w *Writer) Write(output []byte) (int, error) {
	if w.pace == nil {
		w.pace = rate.NewLimiter(bytesPerSecond, burstBytes)
	}
	time.Sleep(w.pace.ReserveN(time.Now(), min(len(output), burstBytes)).Delay())
	for rest := output; len(rest) > 0; {
		n, err := w.append(rest)
		if rest = rest[n:]; err != nil {
			w.complain(err)
			return len(output) - len(rest), err
		}
	}
	return len(output), nil
}

func (w *Writer) complain(err error) {
	if err != nil && !w.failed {
		w.failed = true
		w.store.log.Error("some of a program's output was lost", "request", w.label.Request, "task", w.label.Task, "error", err)
	}
}

// append writes as much as one segment takes.
func (w *Writer) append(output []byte) (n int, err error) {
	if w.entry == nil {
		if err := w.begin(); err != nil {
			return 0, err
		}
	}
	e := w.entry
	e.files.Lock()
	defer e.files.Unlock()
	size := e.size.Load()
	if w.segment == nil {
		if w.segment, err = os.OpenFile(e.segmentPath(size), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return 0, err
		}
	}
	n, err = w.segment.Write(output[:min(int64(len(output)), segmentBytes-size%segmentBytes)])
	grown := e.size.Add(int64(n))
	if firstKept(grown) > firstKept(size) {
		w.store.remove(e.segmentPath(firstKept(size)))
	}
	if grown%segmentBytes == 0 {
		err, w.segment = errors.Join(err, w.segment.Close()), nil
	}
	return n, err
}

func (w *Writer) begin() error {
	e := &entry{Label: w.label, path: filepath.Join(w.store.dir, rand.Text())}
	label, err := json.Marshal(e.Label)
	if err == nil {
		err = os.WriteFile(e.labelPath(), label, 0o600)
	}
	if err != nil {
		w.store.remove(e.labelPath())
		return err
	}
	w.entry = e
	w.store.add(e)
	return nil
}

// Close ends the log, which is then kept for as long as the store's limits allow.
func (w *Writer) Close() {
	if w.segment != nil {
		w.complain(w.segment.Close())
	}
	if w.entry != nil {
		w.store.shelve(w.entry, time.Now())
	}
}
