package bolt

import (
	"os"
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

func TestASoundFileThatTheSystemCannotOpenIsNotDamaged(t *testing.T) {
	backend := open(t, t.TempDir())
	require.NoError(t, backend.Write(t.Context(), journal.Records{"a": {1}}))
	require.NoError(t, backend.closeFile())
	probe, err := os.Open(backend.path)
	require.NoError(t, err)
	lowestFree := uint64(probe.Fd())
	require.NoError(t, probe.Close())

	// There is no descriptor for bbolt.
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: lowestFree, Max: usual.Max}))
	_, err = backend.Load(t.Context())
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual))

	require.ErrorIs(t, err, syscall.EMFILE)
	require.NotErrorIs(t, err, journal.ErrDamaged)
}
