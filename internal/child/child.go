// Package child runs heddle's servers as child processes that cannot outlive
// their parent. It holds both ends of the arrangement: the parent keeps a pipe
// to the child's standard input open, and the child stops when it closes, which
// the kernel sees to even if the parent is killed.
package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Flag tells a server that its standard input is the pipe to its parent.
const Flag = "stop-with-parent"

const (
	servingGRPC = "Serving gRPC on "
	servingHTTP = " and web pages at "
	// stopTimeout is how long a child has to stop before it is killed.
	stopTimeout = 10 * time.Second
)

// WithParent returns a context that ends when the pipe from the parent closes.
func WithParent(ctx context.Context, pipe io.Reader) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, pipe) // a broken pipe is a closed one
	}()
	return ctx
}

// Addresses are where a scheduler listens. URL is empty if it serves no HTTP.
type Addresses struct {
	GRPC, URL string
}

// Announce prints the line that people read, and that Process.Addresses does.
func (a Addresses) Announce(w io.Writer) {
	line := servingGRPC + a.GRPC
	if a.URL != "" {
		line += servingHTTP + a.URL
	}
	fmt.Fprintln(w, line)
}

// Process is a running server.
type Process struct {
	cmd       *exec.Cmd
	firstLine chan string
	done      chan struct{}
	err       error
}

// Start runs a heddle command, with none of the parent's HEDDLE_ variables, so
// that it can reach no other cluster.
func Start(binary string, log io.Writer, args ...string) (*Process, error) {
	cmd := exec.Command(binary, args...)
	cmd.Args = append(cmd.Args, "--"+Flag)
	cmd.Env = Environment()
	cmd.Stderr = log
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, firstLine: make(chan string, 1), done: make(chan struct{})}
	go func() {
		// A failed read means that the process has gone, and Wait says why.
		line, _ := bufio.NewReader(stdout).ReadString('\n')
		p.firstLine <- line
		p.err = cmd.Wait()
		close(p.done)
	}()
	return p, nil
}

// Environment is this process's, without the HEDDLE_ variables.
func Environment() []string {
	var kept []string
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "HEDDLE_") {
			kept = append(kept, variable)
		}
	}
	return kept
}

// Addresses waits for a scheduler to announce itself. Call it once.
func (p *Process) Addresses(ctx context.Context) (Addresses, error) {
	var a Addresses
	select {
	case line := <-p.firstLine:
		addresses, ok := strings.CutPrefix(strings.TrimSpace(line), servingGRPC)
		if !ok {
			return a, errors.New("the scheduler did not start")
		}
		a.GRPC, a.URL, _ = strings.Cut(addresses, servingHTTP)
		return a, nil
	case <-ctx.Done():
		return a, ctx.Err()
	}
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends the process a signal.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Wait returns when the process has ended, with an error unless its status was 0.
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// Stop asks the process to stop, kills it if it will not, and returns what Wait does.
func (p *Process) Stop() error {
	_ = p.Signal(syscall.SIGTERM) // fails only if it has ended
	defer time.AfterFunc(stopTimeout, p.Kill).Stop()
	return p.Wait()
}

// Kill ends the process at once, and returns when it has gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.done
}
