// Package porttest reserves loopback ports for tests. Port 0 will not do for a
// server that is told its address beforehand, or that stops and must come back:
// in between, the system may give the port to anyone.
package porttest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Systems hand out ports from 32768 up, so only those who ask for one of these get it.
const lowest, highest = 12000, 32000

// Reserve returns a TCP address that nothing listens on, and that no other
// caller, in any process, gets until the test ends. Its UDP twin is the lock.
func Reserve(t testing.TB) string {
	t.Helper()
	for tries := 0; ; tries++ {
		require.Less(t, tries, 1000, "no port is free")
		address := fmt.Sprint("127.0.0.1:", lowest+rand.IntN(highest-lowest))
		lock, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = lock.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			require.NoError(t, listener.Close())
			return address
		}
	}
}
