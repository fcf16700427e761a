// Package schedulertest runs a real scheduler inside a test.
package schedulertest

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/testkit/porttest"
	"github.com/heddle-sched/heddle/services/scheduler"
)

// Server is a running scheduler.
type Server struct {
	*scheduler.Server
	// Options start the same scheduler again, with the same gRPC address and journal.
	Options scheduler.Options
	// Stop stops it cleanly and waits. The end of the test does so too.
	Stop func()
}

// Start returns once the scheduler leads. Unless the options say otherwise, it has
// a free loopback port, a journal of its own and no log.
func Start(t testing.TB, options scheduler.Options) *Server {
	t.Helper()
	if options.Listen == "" {
		options.Listen = porttest.Reserve(t)
	}
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Election.DataDir == "" {
		options.Election.DataDir = t.TempDir()
	}
	server, err := scheduler.New(options)
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- server.Run(ctx) }()
	select {
	case <-server.Ready():
	case err := <-result:
		cancel()
		t.Fatalf("the scheduler did not start: %v", err)
	}
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-result; err != nil {
			t.Errorf("the scheduler failed: %v", err)
		}
		porttest.AwaitVacant(t, options.Listen)
	})
	t.Cleanup(stop)
	return &Server{Server: server, Options: options, Stop: stop}
}
