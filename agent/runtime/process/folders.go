package process

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/agent/runtime/process/internal/shelf"
)

// blockBytes is the unit of Stat_t.Blocks.
const blockBytes = 512

var notPlain = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// folders lends each task its folder, which lasts from one attempt to the next.
type folders struct {
	dir string
	log *slog.Logger

	mu sync.Mutex
	// busy has the folders that are in use or being removed, each with a channel that is closed afterwards.
	busy map[string]chan struct{}
	idle *shelf.Shelf
}

// openFolders needs the directory's lock.
func openFolders(dir string, limits shelf.Limits, log *slog.Logger) (*folders, error) {
	if err := makePassable(dir); err != nil {
		return nil, err
	}
	killStrays(func(folder string) bool { return filepath.Dir(folder) == dir })
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var found []shelf.Item
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			item := shelf.Item{Key: filepath.Join(dir, entry.Name())}
			if owner, err := user.LookupId(strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid))); err == nil {
				item.User = owner.Username
			}
			item.Bytes, item.Since = measure(item.Key)
			found = append(found, item)
		}
	}
	slices.SortFunc(found, func(a, b shelf.Item) int { return a.Since.Compare(b.Since) })
	f := &folders{dir: dir, log: log, busy: map[string]chan struct{}{}, idle: shelf.New(limits)}
	for _, item := range found {
		f.idle.Put(item)
	}
	return f, nil
}

// pathOf starts with what people look for, and ends with what makes it unique.
func (f *folders) pathOf(c *runtime.Container) string {
	unique := sha256.Sum256(fmt.Appendf(nil, "%q %d %q %q", c.Cluster, c.App, c.User, c.Request))
	return filepath.Join(f.dir, fmt.Sprintf("%.40s-%d-%x", notPlain.ReplaceAllString(c.AppName, "_"), c.Task, unique[:8]))
}

// acquire waits until nothing else uses the folder. It returns false if the context ends first.
func (f *folders) acquire(ctx context.Context, folder string) bool {
	for {
		f.mu.Lock()
		freed := f.busy[folder]
		if freed == nil {
			f.busy[folder] = make(chan struct{})
			f.idle.Take(folder)
		}
		f.mu.Unlock()
		if freed == nil {
			return true
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return false
		}
	}
}

// release ends the use of a folder. One that is kept stays for as long as the limits allow.
func (f *folders) release(folder, user string, kept bool) {
	item := shelf.Item{Key: folder, User: user}
	if kept {
		item.Bytes, _ = measure(folder)
		defer f.trim()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if item.Since = time.Now(); kept {
		f.idle.Put(item)
	}
	close(f.busy[folder])
	delete(f.busy, folder)
}

func (f *folders) trim() {
	f.mu.Lock()
	dropped := f.idle.Trim(time.Now())
	for _, folder := range dropped {
		f.busy[folder] = make(chan struct{})
	}
	f.mu.Unlock()
	for _, folder := range dropped {
		if err := remove(folder); err != nil {
			f.log.Warn("a task's folder was not removed", "error", err)
		} else {
			f.log.Info("removed a task's folder", "folder", folder)
		}
		f.release(folder, "", false)
	}
}

// furnish makes the folder if it is new, and links the inputs into it. Whatever an
// earlier attempt has left under an input's name stays, and is never followed.
func furnish(folder string, account *account, inputs []string) error {
	if err := os.Mkdir(folder, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	for _, input := range inputs {
		if err := os.Symlink(input, linkTo(input, folder)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if owner := account.credential; owner != nil {
		return os.Lchown(folder, int(owner.Uid), int(owner.Gid))
	}
	return nil
}

func linkTo(input, folder string) string {
	return filepath.Join(folder, filepath.Base(filepath.Clean("/"+input)))
}

// vacate removes the links, and the folder unless the task has left something in it.
func vacate(folder string, inputs []string) (kept bool) {
	for _, input := range inputs {
		if target, _ := os.Readlink(linkTo(input, folder)); target == input {
			_ = syscall.Unlink(linkTo(input, folder)) // the folder is then kept
		}
	}
	err := syscall.Rmdir(folder)
	return err != nil && !errors.Is(err, fs.ErrNotExist)
}

// measure returns the disk space of what can be seen in a folder, and its latest change.
func measure(folder string) (bytes int64, changed time.Time) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil {
			bytes += info.Sys().(*syscall.Stat_t).Blocks * blockBytes
			if info.ModTime().After(changed) {
				changed = info.ModTime()
			}
		}
		return nil
	})
	return bytes, changed
}

func remove(folder string) error {
	if !isRoot() {
		// Some programs leave directories that cannot be written, as Go's module cache is.
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
			if entry != nil && entry.IsDir() {
				_ = os.Chmod(path, 0o700) // RemoveAll reports what is left
			}
			return nil
		})
	}
	return os.RemoveAll(folder)
}
