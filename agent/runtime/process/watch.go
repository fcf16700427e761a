package process

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/heddle-sched/heddle/agent/runtime/process/internal/procs"
)

const (
	memoryInterval = 500 * time.Millisecond
	tidyInterval   = 10 * time.Second
)

// every repeats a chore until the runtime is closed. One that is slow rests for ten times as long as it took.
func (r *Runtime) every(interval time.Duration, chore func()) {
	r.active.Go(func() {
		for rest := interval; ; {
			select {
			case <-time.After(rest):
			case <-r.closed:
				return
			}
			began := time.Now()
			chore()
			rest = max(interval, 10*time.Since(began))
		}
	})
}

// watchMemory stops each task that uses more than it asked for.
func (r *Runtime) watchMemory() {
	limited := slices.DeleteFunc(r.running(), func(t *task) bool { return t.c.Resources.Get(memoryResource) == 0 || t.keeperPID.Load() == 0 })
	if len(limited) == 0 {
		return
	}
	table, err := procs.Read()
	if err != nil {
		r.options.Log.Error("memory limits are not enforced", "error", err)
	}
	for _, t := range limited {
		keeper := int(t.keeperPID.Load())
		if keeper == 0 {
			continue
		}
		family, limit := table.Descendants(keeper), t.c.Resources.Get(memoryResource)
		if sum(family, func(p procs.Process) int64 { return p.Resident }) <= limit {
			continue
		}
		if used := sum(family, procs.Process.Own); used > limit {
			t.kill(fmt.Errorf("passed its memory of %s: it used %s", size(limit), size(used)))
		}
	}
}

func sum(family []procs.Process, bytes func(procs.Process) int64) (total int64) {
	for _, p := range family {
		total += bytes(p)
	}
	return total
}

// tidy stops each task whose folder is too large, and drops what has been idle for too long.
func (r *Runtime) tidy() {
	for _, t := range r.running() {
		if used, _ := measure(t.folder); used > r.options.FolderBytes {
			t.kill(fmt.Errorf("passed the limit of %s for its folder: it had %s", size(r.options.FolderBytes), size(used)))
		}
	}
	r.folders.trim()
	r.logs.Trim()
	r.keepers.retire(time.Now().Add(-tidyInterval))
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
