package process

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/heddle-sched/heddle/agent/runtime/process/internal/procs"
)

const (
	// passable lets an account reach its own folder, and list nothing.
	passable = 0o711
	// lockPatience is for the keepers of an agent that has just been killed.
	lockPatience = 5 * time.Second
	retryPause   = 20 * time.Millisecond
)

// prepareDir makes the runtime's directory, and returns its true path.
func prepareDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = makePassable(dir)
	}
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil || !isRoot() {
		return dir, err
	}
	for path := dir; path != "/"; path = filepath.Dir(path) {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return "", err
		case info.Mode()&0o001 == 0:
			return "", fmt.Errorf("users could not reach their tasks' folders, since %s is closed to them: choose another directory", path)
		case info.Sys().(*syscall.Stat_t).Uid != 0, info.Mode()&0o022 != 0 && (path == dir || info.Mode()&fs.ModeSticky == 0):
			return "", fmt.Errorf("others than root can change %s: choose another directory", path)
		}
	}
	return dir, nil
}

// makePassable makes a directory and its missing parents, whatever the umask. It leaves those that exist as they are.
func makePassable(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makePassable(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, passable); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chmod(dir, passable)
}

// lockDir returns a locked file. Keepers inherit it, so the lock lasts until the last program has gone.
func lockDir(dir string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	_, err = backoff.Retry(context.Background(), func() (any, error) {
		return nil, syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(retryPause)), backoff.WithMaxElapsedTime(lockPatience))
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("another agent, or a program of one, is using %s", dir)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// killStrays kills the processes of tasks whose keeper was itself killed, and waits for a while until they have gone.
func killStrays(isTheirs func(folder string) bool) {
	for range lockPatience / retryPause {
		strays := procs.WithVariable(func(variable string) bool {
			folder, marked := strings.CutPrefix(variable, folderVariable+"=")
			return marked && isTheirs(folder)
		})
		if len(strays) == 0 {
			return
		}
		for _, pid := range strays {
			_ = syscall.Kill(pid, syscall.SIGKILL) // fails if it has ended
		}
		time.Sleep(retryPause)
	}
}
