// Package porttest reserves loopback ports for tests. Port 0 will not do for a
// server that is told its address beforehand, or that stops and must come back:
// in between, the system may give the port to anyone.
package porttest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"syscall"
	"testing"
	"time"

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
		port := lowest + rand.IntN(highest-lowest)
		address := fmt.Sprint("127.0.0.1:", port)
		lock, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = lock.Close() })
		if probe(port) == nil {
			return address
		}
	}
}

// AwaitVacant waits until a server that has stopped has left a reserved address, and ignores any other.
// A child that is being started has a copy of every socket until its exec, so a listener can outlive its Close.
func AwaitVacant(t testing.TB, address string) {
	t.Helper()
	parsed, _ := netip.ParseAddrPort(address)
	if port := int(parsed.Port()); port >= lowest && port < highest {
		require.Eventually(t, func() bool { return probe(port) == nil }, time.Minute, time.Millisecond, "%s is still in use", address)
	}
}

// probe binds a port as a server would, and lets it go. It keeps forks out
// meanwhile, or a child's copy of the socket could still hold the port.
// Package net will not do: on some systems it takes ForkLock too.
func probe(port int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(fd) }()
	if err := syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return syscall.Bind(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}})
}
