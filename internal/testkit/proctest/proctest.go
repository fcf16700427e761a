// Package proctest helps the tests that run real programs, on Linux and perhaps as another account.
package proctest

import (
	"os"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// OpenDir is t.TempDir for what other accounts must reach.
func OpenDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "heddle-open-")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	require.NoError(t, os.Chmod(dir, 0o755))
	return dir
}

// Alive returns those of the process ids in the text that still run. There must be some ids.
func Alive(t testing.TB, text string) (alive []int) {
	t.Helper()
	ids := regexp.MustCompile(`\d+`).FindAllString(text, -1)
	assert.NotEmpty(t, ids)
	for _, id := range ids {
		pid, _ := strconv.Atoi(id)
		if process, err := procfs.NewProc(pid); err == nil {
			if stat, err := process.Stat(); err == nil && stat.State != "Z" {
				alive = append(alive, pid)
			}
		}
	}
	return alive
}

// AwaitGone waits until none of them runs.
func AwaitGone(t testing.TB, text string) {
	t.Helper()
	require.Eventually(t, func() bool { return len(Alive(t, text)) == 0 }, time.Minute, 10*time.Millisecond, "some of these still run: %s", text)
}
