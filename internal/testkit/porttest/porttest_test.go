package porttest

import (
	"net"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// whileForking repeats a subtest while the process starts a number of children.
func whileForking(t *testing.T, test func(t *testing.T)) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // with one, a fork seldom falls in the middle of the test
	var forks sync.WaitGroup
	defer forks.Wait()
	done := make(chan struct{})
	forks.Go(func() {
		defer close(done)
		for range 300 {
			assert.NoError(t, exec.CommandContext(t.Context(), "true").Run())
		}
	})
	for t.Run("", test) {
		select {
		case <-done:
			return
		default:
		}
	}
}

func TestAReservedPortIsFreeWhileChildrenStart(t *testing.T) {
	whileForking(t, func(t *testing.T) {
		listener, err := net.Listen("tcp", Reserve(t))
		require.NoError(t, err)
		require.NoError(t, listener.Close())
	})
}

func TestAServerCanComeBackWhileChildrenStart(t *testing.T) {
	address := Reserve(t)
	whileForking(t, func(t *testing.T) {
		listener, err := net.Listen("tcp", address)
		require.NoError(t, err)
		require.NoError(t, listener.Close())
		AwaitVacant(t, address)
	})
}

func TestAPortWithAListenerIsNotFree(t *testing.T) {
	listener, err := net.Listen("tcp", Reserve(t))
	require.NoError(t, err)
	assert.ErrorIs(t, probe(listener.Addr().(*net.TCPAddr).Port), syscall.EADDRINUSE)
	require.NoError(t, listener.Close())
}
