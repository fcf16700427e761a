package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Running is a command whose output can be read while it runs.
type Running struct {
	*exec.Cmd
	t   testing.TB
	out string
}

// Background starts a prepared command, with both its outputs going to one file.
func Background(t testing.TB, cmd *exec.Cmd) *Running {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	require.NoError(t, err)
	cmd.Stdout, cmd.Stderr = out, out
	require.NoError(t, cmd.Start())
	require.NoError(t, out.Close())
	// The test's context has killed it by now, unless the test has seen it end.
	t.Cleanup(func() { _ = cmd.Wait() })
	return &Running{cmd, t, out.Name()}
}

// Await waits until the output matches a regular expression, and returns the match and its groups.
func (r *Running) Await(pattern string) (groups []string) {
	r.t.Helper()
	expression := regexp.MustCompile(pattern)
	Eventually(r.t, func(t *assert.CollectT) {
		out, err := os.ReadFile(r.out)
		require.NoError(t, err)
		require.Regexp(t, expression, string(out))
		groups = expression.FindStringSubmatch(string(out))
	})
	return groups
}

// Interrupt does what Ctrl-C does, and returns the exit status.
func (r *Running) Interrupt() int {
	r.t.Helper()
	require.NoError(r.t, r.Process.Signal(os.Interrupt))
	return r.Status()
}

// Status waits for the command to end, and returns its exit status.
func (r *Running) Status() int {
	r.t.Helper()
	if err := r.Wait(); err != nil {
		require.ErrorAs(r.t, err, new(*exec.ExitError))
	}
	return r.ProcessState.ExitCode()
}

// Alive reports whether a process still runs. An orphan that has ended is not
// alive, though a container with no init process never reaps it.
func Alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // Linux alone has it
	return syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ")
}
