// Package clustertest runs a real scheduler and agent inside a test, for the
// tests of the SDKs and their examples.
package clustertest

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heddle-sched/heddle/agent"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/leader"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/testkit/schedulertest"
	"github.com/heddle-sched/heddle/services/scheduler"
)

// Agent describes an agent of two nodes, n-0 and n-1, each with cpu=4 and memory=16Gi.
func Agent(address string) agent.Options {
	node := agent.Node{Name: "n", Resources: resource.Of(map[string]int64{"cpu": 4000, "memory": 16 << 30})}
	return agent.Options{Schedulers: []string{address}, Nodes: node.Copies(2), Log: slog.New(slog.DiscardHandler)}
}

// Start runs a scheduler with the default configuration and that agent, and
// points the environment at it.
func Start(t testing.TB) *schedulertest.Server {
	t.Helper()
	server := schedulertest.Start(t, scheduler.Options{})
	t.Setenv(leader.Env, server.Addr())
	t.Setenv(credentials.Env, "")
	Join(t, Agent(server.Addr()))
	return server
}

// Join runs an agent until the test ends or stop is called, and returns once it has joined.
func Join(t testing.TB, options agent.Options) (stop func()) {
	t.Helper()
	joined := make(chan struct{})
	announce := sync.OnceFunc(func() { close(joined) })
	options.Observe = func(s agent.Stats) {
		if s.Joined {
			announce()
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- agent.Run(ctx, options) }()
	select {
	case <-joined:
	case err := <-result:
		cancel()
		t.Fatalf("the agent did not join: %v", err)
	}
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-result)
	})
	t.Cleanup(stop)
	return stop
}
