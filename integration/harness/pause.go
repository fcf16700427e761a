package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Pause stops the process. The signal takes a moment to reach every thread, in
// which the process can still answer a call, so Pause waits for that where /proc shows it.
func (p *Process) Pause() {
	require.NoError(p.t, p.Signal(syscall.SIGSTOP))
	Eventually(p.t, func(check *assert.CollectT) {
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p.PID()))
		require.NoError(check, err)
		for _, thread := range threads {
			status, err := os.ReadFile(thread)
			require.NoError(check, err)
			assert.Contains(check, string(status), "State:\tT")
		}
	})
}
