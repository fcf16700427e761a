package scheduler

import (
	"net"
	"slices"
	"sync"
)

// trackingListener can close what it has accepted, since even gRPC's Stop waits for a stalled
// handshake. It does not wrap a connection: gRPC sets TCP_USER_TIMEOUT only on a *net.TCPConn.
type trackingListener struct {
	net.Listener

	mu       sync.Mutex
	accepted []*net.TCPConn
	sweepAt  int
}

func (l *trackingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.accepted) >= l.sweepAt {
		l.accepted = slices.DeleteFunc(l.accepted, isClosed)
		l.sweepAt = 2 * len(l.accepted)
	}
	l.accepted = append(l.accepted, conn.(*net.TCPConn))
	return conn, nil
}

func (l *trackingListener) closeConnections() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.accepted {
		_ = conn.Close() // gRPC may have closed it already
	}
}

func isClosed(conn *net.TCPConn) bool {
	raw, err := conn.SyscallConn()
	return err != nil || raw.Control(func(uintptr) {}) != nil
}
