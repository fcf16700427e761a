package bolt

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

func TestAFileThatCannotGrowIsFull(t *testing.T) {
	backend := open(t, t.TempDir())
	require.NoError(t, backend.Write(t.Context(), journal.Records{"a": {1}}))

	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}))
	large := journal.Records{"b": make([]byte, 2<<20)}
	err := backend.Write(t.Context(), large)
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))

	require.ErrorIs(t, err, journal.ErrFull)
	require.NoError(t, backend.Write(t.Context(), large))
}
