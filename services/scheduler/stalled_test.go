package scheduler

import (
	"context"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"github.com/heddle-sched/heddle/services/scheduler/term/election"
)

func newUnstarted(t *testing.T, options ...grpc.ServerOption) *Server {
	server, err := New(Options{
		Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", GRPC: options,
		Election: election.Options{DataDir: t.TempDir()}, Log: slog.New(slog.DiscardHandler),
	})
	require.NoError(t, err)
	return server
}

func dialTCP(t *testing.T, address string) net.Conn {
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return conn
}

func TestAStalledHandshakeDoesNotHoldUpTheExit(t *testing.T) {
	server := newUnstarted(t, grpc.ConnectionTimeout(time.Hour))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	result := make(chan error, 1)
	go func() { result <- server.Run(ctx) }()

	conn := dialTCP(t, server.Addr())
	_, err := conn.Read(make([]byte, 1))
	require.NoError(t, err, "the server begins the handshake")
	stop()
	_, err = io.ReadAll(conn)
	require.NoError(t, err, "the server hangs up")
	require.NoError(t, <-result)
}

func TestOnlyOpenConnectionsAreTracked(t *testing.T) {
	inner, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = inner.Close() }()
	listener := &trackingListener{Listener: inner}
	accept := func() net.Conn {
		dialTCP(t, inner.Addr().String())
		conn, err := listener.Accept()
		require.NoError(t, err)
		return conn
	}
	open := accept()
	for range 10 {
		require.NoError(t, accept().Close())
	}
	require.Len(t, listener.accepted, 2)
	listener.closeConnections()
	require.ErrorIs(t, open.Close(), net.ErrClosed)
}

func TestARequestWhoseBodyNeverComesIsDropped(t *testing.T) {
	server := newUnstarted(t)
	httpServer := server.newHTTPServer()
	httpServer.ReadTimeout /= 1000
	go func() { _ = httpServer.Serve(server.httpListener) }()
	t.Cleanup(func() {
		server.closeListeners()
		require.NoError(t, server.candidate.Close())
	})

	conn := dialTCP(t, server.HTTPAddr())
	_, err := io.WriteString(conn, "PUT / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1\r\n\r\n")
	require.NoError(t, err)
	reply, err := io.ReadAll(conn)
	require.NoError(t, err, "the server hangs up")
	require.Contains(t, string(reply), "405 Method Not Allowed")
}
