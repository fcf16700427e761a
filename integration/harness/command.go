package harness

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/child"
)

// Result is what a command printed, and its exit status.
type Result struct {
	Stdout, Stderr string
	Status         int
}

// Command prepares a heddle command, to run in an empty directory. It is
// killed when the test ends or Patience runs out.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	binary := Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Env = t.TempDir(), child.Environment()
	return cmd
}

// Finish runs a prepared command to its end.
func Finish(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		require.ErrorAs(t, err, new(*exec.ExitError))
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// Run runs a heddle command to its end.
func Run(t testing.TB, args ...string) Result {
	t.Helper()
	return Finish(t, Command(t, args...))
}

// Command prepares a heddle command that calls this scheduler.
func (s *Scheduler) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	cmd := Command(s.t, args...)
	cmd.Env = append(cmd.Env, "HEDDLE_SCHEDULER="+s.Addr)
	return cmd
}

// Run runs a heddle command against this scheduler.
func (s *Scheduler) Run(args ...string) Result {
	s.t.Helper()
	return Finish(s.t, s.Command(args...))
}

// Must is Run for a command that must succeed. It returns the standard output.
func (s *Scheduler) Must(args ...string) string {
	s.t.Helper()
	result := s.Run(args...)
	require.Zero(s.t, result.Status, "heddle %s: %s", strings.Join(args, " "), result.Stderr)
	return result.Stdout
}

// File writes a file that lasts as long as the test, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
