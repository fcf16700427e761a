// Package keeper runs a program so that nothing of it outlives the agent.
//
// A keeper is a small process between the two: this same binary under another name.
// It runs one program at a time and adopts its orphans, so all its descendants are
// that program's. It kills them when the program ends, and when the pipe from the
// agent closes, which the kernel sees to even if the agent is killed. A keeper is used
// again and again, since starting one costs far more than starting a short program.
package keeper

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/heddle-sched/heddle/agent/runtime/process/internal/procs"
)

// name does not say "heddle", so that killing the agent by its name spares those who clean up after it.
const name = "task-keeper"

// The keeper's descriptors. They are not the standard ones, on which a broken pipe would end it.
const (
	ordersFD = 3 + iota
	reportsFD
)

// Job is a program to run.
type Job struct {
	Command, Env []string
	// Path is where a program is looked for if its name has no slash.
	Path  string
	Dir   string
	Input []byte
	// Account is nil for the keeper's own.
	Account *syscall.Credential
}

// Result says how a job ended.
type Result struct {
	// NotStarted says why, if it was not.
	NotStarted string
	Status     syscall.WaitStatus
	// Warned is set if it was sent SIGTERM.
	Warned bool
}

type order struct {
	Job        *Job
	Warn, Kill bool
}

type report struct {
	Output []byte
	Ended  bool
	Result Result
}

// Keeper is the agent's end of one.
type Keeper struct {
	cmd     *exec.Cmd
	pipes   [2]*os.File
	orders  *gob.Encoder
	reports *gob.Decoder
}

// Start starts a keeper, which holds the file open for as long as it lives.
func Start(lock *os.File) (*Keeper, error) {
	self, err := procs.Self()
	if err != nil {
		return nil, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeAll(theirOrders)
	reports, theirReports, err := os.Pipe()
	if err != nil {
		closeAll(orders)
		return nil, err
	}
	defer closeAll(theirReports)
	cmd := &exec.Cmd{
		Path: self, Args: []string{name}, Env: []string{"GOMAXPROCS=1"}, Dir: "/", Stderr: os.Stderr,
		ExtraFiles: []*os.File{theirOrders, theirReports, lock},
		// Signals for the agent's terminal or process group reach neither it nor its program.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		closeAll(orders, reports)
		return nil, err
	}
	return &Keeper{cmd, [2]*os.File{orders, reports}, gob.NewEncoder(orders), gob.NewDecoder(reports)}, nil
}

// PID returns the id of the process from which all of the job's descend.
func (k *Keeper) PID() int { return k.cmd.Process.Pid }

// ErrGone means that the keeper had ended before it was given the job.
var ErrGone = errors.New("the keeper has gone")

// Run returns when nothing of the job is left, and all that it wrote is in output. Closing
// warn sends it SIGTERM, and closing kill ends it. After an error, only Close may follow.
func (k *Keeper) Run(job *Job, output io.Writer, warn, kill <-chan struct{}) (Result, error) {
	if k.orders.Encode(order{Job: job}) != nil {
		return Result{}, ErrGone
	}
	ended, relayed := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(relayed)
		k.relay(warn, kill, ended)
	}()
	// An order for this job must be in the pipe before the next job is.
	defer func() { close(ended); <-relayed }()
	for {
		var r report
		if err := k.reports.Decode(&r); err != nil || r.Ended {
			return r.Result, err
		}
		_, _ = output.Write(r.Output) // a program does not fail for a log that cannot be kept
	}
}

func (k *Keeper) relay(warn, kill, ended <-chan struct{}) {
	for {
		var o order
		select {
		case <-warn:
			o.Warn, warn = true, nil
		case <-kill:
			o.Kill, kill = true, nil
		case <-ended:
			return
		}
		_ = k.orders.Encode(o) // Run sees that the keeper has gone
	}
}

// Close ends the keeper, and waits for it.
func (k *Keeper) Close() {
	closeAll(k.pipes[:]...)
	_ = k.cmd.Wait() // how it ended changes nothing
}

// closeAll is for pipes, which have nothing to report on closing.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
