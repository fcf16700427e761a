package process

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/agent/runtime/process/internal/keeper"
	"github.com/heddle-sched/heddle/agent/runtime/process/internal/logs"
)

// errStopped is the cause of a kill that the host ordered, and so can explain.
var errStopped = errors.New("stopped")

// signalBase is added to a signal's number to make an exit code, as shells do.
const signalBase = 128

// task is one attempt.
type task struct {
	*Runtime
	c      *runtime.Container
	folder string

	warned, killed context.Context
	warn           context.CancelFunc
	kill           context.CancelCauseFunc
	// keeperPID is zero unless its program is running.
	keeperPID atomic.Int64
}

func newTask(r *Runtime, c *runtime.Container) *task {
	t := &task{Runtime: r, c: c, folder: r.folders.pathOf(c)}
	t.warned, t.warn = context.WithCancel(context.Background())
	t.killed, t.kill = context.WithCancelCause(context.Background())
	return t
}

func failure(format string, args ...any) runtime.Exit {
	return runtime.Exit{Outcome: runtime.Failed, Message: fmt.Sprintf(format, args...)}
}

func (t *task) run() {
	account, err := t.admit()
	if err != nil {
		t.c.Exit(failure("was not run: %v", err))
		return
	}
	// An earlier attempt may still be on its way out.
	if !t.folders.acquire(t.killed, t.folder) {
		t.c.Exit(runtime.Exit{Outcome: runtime.Killed})
		return
	}
	inputs := t.c.Program.GetInputs()
	var exit runtime.Exit
	if err := furnish(t.folder, account, inputs); err != nil {
		exit = failure("has no folder: %v", err)
	} else {
		exit = t.execute(account)
	}
	kept := vacate(t.folder, inputs)
	if kept && exit.Outcome == runtime.Finished {
		exit.Message = "left files in " + t.folder
	}
	t.c.Exit(exit)
	t.folders.release(t.folder, t.c.User, kept)
}

func (t *task) admit() (*account, error) {
	switch {
	case len(t.c.Program.GetCommand()) == 0:
		return nil, errors.New("it has no command")
	case !t.c.Program.GetUserVerified():
		return nil, errors.New("it was submitted without credentials")
	}
	return accountOf(t.c.User, t.options.Trust)
}

func (t *task) execute(account *account) runtime.Exit {
	if t.warned.Err() != nil || t.killed.Err() != nil {
		return runtime.Exit{Outcome: runtime.Preempted}
	}
	c := t.c
	output := t.logs.Create(logs.Label{App: c.Application(), Container: c.ID, Request: c.Request, Task: c.Task, Attempt: c.Attempt})
	defer output.Close()
	job := t.job(account)
	for {
		k, fresh, err := t.keepers.get()
		if err != nil {
			return failure("did not start: %v", err)
		}
		t.keeperPID.Store(int64(k.PID()))
		result, err := k.Run(job, output, t.warned.Done(), t.killed.Done())
		t.keeperPID.Store(0)
		if err == nil {
			t.keepers.put(k)
			return t.exitOf(result)
		}
		k.Close()
		if fresh || !errors.Is(err, keeper.ErrGone) {
			killStrays(func(folder string) bool { return folder == t.folder })
			return failure("was stopped, since the process that kept it had ended")
		}
	}
}

func (t *task) exitOf(result keeper.Result) runtime.Exit {
	if result.NotStarted != "" {
		return failure("did not start: %s", result.NotStarted)
	}
	exit := runtime.Exit{Outcome: runtime.Failed, Code: new(int32(result.Status.ExitStatus()))}
	cause := context.Cause(t.killed)
	if result.Status.Signaled() {
		*exit.Code = signalBase + int32(result.Status.Signal())
		if cause == nil {
			exit.Message = "died of " + unix.SignalName(result.Status.Signal())
		}
	}
	switch {
	case result.Warned:
		// A program that has saved its work exits with 0 too, and must run again.
		exit.Outcome = runtime.Preempted
	case *exit.Code == 0:
		exit.Outcome = runtime.Finished
	case cause != nil && !errors.Is(cause, errStopped):
		exit.Message = cause.Error()
	}
	return exit
}
