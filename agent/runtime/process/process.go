// Package process is the runtime that runs real programs, as plain processes of this machine.
//
// Each task has a folder, a process group and a log of its own, and runs under a keeper that
// outlives the agent just long enough to kill it. It is no sandbox: docs/programs.md says
// what is not isolated.
package process

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/agent/runtime/process/internal/logs"
	"github.com/heddle-sched/heddle/agent/runtime/process/internal/shelf"
)

// The defaults.
const (
	DefaultKeep        = 7 * 24 * time.Hour
	DefaultLogBytes    = 1 << 30
	DefaultFolderBytes = 50 << 30
)

const (
	maxLogs    = 20_000
	maxFolders = 100_000
)

// Options describe a runtime. A zero field has its default.
type Options struct {
	// Dir holds the tasks' folders and logs. It is required, and one runtime uses it at a time.
	Dir string
	// Trust lists the users whose programs it runs. Without root it is required, and they
	// run as this process's account. With root each runs as its own, and empty means anybody.
	Trust []string
	// GPUs has what CUDA_VISIBLE_DEVICES calls each of the node's GPUs. Empty means their numbers.
	GPUs []string
	// Keep is how long the folders and logs of ended tasks are kept.
	Keep time.Duration
	// LogBytes bounds the logs of ended tasks together.
	LogBytes int64
	// FolderBytes bounds each running task's folder, and those of ended tasks together.
	FolderBytes int64
	Log         *slog.Logger
}

// Runtime implements runtime.Runtime and runtime.Logs.
type Runtime struct {
	runtime.Logs
	options Options
	lock    *os.File
	logs    *logs.Store
	folders *folders
	keepers *keepers
	closed  chan struct{}
	// active counts the goroutines of tasks and watches.
	active sync.WaitGroup

	mu    sync.Mutex
	tasks map[*runtime.Container]*task
}

// New takes over the directory, once nothing that an earlier agent started from it is left.
func New(o Options) (r *Runtime, err error) {
	o.Keep, o.Log = cmp.Or(o.Keep, DefaultKeep), cmp.Or(o.Log, slog.Default())
	o.LogBytes, o.FolderBytes = cmp.Or(o.LogBytes, DefaultLogBytes), cmp.Or(o.FolderBytes, DefaultFolderBytes)
	if err := CheckTrust(o.Trust); err != nil {
		return nil, err
	}
	if o.Dir == "" || o.Keep < 0 || o.LogBytes < 0 || o.FolderBytes < 0 {
		return nil, errors.New("the process runtime needs a directory, and limits that are not negative")
	}
	r = &Runtime{options: o, closed: make(chan struct{}), tasks: map[*runtime.Container]*task{}}
	dir, err := prepareDir(o.Dir)
	if err != nil {
		return nil, err
	}
	if r.lock, err = lockDir(dir); err != nil {
		return nil, err
	}
	if r.folders, err = openFolders(filepath.Join(dir, "tasks"), shelf.Limits{Bytes: o.FolderBytes, Items: maxFolders, Age: o.Keep}, o.Log); err == nil {
		r.logs, err = logs.Open(filepath.Join(dir, "logs"), shelf.Limits{Bytes: o.LogBytes, Items: maxLogs, Age: o.Keep}, o.Log)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", dir, err), r.lock.Close())
	}
	r.Logs, r.keepers = r.logs, &keepers{lock: r.lock}
	r.every(memoryInterval, r.watchMemory)
	r.every(tidyInterval, r.tidy)
	return r, nil
}

// Users returns those whose programs it runs, for agent.Options.
func (r *Runtime) Users() []string {
	if len(r.options.Trust) == 0 {
		return []string{runtime.AnyUser}
	}
	return slices.Clone(r.options.Trust)
}

// Start runs the container's program.
func (r *Runtime) Start(c *runtime.Container) {
	t := newTask(r, c)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tasks[c] = t
	r.active.Go(func() {
		t.run()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.tasks, c)
	})
}

// Warn sends the program SIGTERM. That cannot be taken back, so it is killed when its grace ends.
func (r *Runtime) Warn(c *runtime.Container) (revocable bool) {
	if t := r.task(c); t != nil {
		t.warn()
	}
	return false
}

// Kill sends SIGKILL to the program and to all that it has started.
func (r *Runtime) Kill(c *runtime.Container) {
	if t := r.task(c); t != nil {
		t.kill(errStopped)
	}
}

func (r *Runtime) task(c *runtime.Container) *task {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.tasks[c]
}

func (r *Runtime) running() []*task {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Values(r.tasks))
}

// Close kills all programs, and returns when they have gone. It follows the end of the agent.
func (r *Runtime) Close() error {
	close(r.closed)
	for _, t := range r.running() {
		t.kill(errStopped)
	}
	r.active.Wait()
	r.keepers.retire(time.Now())
	return r.lock.Close()
}
